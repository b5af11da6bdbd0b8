//go:build external && unix

package ui_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/fabricfleet/fabric/host"
)

// stage lets a browser test make its own runs, as stage.ts describes. Each test
// has a tenant to itself.
type stage struct {
	*world
	mu      sync.Mutex
	tenants map[string]*stagedTenant
}

type stagedTenant struct {
	host *host.Host
	// released is closed once slow tools may return.
	released chan struct{}
	mu       sync.Mutex
	paid     []int
}

func newStage(w *world) (url string) {
	s := &stage{world: w, tenants: map[string]*stagedTenant{}}
	mux := http.NewServeMux()
	handle := func(action string, do func(*stagedTenant, *http.Request) any) {
		mux.HandleFunc("POST /{tenant}/"+action, func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewEncoder(w).Encode(do(s.tenant(r.PathValue("tenant")), r))
		})
	}
	handle("submit", func(t *stagedTenant, r *http.Request) any {
		var programs map[string]string
		if err := json.NewDecoder(r.Body).Decode(&programs); err != nil {
			w.t.Error(err)
		}
		for id, code := range programs {
			go t.host.Run(w.t.Context(), host.Program{ID: id, Code: code})
		}
		return nil
	})
	handle("release", func(t *stagedTenant, _ *http.Request) any {
		close(t.released)
		return nil
	})
	handle("paid", func(t *stagedTenant, _ *http.Request) any {
		t.mu.Lock()
		defer t.mu.Unlock()
		return append([]int{}, t.paid...)
	})
	server := httptest.NewServer(mux)
	w.t.Cleanup(server.Close)
	return server.URL
}

func (s *stage) tenant(name string) *stagedTenant {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenants[name] == nil {
		t := &stagedTenant{released: make(chan struct{})}
		t.host = s.openHost(name, []host.Tool{
			host.Func("pay", "Sends money to a customer. It cannot be undone.", t.pay, host.NeedsApproval()),
			host.Func("wait", "Returns once it is released.", t.wait),
		})
		s.tenants[name] = t
	}
	return s.tenants[name]
}

type payment struct {
	Cents int    `json:"cents"`
	Slow  bool   `json:"slow,omitempty"`
	Note  string `json:"note,omitempty"`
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

func (t *stagedTenant) wait(ctx context.Context, _ struct{}) (string, error) {
	select {
	case <-t.released:
		return "done", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
