//go:build external

package mcp_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func (w *workspace) reference(name string) string {
	script, err := filepath.Abs("node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
	w.check(err)
	if _, err := os.Stat(script); err != nil {
		w.Fatal(`run "npm ci" in tests/mcp first`)
	}
	return script
}

func TestAJobOutlastsTheOfficialClientsTimeout(t *testing.T) {
	const code = `await tools.t_pay({ id: "a" }); await new Promise(done => setTimeout(done, 90_000)); return (await tools.t_pay({ id: "b" })).paid`
	w := newSerialWorkspace(t)
	w.reference("everything")
	var answer strings.Builder
	client := exec.CommandContext(t.Context(), "node", "job.mjs", code, "--mcp", w.config)
	client.Env = append(w.environment(), "FABRIC="+w.binary())
	client.Stdout, client.Stderr = &answer, t.Output()
	w.check(client.Start())
	t.Parallel() // Only now, so that the job's time passes while the other tests run.
	w.check(client.Wait())
	w.equal(answer.String(), "collected ok b\n")
	w.equal(w.payments(), "pay a, pay b")
}

func TestTheOfficialClientDrivesTheGateway(t *testing.T) {
	w := newWorkspace(t)
	w.reference("everything")
	node := exec.CommandContext(t.Context(), "node", "--test", "client.test.mjs")
	node.Env = append(w.environment(), "FABRIC="+w.binary())
	node.Stderr = t.Output()
	if output, err := node.Output(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheOfficialClientsEffectRunsOnceThroughANodeKill(t *testing.T) {
	w := newWorkspace(t)
	w.reference("everything")
	node, url := w.startNode("127.0.0.1:0")
	var answer strings.Builder
	client := exec.CommandContext(t.Context(), "node", "call.mjs", `return (await tools.t_pay({ id: "a", until: "go" })).paid`, "--mcp", w.config, "--server", url)
	client.Env = append(w.environment(), "FABRIC="+w.binary())
	client.Stdout, client.Stderr = &answer, t.Output()
	w.check(client.Start())

	w.fake.Await(t, "pay a")
	w.check(node.Process.Kill())
	_ = node.Wait()
	w.startNode(strings.TrimPrefix(url, "nats://"))
	w.fake.Touch(t, "go")
	w.check(client.Wait())
	w.equal(answer.String(), "a\n")
	w.equal(w.payments(), "pay a")

	id := regexp.MustCompile(`mcp-[\w-]+`).FindString(w.output(w.fabric("runs")))
	w.contains(w.output(w.fabric("show", id)), "takeover")
	w.contains(w.output(w.fabric("replay", id)), "is verified")
}

// startNode returns a node on the workspace's data directory once it is ready, with its URL.
func (w *workspace) startNode(listen string) (*exec.Cmd, string) {
	logs, err := os.CreateTemp(w.fake.Dir, "node")
	w.check(err)
	defer logs.Close()
	node := w.fabric("node", "--listen", listen)
	node.Stderr = logs
	w.check(node.Start())
	w.Cleanup(func() { _ = node.Wait() })
	var ready [][]byte
	mcptest.Eventually(w, "the node is ready", func() bool {
		logged, _ := os.ReadFile(logs.Name())
		ready = regexp.MustCompile(`the node is ready.* url=(\S+)\s`).FindSubmatch(logged)
		return ready != nil
	})
	return node, string(ready[1])
}

// Go's own parser says what the program should find.
func TestAProgramFindsThisRepositorysLongestFunction(t *testing.T) {
	w := newWorkspace(t)
	root, err := filepath.Abs("../..")
	w.check(err)
	root, err = filepath.EvalSymlinks(root)
	w.check(err)
	files, longest, positions := 0, 0, token.NewFileSet()
	w.check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		files++
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				longest = max(longest, positions.Position(function.End()).Line-positions.Position(function.Pos()).Line+1)
			}
		}
		return err
	}))

	w.configure(object{"fs": object{"command": "node", "args": []string{w.reference("filesystem"), root}}})
	report := w.output(w.fabric("run", "--mcp", w.config, "--timeout", "5m", "--payload", "root="+root, "longest-functions.ts"))
	w.contains("\n"+report, fmt.Sprintf("\n%d files\n%d ", files, longest))
}

func TestTheReferenceServersTaskIsAwaited(t *testing.T) {
	w := newWorkspace(t)
	w.configure(object{"e": object{"command": "node", "args": []string{w.reference("everything")}}})
	run := w.fabric("run", "-", "--mcp", w.config)
	run.Stdin = strings.NewReader(`return tools.e_simulate_research_query({ topic: "tides" })`)
	w.contains(w.output(run), "Research Report: tides")
}
