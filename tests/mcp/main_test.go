package mcp_test

import (
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/cli"
	"github.com/fabricfleet/fabric/internal/storage/datadir"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

// asFabric makes the test binary, and those that it starts, the fabric command.
const asFabric = "MCP_TEST_AS_FABRIC"

type object = map[string]any

func TestMain(m *testing.M) {
	mcptest.Main()
	if os.Getenv(asFabric) != "" {
		os.Exit(cli.Execute(cli.Root()))
	}
	os.Exit(m.Run())
}

// workspace is a data directory and a config, which by default has the server t.
type workspace struct {
	*testing.T
	fake   *mcptest.Server
	config string
}

func newWorkspace(t *testing.T) *workspace {
	t.Parallel()
	return newSerialWorkspace(t)
}

func newSerialWorkspace(t *testing.T) *workspace {
	dir := t.TempDir()
	w := &workspace{t, &mcptest.Server{Dir: dir}, filepath.Join(dir, "mcp.json")}
	w.configure(object{"t": w.fake.Entry(mcptest.Plain, nil)})
	return w
}

func (w *workspace) configure(servers object) {
	w.check(os.WriteFile(w.config, mcptest.Config(servers), 0o600))
}

func (w *workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) binary() string {
	binary, err := os.Executable()
	w.check(err)
	return binary
}

func (w *workspace) environment() []string {
	return append(os.Environ(), asFabric+"=1", "FABRIC_LOGINS="+filepath.Join(w.fake.Dir, "logins"), "FABRIC_DATA="+filepath.Join(w.fake.Dir, "data"))
}

func (w *workspace) fabric(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), w.binary(), args...)
	cmd.Env, cmd.Stderr = w.environment(), w.Output()
	return cmd
}

func (w *workspace) output(cmd *exec.Cmd) string {
	w.Helper()
	stdout, err := cmd.Output()
	if err != nil {
		w.Fatalf("%v: %s", err, stdout)
	}
	return strings.TrimSpace(string(stdout))
}

// awaitParked waits until the one run that a gateway has left behind is parked.
func (w *workspace) awaitParked() {
	data := filepath.Join(w.fake.Dir, "data")
	tickets, err := filepath.Glob(filepath.Join(data, "mcp", "*", "*.mcp-*"))
	if len(tickets) != 1 {
		w.Fatalf("the undelivered runs are %q, %v", tickets, err)
	}
	dir, err := datadir.Open(w.Context(), data, slog.New(slog.DiscardHandler))
	w.check(err)
	defer dir.Close()
	h, err := host.New(dir.Conn, host.Config{})
	w.check(err)
	defer h.Close()
	mcptest.Eventually(w, "the orphan is parked", func() bool {
		result, err := h.Status(w.Context(), filepath.Ext(tickets[0])[1:])
		if err != nil || result.Status.Ended() {
			w.Fatalf("the orphan has the status %q, %v", result.Status, err)
		}
		return result.Status == events.StatusParked
	})
}

// gateway is "fabric mcp" with a client on its stdio.
type gateway struct {
	*workspace
	cmd     *exec.Cmd
	session *sdk.ClientSession
	hangUp  func() error
}

func (w *workspace) startGateway(flags ...string) *gateway {
	g := &gateway{workspace: w, cmd: w.fabric(append([]string{"mcp", "--mcp", w.config}, flags...)...)}
	stdin, err := g.cmd.StdinPipe()
	w.check(err)
	stdout, err := g.cmd.StdoutPipe()
	w.check(err)
	w.check(g.cmd.Start())
	w.Cleanup(g.kill)
	g.session, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(w.Context(), &sdk.IOTransport{Reader: stdout, Writer: stdin}, nil)
	w.check(err)
	g.hangUp = stdin.Close
	return g
}

func (g *gateway) kill() {
	_ = g.cmd.Process.Kill()
	_ = g.cmd.Wait()
}

func (g *gateway) call(tool string, args object) string {
	result, err := g.session.CallTool(g.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return fmt.Sprint("no answer: ", err)
	}
	var texts []string
	for _, content := range result.Content {
		texts = append(texts, content.(*sdk.TextContent).Text)
	}
	return strings.Join(texts, "\n")
}

func (g *gateway) run(code string) string { return g.call("fabric_exec", object{"code": code}) }

func (w *workspace) equal(got, want string) {
	w.Helper()
	if got != want {
		w.Fatalf("got  %.2000q\nwant %q", got, want)
	}
}

func (w *workspace) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is missing from: %.2000s", part, text)
		}
	}
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell or signals")
	}
}
