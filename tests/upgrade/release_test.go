//go:build external && unix

package upgrade_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

const releasedCommit = "8998c227542ac62c40b0204031c55d73c5d91fcb"

// current is this commit's command, which the test binary stands in for.
const current = "fabric"

// The released commit's command, its example host and its example MCP server.
var released, releasedPayments, releasedShop string

func TestMain(m *testing.M) {
	testscript.Main(withRelease{m}, map[string]func(){current: func() { os.Exit(cli.Execute(cli.Root())) }})
}

// withRelease runs the tests with the release built, and away from the user's settings.
type withRelease struct{ *testing.M }

func (m withRelease) Run() int {
	cache, err := os.UserCacheDir()
	if err != nil {
		log.Fatal(err)
	}
	home := filepath.Join(cache, "fabric-ci", "released-"+releasedCommit)
	bin := filepath.Join(home, "bin")
	if _, err := os.Stat(bin); err != nil {
		if err := buildRelease(home, bin); err != nil {
			log.Fatal(err)
		}
	}
	released, releasedPayments, releasedShop = filepath.Join(bin, "fabric"), filepath.Join(bin, "payments"), filepath.Join(bin, "server")

	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"FABRIC_", "OTEL_", "NATS_", "XDG_"} {
			if strings.HasPrefix(name, prefix) {
				os.Unsetenv(name)
			}
		}
	}
	os.Setenv("HOME", home) // Both engines keep their compiled code there.
	return m.M.Run()
}

// buildRelease shares Go's build cache with this commit. It makes bin whole or not at all.
func buildRelease(home, bin string) error {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	source, err := os.MkdirTemp(home, "source")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	archive, built := filepath.Join(source, "source.tar"), filepath.Join(source, "bin")
	for _, step := range [][]string{
		{"git", "-C", "../..", "archive", "--output", archive, releasedCommit},
		{"tar", "-C", source, "-xf", archive},
		{"go", "-C", source, "build", "-buildvcs=false", "-o", built + "/", "./cmd/fabric", "./examples/payments", "./examples/shop/server"},
	} {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("building the release, which needs a clone with its history: %v: %w\n%s", step, err, output)
		}
	}
	return os.Rename(built, bin)
}
