package sim

import (
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// simulatedCaps are those of one conversation.
var simulatedCaps = []events.Cap{
	{Tool: "pay", Sum: "/cents", Max: "50"},
	{Tool: "refund", Calls: new(1)},
	{Tool: "safePay", Calls: new(1), Over: events.OverApprove},
	{Tool: "slowPay", Each: "/cents", Max: "20", Over: events.OverApprove},
}

// spending is what the tools have really done under those caps.
type spending struct{ cents, refunds, unapproved int }

func (w *world) checkCaps(call wire.Call, entry *kernel.Entry) {
	if w.run(call.Run).policy.Caps == nil || entry == nil {
		return
	}
	s, cents, approved := &w.spent, argumentsOf(call.Call).Cents, entry.Decision != nil
	switch call.Name {
	case "pay":
		s.cents += cents
	case "refund":
		s.refunds++
	case "safePay":
		if !approved {
			s.unapproved++
		}
	}
	if s.cents > 50 || s.refunds > 1 || s.unapproved > 1 || call.Name == "slowPay" && cents > 20 && !approved {
		w.failf("call %d of %s passes a cap: %+v", call.Number, call.Run, *s)
	}
}

// auditCharges sees that no call was charged twice, nor one that never left its run
// counted as started.
func (w *world) auditCharges(s *submission, j *journal) {
	if s.policy.Caps == nil {
		return
	}
	opened := map[int]bool{}
	for _, record := range w.store.tallies[caps.Name(j.ledger.Header)] {
		for _, charge := range record.Charges {
			entry := j.ledger.Call(charge.Call)
			switch {
			case !strings.HasPrefix(charge.Key, j.ledger.Header.KeyPrefix):
			case charge.State == caps.Open && opened[charge.Call] && !w.off.noTallyFence:
				w.failf("call %d of %s was charged twice", charge.Call, s.id)
			case charge.State == caps.Open:
				opened[charge.Call] = true
			case charge.State == caps.Started && (entry == nil || entry.NeverStarted()) && w.store.staleUntil == 0:
				w.failf("call %d of %s never started, and counts", charge.Call, s.id)
			}
		}
	}
}
