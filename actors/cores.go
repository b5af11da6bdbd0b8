package actors

import (
	"slices"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/support/processors"
)

const (
	quantum = 4 * time.Millisecond
	// A run may save up freeCompute, for which it needs no core's slot. Each burst
	// of steps earns it burstCompute, which is more than most take.
	freeCompute  = 4 * time.Millisecond
	burstCompute = 500 * time.Microsecond
	// pollGap is how long a guest computes between polls. Any more was a wait for the
	// processor, and counting it would make a busy machine queue ordinary runs for slots.
	pollGap = time.Millisecond
	// freeCodeBytes is the longest program that is compiled without a slot.
	freeCodeBytes = 16 << 10
)

// allowance is how long a run may compute without a slot. With none, it needs
// one before it begins, so that many short bursts count like one long one.
type allowance time.Duration

func firstAllowance(code string) allowance {
	if len(code) > freeCodeBytes {
		return 0
	}
	return allowance(freeCompute)
}

// spend keeps the debt small, so that a run that has stopped computing is soon free again.
func (a *allowance) spend(took time.Duration) {
	*a = allowance(min(max(time.Duration(*a)+burstCompute-took, -2*burstCompute), freeCompute))
}

// cores shares the processor among guests that compute for long. It leaves one
// core to everything else, because Go polls the network only every 10 ms while
// all cores are busy. Tenants take turns; within one, the run that has had the
// fewest goes first, so a short run passes those that spin.
type cores struct {
	mu      sync.Mutex
	free    int
	turns   uint64
	waiting []*ticket
	// lastTurns has the tenants that have had a turn since nobody last waited.
	lastTurns map[string]uint64
}

// ticket is one run's standing with cores.
type ticket struct {
	tenant  string
	turns   int
	granted chan struct{}
	// active is set while the run holds a slot or waits for one.
	active bool
}

func newCores() *cores {
	return &cores{free: max(processors.Cores-1, 1), lastTurns: map[string]uint64{}}
}

// ask gives up the slot that the ticket holds, if any, and queues it for the
// next. A value on its channel grants that.
func (c *cores) ask(ticket *ticket) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ticket.granted == nil {
		ticket.granted = make(chan struct{}, 1)
	}
	if ticket.active {
		c.free++
	}
	ticket.active = true
	c.waiting = append(c.waiting, ticket)
	c.grant()
}

// leave gives up the ticket's slot, or its place in the queue.
func (c *cores) leave(ticket *ticket) {
	if !ticket.active {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ticket.active = false
	if place := slices.Index(c.waiting, ticket); place >= 0 {
		c.waiting = slices.Delete(c.waiting, place, place+1)
		return
	}
	select {
	case <-ticket.granted: // Granted just as the run gave up waiting.
	default:
	}
	c.free++
	c.grant()
}

func (c *cores) grant() {
	for ; c.free > 0 && len(c.waiting) > 0; c.free-- {
		best := 0
		for i, ticket := range c.waiting {
			if other := c.waiting[best]; c.lastTurns[ticket.tenant] < c.lastTurns[other.tenant] ||
				ticket.tenant == other.tenant && ticket.turns < other.turns {
				best = i
			}
		}
		ticket := c.waiting[best]
		c.waiting = slices.Delete(c.waiting, best, best+1)
		c.turns++
		c.lastTurns[ticket.tenant] = c.turns
		ticket.turns++
		ticket.granted <- struct{}{}
	}
	if len(c.waiting) == 0 {
		clear(c.lastTurns)
	}
}
