//go:build external && unix

package upgrade_test

import (
	"context"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
)

// shop is a host of this commit. Its tools count their effects, apart from any journal.
type shop struct {
	*host.Host
	t    *testing.T
	ctx  context.Context
	conn *nats.Conn
	// entered gets a value for each call of slowPay, which returns after release.
	entered chan struct{}
	release func()

	mu      sync.Mutex
	effects map[string]int
}

type order struct {
	ID   string `json:"id"`
	Note any    `json:"note,omitempty"`
}

func openShop(t *testing.T, url string) *shop {
	t.Helper()
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.Timeout(patience))
	must(t, err)
	t.Cleanup(conn.Close)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	gate := make(chan struct{})
	s := &shop{t: t, ctx: ctx, conn: conn, entered: make(chan struct{}, 100), release: sync.OnceFunc(func() { close(gate) }), effects: map[string]int{}}
	slowPay := func(ctx context.Context, in order) (string, error) {
		text, err := s.pay(ctx, in)
		s.entered <- struct{}{}
		<-gate
		return text, err
	}
	limits := host.DefaultLimits()
	limits.Timeout = 2 * patience
	s.Host, err = host.New(conn, host.Config{Limits: limits, Tools: []host.Tool{
		host.Func("look", "", func(_ context.Context, in order) (string, error) { return in.ID, nil }, host.ReadAhead()),
		host.Func("pay", "", s.pay),
		host.Func("slowPay", "", slowPay),
		host.Func("refund", "", s.pay, host.NeedsApproval()),
	}})
	must(t, err)
	t.Cleanup(func() {
		s.release()
		_ = s.Close()
	})
	return s
}

func (s *shop) pay(_ context.Context, in order) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effects[in.ID]++
	return "paid " + in.ID, nil
}

// start runs a program in the background.
func (s *shop) start(id, code string) <-chan host.Result {
	result := make(chan host.Result, 1)
	go func() { result <- s.Run(s.ctx, host.Program{ID: id, Code: code}, host.LeaveRunning()) }()
	return result
}

// startPaying returns once the program is in slowPay.
func (s *shop) startPaying(id, code string) <-chan host.Result {
	s.t.Helper()
	result := s.start(id, code)
	receive(s.t, s.entered)
	return result
}

// startWaiting returns once the program is parked for a decision.
func (s *shop) startWaiting(id, code string) <-chan host.Result {
	s.t.Helper()
	result := s.start(id, code)
	s.awaitStatus(id, events.StatusWaiting)
	return result
}

func (s *shop) awaitStatus(id string, want events.Status) {
	s.t.Helper()
	eventually(s.t, id+" to be "+string(want), func() bool {
		result, err := s.Status(s.ctx, id)
		return err == nil && result.Status == want
	})
}

func (s *shop) want(running <-chan host.Result, status events.Status, parts ...string) host.Result {
	s.t.Helper()
	result := receive(s.t, running)
	if result.Status != status {
		s.t.Fatalf("%s has the status %s, want %s: %.1000s", result.ID, result.Status, status, result.Text)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			s.t.Errorf("the text of %s lacks %q: %.1000s", result.ID, part, result.Text)
		}
	}
	return result
}

func (s *shop) wantEffects(ids ...string) {
	s.t.Helper()
	want := map[string]int{}
	for _, id := range ids {
		want[id] = 1
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !maps.Equal(s.effects, want) {
		s.t.Errorf("the effects ran %v times, want %v", s.effects, want)
	}
}

func (s *shop) journal(id string) *forensics.Journal {
	s.t.Helper()
	j, err := runsource.Direct(s.conn).Read(s.ctx, host.DefaultTenant, id)
	must(s.t, err)
	return j
}

// changesOfEngine lists the engines that a journal says its run went on under.
func changesOfEngine(j *forensics.Journal) (engines []string) {
	for _, commit := range j.Commits {
		for _, event := range commit.Events {
			if event.Steady != nil && event.Steady.Engine != "" {
				engines = append(engines, event.Steady.Engine)
			}
		}
	}
	return engines
}
