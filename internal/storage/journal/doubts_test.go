package journal

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
)

func effect(number int) events.Event {
	event := intent("pay")
	event.Intent.Number, event.Intent.Effect = number, true
	return event
}

// endAsReleased stores an outcome as the first release did: without InDoubt, or a mark.
func (w *writer) endAsReleased(status events.Status, text string) *writer {
	end := outcome(status, "pay")
	end.Outcome.Text = text
	data, err := w.next(end).Encode()
	check(w.f.t, err)
	w.last.Hash = events.Hash(data)
	_, err = w.place().append(w.f.ctx, w.place().prefix+"c.step._.outcome."+string(status), data, w.last.Sequence, w.last.Hash)
	check(w.f.t, err)
	return w
}

func TestRunsWithUnsettledEffectsAreListedWhateverTheirStatusAndRelease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 2}, smallPayload)
	run := func(id string) *writer { tick(); return f.run(id, header("chat"), effect(1), effect(2)) }
	doubting := func(status events.Status, text string) events.Event {
		return events.Event{Outcome: &events.Outcome{Status: status, Text: text, InDoubt: []int{1, 2}}}
	}
	returned := run("returned").add(doubting(events.StatusOK, ""))
	run("large").add(doubting(events.StatusError, strings.Repeat("x", 9000)))
	run("sure").add(outcome(events.StatusError, "pay"))
	run("live")
	old := run("old").add(result("paid")).endAsReleased(events.StatusCancelled, "pay({}): unfinished (may have run)")
	f.run("old-quoting", header(""), effect(1), result("paid")).endAsReleased(events.StatusError, "it may have run")
	f.runOf(Key{Tenant: "beta", Run: "foreign"}, header(""), effect(1)).endAsReleased(events.StatusInterrupted, "fabric_ex…")

	unsettled := Filter{Tenant: "acme", Status: Unsettled, Limit: 1}
	wantIDs(t, f.listAll(unsettled), "old large returned")
	wantIDs(t, f.listAll(Filter{Status: Unsettled, Conversation: "chat"}), "old large returned")
	wantIDs(t, f.listAll(Filter{Tenant: "beta", Status: Unsettled}), "foreign")

	settle := func(w *writer, call int) {
		_, err := f.Settle(f.ctx, w.key, w.last.Hash, events.Verdict{Call: call})
		check(t, err)
	}
	settle(returned, 1)
	settle(old, 2)
	run("older-node").endAsReleased(events.StatusError, "may have run")
	wantIDs(t, f.listAll(unsettled), "older-node large returned")
	if page, err := f.List(f.ctx, Filter{ID: "returned"}); err != nil || !slices.Equal(page.Runs[0].Unsettled, []int{2}) {
		t.Errorf("got %+v and %v", page, err)
	}
}
