package owner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// shortSleep is how near the end of a sleep must be for its run to stay in memory.
const shortSleep = 3 * time.Second

// wait is a pending call of fabric.sleep or fabric.waitFor, which the node answers itself.
type wait struct {
	events.Call
	// message is the name that it waits for, or empty for a sleep.
	message string
	madeAt  int64
}

// addWait keeps the waits in the order in which they end.
func (r *Run) addWait(call events.Call) {
	at, _ := slices.BinarySearchFunc(r.waits, call, func(w wait, call events.Call) int {
		return cmp.Or(cmp.Compare(w.Until, call.Until), w.Number-call.Number)
	})
	r.waits = slices.Insert(r.waits, at, wait{call, call.MessageName(), r.ledger.Call(call.Number).MadeAt})
}

// grantsWaits reports whether the run may wait long. Only then does its return drop
// its waits and withdraw its undecided calls.
func (r *Run) grantsWaits() bool { return r.ledger.Header.Policy.MaxWaitMS > 0 }

// endWait answers the wait that was over first, and reports whether there was one. The
// program sees each alone, so whatever came first in time wins its race, however late
// a node gets to it.
func (r *Run) endWait() bool {
	if len(r.waits) == 0 || r.program.evicted {
		return false
	}
	if r.program.run.Ready() {
		return true
	}
	at, message := r.firstMessage()
	first := r.waits[0]
	result := &events.Result{Call: first.Number}
	switch {
	case message != nil && message.At <= first.Until:
		result.Call, result.Value, result.Message = r.waits[at].Number, message.Value, message.Number
	case first.Until > r.now.WallMS:
		r.tickAt(r.now.Steady + time.Duration(first.Until-r.now.WallMS)*time.Millisecond)
		return false
	case first.message != "":
		result.Error = new(fmt.Sprintf("fabric.waitFor(%q) timed out: no such event came in time.", first.message))
		fallthrough
	default:
		at = 0
	}
	r.waits = slices.Delete(r.waits, at, at+1)
	r.recordWithin(inputDelay, events.Event{Result: result})
	return true
}

// firstMessage returns the oldest unread message that a wait is for, and that wait's place.
func (r *Run) firstMessage() (at int, message *kernel.UnreadMessage) {
	_, unread := r.ledger.Messages()
	if len(unread) == 0 {
		return 0, nil
	}
	receivers := map[string]int{}
	for i, w := range r.waits {
		if rival, has := receivers[w.message]; !has || w.outranks(r.waits[rival]) {
			receivers[w.message] = i
		}
	}
	for i := range unread {
		if at, has := receivers[unread[i].Name]; has {
			return at, &unread[i]
		}
	}
	return 0, nil
}

// outranks says which of two waits for one name gets the next message: the newer, since
// an older one has mostly lost a race and is awaited by nobody. Those that were made
// together, as in Promise.all, take turns in their own order.
func (w wait) outranks(other wait) bool {
	return cmp.Or(cmp.Compare(w.madeAt, other.madeAt), other.Number-w.Number) > 0
}

// withdraw ends what a program that has returned no longer waits for.
func (r *Run) withdraw() {
	if run := r.program.run; !r.grantsWaits() || run == nil || !run.Returned() || run.Ready() || run.Stop() != nil {
		return
	}
	r.waits = nil
	for f := range r.approvals.awaiting.Values() {
		r.approvals.awaiting.Delete(f.call.Number)
		r.record(events.Event{Withdraw: &events.Withdraw{Call: f.call.Number}})
	}
}

// maxMessages bounds the messages that are sent to one run.
const maxMessages = 1000

// refuseMessage returns why a message cannot be stored. One that is stored already
// is no error.
func (r *Run) refuseMessage(send *wire.Send) *wire.Error {
	switch count, _ := r.ledger.Messages(); {
	case r.ledger.HasMessage(send.EventID):
	case r.writer.tail.Last.Outcome != nil:
		return &wire.Error{Code: wire.CodeEnded, Message: "the run has ended"}
	case count >= maxMessages:
		return &wire.Error{Code: wire.CodeInvalid, Message: fmt.Sprintf("the run has been sent %d events, which is the limit", count)}
	}
	return nil
}

// bringsMessage reports whether a request has a message that the run can take, and does not have.
func (r *Run) bringsMessage(request Request) bool {
	return request.Send != nil && r.refuseMessage(request.Send) == nil && !r.ledger.HasMessage(request.Send.EventID)
}

// sleepsLong reports whether nothing is due soon enough to keep the run in memory.
func (r *Run) sleepsLong() bool {
	return len(r.waits) == 0 || r.waits[0].Until-r.now.WallMS > shortSleep.Milliseconds()
}

// timerIsNear reports whether a timer will fire within what is left of the run's
// timeout. One that cannot is no reason to charge a run that sleeps.
func (r *Run) timerIsNear() bool {
	return len(r.timers) > 0 && r.timers[0].at-r.now.Steady < r.timeout()-r.meter.read(r.now.Steady)
}
