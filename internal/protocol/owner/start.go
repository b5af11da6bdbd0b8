package owner

import (
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/kernel"
)

// start is how this owner came by the run.
type start struct {
	TakeOver
	// opening is set for a new run, until its header is stored.
	opening bool
	fault   error
	history *stored.History
	reread  bool
	// goOnAt ends a pause before a second read, or before the claim.
	goOnAt time.Duration
	// early has the requests that came before the claim.
	early []Request
	// claim is the number of the commit that made this the owner, and 0 for the first.
	claim   int
	suspect bool
}

func (r *Run) open(open Open) {
	r.phase, r.start.opening = owning, true
	r.record(HeaderEvent(open.Header, r.now.WallMS))
	if r.start.fault = open.Fault; open.Fault != nil {
		r.append() // Faults are counted in the journal, so there must be one.
		return
	}
	r.meet(open.Host)
	r.work.Task = Load{open.Header}
}

func (r *Run) takeOver(takeOver TakeOver) {
	if takeOver.Faults > 0 {
		takeOver.Cause = events.ResumeCrash
	}
	r.start.TakeOver = takeOver
	r.serve(takeOver.Request)
	r.goOnStarting()
}

func (r *Run) goOnStarting() {
	switch {
	case r.ending.cancel == nil && !r.due(r.start.goOnAt):
	case r.phase == pausing:
		r.claim()
	default:
		// A cancelled run is not replayed.
		r.work.Task = ReadJournal{Keep: r.ending.cancel == nil, OnlyTail: r.faultsBeforeClaim()}
	}
}

func (r *Run) takeJournal(read JournalRead) {
	s, history := &r.start, read.History
	switch {
	case read.Err != nil:
		r.fail(read.Err)
		return
	case r.phase == owning:
		r.reload(history)
		return
	case history.Damage != nil && !s.reread:
		s.reread, s.goOnAt = true, r.now.Steady+stored.RereadPause
		r.tickAt(s.goOnAt)
		return
	}
	s.history, r.ledger = history, history.Ledger
	r.writer = writer{tail: history.Tail, bytes: history.Bytes, steps: history.Steps}
	r.meter.charged = time.Duration(history.ChargedMS) * time.Millisecond
	switch tail := history.Tail; {
	case tail.AtRest() && !r.wakes(s.Request):
		r.serveAtRest()
	case !tail.AtRest() && s.Faults == 0 && tail.Sequence != s.Request.Seen:
		r.leave(Departure{Why: HandOver}) // Someone has written since its owner was found silent.
	default:
		r.phase, s.goOnAt = pausing, r.now.Steady+r.claimDelay()
		r.goOnStarting()
	}
}

// claim stores the event that fences the old owner, with those of the requests.
func (r *Run) claim() {
	r.phase = claiming
	first, park := r.start.Request, r.writer.tail.Last.Park
	expired := park != nil && r.now.WallMS >= park.Expires && !first.endsWait(park, r.config.Engine) && !r.decides(first)
	if park != nil {
		r.record(events.Event{Wake: &events.Wake{Expired: expired}})
	} else {
		r.record(events.Event{Resume: &events.Resume{Cause: r.start.Cause}})
	}
	r.adoptCalls()
	if !r.grantsWaits() { // Else a wait may have ended first.
		r.expireApprovals()
	}
	early := r.start.early
	r.start.early = nil
	for _, request := range early {
		r.serve(request)
	}
	r.recordCancel()
	if expired && r.ledger.Cancel == nil && park.Status() == events.StatusParked {
		r.record(events.Event{Stop: r.expiry(park)})
	}
	r.append()
}

// claimed has the program replayed, or else settles how the run ends without it.
func (r *Run) claimed(claim events.Commit) {
	history, ledger := r.start.history, &r.ledger
	r.phase, r.start.history, r.start.claim = owning, nil, claim.Number
	r.start.suspect = ledger.Takeovers >= suspectTakeovers
	r.report()
	switch bound := r.reachedBound(); {
	case ledger.Stop != nil:
		r.halt(ledger.Stop)
	case history.Damage != nil && !r.faultsBeforeClaim():
		r.halt(kernel.Refused(r.settings(), history.Damage.Error()))
	case ledger.Unknown, ledger.Cancel != nil: // checkEnd stops the run.
	case bound != nil:
		r.halt(bound)
	case r.start.Faults >= faultsPerNode:
		r.leave(Departure{Why: HandOver})
		return
	case ledger.Engine != r.config.Engine && !slices.Contains(r.config.EarlierEngines, ledger.Engine):
		r.parkForEngine()
		return
	case history.Commits == nil:
		r.evict(int64(history.Bytes))
	default:
		r.replay(append(history.Commits, claim))
		return
	}
	r.decideNext()
}
