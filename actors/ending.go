package actors

import (
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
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
	stop     *events.Stop
	revokeAt time.Duration

	// lingerUntil is on the meter, and zero unless the program is lingering.
	lingerUntil time.Duration
	// overdueSince is when the run's time was first found to be up.
	overdueSince time.Duration
}

func (r *run) overLimit() bool {
	return r.writer.bytes+r.writer.outboxBytes > maxJournalBytes || r.ledger.Events > maxJournalEvents
}

func (r *run) logs() string {
	if r.program == nil {
		return ""
	}
	return r.program.Logs()
}

func (r *run) recordCancel() {
	if cancel := r.handle.cancel.Load(); cancel != nil && r.ledger.Cancel == nil && r.ledger.Stop == nil {
		r.record(events.Event{Cancel: cancel})
	}
}

// checkEnd stops the run if anything has ended it.
func (r *run) checkEnd(now time.Duration) {
	if r.program != nil && r.program.Stop() != nil && !r.ledger.Unknown {
		r.halt(r.program.Stop())
		return
	}
	r.recordCancel()
	switch {
	case r.ledger.Unknown:
		r.halt(kernel.Interrupted())
	case r.ledger.Cancel != nil:
		r.halt(kernel.Cancelled(r.settings(), r.ledger.Cancel, r.logs()))
	case r.overLimit():
		r.halt(kernel.Failed(events.CutLimit, kernel.Failure{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
			"A run may record %d events, and %d bytes of arguments and results. Fetch less, or split the work over several programs.",
			maxJournalEvents, maxJournalBytes)}, r.logs()))
	default:
		r.checkTime(now)
	}
}

func (r *run) checkTime(now time.Duration) {
	e := &r.ending
	if !r.program.Lingering() || len(r.calls.awaiting) > 0 {
		e.lingerUntil = 0
	} else if e.lingerUntil == 0 {
		e.lingerUntil = r.meter.read(now) + linger
	}
	limit, cut := r.timeout(), events.CutDeadline
	if e.lingerUntil != 0 && e.lingerUntil < limit {
		limit, cut = e.lingerUntil, events.CutLinger
	}
	if r.meter.read(now) < limit {
		e.overdueSince = 0
		r.wakeBy(r.meter.reaches(limit))
		return
	}
	if !r.hostsInDoubt(now) {
		r.halt(r.program.Cut(cut))
	}
}

// hostsInDoubt asks the instances that have the run's calls for a sign of life
// before the run times out: if one proves to be away, the time is given back.
func (r *run) hostsInDoubt(now time.Duration) (doubt bool) {
	first := r.ending.overdueSince == 0
	if first {
		r.ending.overdueSince = now
	}
	for _, c := range r.hosts.contacts {
		if presence := c.link.presence(); c.flights > 0 && presence.state == present && presence.heard < r.ending.overdueSince {
			doubt = true
			if first {
				c.link.post(probe{r.self})
			}
		}
	}
	return doubt
}

// halt fixes how the run ends. From here on no call starts.
func (r *run) halt(stop *events.Stop) {
	now := r.system.clock.now()
	r.ending.stop, r.ending.revokeAt = stop, now
	if (stop.Cut == "" || stop.Cut == events.CutUnknown) && r.ledger.Stop == nil {
		r.ending.revokeAt += finishGrace
	}
	for _, f := range r.calls.queue {
		r.dropLostAttempt(f)
		// A result that reads as a success must name the calls that never left.
		if stop.Status == events.StatusOK && f.attempt == 0 {
			r.record(events.Event{Intent: &events.Intent{Call: f.call, Attempt: 1}})
			r.record(events.Event{Void: &events.Void{Call: f.call.Number, Attempt: 1}})
		}
	}
	r.calls.queue, r.calls.awaiting, r.timers = nil, nil, nil
	for _, f := range r.calls.flying {
		r.dropLostAttempt(f)
		if !f.call.Effect {
			r.calls.dropped = append(r.calls.dropped, dropped{f.host.link, r.message(f, wire.ModeRevoke)})
			endCallSpan(f, nil)
			r.abandon(f)
		}
	}
	r.closeProgram()
}

// dropLostAttempt signals an effect at the host that was given up, in case that
// is back. It is too late for the attempt to start, so no answer is needed.
func (r *run) dropLostAttempt(f *flight) {
	if f.recovering {
		intent, revoke := r.ledger.Call(f.call.Number).Intent, r.message(f, wire.ModeRevoke)
		revoke.Attempt, revoke.StartBy = intent.Attempt, intent.StartBy
		r.calls.dropped = append(r.calls.dropped, dropped{r.contact(intent.Host).link, revoke})
	}
}

// windDown revokes the effects in flight, and records the outcome once none of
// them can start any more.
func (r *run) windDown(now time.Duration) {
	e := &r.ending
	for _, f := range r.calls.flying {
		if now < e.revokeAt {
			r.wakeBy(e.revokeAt)
			break
		}
		if f.revokedAt == 0 {
			f.revokedAt = now
			r.calls.unsent = append(r.calls.unsent, f)
		}
		if giveUpAt := max(f.tooLateAt, f.revokedAt+revokeWait); now < giveUpAt {
			r.wakeBy(giveUpAt)
		} else {
			endCallSpan(f, nil)
			r.abandon(f)
		}
	}
	if len(r.calls.flying) == 0 {
		r.record(events.Event{Outcome: new(r.ledger.Outcome(e.stop))})
		r.writer.newsworthy = true
	} else if r.ledger.Stop == nil {
		r.record(events.Event{Stop: e.stop})
	}
}
