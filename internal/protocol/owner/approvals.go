package owner

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/ordered"
	"github.com/fabricfleet/fabric/kernel"
)

// maxReasonChars bounds what a host's hook may tell an approver.
const maxReasonChars = 2000

// approvals holds the calls that await a decision.
type approvals struct {
	awaiting ordered.Map[int, *flight]
	since    time.Duration
	// unannounced is set while the hosts have not been told of them all.
	unannounced bool
	// unasked has decisions on calls that have not asked for one. They are refused
	// once it is clear that no later owner knows better.
	unasked []Request
	// deferred has decisions that wait until the program has seen all that came before
	// them. It may have returned by then, which withdraws their calls.
	deferred []Request
}

func (r *Run) askApproval(f *flight, reason string) {
	r.record(events.Event{Approval: &events.Approval{
		Call:    f.call.Number,
		Reason:  fmt.Sprintf("%.*s", maxReasonChars, reason),
		Expires: r.now.WallMS + r.config.ApprovalWait.Milliseconds(),
	}})
	r.awaitDecision(f)
}

func (r *Run) awaitDecision(f *flight) {
	a := &r.approvals
	if a.awaiting.Len() == 0 {
		a.since = r.now.Steady
	}
	a.awaiting.Put(f.call.Number, f)
	a.unannounced = true
}

// decide records a decision on each named call that has none yet.
func (r *Run) decide(decide *wire.Decide) {
	// A cancel that got here first wins, even if it is not yet recorded.
	if r.ending.cancel != nil || r.ledger.Cancel != nil || r.ledger.Stop != nil {
		return
	}
	r.expireApprovals()
	for _, number := range decide.Calls {
		if f := r.approvals.awaiting.Get(number); f != nil {
			r.recordDecision(f, &events.Decision{Call: number, Approved: decide.Approve, By: decide.By, Reason: decide.Reason})
		}
	}
}

func (r *Run) serveDeferred() {
	a := &r.approvals
	if run := r.program.run; len(a.deferred) == 0 || r.ending.stop == nil && (run == nil || run.Ready()) {
		return
	}
	for _, request := range a.deferred {
		r.decide(request.Decide)
	}
	r.requests, a.deferred = append(r.requests, a.deferred...), nil
}

// decides reports whether a request settles a call that awaits a decision.
func (r *Run) decides(request Request) bool {
	return request.Decide != nil && r.neverAsked(request.Decide) == nil && slices.ContainsFunc(request.Decide.Calls, func(number int) bool {
		return r.ledger.Call(number).State == kernel.CallAwaiting
	})
}

// neverAsked returns an error if a decision names a call that has not asked for one.
func (r *Run) neverAsked(decide *wire.Decide) *wire.Error {
	for _, number := range decide.Calls {
		if entry := r.ledger.Call(number); entry == nil || entry.Approval == nil {
			return &wire.Error{Code: wire.CodeInvalid, Message: fmt.Sprintf("call %d of this run has not asked for approval", number)}
		}
	}
	return nil
}

func (r *Run) refuseUnasked() {
	unasked := r.approvals.unasked
	r.approvals.unasked = nil
	for _, request := range unasked {
		if refusal := r.neverAsked(request.Decide); refusal != nil {
			r.reply(request, wire.State{Error: refusal})
		} else {
			r.serve(request)
		}
	}
}

func (r *Run) recordDecision(f *flight, decision *events.Decision) {
	r.approvals.awaiting.Delete(f.call.Number)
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
	r.record(events.Event{Result: &events.Result{Call: f.call.Number, Error: &message}})
}

// expireApprovals denies the calls that nobody has decided in time.
func (r *Run) expireApprovals() {
	if r.approvals.awaiting.Len() == 0 || r.ledger.Stop != nil {
		return
	}
	if left := r.firstExpiry() - r.now.WallMS; left > 0 {
		r.tickAt(r.now.Steady + time.Duration(left)*time.Millisecond)
		return
	}
	for f := range r.approvals.awaiting.Values() {
		if number := f.call.Number; r.ledger.Call(number).Approval.Expires <= r.now.WallMS {
			r.recordDecision(f, &events.Decision{Call: number, By: "fabric", Reason: "nobody decided in time"})
		}
	}
}

func (r *Run) firstExpiry() int64 {
	first := int64(math.MaxInt64)
	for f := range r.approvals.awaiting.Values() {
		first = min(first, r.ledger.Call(f.call.Number).Approval.Expires)
	}
	return first
}

// decisionsOn returns the decisions that stand on the calls that a request named.
func (r *Run) decisionsOn(decide *wire.Decide) []events.Decision {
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
