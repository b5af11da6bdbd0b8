package owner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// A run that faults is tried faultsPerNode times on one node.
	faultsPerNode = 3
	// DefaultMaxFaults gives a second node its tries too.
	DefaultMaxFaults = 2 * faultsPerNode

	// A run is suspected of killing its nodes once it has lost suspectTakeovers
	// owners without progress, and is ended at maxTakeovers.
	suspectTakeovers = 4
	maxTakeovers     = 32
)

// fail gives the run up after a task's error. That is always safe, since the next
// owner starts from the journal. An error that is not known to come from outside
// the run is a fault, which the next claim records.
func (r *Run) fail(err error) {
	if r.start.opening && (r.writer.appending.Number == 1 || errors.Is(err, ErrStopping)) {
		// The submitter tries again. If the header was stored after all, the queue has it.
		r.work.Opened = &Opened{Err: err}
		r.leave(Departure{Why: HandOver})
		return
	}
	_, laterFormat := errors.AsType[*events.FormatError](err)
	fenced := errors.Is(err, stored.ErrFenced) || errors.Is(err, stored.ErrPurged)
	switch {
	case errors.Is(err, ErrStopping), fenced && r.phase != owning:
		r.leave(Departure{Why: HandOver})
	case fenced:
		r.leave(Departure{Why: Lost})
	case errors.Is(err, stored.ErrFull):
		r.refuseAll(&wire.Error{Code: wire.CodeFull, Message: "the fleet's journal store is full, so the request was not recorded; make room, or purge the run"})
		r.leave(Departure{Why: Outage, Err: err})
	// A claim is small, so a store that refuses one is at fault itself.
	case errors.Is(err, ErrOutage), errors.Is(err, stored.ErrNotFound), laterFormat, r.phase != owning:
		r.leave(Departure{Why: Outage, Err: err})
	default:
		r.fault(err)
	}
}

func (r *Run) fault(err error) {
	r.work.Fault = err
	r.letGo()
}

// refuseAll answers the cancels and decisions in hand, whose senders would otherwise
// take a later reply for success. A host that attaches goes on trying.
func (r *Run) refuseAll(refusal *wire.Error) {
	r.requests = slices.DeleteFunc(r.requests, func(request Request) bool {
		if request.Attach == nil {
			r.reply(request, wire.State{Error: refusal})
		}
		return request.Attach == nil
	})
}

func (r *Run) leave(departure Departure) {
	r.work.Departure = &departure
	r.letGo()
}

// Discard returns the work that frees a Run which has panicked.
func (r *Run) Discard() Work {
	r.work = Work{TickAt: Never}
	r.letGo()
	return r.work
}

// letGo revokes no call, since a new owner may be waiting for the same ones.
func (r *Run) letGo() {
	r.phase = gone
	r.unload()
	for _, c := range r.hosts.contacts {
		r.tell(c, hostlink.Unwatch{})
	}
	for _, request := range slices.Concat(r.start.early, r.requests, r.approvals.unasked, r.approvals.deferred) {
		if request.Run != "" && request.Lease == nil {
			r.work.Reroute = append(r.work.Reroute, request)
		}
	}
	r.hosts.contacts, r.start.early, r.requests, r.approvals = nil, nil, nil, approvals{}
}

// faultsBeforeClaim reports whether the run faults before it can even record that. It is
// then ended on the strength of its last commit alone.
func (r *Run) faultsBeforeClaim() bool { return r.start.Faults > r.config.MaxFaults }

// reachedBound returns how the run ends if it has been started too often, or else nil.
func (r *Run) reachedBound() *events.Stop {
	switch faults := max(r.ledger.Crashes, r.start.Faults); {
	case faults >= r.config.MaxFaults:
		return kernel.Faulted(r.settings(), fmt.Sprintf("the run crashed %d times; last: %s", faults, r.start.LastFault))
	case r.ledger.Takeovers >= maxTakeovers:
		return kernel.Faulted(r.settings(), fmt.Sprintf("the run lost %d owners without making progress", r.ledger.Takeovers))
	}
	return nil
}

// claimDelay puts off a suspect's claim by a random time. The runs of a dead node
// move together, and would otherwise all be blamed along with the one that kills.
func (r *Run) claimDelay() time.Duration {
	excess := r.ledger.Takeovers - suspectTakeovers
	if excess <= 0 {
		return 0
	}
	return r.config.Jitter(time.Duration(excess)*r.config.Lease/4 + 1)
}

// recordSteady ends the suspicion that the run kills its nodes: its program has
// been given every input, and this node still lives.
func (r *Run) recordSteady() {
	if r.ledger.Takeovers >= suspectTakeovers && !r.program.evicted {
		r.record(events.Event{Steady: &events.Steady{}})
	}
}
