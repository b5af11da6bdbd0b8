package fleet

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var runsToCancel = flag.Int("runs-to-cancel", 60, "the size of the conversation that a test cancels")

func (f *fleet) listed(h *instance, filter host.RunFilter) (ids []string) {
	f.t.Helper()
	for run, err := range h.Runs(f.ctx, filter) {
		f.must(err)
		ids = append(ids, run.ID)
	}
	slices.Sort(ids)
	return ids
}

func (f *fleet) wantIDs(got []string, want string) {
	f.t.Helper()
	if strings.Join(got, " ") != want {
		f.t.Errorf("got the runs %q, want %s", got, want)
	}
}

func (f *fleet) effectsSoFar() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.effects)
}

func TestCancellingAConversationLeavesOthersAloneAndStartsNoEffectAfterwards(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	ctx, stop := context.WithTimeout(t.Context(), patience+time.Duration(*runsToCancel)*50*time.Millisecond)
	defer stop()
	f.ctx, f.entered = ctx, make(chan string, 2**runsToCancel+100)
	steady := func(config *cluster.Config) { config.Lease, config.HostGrace = time.Minute, time.Minute }
	f.node(steady)
	f.node(steady)
	h := f.host(timeout(time.Hour))

	// Most runs are in a call or wait for a decision, and a few never stop paying.
	const payers, bystanders = 5, 10
	programs := []string{`await tools.wait({id: π.id}); await tools.pay({id: π.id})`, `await tools.refund({id: π.id})`}
	var submitting errgroup.Group
	submitting.SetLimit(32)
	submit := func(conversation string, number int, code string) {
		submitting.Go(func() error {
			id := fmt.Sprint(conversation, "-", number)
			if result := h.Submit(ctx, host.Program{ID: id, Conversation: conversation, Code: code, Payloads: map[string]string{"id": id}}); result.Status.Ended() {
				return fmt.Errorf("%s: %s", id, result.Text)
			}
			return nil
		})
	}
	for i := range bystanders {
		submit("other", i, programs[i%2])
	}
	for i := range *runsToCancel {
		if i < *runsToCancel-payers {
			submit("rogue", i, programs[i%2])
		} else {
			submit("rogue", i, `for (let i = 0; ; i++) { await tools.pay({id: π.id + "/" + i}); await new Promise(r => setTimeout(r, 20)) }`)
		}
	}
	f.must(submitting.Wait())
	f.until("some run pays", func() bool { return len(f.effectsSoFar()) > 0 })

	began := time.Now()
	done, err := f.host().CancelRuns(ctx, host.RunSelection{Conversation: "rogue"}, "gone rogue")
	paid := f.effectsSoFar()
	t.Logf("cancelled %d runs in %v", len(done.Cancelled), time.Since(began))
	f.must(err)
	if len(done.Cancelled) != *runsToCancel || len(done.Ended)+len(done.Failed) > 0 {
		t.Errorf("cancelled %d of %d; ended: %v; failed: %v", len(done.Cancelled), *runsToCancel, done.Ended, done.Failed)
	}
	if stored := f.listed(h, host.RunFilter{Status: events.StatusCancelled}); !slices.Equal(stored, done.Cancelled) {
		t.Errorf("%d runs are stored as cancelled, and %d were reported", len(stored), len(done.Cancelled))
	}

	close(f.gate)
	_, _ = h.Approve(ctx, "rogue-1", host.Decision{Calls: []int{1}, By: "approver"})
	for i := range bystanders {
		id := fmt.Sprint("other-", i)
		if paid[id] = 1; i%2 == 1 {
			f.untilParked(id, events.WaitApproval)
			_, err := h.Approve(ctx, id, host.Decision{Calls: []int{1}, By: "approver"})
			f.must(err)
		}
		f.untilEnded(id)
	}
	if after := f.effectsSoFar(); !maps.Equal(after, paid) {
		t.Errorf("the effects are %v, want %v", after, paid)
	}
}

func TestRunsAreCancelledByToolStatusOrTenant(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(func(config *host.Config) { config.MaxWait = 2 * time.Hour })
	stranger := f.host(func(config *host.Config) { config.Tenant = "stranger" })
	f.start(h, "sleeps", `await fabric.sleep(3_600_000); await tools.pay({id: "d"})`)
	f.want(await(f, f.start(h, "done", `return tools.echo({id: "x"})`)), events.StatusOK, "x")
	f.waiting(h, "asks", `await tools.refund({id: "a"})`)
	f.waiting(stranger, "theirs", `await tools.refund({id: "b"})`)
	for _, tool := range []string{"wait", "slowPay"} {
		f.start(h, tool, `await tools.`+tool+`({id: "c"})`)
		await(f, f.entered)
	}
	f.until("a run sleeps", func() bool { return len(f.listed(h, host.RunFilter{Status: events.StatusSleeping})) == 1 })
	f.wantIDs(f.listed(h, host.RunFilter{}), "asks done sleeps slowPay wait")
	f.wantIDs(f.listed(h, host.RunFilter{Unfinished: true}), "asks sleeps slowPay wait")

	for _, bad := range []host.RunSelection{{}, {Status: events.StatusOK}, {Status: "stuck"}} {
		if _, err := h.CancelRuns(f.ctx, bad, ""); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	for _, step := range []struct {
		selection host.RunSelection
		want      string
	}{
		{host.RunSelection{Tool: "slowPay", Status: events.StatusWaiting}, ""},
		{host.RunSelection{Tool: "slowPay"}, "slowPay"},
		{host.RunSelection{Status: events.StatusWaiting}, "asks"},
		{host.RunSelection{All: true}, "sleeps wait"},
	} {
		done, err := h.CancelRuns(f.ctx, step.selection, "")
		f.must(err)
		f.wantIDs(done.Cancelled, step.want)
	}
	f.wantIDs(f.listed(stranger, host.RunFilter{Unfinished: true}), "theirs")
}

func TestCancellingCatchesRunsThatStartOrChangeMeanwhile(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h, operator := f.host(), f.host()
	f.waiting(h, "first", `await tools.refund({id: "a"})`)
	f.start(h, "changes", `await tools.wait({id: "b"}); await tools.refund({id: "b"})`)
	await(f, f.entered)

	// The first cancel follows the listing, and is lost until the other two runs wait.
	listed, ready := make(chan struct{}), make(chan struct{})
	tell := sync.OnceFunc(func() { close(listed) })
	operator.setRule(func(m message) verdict {
		select {
		case <-ready:
		default:
			if strings.HasSuffix(m.subject, ".api.cancel") {
				tell()
				return drop
			}
		}
		return pass
	})
	result := make(chan host.Cancellation, 1)
	go func() {
		done, err := operator.CancelRuns(f.ctx, host.RunSelection{Status: events.StatusWaiting}, "")
		if err != nil {
			t.Error(err)
		}
		result <- done
	}()
	await(f, listed)
	close(f.gate)
	f.untilParked("changes", events.WaitApproval)
	f.waiting(h, "starts", `await tools.refund({id: "c"})`)
	close(ready)
	f.wantIDs(await(f, result).Cancelled, "changes first starts")
}

func TestCancellingReportsTheRunsThatItCouldNotStop(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host()
	f.waiting(h, "run", refunds)
	done, err := h.CancelRuns(f.ctx, host.RunSelection{All: true}, strings.Repeat("long ", 1000))
	if err == nil || len(done.Cancelled) > 0 || !strings.Contains(fmt.Sprint(done.Failed["run"]), "the reason has 5000 bytes") {
		t.Errorf("got %+v, %v", done, err)
	}
}
