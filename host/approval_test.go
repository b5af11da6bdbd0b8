package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func waiting(commit int, calls ...int) wire.State {
	state := wire.State{ID: "r", Status: events.StatusWaiting, Commit: commit}
	for _, number := range calls {
		state.Pending = append(state.Pending, events.Pending{Call: events.Call{Number: number, Name: "refund", Args: []byte(`{"cents":5}`)}})
	}
	return state
}

func TestReturnWhenWaiting(t *testing.T) {
	f := newFleet(t, Config{})
	pending := f.started(f.ctx, ReturnWhenWaiting())
	f.announce(waiting(0, 7)) // Older than the acknowledgement.
	f.announce(waiting(3, 1, 2))
	result := receive(f, pending)
	same(t, result.Status, events.StatusWaiting)
	same(t, fmt.Sprint(result.PendingCalls()), "[1 2]")
	same(t, strings.Count(result.Text, "\n  refund({\"cents\":5})"), 2)
	same(t, f.host.Stats().Runs, 0)
}

func TestOnWaitingHearsOfEachCallOnceAndMayDecide(t *testing.T) {
	f := newFleet(t, Config{})
	result := f.started(f.ctx, OnWaiting(func(ctx context.Context, result Result) {
		_, _ = f.host.Deny(ctx, result.ID, Decision{Calls: result.PendingCalls(), By: "ops", Reason: "no"})
	}))
	f.announce(waiting(3, 1, 2))
	decide, answer := next[wire.Decide](f, wire.OpDecide)
	same(t, fmt.Sprint(decide), "{r [1 2] false ops no <nil>}")
	answer(running)

	f.announce(waiting(3, 1, 2))
	f.announce(waiting(5, 2))
	busy := waiting(7, 3)
	busy.Status = events.StatusRunning
	f.announce(busy)
	decide, _ = next[wire.Decide](f, wire.OpDecide)
	same(t, fmt.Sprint(decide.Calls), "[3]")
	f.announce(done) // The callback is still blocked.
	same(t, receive(f, result).Text, "42")
}

func TestDecisionNamesCallsAndPerson(t *testing.T) {
	f := newFleet(t, Config{})
	for want, decision := range map[string]Decision{"its calls": {By: "ops"}, "who": {Calls: []int{1}}} {
		if _, err := f.host.Approve(f.ctx, "r", decision); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRefusalOutranksApproval(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("refund", "refunded", NeedsApproval())}, Hooks: []Hook{
		func(context.Context, Call) error { return RequireApproval("large") },
		func(context.Context, Call) error { return fmt.Errorf("in /srv/policy: %w", Refuse("never")) },
	}})
	f.started(f.ctx)
	same(t, f.call("refund", "{}"), "error: never")
}

func TestWatchWaiting(t *testing.T) {
	f := newFleet(t, Config{})
	seen, ended := make(chan Result), make(chan error, 1)
	go func() { ended <- f.host.WatchWaiting(f.ctx, func(result Result) { seen <- result }) }()
	page := func(reply string) { must(t, receive(f, f.requests).Respond([]byte(reply))) }
	page(`{"runs":[{"id":"purged"}],"next":"more"}`)
	f.reply(wire.OpStatus, refusal(wire.CodePurged, ""))
	page(`{"runs":[{"id":"earlier"}]}`)
	f.reply(wire.OpStatus, waiting(3, 9))
	same(t, receive(f, seen).ID, "earlier")

	must(t, f.host.conn.ForceReconnect())
	page(`{"runs":[]}`)

	f.announce(done)
	f.announce(waiting(3, 1))
	same(t, fmt.Sprint(receive(f, seen).PendingCalls()), "[1]")

	large := waiting(5, 2)
	large.Pending[0].Reason = strings.Repeat("x", 1<<20)
	f.announce(large)
	f.reply(wire.OpStatus, large)
	same(t, fmt.Sprint(receive(f, seen).PendingCalls()), "[2]")

	must(t, f.host.Close())
	same(t, errors.Is(receive(f, ended), ErrClosed), true)
}
