package owner

import (
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

const (
	// inputDelay is how long an input waits for the events that it leads to.
	inputDelay = 100 * time.Millisecond
	// intentDelay is how long a repeatable call's intent waits for another event to
	// share a commit with, before it gets its own so that an operator can see the call.
	intentDelay = time.Second
)

// writer is the end of a run's journal, and the events that come next.
type writer struct {
	tail stored.Tail
	// bytes is the journal's size, and outboxBytes an estimate for the outbox.
	bytes, outboxBytes int
	// steps is the Steps of the next commit.
	steps int

	// The outbox has waited since then, and must be on its way to the store by storeBy.
	outbox         []events.Event
	since, storeBy time.Duration
	// holdsInput is set while the outbox has something for the program.
	holdsInput bool
	// appending is the commit whose acknowledgement is awaited.
	appending events.Commit
	// confirmedAt is when the run last saw that it owns the journal.
	confirmedAt time.Duration
	// announce is set if the run's state must be published once it is stored.
	announce bool
}

// record adds an event to the next commit, and asks for that commit now.
func (r *Run) record(event events.Event) { r.recordWithin(0, event) }

// recordWithin adds an event to the next commit, which may wait that long.
func (r *Run) recordWithin(delay time.Duration, event events.Event) {
	w := &r.writer
	if len(w.outbox) == 0 {
		w.since, w.storeBy = r.now.Steady, Never
	}
	w.storeBy = min(w.storeBy, r.now.Steady+delay)
	event.At = max(event.At, event.Clock, r.ledger.At, r.now.WallMS)
	w.outbox = append(w.outbox, event)
	w.holdsInput = w.holdsInput || event.Header != nil || event.Result != nil || event.Timer != nil

	single := events.Commit{Number: w.tail.Number + 1, Events: w.outbox[len(w.outbox)-1:]}
	// The ledger's check stands between a bug here and an effect that runs twice.
	if err := r.ledger.Apply(single); err != nil && !r.ledger.Damaged {
		panic(Bug{err})
	}
	if r.program.run != nil && r.program.run.Apply(single) != nil {
		panic(Bug{fmt.Errorf("the program refused its own %s event", event.Type())})
	}
}

// Bug is the value of a panic that holds nothing of a program or its arguments.
type Bug struct{ error }

// flush has the outbox stored if that is due, and else lets go what waited for it.
func (r *Run) flush() {
	switch w := &r.writer; {
	case len(w.outbox) > 0 && r.due(w.storeBy):
		r.append()
	case len(r.approvals.unasked) > 0:
		r.work.Task = ReadTail{}
	default:
		r.release()
	}
}

func (r *Run) append() {
	w := &r.writer
	w.appending = events.Commit{
		Number:    w.tail.Number + 1,
		Writer:    r.config.Writer,
		ChargedMS: r.meter.read(r.now.Steady).Milliseconds(),
		Steps:     w.steps,
		Previous:  w.tail.Hash,
		Events:    w.outbox,
	}
	if last := w.outbox[len(w.outbox)-1]; last.Park == nil && r.ledger.Cancel == nil && r.ledger.Stop == nil {
		w.appending.Undecided = r.approvals.awaiting.Len()
	}
	r.work.Task = Append{w.tail.Sequence, w.appending}
}

func (r *Run) appended(result Appended) {
	w, commit := &r.writer, r.writer.appending
	if result.Err != nil && r.program.computing {
		r.program.storeErr, r.work.StopComputing = result.Err, result.Err
		return
	}
	if result.Err != nil {
		r.fail(result.Err)
		return
	}
	r.meter.excuse(r.taskBegan, r.now.Steady)
	*w = writer{
		tail:  stored.TailOf(commit, result.Position.Sequence, result.Position.Hash),
		bytes: w.bytes + result.Position.Bytes, steps: w.steps, confirmedAt: r.now.Steady, announce: w.announce,
	}
	if r.phase == claiming {
		r.claimed(commit)
		return
	}
	r.confirmResults()
	r.release()
	if r.start.fault != nil {
		r.fault(r.start.fault)
	}
	r.tickAt(r.now.Steady)
}

// release is the one place where anything that had to wait for a commit leaves.
func (r *Run) release() {
	r.sendWaiting()
	r.report()
}

// report tells the hosts what the journal now holds, and leaves if the run is at rest.
func (r *Run) report() {
	w := &r.writer
	if len(r.requests) == 0 && !w.announce && !w.tail.AtRest() && !r.start.opening {
		return
	}
	state := w.tail.State(r.key.Run)
	if !w.tail.AtRest() && r.approvals.awaiting.Len() > 0 {
		state.Pending = r.ledger.Pending()
	}
	if r.start.opening {
		r.start.opening, r.work.Opened = false, &Opened{State: state}
	}
	if w.announce {
		w.announce, r.work.Announce = false, new(state)
	}
	for _, request := range r.requests {
		state.Decisions = r.decisionsOn(request.Decide)
		r.reply(request, state)
	}
	r.requests = nil
	if w.tail.AtRest() {
		r.leave(Departure{Why: AtRest, Sequence: w.tail.Sequence})
	}
}

func (r *Run) checkOwnership() {
	if r.phase == owning && r.now.Steady-r.writer.confirmedAt > r.config.Lease {
		r.work.Task = ReadTail{}
	}
}

func (r *Run) takeTail(read TailRead) {
	if read.Err == nil && read.Sequence > r.writer.tail.Sequence { // An earlier one is a stale read.
		read.Err = stored.ErrFenced
	}
	if read.Err != nil {
		r.fail(read.Err)
		return
	}
	r.meter.excuse(r.taskBegan, r.now.Steady)
	r.refuseUnasked()
	r.tickAt(r.now.Steady)
}
