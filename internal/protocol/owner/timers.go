package owner

import (
	"cmp"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// timer is one of the program's timers, with its time on the steady clock.
type timer struct {
	kernel.Timer
	at time.Duration
}

// armTimers starts each new timer from now, or after a replay for what is left of it.
func (r *Run) armTimers(replayed bool) {
	pending := r.program.run.Timers()
	armed := make([]timer, len(pending))
	for i, asked := range pending {
		if known := slices.IndexFunc(r.timers, func(t timer) bool { return t.ID == asked.ID }); known >= 0 {
			armed[i] = r.timers[known]
			continue
		}
		waitMS := asked.DelayMS
		if replayed {
			waitMS = min(asked.Due-r.now.WallMS, waitMS)
		}
		armed[i] = timer{asked, r.now.Steady + time.Duration(waitMS)*time.Millisecond}
	}
	// The order follows the guest's clock, not how quick this node was.
	slices.SortFunc(armed, func(a, b timer) int { return cmp.Or(cmp.Compare(a.Due, b.Due), a.ID-b.ID) })
	r.timers = armed
}

// fireTimers records the first timer if it is due, and those due with it. Later
// ones wait for the program's next step, which may set a timer before them.
func (r *Run) fireTimers() {
	var due int64
	for len(r.timers) > 0 {
		next := r.timers[0]
		if due != 0 && next.Due != due || !r.due(next.at) {
			return
		}
		r.tickAt(r.now.Steady)
		fired := &events.Timer{ID: next.ID}
		if r.ledger.Header.Format > 1 {
			fired.DelayMS = &next.DelayMS
		}
		event := events.Event{At: next.Due, Timer: fired}
		if m := r.chain.matcher; m != nil {
			match := m.Changed(next.Timer)
			fired.Inherits, event.Clock = match.Number, match.Input.Clock
		}
		r.recordWithin(inputDelay, event)
		due, r.timers = next.Due, r.timers[1:]
	}
}
