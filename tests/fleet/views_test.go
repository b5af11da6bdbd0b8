package fleet

import (
	"reflect"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestNotesReachAReaderThroughTheNodes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.sampleChain("first", "second", "third")
	nodes, err := runsource.Dial(natstest.Connect(t, f.server), host.DefaultTenant)
	f.must(err)
	j, err := nodes.Source().Read(f.ctx, host.DefaultTenant, "first")
	f.must(err)
	if record := j.Record; record.Successor != "second" || len(record.Verdicts) != 1 || !reflect.DeepEqual(record, f.journal("first").Record) {
		t.Errorf("got %q and %+v", record.Successor, record.Verdicts)
	}
}

func TestGaugesCountWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n, h, began := f.node(), f.host(losing, grantWaits), time.Now()
	for _, id := range []string{"lost", "settled"} {
		f.want(await(f, f.start(h, id, `await tools.lose({ id: "a" })`)), events.StatusInterrupted)
	}
	_, err := h.Settle(f.ctx, "settled", host.Verdict{Call: 1, By: "bob"})
	f.must(err)
	f.start(h, "waiting", `await Promise.all([tools.refund({ id: "a" }), tools.refund({ id: "b" })])`)
	f.untilParked("waiting", events.WaitApproval)
	f.start(h, "sleeping", `await fabric.sleep(60_000)`)
	f.untilParked("sleeping", events.WaitSleep)

	f.until("the runs are counted", func() bool { return n.metric("fabric_oldest_wait_seconds") > 0 })
	waiting, unsettled, oldest := n.metric("fabric_waiting_runs"), n.metric("fabric_unsettled_effects"), n.metric("fabric_oldest_wait_seconds")
	if waiting != 1 || unsettled != 1 || oldest > time.Since(began).Seconds()+0.001 {
		t.Errorf("got %v waiting runs, %v unsettled effects and a wait of %v s", waiting, unsettled, oldest)
	}
}
