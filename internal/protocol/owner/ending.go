package owner

import (
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/ordered"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	maxJournalBytes  = 256 << 20
	maxJournalEvents = 500_000

	// linger is how long a program that has returned waits for repeatable calls.
	linger = time.Second
	// finishGrace lets the effects in flight finish when a program fails, so that
	// the model learns their fate. A cancel or a timeout revokes them at once.
	finishGrace = time.Second
	// revokeWait is how long a revoked effect's host has to say what became of it.
	revokeWait = 500 * time.Millisecond
)

// ending is the state of a run that is about to stop, or has.
type ending struct {
	// cancel may not be recorded yet.
	cancel *events.Cancel
	// repeat is why the guard stops the run.
	repeat   *kernel.Failure
	stop     *events.Stop
	revokeAt time.Duration
	// notBefore holds the outcome back for attempts that the ledger may not know of.
	notBefore time.Duration

	// lingerUntil is on the meter, and zero unless the program is lingering.
	lingerUntil time.Duration
	// overdueSince is when the run's time was first found to be up.
	overdue      bool
	overdueSince time.Duration
}

func (r *Run) overLimit() bool {
	return r.writer.bytes+r.writer.outboxBytes > maxJournalBytes || r.ledger.Events > maxJournalEvents
}

func (r *Run) recordCancel() {
	if r.ending.cancel != nil && r.ledger.Cancel == nil && r.ledger.Stop == nil {
		r.record(events.Event{Cancel: r.ending.cancel})
	}
}

// checkEnd stops the run if anything has ended it.
func (r *Run) checkEnd() {
	if run := r.program.run; run != nil && run.Stop() != nil && !r.ledger.Unknown {
		r.halt(run.Stop())
		return
	}
	r.recordCancel()
	switch {
	case r.ledger.Unknown:
		r.halt(kernel.Interrupted())
	case r.ledger.Cancel != nil:
		r.halt(kernel.Cancelled(r.settings(), r.ledger.Cancel, r.logs()))
	case r.ending.repeat != nil:
		r.halt(kernel.Failed(events.CutRepeat, *r.ending.repeat, r.logs()))
	case r.overLimit():
		r.halt(kernel.Failed(events.CutLimit, kernel.Failure{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
			"A run may record %d events, and %d bytes of arguments and results. Fetch less, or split the work over several programs.",
			maxJournalEvents, maxJournalBytes)}, r.logs()))
	case !r.program.evicted:
		r.checkTime()
	}
}

func (r *Run) checkTime() {
	e, charged := &r.ending, r.meter.read(r.now.Steady)
	if !r.program.run.Lingering() || r.approvals.awaiting.Len() > 0 {
		e.lingerUntil = 0
	} else if e.lingerUntil == 0 {
		e.lingerUntil = charged + linger
	}
	limit, cut := r.timeout(), events.CutDeadline
	if e.lingerUntil != 0 && e.lingerUntil < limit {
		limit, cut = e.lingerUntil, events.CutLinger
	}
	if charged < limit {
		e.overdue = false
		r.tickAt(r.meter.reaches(limit))
	} else if !r.awaitsSignOfLife() {
		r.halt(r.program.run.Cut(cut))
	}
}

// awaitsSignOfLife asks the instances that have the run's calls for a sign of life
// before the run times out: if one proves to be away, the time is given back.
func (r *Run) awaitsSignOfLife() (doubt bool) {
	e, first := &r.ending, !r.ending.overdue
	if first {
		e.overdue, e.overdueSince = true, r.now.Steady
	}
	for _, c := range r.hosts.contacts {
		if c.flights > 0 && c.presence.State == hostlink.Present && c.presence.HeardAt < e.overdueSince {
			doubt = true
			if first {
				r.tell(c, hostlink.Probe{})
			}
		}
	}
	return doubt
}

// halt fixes how the run ends. From here on no call starts.
func (r *Run) halt(stop *events.Stop) {
	r.unload()
	e := &r.ending
	e.stop, e.revokeAt = stop, r.now.Steady
	if (stop.Cut == "" || stop.Cut == events.CutUnknown) && r.ledger.Stop == nil {
		e.revokeAt += finishGrace
	}
	if r.faultsBeforeClaim() {
		e.notBefore = r.now.Steady + LongestRevoke
	}
	for _, f := range r.calls.queue {
		r.dropLostAttempt(f)
		// A result that reads as a success must name the calls that never left.
		if stop.Status == events.StatusOK && f.attempt == 0 {
			r.record(events.Event{Intent: &events.Intent{Call: f.call, Attempt: 1, Key: f.idempotencyKey, Retries: f.retries}})
			r.record(events.Event{Void: &events.Void{Call: f.call.Number, Attempt: 1}})
		}
	}
	r.calls.queue, r.approvals.awaiting, r.timers, r.waits = nil, ordered.Map[int, *flight]{}, nil, nil
	for f := range r.calls.flying.Values() {
		r.dropLostAttempt(f)
		if !f.call.Effect {
			r.drop(f.host, r.message(f, wire.ModeRevoke))
			r.abandon(f)
		}
	}
}

func (r *Run) drop(host *contact, revoke wire.Call) {
	r.calls.dropped = append(r.calls.dropped, ToHost{host.instance, hostlink.SendOnce{Call: revoke}})
}

// dropLostAttempt signals an effect at the host that was given up, in case that
// is back. It is too late for the attempt to start, so no answer is needed.
func (r *Run) dropLostAttempt(f *flight) {
	if f.recovering {
		intent, revoke := r.ledger.Call(f.call.Number).Intent, r.message(f, wire.ModeRevoke)
		revoke.Attempt, revoke.StartBy = intent.Attempt, intent.StartBy
		r.drop(r.contact(intent.Host), revoke)
	}
}

// windDown revokes the effects in flight, and records the outcome once none of
// them can start any more.
func (r *Run) windDown() {
	e := &r.ending
	if r.calls.flying.Len() > 0 && r.due(e.revokeAt) {
		for f := range r.calls.flying.Values() {
			if !f.revoked {
				f.revoked, f.revokedAt = true, r.now.Steady
				r.calls.unsent = append(r.calls.unsent, f)
			}
			if r.due(max(f.tooLateAt, f.revokedAt+revokeWait)) {
				r.abandon(f)
			}
		}
	}
	if r.calls.flying.Len() == 0 && r.due(e.notBefore) {
		r.record(events.Event{Outcome: new(r.ledger.Outcome(e.stop))})
		r.writer.announce = true
	} else if r.ledger.Stop == nil {
		r.record(events.Event{Stop: e.stop})
	}
}
