//go:build unix && external

package install_test

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestInstall(t *testing.T) {
	s := newStranger(t)
	release := unpackRelease(t, s)
	t.Run("archive", func(t *testing.T) {
		checkMainJob(t, s.with("PATH="), filepath.Join(release, "fabric"), release)
	})
	for name, check := range map[string]func(*testing.T, stranger, string){
		"licences": checkLicences, "help": checkHelp, "completion": checkCompletion, "host module": checkHostModule, "compose": checkCompose,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, s, release)
		})
	}
	t.Run("go install", func(t *testing.T) {
		t.Parallel()
		bin := t.TempDir()
		s.with("GOBIN="+bin).run(t, bin, "go", "install", module+"/cmd/fabric@"+version)
		contains(t, s.run(t, "", filepath.Join(bin, "fabric"), "--version"), "fabric version "+version)
		checkMainJob(t, s, filepath.Join(bin, "fabric"), s.clone)
	})
}

// unpackRelease builds this platform's archive, and returns what it unpacks to.
func unpackRelease(t *testing.T, s stranger) string {
	archive := s.run(t, s.clone, "scripts/release", version, runtime.GOOS+"/"+runtime.GOARCH)
	s.run(t, filepath.Join(s.clone, "dist"), "shasum", "-c", "fabric_"+version+".sha256")
	dir := t.TempDir()
	s.run(t, dir, "tar", "-xzf", filepath.Join(s.clone, archive))
	return filepath.Join(dir, fmt.Sprintf("fabric_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH))
}

func checkMainJob(t *testing.T, s stranger, fabric, dir string) {
	const want = `Harbour Cafe: $438.50, filters 4 days late
Hillside Bakery: $995.00, mixer 9 days late
Station Kiosk: $75.00, all on time`
	if got := s.run(t, dir, fabric, "run", "--mcp", "examples/shop/mcp.json", "examples/shop/report.ts"); got != want {
		t.Errorf("the report is:\n%s", got)
	}
}

func checkLicences(t *testing.T, _ stranger, release string) {
	licences := filepath.Join(release, "licenses")
	for file, holder := range map[string]string{
		"go/LICENSE":                                      "The Go Authors",
		"kernel/quickjs/wasm/LICENSE":                     "Vercel",
		"kernel/quickjs/wasm/NOTICE":                      "Fabrice Bellard",
		"kernel/quickjs/internal/globals/LICENSE.unicode": "Unicode, Inc.",
	} {
		contains(t, read(t, licences, file), holder)
	}
	for _, binary := range []string{"fabric", "fabric-node", "examples/shop/server"} {
		build, err := buildinfo.ReadFile(filepath.Join(release, binary))
		must(t, err)
		if len(build.Deps) == 0 {
			t.Errorf("%s lists no modules", binary)
		}
		for _, linked := range build.Deps {
			if files, _ := filepath.Glob(filepath.Join(licences, linked.Path, "LICEN[CS]E*")); len(files) == 0 {
				t.Errorf("%s links %s, whose licence is not in the archive", binary, linked.Path)
			}
		}
	}
}

func checkHelp(t *testing.T, s stranger, release string) {
	for _, name := range []string{"fabric", "fabric-node"} {
		binary := filepath.Join(release, name)
		contains(t, s.run(t, "", binary, "--version"), name+" version "+version)
		_, examples, _ := strings.Cut(s.run(t, "", binary, "--help"), "\nExamples:")
		contains(t, examples, "\n  "+name+" ")
	}
}

func checkCompletion(t *testing.T, s stranger, release string) {
	fabric := filepath.Join(release, "fabric")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		contains(t, s.run(t, "", fabric, "completion", shell), "fabric", " __complete")
	}
	contains(t, s.run(t, "", "bash", "-ec", `eval "$("$0" completion bash)"; complete -p fabric`, fabric), "__start_fabric")
	// This is what those scripts ask.
	contains(t, s.run(t, "", fabric, "__complete", "tenant", "rev"), "revoke\t")
	contains(t, s.run(t, "", fabric, "__complete", "node", "--dur"), "--durability\t")
}

func checkHostModule(t *testing.T, s stranger, release string) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(read(t, s.clone, "examples/host/main.go")), 0o600))
	s.run(t, dir, "go", "mod", "init", "example.invalid/shop")
	s.run(t, dir, "go", "get", module+"/host@"+version)
	s.run(t, dir, "go", "build")

	build, err := buildinfo.ReadFile(filepath.Join(dir, "shop"))
	must(t, err)
	for _, heavy := range []string{"wazero", "esbuild", "nats-server", "protoactor"} {
		if strings.Contains(build.String(), heavy) {
			t.Errorf("a host links %s", heavy)
		}
	}
	url := s.startNode(t, filepath.Join(release, "fabric-node"), "--data", t.TempDir(), "--listen", anyPort, "--log-format", "json").awaitURL(t)
	if got := s.with("FABRIC_SERVER="+url).run(t, dir, "./shop"); got != "priced 2 items\n1000" {
		t.Errorf("the host printed %q", got)
	}
}
