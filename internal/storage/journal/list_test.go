package journal

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

func TestChangesSayWhenTheyStopShortOfThePresent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	page, err := f.Changes(f.ctx, Filter{})
	check(t, err)
	for i := range MaxPageRuns + 1 {
		f.run(fmt.Sprint(i), header(""))
	}
	for _, more := range []bool{true, false} {
		if page, err = f.Changes(f.ctx, Filter{Conversation: "none", Cursor: page.Next}); err != nil || page.More != more {
			t.Errorf("got %+v, %v", page, err)
		}
	}
}

func TestAToolIsFoundAsAProgramWritesIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	f.run("ended", header(""), outcome(events.StatusOK, "bank_wire-out"))
	f.run("running", header(""), intent("bank_wire-out"))
	f.run("waiting", header(""), park(events.WaitApproval, "bank_wire-out"))
	f.run("other", header(""), intent("bank_wire-in"))
	for _, tool := range []string{"bank_wire-out", "bank_wire_out"} {
		wantIDs(t, f.listAll(Filter{Tool: tool}), "waiting running ended")
	}
}

func TestListing(t *testing.T) {
	t.Parallel()
	testListing(t, newFixture(t, Config{Shards: 4}, smallPayload))
}

// tick lets a coarse clock move on, so that runs in different shards have an order.
func tick() { time.Sleep(20 * time.Millisecond) }

func testListing(t *testing.T, f *fixture) {
	wantIDs(t, f.listAll(Filter{}), "")
	longHeader, longOutcome := header("chat"), outcome(events.StatusError, "refund")
	longHeader.Header.Code, longOutcome.Outcome.Text = strings.Repeat("x", 9000), strings.Repeat("x", 9000)
	run := func(id string, list ...events.Event) *writer { tick(); return f.run(id, list...) }
	run("paid", header("chat"), intent("pay"), outcome(events.StatusOK, "pay"))
	run("large", longHeader, longOutcome)
	run("woken", header(""), park(events.WaitHost), wake(), park(events.WaitHost), wake(), intent("pay"))
	run("waiting", header("other"), park(events.WaitHost), wake(), park(events.WaitApproval, "refund"))
	run("parked", header(""), intent("pay"), park(events.WaitEngine))
	run("cancelled", header(""), park(events.WaitApproval, "refund")).add(wake(), outcome(events.StatusCancelled))
	run("running", header(""), result("pay"))
	check(t, f.Purge(f.ctx, run("purged", header("chat"), outcome(events.StatusOK, "pay")).key))
	f.runOf(Key{Tenant: "beta", Run: "foreign"}).add(header("chat"), outcome(events.StatusOK, "pay"))

	page, err := f.List(f.ctx, Filter{})
	check(t, err)
	byID := map[string]Summary{}
	for _, summary := range page.Runs {
		byID[summary.Run] = summary
	}
	for _, want := range []Summary{
		{Run: "large", Conversation: "chat", Status: events.StatusError, ChargedMS: 1, Commits: 2, Called: []string{"refund"}},
		{Run: "waiting", Conversation: "other", Status: events.StatusWaiting, ChargedMS: 3, Commits: 4, Pending: park("", "refund").Park.Pending, Wait: &Wait{For: events.WaitApproval}},
	} {
		got := byID[want.Run]
		want.Tenant, want.Started, want.Ended = "acme", got.Started, got.Ended
		if !reflect.DeepEqual(got, want) || got.Started.IsZero() || got.Ended.IsZero() == got.Status.Ended() {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}

	from, to := byID["large"].Started, byID["parked"].Started
	for filter, want := range map[Filter]string{
		{}:                                     "foreign running cancelled parked waiting woken large paid",
		{Tenant: "beta"}:                       "foreign",
		{Tenant: "nobody"}:                     "",
		{ID: "AI"}:                             "waiting paid",
		{ID: "ai", Status: "ok"}:               "paid",
		{Status: "ok"}:                         "foreign paid",
		{Status: "cancelled"}:                  "cancelled",
		{Status: "running"}:                    "running woken",
		{Status: "waiting"}:                    "waiting",
		{Status: "parked"}:                     "parked",
		{Conversation: "chat"}:                 "foreign large paid",
		{Conversation: "chat", Status: "ok"}:   "foreign paid",
		{Conversation: "chat", Tool: "refund"}: "large",
		{Tool: "pay"}:                          "foreign parked woken paid",
		{Tool: "refund"}:                       "waiting large",
		{Tool: "pay", Status: "running"}:       "woken",
		{Tool: "ok"}:                           "",
		{Since: from, Until: to}:               "waiting woken large",
		{Since: from, Status: "ok"}:            "foreign",
		{Until: to, Tool: "pay"}:               "woken paid",
		{Until: to, Status: "running"}:         "woken",
		{Since: to.Add(time.Hour)}:             "",
		{Until: from.Add(-time.Hour)}:          "",
	} {
		for _, filter.Limit = range []int{0, 1, 3} {
			if got := f.listAll(filter); !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("%+v: got %q, want %q", filter, got, want)
			}
		}
	}
	for _, bad := range []Filter{{Tenant: "*"}, {Status: ">"}, {Limit: -1}, {Cursor: "!"}, {Cursor: "AAAAAAAAAAAA"}} {
		if _, err := f.List(f.ctx, bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestEveryRunWithAnUndecidedCallIsWaiting(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	waiting := Filter{Status: events.StatusWaiting}
	before, err := f.Changes(f.ctx, waiting)
	check(t, err)
	ask := func(number int, tool string) []events.Event {
		call := intent(tool)
		call.Intent.Number = number
		return []events.Event{call, {Approval: &events.Approval{Call: number, Reason: "large", Expires: 9}}}
	}
	approve := events.Event{Decision: &events.Decision{Call: 1, Approved: true}}
	busy := func(w *writer, list ...events.Event) *writer {
		commit := w.next(list...)
		commit.Undecided = 1
		w.last, err = f.Append(f.ctx, w.key, w.last.Sequence, commit)
		check(t, err)
		w.number++
		return w
	}
	asked := func(id string) *writer {
		return f.run(id, header("")).add(slices.Concat(ask(1, "pay"), ask(2, "refund"))...).add(park(events.WaitApproval, "pay", "refund"))
	}
	asked("parked")
	busy(asked("partly"), wake(), approve)
	busy(busy(asked("in-parts"), wake(), approve), largeResult(9000))
	busy(asked("hostless"), wake(), approve).add(park(events.WaitHost, "refund"))
	busy(f.run("never-parked", header("")), ask(1, "pay")...)
	busy(f.run("decided", header("")), ask(1, "pay")...).add(approve)
	asked("cancelled").add(wake(), outcome(events.StatusCancelled))
	f.run("paying", header(""), intent("pay"), park(events.WaitHost))

	const want = "never-parked hostless in-parts partly parked"
	for _, waiting.Limit = range []int{1, 2, 0} {
		wantIDs(t, f.listAll(waiting), want)
	}
	wantIDs(t, f.listAll(Filter{Status: events.StatusWaiting, Tool: "refund"}), "hostless in-parts partly parked")
	waiting.Cursor = before.Next
	if changed, err := f.Changes(f.ctx, waiting); err != nil || len(changed.Runs) != len(strings.Fields(want)) {
		t.Errorf("the changes are %+v, %v", changed, err)
	}

	summary := func(id string) Summary {
		page, err := f.List(f.ctx, Filter{ID: id})
		check(t, err)
		return page.Runs[0]
	}
	refund := events.Pending{Call: ask(2, "refund")[0].Intent.Call, Reason: "large", Expires: 9}
	if got := summary("partly"); got.Status != events.StatusRunning || !reflect.DeepEqual(got.Pending, []events.Pending{refund}) {
		t.Errorf("got %+v", got)
	}
	if got := summary("paying"); !slices.Equal(got.Called, []string{"pay"}) {
		t.Errorf("got %+v", got)
	}
}

func TestPagesCoverEveryRunOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 3})
	f.run("oldest", header(""))
	const count = minPageMisses + 600
	for i := range count {
		f.run(fmt.Sprint(i), header(""), outcome(events.StatusOK))
	}
	ids := f.listAll(Filter{Limit: 97})
	if slices.Sort(ids); len(ids) != count+1 || len(slices.Compact(ids)) != count+1 {
		t.Errorf("listed %d runs, want %d different ones", len(ids), count+1)
	}
	var clock time.Time
	f.now = func() time.Time { clock = clock.Add(time.Second); return clock }
	// With no queue to say which runs are live, each must be looked up.
	page, err := f.List(f.ctx, Filter{Status: events.StatusRunning})
	if err != nil || len(page.Runs) > 0 || page.Next == "" {
		t.Errorf("got %+v, %v; want an empty page with a cursor", page, err)
	}
	wantIDs(t, f.listAll(Filter{Status: events.StatusRunning}), "oldest")
}

func TestChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 4})
	filter := Filter{Tenant: "acme"}
	wantChanges := func(want map[string]events.Status) {
		t.Helper()
		page, err := f.Changes(f.ctx, filter)
		check(t, err)
		got := map[string]events.Status{}
		for _, run := range page.Runs {
			got[run.Run] = run.Status
		}
		if filter.Cursor = page.Next; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	old := f.run("old", header(""))
	f.run("idle", header(""))
	wantChanges(map[string]events.Status{})

	f.runOf(Key{Tenant: "beta", Run: "foreign"}, header(""))
	old.add(outcome(events.StatusOK))
	f.run("new", header("")).add(park(events.WaitApproval))
	wantChanges(map[string]events.Status{"old": events.StatusOK, "new": events.StatusWaiting})
	wantChanges(map[string]events.Status{})
}
