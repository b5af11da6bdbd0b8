//go:build external && unix

package ui_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// stage lets a browser test make its own runs and faults, as stage.ts describes.
// Each test has a tenant to itself.
type stage struct {
	shared  *world
	mu      sync.Mutex
	tenants map[string]*stagedTenant
}

type stagedTenant struct {
	*world
	host     *host.Host
	killNode func()
	// restarted holds the options that bring a stopped NATS server back.
	restarted func(*server.Options)
	// turns lets one slow call return for each value.
	turns chan struct{}
	mu    sync.Mutex
	paid  []int
}

// cue is the body of any request to the stage.
type cue struct {
	Programs  map[string]string
	NodeFlags []string
	Turns     int
	Continues string
}

func newStage(shared *world) (url string) {
	s := &stage{shared: shared, tenants: map[string]*stagedTenant{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{tenant}/{action}", func(w http.ResponseWriter, r *http.Request) {
		var c cue
		if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
			shared.t.Error(err)
		}
		t := s.tenant(r.PathValue("tenant"), c.NodeFlags)
		t.act(r.PathValue("action"), c)
		t.mu.Lock()
		defer t.mu.Unlock()
		_ = json.NewEncoder(w).Encode(map[string]any{"server": t.url, "paid": append([]int{}, t.paid...)})
	})
	listener := httptest.NewServer(mux)
	shared.t.Cleanup(listener.Close)
	return listener.URL
}

// tenant gives a new tenant a fleet of its own, if it has flags for a node.
func (s *stage) tenant(name string, nodeFlags []string) *stagedTenant {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenants[name] == nil {
		t := &stagedTenant{world: s.shared, turns: make(chan struct{}, 1000)}
		if nodeFlags != nil {
			t.world = newFleet(s.shared.t)
			t.killNode = t.startNode("node-"+name, nodeFlags...)
		}
		t.host = t.openHost(name, []host.Tool{
			host.Func("pay", "Sends money to a customer. It cannot be undone.", t.pay, host.NeedsApproval()),
			host.Func("wait", "Returns in its turn.", t.wait),
			host.Func("wire", "Wires money. The bank never answers.", t.wire),
			host.Func("repeat", "Repeats a text.", repeat, host.Repeatable()),
		})
		s.tenants[name] = t
	}
	return s.tenants[name]
}

func (t *stagedTenant) act(action string, c cue) {
	switch action {
	case "submit":
		for id, code := range c.Programs {
			go t.host.Run(t.t.Context(), host.Program{ID: id, Code: code, Continues: c.Continues})
		}
	case "release":
		for range c.Turns {
			t.turns <- struct{}{}
		}
	case "close-host":
		_ = t.host.Close()
	case "kill-node":
		t.killNode()
	case "stop-nats":
		port, dir := t.server.Addr().(*net.TCPAddr).Port, filepath.Dir(t.server.StoreDir())
		t.restarted = func(o *server.Options) { o.Port, o.StoreDir = port, dir }
		t.server.Shutdown()
		t.server.WaitForShutdown()
	case "start-nats":
		t.server = natstest.Server(t.t, t.restarted)
	}
}

func repeat(_ context.Context, in struct {
	Text  string `json:"text"`
	Times int    `json:"times"`
}) (string, error) {
	return strings.Repeat(in.Text, in.Times), nil
}

type payment struct {
	Note  any  `json:"note,omitempty"`
	Cents int  `json:"cents"`
	Slow  bool `json:"slow,omitempty"`
}

func (t *stagedTenant) pay(ctx context.Context, in payment) (string, error) {
	t.mu.Lock()
	t.paid = append(t.paid, in.Cents)
	t.mu.Unlock()
	if in.Slow {
		return t.wait(ctx, struct{}{})
	}
	return "paid", nil
}

func (t *stagedTenant) wire(ctx context.Context, in payment) (string, error) {
	_, _ = t.pay(ctx, in)
	return "", host.ErrInterrupted
}

func (t *stagedTenant) wait(ctx context.Context, _ struct{}) (string, error) {
	select {
	case <-t.turns:
		return "done", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
