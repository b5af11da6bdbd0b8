//go:build unix

package docs

import (
	"bufio"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/internal/command/cli"
	"github.com/fabricfleet/fabric/internal/testkit/manual"
)

// patience allows for the first build of the README's command.
const patience = 5 * time.Minute

var (
	// unrunnable matches what needs npm, other machines or a module proxy, or runs tests itself.
	unrunnable = regexp.MustCompile(`\bnpm |^go (test|generate|build|get|mod) |nats://fleet|0\.0\.0\.0`)
	// serving matches the commands that go on until they are stopped, and ready what they print first.
	serving = regexp.MustCompile(`^fabric (node|ui|mcp|fleet)\b`)
	ready   = regexp.MustCompile(`the node is ready|http://127\.0\.0\.1:\d+/|(FABRIC_SERVER=\S+)`)
	// failing matches a command whose comment says that it exits early, with the code 1.
	failing = regexp.MustCompile(`#.*\bexits\b`)
)

func TestMain(m *testing.M) {
	// A fleet starts its nodes by the binary's real name, not the link's.
	if filepath.Base(os.Args[0]) == "fabric" || len(os.Args) > 1 && os.Args[1] == "node" {
		os.Exit(cli.Execute(cli.Root()))
	}
	// The pages purge runs, and must never find a developer's own fleet.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "FABRIC_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func TestREADMEsFirstCommand(t *testing.T) {
	t.Parallel()
	first := manual.Read(t, root+"/README.md").Blocks[0]
	r := &reader{T: t, dir: root, env: []string{"FABRIC_DATA=" + t.TempDir()}}
	if output := r.run(first.Text); output != first.Prints {
		t.Errorf("it prints\n%s\nand the README shows\n%s", output, first.Prints)
	}
}

func TestREADMEsProgramPaysOnce(t *testing.T) {
	t.Parallel()
	page := manual.Read(t, root+"/README.md")
	page.Blocks = slices.DeleteFunc(page.Blocks, func(b manual.Block) bool { return !strings.Contains(b.Text, "sleep 3") })
	// A reader's three seconds may be too few on a busy machine.
	const paid = `until fabric show first 2>&1 | grep -q "shop_refund returned"; do sleep 0.1; done`
	page.Blocks[0].Text = strings.Replace(page.Blocks[0].Text, "sleep 3", paid, 1)
	newReader(t).follow(page)
}

// The pages that need the nats tool are followed in tests/ops, and the TypeScript host's in sdk/typescript.
func TestCommandsRunAsWritten(t *testing.T) {
	t.Parallel()
	// A page may use what those before it have made.
	for _, names := range []string{"approvals forensics ui", "start", "cli", "programs", "tenants", "go-host", "mcp"} {
		t.Run(names, func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for name := range strings.FieldsSeq(names) {
				r.follow(manual.Read(t, root+"/docs/"+name+".md"))
			}
		})
	}
}

// reader stands in a folder that looks like the repository's root, so that what it writes stays out of the real one.
type reader struct {
	*testing.T
	dir   string
	env   []string
	ports *strings.Replacer
}

// goRun stands for "go run". It builds in the repository, where the build is cached, and runs in the reader's folder.
const goRun = `#!/bin/sh
shift
export FABRIC_SERVER="$FABRIC_LISTEN"
exec "$REAL_GO" -C "$REPOSITORY" run -exec "sh -c 'cd \"\$0\" && exec \"\$@\"' '$PWD'" "$@"
`

func newReader(t *testing.T) *reader {
	dir, bin := t.TempDir(), t.TempDir()
	repository, err := filepath.Abs(root)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	realGo, err := exec.LookPath("go")
	must(t, err)
	must(t, os.Symlink(filepath.Join(repository, "examples"), filepath.Join(dir, "examples")))
	must(t, os.Symlink(self, filepath.Join(bin, "fabric")))
	must(t, os.WriteFile(filepath.Join(bin, "go"), []byte(goRun), 0o700))

	probe, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, probe.Close())
	address := probe.Addr().String()
	return &reader{t, dir, []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "REAL_GO=" + realGo, "REPOSITORY=" + repository,
		"FABRIC_DATA=" + t.TempDir(), "FABRIC_LISTEN=" + address, "FABRIC_HOST_GRACE=1s",
	}, strings.NewReplacer("127.0.0.1:4222", address, "--http 8931", "--http 0", "fabric ui", "fabric ui --http 0",
		"fabric fleet", "fabric fleet --port 0")}
}

var fileName = regexp.MustCompile(`^// (\S+\.ts)\n`)

// follow saves the programs that name their file, and runs the commands.
func (r *reader) follow(page manual.Page) {
	ran := 0
	for _, block := range page.Blocks {
		if name := fileName.FindStringSubmatch(block.Text); name != nil {
			must(r.T, os.WriteFile(filepath.Join(r.dir, name[1]), []byte(block.Text), 0o600))
		}
		if block.Language != "sh" {
			continue
		}
		var output strings.Builder
		for line := range strings.Lines(r.ports.Replace(strings.ReplaceAll(block.Text, "\\\n", " "))) {
			switch {
			case unrunnable.MatchString(line) || strings.TrimSpace(line) == "":
				continue
			case serving.MatchString(line):
				r.serve(line)
			default:
				output.WriteString(r.run(line))
			}
			ran++
		}
		if block.Prints != "" && !manual.Shows(block.Prints, output.String()) {
			r.Errorf("%s\nprints\n%s\nand the page shows\n%s", block.Text, &output, block.Prints)
		}
	}
	if ran == 0 {
		r.Errorf("%q has no command to run", page.Headings[0])
	}
}

func (r *reader) run(line string) string {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	var stderr strings.Builder
	shell := manual.Shell(ctx, "sh", line, r.dir, r.env...)
	shell.Stderr = &stderr
	stdout, err := shell.Output()
	want := 0
	if failing.MatchString(line) {
		want = 1
	}
	if shell.ProcessState.ExitCode() != want {
		r.Fatalf("%sended with %v, want the code %d\n%s%s", line, err, want, stdout, &stderr)
	}
	return string(stdout)
}

// serve leaves a command running until the test ends, as if in another terminal.
func (r *reader) serve(line string) {
	output, input, err := os.Pipe()
	must(r.T, err)
	shell := manual.Shell(r.Context(), "sh", "exec "+line, r.dir, r.env...)
	shell.Stdout, shell.Stderr = input, input
	must(r.T, shell.Start())
	must(r.T, input.Close())
	r.Cleanup(func() {
		_ = shell.Wait()
		_ = output.Close()
	})
	must(r.T, output.SetReadDeadline(time.Now().Add(patience)))
	var printed []string
	for lines := bufio.NewScanner(output); lines.Scan(); printed = append(printed, lines.Text()) {
		if match := ready.FindStringSubmatch(lines.Text()); match != nil {
			if export := match[1]; export != "" {
				r.env = append(r.env, export, "FABRIC_DATA=")
			}
			return
		}
	}
	r.Fatalf("%snever became ready:\n%s", line, strings.Join(printed, "\n"))
}
