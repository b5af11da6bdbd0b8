package actors

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxReasonChars bounds what a host's hook may tell an approver.
const maxReasonChars = 2000

func (r *run) askApproval(f *flight, reason string) {
	r.record(events.Event{Approval: &events.Approval{
		Call:    f.call.Number,
		Reason:  fmt.Sprintf("%.*s", maxReasonChars, reason),
		Expires: time.Now().Add(r.system.config.ApprovalWait).UnixMilli(),
	}})
	r.awaitDecision(f)
}

func (r *run) awaitDecision(f *flight) {
	if len(r.calls.awaiting) == 0 {
		r.calls.awaiting = map[int]*flight{}
		r.calls.awaitingSince = r.system.clock.now()
	}
	r.calls.awaiting[f.call.Number], r.calls.unannounced = f, true
}

// decide records a decision on each named call that has none yet.
func (r *run) decide(decide *wire.Decide) {
	// A cancel that got here first wins, even if it is not yet recorded.
	if r.handle.cancel.Load() != nil || r.ledger.Cancel != nil || r.ledger.Stop != nil {
		return
	}
	r.expireApprovals(r.system.clock.now())
	for _, number := range decide.Calls {
		if f := r.calls.awaiting[number]; f != nil {
			r.recordDecision(f, &events.Decision{Call: number, Approved: decide.Approve, By: decide.By, Reason: decide.Reason})
		}
	}
}

func (r *run) strayCall(decide *wire.Decide) (number int, stray bool) {
	for _, number := range decide.Calls {
		if entry := r.ledger.Call(number); entry == nil || entry.Approval == nil {
			return number, true
		}
	}
	return 0, false
}

// refuseStray refuses a decision on a call that has not asked for one, unless it
// may have done so under a later owner.
func (r *run) refuseStray(request core.Request, number int) error {
	if err := r.checkTail(); err != nil {
		r.replies = append(r.replies, request) // It is routed again when the run leaves.
		return err
	}
	request.Refuse(r.system.config.Courier, wire.CodeInvalid, strayMessage(number))
	return nil
}

func strayMessage(number int) string {
	return fmt.Sprintf("call %d of this run has not asked for approval", number)
}

func (r *run) recordDecision(f *flight, decision *events.Decision) {
	delete(r.calls.awaiting, f.call.Number)
	r.record(events.Event{Decision: decision})
	if decision.Approved {
		f.approved = decision
		r.calls.queue = append(r.calls.queue, f)
		return
	}
	message := f.call.Name + " was denied"
	if decision.Reason != "" {
		message += ": " + decision.Reason
	}
	result := &events.Result{Call: f.call.Number, Error: &message}
	r.record(events.Event{Result: result})
	endCallSpan(f, result)
}

// expireApprovals denies the calls that nobody has decided in time.
func (r *run) expireApprovals(now time.Duration) {
	if len(r.calls.awaiting) == 0 || r.ledger.Stop != nil {
		return
	}
	wall := time.Now().UnixMilli()
	if first := r.firstExpiry(); first > wall {
		r.wakeBy(now + time.Duration(first-wall)*time.Millisecond)
		return
	}
	for _, number := range slices.Sorted(maps.Keys(r.calls.awaiting)) {
		if r.ledger.Call(number).Approval.Expires <= wall {
			r.recordDecision(r.calls.awaiting[number], &events.Decision{Call: number, By: "fabric", Reason: "nobody decided in time"})
		}
	}
}

func (r *run) firstExpiry() int64 {
	first := int64(never)
	for number := range r.calls.awaiting {
		first = min(first, r.ledger.Call(number).Approval.Expires)
	}
	return first
}

// decisionsOn returns the decisions that stand on the calls that a request named.
func (r *run) decisionsOn(decide *wire.Decide) []events.Decision {
	if decide == nil {
		return nil
	}
	var decisions []events.Decision
	for _, number := range decide.Calls {
		if entry := r.ledger.Call(number); entry != nil && entry.Decision != nil {
			decisions = append(decisions, *entry.Decision)
		}
	}
	return decisions
}
