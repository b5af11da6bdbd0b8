package actors

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/fabricfleet/fabric/events"
)

const (
	// A run is suspected of killing its nodes once it has lost suspectTakeovers
	// owners without progress, and is ended at maxTakeovers.
	suspectTakeovers = 4
	maxTakeovers     = 32
)

// stagger puts off a suspect's claim by a random time. The runs of a dead node
// move together, and would otherwise all be blamed with the one that kills.
func (r *run) stagger() error {
	excess := r.ledger.Takeovers - suspectTakeovers
	if excess <= 0 {
		return nil
	}
	select {
	case <-time.After(rand.N(time.Duration(excess)*r.system.config.Lease/4 + 1)):
	case <-r.handle.cancelled:
	case <-r.system.ctx.Done():
	}
	return context.Cause(r.system.ctx)
}

// vouch clears a suspect. Its program has been given every input, and the node lives.
func (r *run) vouch() {
	if r.ledger.Takeovers >= suspectTakeovers {
		r.record(events.Event{Steady: &events.Steady{}})
	}
}
