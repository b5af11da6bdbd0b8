package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/faults"
)

const (
	// maxRide is how long a repeatable call's intent waits for a commit to ride
	// with, before it gets its own so that an operator can see the call.
	maxRide = time.Second
)

// writer is the end of a run's journal, and the events that come next.
type writer struct {
	tail core.Tail
	// bytes is the journal's size, with an estimate for the outbox.
	bytes, outboxBytes int
	// steps is the Steps of the next commit.
	steps int

	outbox []events.Event
	// urgent is set if anything waits for the outbox to be stored.
	urgent    bool
	rideUntil time.Duration
	// newsworthy is set if the run's state must be announced once it is stored.
	newsworthy bool
}

func (w *writer) due(now time.Duration) bool {
	return w.urgent || len(w.outbox) > 0 && now >= w.rideUntil
}

// record adds an event to the next commit, and asks for that commit now.
func (r *run) record(event events.Event) {
	r.ride(event)
	r.writer.urgent = true
}

// ride adds an event to the next commit, whenever that is.
func (r *run) ride(event events.Event) {
	w := &r.writer
	if len(w.outbox) == 0 {
		w.rideUntil = r.system.clock.now() + maxRide
	}
	event.At = max(event.At, r.ledger.At, time.Now().UnixMilli())
	w.outbox = append(w.outbox, event)
	// The ledger's check stands between a bug here and an effect that runs twice.
	if err := r.ledger.Apply(events.Commit{Number: w.tail.Number + 1, Events: w.outbox[len(w.outbox)-1:]}); err != nil && !r.ledger.Damaged {
		panic(runtimeFault{err})
	}
}

// commit stores the outbox, and gives it to the program.
func (r *run) commit() (events.Commit, error) { return r.commitWithin(r.system.ctx) }

func (r *run) commitWithin(ctx context.Context) (events.Commit, error) {
	w, config := &r.writer, &r.system.config
	began := r.system.clock.now()
	commit := events.Commit{
		Number:    w.tail.Number + 1,
		Writer:    config.Writer,
		ChargedMS: r.meter.read(began).Milliseconds(),
		Steps:     w.steps,
		Previous:  w.tail.Hash,
		Events:    w.outbox,
	}
	position, err := config.Store.Append(ctx, r.handle.key, r.fence(), commit)
	if err != nil {
		return commit, err
	}
	now := r.system.clock.now()
	r.meter.excuse(began, now)
	r.handle.confirmed.Store(int64(now))
	w.tail = core.TailOf(commit, position.Sequence, position.Hash)
	w.bytes += position.Bytes
	w.outbox, w.outboxBytes, w.urgent = nil, 0, false
	r.observe(commit, now-began)

	if r.program != nil {
		if err := r.program.Apply(commit); err != nil {
			panic(runtimeFault{fmt.Errorf("the program refused commit %d, its own", commit.Number)})
		}
	}
	return commit, nil
}

// fence returns the sequence that the next append expects to follow.
func (r *run) fence() uint64 {
	if faults.Off(faults.Fencing) && r.writer.tail.Sequence != 0 {
		if last, err := r.system.config.Store.Tail(r.system.ctx, r.handle.key); err == nil {
			return last.Sequence
		}
	}
	return r.writer.tail.Sequence
}

// checkTail finds out whether an idle run has been taken over. It would
// otherwise keep renewing a lease that it has lost.
func (r *run) checkTail() error {
	began := r.system.clock.now()
	last, err := r.system.config.Store.TailSequence(r.system.ctx, r.handle.key)
	r.meter.excuse(began, r.system.clock.now())
	if err == nil && last > r.fence() { // An earlier one is a stale read.
		return journal.ErrFenced
	}
	return err
}
