package hostcalls

import (
	"fmt"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// pay asks for a run's 40th call, under a key of its own.
func (b *bench) pay(run string) wire.Fate {
	call := effectAt(fmt.Sprint(run, " ", b.now), b.now+10)
	call.Run, call.Number = run, 40
	fate := b.fate(call, "1")
	b.Confirm([]string{call.Key})
	return fate
}

// after lets minutes pass, and returns how many runs are asked about.
func (b *bench) after(minutes int64) int {
	b.now += minutes * 60_000
	b.Tick(b.now)
	return len(b.QuietRuns(b.now).Queries)
}

func TestAHistoryLastsWhileItsRunLivesAndAnHourAfter(t *testing.T) {
	b := newBench()
	same(t, b.pay("r"), "started")
	same(t, b.after(59), 0)
	same(t, b.after(2), 1)
	same(t, b.after(600), 1)
	same(t, b.Stats(), Stats{})
	same(t, b.pay("r"), wire.FateUnknown)

	b.Heard(b.now, Query{Run: "r"}, wire.State{Status: events.StatusInterrupted})
	b.after(59)
	same(t, b.pay("r"), wire.FateUnknown)
	b.after(2)
	same(t, len(b.histories), 0)
	same(t, b.pay("r"), "started")
}

func TestHistoriesOfEndedRunsMakeRoomForLivingOnes(t *testing.T) {
	b := newBench()
	b.pay("living")
	b.after(1)
	for i := range maxHistories {
		b.pay(fmt.Sprint(i))
		b.EndRun(fmt.Sprint(i))
	}
	b.after(1)
	same(t, len(b.histories), maxHistories)
	same(t, b.pay("living"), wire.FateUnknown)
}

func TestOfTwoCallsWithOneNumberInTheirHooksOnlyOneStarts(t *testing.T) {
	b := newBench()
	first, second := effectAt("a", 10), effectAt("b", 10)
	first.Number, second.Number = 1, 1
	checks := []Work{b.Receive(b.now, first, "node", true), b.Receive(b.now, second, "node", true)}
	same(t, b.Checked(b.now, checks[0].Check, Verdict{}, true).Start, checks[0].Check)
	work := b.Checked(b.now, checks[1].Check, Verdict{}, true)
	same(t, work.Replies[0].Answer.Fate, wire.FateUnknown)
	same(t, work.Fault, ErrRewound)
}

func TestALateCopyIsAFaultOnlyIfItEndsTheRun(t *testing.T) {
	b := newBench()
	call := effectAt("k", 10)
	call.Number = 1
	b.fate(call, "1")
	b.Confirm([]string{"k"})
	b.after(1)
	same(t, b.Receive(b.now, call, "node", true).Fault, nil)
	_, _, fault := b.Rewound("r", events.StatusOK)
	same(t, fault, nil)
	_, _, fault = b.Rewound("r", events.StatusInterrupted)
	same(t, fault, ErrRewound)
}
