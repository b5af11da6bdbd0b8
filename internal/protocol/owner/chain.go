package owner

import (
	"cmp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/kernel"
)

// chain is the state of a run that continues another.
type chain struct {
	// asked is set once the store has said who the predecessor's successor is.
	asked bool
	// matcher belongs to the loaded program, and is nil unless the run inherits.
	matcher *repair.Matcher
}

// becomeSuccessor finds out whether a continuation is its predecessor's one successor, and
// reports whether that needs a task. The header is stored first, so whichever run
// wins is sure to be finished, and nothing ends the run before it knows.
func (r *Run) becomeSuccessor() bool {
	switch l := &r.ledger; {
	case l.Header.Inheritance == nil || l.Continued || r.chain.asked || l.Stop != nil || l.Damaged:
		return false
	case r.writer.tail.Number == 0:
		r.append()
	default:
		r.work.Task = BecomeSuccessor{l.Header}
	}
	return true
}

func (r *Run) successorStored(result SuccessorStored) {
	if result.Err != nil {
		r.fail(result.Err)
		return
	}
	r.meter.excuse(r.taskBegan, r.now.Steady)
	if r.chain.asked = true; result.Rival != "" {
		r.halt(repair.Taken(r.ledger.Header, result.Rival))
	} else {
		r.record(events.Event{Continue: &events.Continue{}})
	}
	r.advance()
}

// HeaderEvent opens a journal. A continuation with effects to pass starts on its
// predecessor's clock.
func HeaderEvent(header *events.Header, at int64) events.Event {
	event := events.Event{At: at, Header: header}
	if header.Inheritance != nil && repair.NewMatcher(&kernel.Ledger{Header: header}).Replaying() {
		event.At, event.Clock = max(at, header.Inheritance.Clock), header.Inheritance.Clock
	}
	return event
}

// inheritedClock is the clock for the program's next input, or 0 for the present. The
// clock is the predecessor's until the program has passed its effects, even across new
// calls, or a date in their arguments would differ.
func (r *Run) inheritedClock(recorded int64) int64 {
	if m := r.chain.matcher; recorded == 0 && m != nil && m.Replaying() {
		return r.ledger.Clock
	}
	return recorded
}

// inherit gives the program one inherited input, and reports whether there was one.
// Only when there is none left do its other calls join the queue.
func (r *Run) inherit() bool {
	m := r.chain.matcher
	if m == nil {
		return false
	}
	if r.program.run.Ready() {
		return true
	}
	match, found := m.Next(r.program.run.Timers())
	if !found {
		fresh, stop := m.Unmatched()
		for _, match := range fresh {
			stop = cmp.Or(stop, r.guard(match.Call))
		}
		if stop != nil {
			r.halt(kernel.Failed(events.CutRepeat, *stop, r.logs()))
			return false
		}
		for _, match := range fresh {
			r.enqueue(&flight{call: match.Call, retries: match.Number, idempotencyKey: match.Input.Key, clock: match.Input.Clock})
		}
		return false
	}

	clock := r.inheritedClock(match.Input.Clock)
	if timer := match.Timer; timer != nil {
		r.recordWithin(inputDelay, events.Event{Clock: clock, Timer: &events.Timer{ID: timer.ID, DelayMS: &timer.DelayMS, Inherits: match.Number}})
		r.armTimers(false)
		return true
	}
	result := *match.Input.Result
	result.Call, result.Host, result.Message = match.Call.Number, "", 0
	r.writer.outboxBytes += len(match.Call.Args) + resultBytes(&result)
	r.recordWithin(inputDelay, events.Event{Intent: &events.Intent{Call: match.Call, Attempt: 1, Key: match.Input.Key, Inherits: match.Number}})
	r.recordWithin(inputDelay, events.Event{Clock: clock, Result: &result})
	return true
}

// guard returns why the run must stop before a call that repeats another chain's.
func (r *Run) guard(call events.Call) *kernel.Failure {
	if len(r.ledger.Header.Guarded) == 0 || r.toolOf(call).Idempotent {
		return nil
	}
	return repair.Repeats(r.ledger.Header, call)
}
