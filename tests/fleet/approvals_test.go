package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const refunds = `await tools.pay({id: "a"}); return tools.refund({id: "b"}).catch(e => e.message)`

func (f *fleet) waiting(h *instance, id, code string) host.Result {
	f.t.Helper()
	result := await(f, f.start(h, id, code, host.ReturnWhenWaiting()))
	if result.Status != events.StatusWaiting {
		f.t.Fatalf("status %s, want waiting: %s", result.Status, result.Text)
	}
	return result
}

func TestAWaitingRunOutlivesEveryNodeAndHost(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first, h := f.node(), f.host()
	waiting := f.waiting(h, "run", refunds)
	if len(waiting.Pending) != 1 || string(waiting.Pending[0].Args) != `{"id":"b"}` {
		t.Fatalf("pending: %+v", waiting.Pending)
	}
	f.until("the run leaves memory", func() bool { return first.metric("fabric_runs_live")+first.metric("fabric_guest_memory_bytes") == 0 })
	f.wantEffects("a")
	first.kill()
	h.kill()

	f.node()
	f.must(approve(f.ctx, f.host(), waiting))
	result, err := f.host().Attach(f.ctx, "run")
	f.must(err)
	f.want(result, events.StatusOK, "paid b")
	f.wantEffects("a", "b")
}

func TestTheWaitIsNotChargedAndTimersStandStill(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(timeout(3 * time.Second))
	const code = `return Promise.race([tools.refund({id: "a"}), new Promise(r => setTimeout(r, 3000, "timer"))])`
	running := f.start(h, "run", code)
	f.untilParked("run", events.WaitApproval)
	<-time.After(3200 * time.Millisecond) // The wait is the input here.
	restarted := f.host(timeout(3 * time.Second))
	f.waiting(restarted, "run", code) // This parks the run anew.
	f.start(restarted, "run", code)
	_, err := h.Approve(f.ctx, "run", host.Decision{Calls: []int{1}, By: "approver"})
	f.must(err)
	f.want(await(f, running), events.StatusOK, "paid a")
}

func TestAnUndecidedCallIsDeniedInTheEnd(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.ApprovalWait = 300 * time.Millisecond })
	f.want(await(f, f.start(f.host(), "run", refunds)), events.StatusOK, "refund was denied: nobody decided in time")
	f.wantEffects("a")
}

func TestFiftyCallsAreDecidedInOneStep(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host()
	waiting := f.waiting(h, "run", `return (await Promise.all(Array.from({length: 50}, (_, i) => tools.refund({id: "" + i})))).length`)
	if _, err := h.Approve(f.ctx, "run", host.Decision{Calls: []int{1, 51}, By: "approver"}); err == nil || !strings.Contains(err.Error(), "call 51") {
		t.Errorf("approving a call that does not exist gave %v", err)
	}
	f.wantEffects()
	f.must(approve(f.ctx, h, waiting))
	result, err := h.Attach(f.ctx, "run")
	f.must(err)
	f.want(result, events.StatusOK, "50")
}

func TestACallCanBeApprovedWhileOthersRun(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host()
	asked := make(chan struct{})
	running := f.start(h, "run", `return Promise.race([tools.wait({id: "a"}), tools.refund({id: "b"})])`,
		host.OnWaiting(func(context.Context, host.Result) { close(asked) }))
	await(f, asked)
	state, err := h.Status(f.ctx, "run")
	f.must(err)
	f.must(approve(f.ctx, h, state))
	f.want(await(f, running), events.StatusOK, "paid b")
}

// Approve, deny, cancel and expiry race through two nodes. Whichever wins, every
// caller is told the same, and the effect ran if and only if the journal says so.
func TestTheFirstDecisionWins(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	soon := func(config *cluster.Config) { config.ApprovalWait = 500 * time.Millisecond }
	f.node(soon)
	f.node(soon)
	h, approver := f.host(), f.host()
	var paid []string
	var mu sync.Mutex
	var runs sync.WaitGroup
	for i := range 24 {
		id := fmt.Sprint("run", i)
		running := f.start(h, id, fmt.Sprintf(`return tools.refund({id: %q}).catch(e => e.message)`, id))
		runs.Go(func() {
			f.until("it asks", func() bool {
				state, _ := approver.Status(f.ctx, id)
				return len(state.Pending) > 0 || state.Status.Ended()
			})
			<-time.After(time.Duration(i) * 25 * time.Millisecond) // Spreads the race across the expiry.
			var approved, denied host.Result
			var racers sync.WaitGroup
			racers.Go(func() { approved, _ = approver.Approve(f.ctx, id, host.Decision{Calls: []int{1}, By: "yes"}) })
			racers.Go(func() { denied, _ = approver.Deny(f.ctx, id, host.Decision{Calls: []int{1}, By: "no"}) })
			if i%3 == 0 {
				racers.Go(func() { _, _ = approver.Cancel(f.ctx, id, "") })
			}
			racers.Wait()
			result := await(f, running)
			f.want(result, result.Status)

			call := f.history(id).Ledger.Call(1)
			for _, told := range append(approved.Decisions, denied.Decisions...) {
				if call.Decision == nil || told != *call.Decision {
					t.Errorf("%s: a caller was told %+v, but the journal has %+v", id, told, call.Decision)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			f.mu.Lock()
			defer f.mu.Unlock()
			if ran := f.effects[id] > 0; ran && (call.Decision == nil || !call.Decision.Approved) {
				t.Errorf("%s ran on the decision %+v", id, call.Decision)
			} else if strings.Contains(result.Text, "paid") || strings.Contains(result.Text, ": ok") || ran && call.Uncertain() {
				paid = append(paid, id)
			}
		})
	}
	runs.Wait()
	f.wantEffects(paid...)
}

func TestAFencedOwnerPassesOnADecisionThatItKnowsNothingOf(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(endlessLease) // So it checks no tail.
	h := f.host()
	running := f.start(h, "run", `tools.wait({id: "a"}); await tools.pay({id: "a"}); await tools.wait({id: "b"})`)
	await(f, f.entered)
	await(f, f.entered)
	f.until("the journal holds the last call", func() bool { return f.history("run").Ledger.Call(3) != nil })
	f.append("run",
		events.Event{Resume: &events.Resume{Cause: events.ResumeTakeover}},
		events.Event{Approval: &events.Approval{Call: 3, Expires: time.Now().Add(time.Hour).UnixMilli()}})
	f.must(approve(f.ctx, h, host.Result{ID: "run", Pending: []events.Pending{{Call: events.Call{Number: 3}}}}))
	close(f.gate)
	f.want(await(f, running), events.StatusOK)
}

func TestADecisionNamesEachCallOnceAndNotTooMany(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host()
	f.waiting(h, "run", refunds)
	_, err := h.Deny(f.ctx, "run", host.Decision{Calls: slices.Repeat([]int{2}, 10_001), By: "approver"})
	if err == nil || !strings.Contains(err.Error(), "10000") {
		t.Errorf("deciding 10,001 calls gave %v", err)
	}
	result, err := h.Deny(f.ctx, "run", host.Decision{Calls: []int{2, 2, 2}, By: "approver"})
	if f.must(err); len(result.Decisions) != 1 {
		t.Errorf("got %d decisions on one call", len(result.Decisions))
	}
}
