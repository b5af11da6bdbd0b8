package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

type object = map[string]any

// rig is a running config, with what it has logged.
type rig struct {
	*Servers
	t *testing.T

	mu     sync.Mutex
	logged bytes.Buffer
}

func startRig(t *testing.T, servers object) *rig {
	t.Helper()
	config, err := ParseConfig(mcptest.Config(servers))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t}
	r.Servers = Start(config, Options{LoginDir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(r, nil))})
	t.Cleanup(r.Close)
	return r
}

// readyRig has one server, t, whose tools are listed.
func readyRig(t *testing.T, entry object) *rig {
	t.Helper()
	r := startRig(t, object{"t": entry})
	r.wait("")
	if problems := r.Problems(); problems != nil {
		t.Fatal(problems, r.log())
	}
	return r
}

// problem starts one server, t, and says why it is unavailable.
func problem(t *testing.T, entry object) (reason, log string) {
	t.Helper()
	r := startRig(t, object{"t": entry})
	r.wait("")
	return strings.TrimPrefix(fmt.Sprint(errors.Join(r.Problems()...)), `MCP server "t" is unavailable: `), r.log()
}

func newFake(t *testing.T) *mcptest.Server { return &mcptest.Server{Dir: t.TempDir()} }

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(p)
}

func (r *rig) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.String()
}

func (r *rig) wait(code string) {
	r.t.Helper()
	if err := r.Wait(r.t.Context(), code); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) tool(name string) host.Tool {
	r.t.Helper()
	tools := r.Tools()
	i := slices.IndexFunc(tools, func(tool host.Tool) bool { return tool.Name == name })
	if i < 0 {
		r.t.Fatalf("there is no tool %s; log: %s", name, r.log())
	}
	return tools[i]
}

func (r *rig) names(keep func(host.Tool) bool) string {
	var names []string
	for _, tool := range r.Tools() {
		if keep == nil || keep(tool) {
			names = append(names, tool.Name)
		}
	}
	return strings.Join(names, " ")
}

func (r *rig) call(ctx context.Context, name, args string) (host.Output, error) {
	tool := r.tool(name)
	return tool.Run(ctx, host.Call{Name: name, Args: json.RawMessage(args), Effect: !tool.Repeatable, Number: 1})
}

// result returns a call's JSON or text.
func (r *rig) result(name, args string) string {
	r.t.Helper()
	output, err := r.call(r.t.Context(), name, args)
	if err != nil {
		r.t.Fatalf("%s(%.100s): %v; log: %s", name, args, err, r.log())
	}
	return string(output.JSON) + output.Text
}

func (r *rig) failure(name, args string) error {
	r.t.Helper()
	_, err := r.call(r.t.Context(), name, args)
	if err == nil {
		r.t.Fatalf("%s(%.100s) succeeded", name, args)
	}
	return err
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %.600v\nwant %.600v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from: %.2000s", part, text)
		}
	}
}
