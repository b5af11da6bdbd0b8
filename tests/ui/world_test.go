//go:build external && unix

package ui_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/mcp"
)

// patience bounds every run. Only a failing test uses it up.
const patience = time.Minute

// world is a fleet, with the example shop's tools, whose journals the page shows.
type world struct {
	t                   *testing.T
	server              *server.Server
	conn                *nats.Conn
	url, config, ledger string
	shop                []host.Tool
}

// newFleet is a world without the shop, and so far without a node.
func newFleet(t *testing.T) *world {
	srv := natstest.Server(t)
	return &world{t: t, server: srv, conn: natstest.Connect(t, srv), url: srv.ClientURL()}
}

func newWorld(t *testing.T) *world {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "FABRIC_") {
			t.Setenv(name, "")
		}
	}
	dir, w := t.TempDir(), newFleet(t)
	w.config, w.ledger = filepath.Join(dir, "mcp.json"), filepath.Join(dir, "ledger")
	shop := filepath.Join(dir, "shop")
	if output, err := exec.Command("go", "build", "-o", shop, "../../examples/shop/server").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", "")
	must(t, os.WriteFile(w.config, fmt.Appendf(nil, `{"mcpServers":{"shop":{"command":%q,"env":{"SHOP_LEDGER":%q}}}}`, shop, w.ledger), 0o600))
	config, err := mcp.LoadConfig(w.config)
	must(t, err)
	servers := mcp.Start(config, mcp.Options{})
	t.Cleanup(servers.Close)
	must(t, servers.Wait(t.Context(), ""))
	w.shop = servers.Tools()
	return w
}

// startNode returns once the node is ready, with a function that kills it.
func (w *world) startNode(name string, flags ...string) (kill func()) {
	node := exec.Command("fabric", append([]string{"node", "--server", w.url, "--name", name, "--shards", "1", "--stop-with-stdin"}, flags...)...)
	_, err := node.StdinPipe()
	must(w.t, err)
	log, err := node.StderrPipe()
	must(w.t, err)
	must(w.t, node.Start())
	kill = sync.OnceFunc(func() {
		_ = node.Process.Kill()
		_ = node.Wait()
	})
	w.t.Cleanup(kill)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "the node is ready") {
			go io.Copy(io.Discard, log) //nolint:errcheck // It ends with the node.
			return kill
		}
		w.t.Log(lines.Text())
	}
	w.t.Fatalf("%s did not start", name)
	return nil
}

// newHost serves the shop, whose refunds need approval, and the tool "double".
// Each of the shop's calls first passes through before.
func (w *world) newHost(tenant string, before func(host.Call)) *host.Host {
	tools := []host.Tool{host.Func("double", "Doubles n.", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (int, error) {
		return 2 * in.N, nil
	})}
	tools[0].Repeatable = true
	for _, tool := range w.shop {
		run := tool.Run
		tool.NeedsApproval = tool.Name == "shop_refund"
		tool.Run = func(ctx context.Context, call host.Call) (host.Output, error) {
			before(call)
			return run(ctx, call)
		}
		tools = append(tools, tool)
	}
	return w.openHost(tenant, tools)
}

func (w *world) openHost(tenant string, tools []host.Tool) *host.Host {
	limits := host.DefaultLimits()
	limits.Timeout = patience
	h, err := host.New(w.conn, host.Config{Tenant: tenant, Tools: tools, Limits: limits, MaxWait: time.Hour, OfferContinues: true})
	must(w.t, err)
	w.t.Cleanup(func() { _ = h.Close() })
	return h
}

func (w *world) run(h *host.Host, program host.Program, want events.Status) host.Result {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	var options []host.RunOption
	if want == events.StatusWaiting {
		options = append(options, host.ReturnWhenWaiting())
	}
	result := h.Run(ctx, program, options...)
	if result.Status != want {
		w.t.Fatalf("run %s is %s, want %s: %s", program.ID, result.Status, want, result.Text)
	}
	if want == events.StatusWaiting {
		go h.Run(w.t.Context(), program) // It serves the run after the decision.
	}
	return result
}

// approve submits a program, and approves what it asks for.
func (w *world) approve(h *host.Host, program host.Program, by, reason string) {
	w.t.Helper()
	waiting := w.run(h, program, events.StatusWaiting)
	_, err := h.Approve(w.t.Context(), program.ID, host.Decision{Calls: waiting.PendingCalls(), By: by, Reason: reason})
	must(w.t, err)
}

func (w *world) source(path string) string {
	code, err := os.ReadFile(path)
	must(w.t, err)
	return string(code)
}

// refundTwice plays the incident. A node is killed during a refund, which does no
// harm. Then the program fails on a later line, and the model mends it and sends
// all of it again.
func (w *world) refundTwice() {
	kill := w.startNode("node-a")
	refunding, killed := make(chan struct{}, 2), make(chan struct{})
	h := w.newHost("retail", func(call host.Call) {
		time.Sleep(time.Duration(20+15*(call.Number%4)) * time.Millisecond) // A shop that is some way off.
		if call.Effect {
			refunding <- struct{}{}
			<-killed
		}
	})
	program := host.Program{
		ID: "ticket-4417-1", Code: w.source("testdata/first-try.ts"), Payloads: map[string]string{"customer": "c2"},
		Conversation: "ticket-4417", Scope: map[string]string{"customer": "c2"},
	}
	w.approve(h, program, "day-shift", "nine days late")
	select {
	case <-refunding:
	case <-time.After(patience):
		w.t.Fatal("the refund did not start")
	}
	kill()
	close(killed)
	w.startNode("node-b")
	w.run(h, program, events.StatusError)

	program.ID, program.Code = "ticket-4417-2", strings.Replace(program.Code, "c.name ===", "c.id ===", 1)
	w.approve(h, program, "night-shift", "")
	w.run(h, program, events.StatusOK)
}

func (w *world) leaveOtherRuns() {
	h := w.newHost("wholesale", func(host.Call) {})
	const markup = `<img src=x onerror="window.owned=1"><script>window.owned=1</script>`
	w.run(h, host.Program{ID: "report", Code: w.source("../../examples/shop/report.ts"), Conversation: "weekly"}, events.StatusOK)
	w.run(h, host.Program{ID: "ten-thousand", Code: `
let sum = 0;
for (let round = 0; round < 100; round++) {
  const doubled = await Promise.all(Array.from({ length: 100 }, (_, i) => tools.double({ n: 100 * round + i })));
  for (const n of doubled) print(sum += n);
}
return sum;`}, events.StatusOK)
	w.run(h, host.Program{ID: "long", Code: strings.Repeat("//\n", 4500) + `await tools.shop_track({ order: "x".repeat(30000) + "END" }).catch(() => {})`}, events.StatusOK)
	w.run(h, host.Program{ID: "fifty", Code: `
const refunds = Array.from({ length: 52 }, (_, i) => tools.shop_refund({ order: "o101", cents: i + 1 }));
const settled = await Promise.allSettled(refunds);
return settled.flatMap((each) => each.status === "rejected" ? [each.reason.message] : []);`}, events.StatusWaiting)
	w.run(h, host.Program{
		ID: "../" + markup, Code: w.source("testdata/hostile.ts"), Payloads: map[string]string{"<i>key</i>": markup},
		Conversation: markup, Scope: map[string]string{markup: markup},
	}, events.StatusWaiting)
}
