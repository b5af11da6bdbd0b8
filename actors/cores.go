package actors

import (
	"slices"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/processors"
)

const (
	// freeCompute is how long a guest computes before it needs a core's slot.
	// Most steps are over by then.
	freeCompute = 2 * time.Millisecond
	quantum     = 4 * time.Millisecond
)

// cores shares the processor among guests that compute for long. It leaves one
// core to everything else, because Go polls the network only every 10 ms while
// all cores are busy. Tenants take turns; within one, the run that has had the
// fewest goes first, so a short run passes those that spin.
type cores struct {
	mu      sync.Mutex
	free    int
	turns   uint64
	waiting []*claim
}

// claim is one run's standing with cores.
type claim struct {
	account *account
	turns   int
	granted chan struct{}
	// active is set while the run holds a slot or waits for one.
	active bool
}

func newCores() *cores { return &cores{free: max(processors.Cores-1, 1)} }

// ask gives up the slot that the claim holds, if any, and queues it for the
// next. A value on its channel grants that.
func (c *cores) ask(claim *claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if claim.granted == nil {
		claim.granted = make(chan struct{}, 1)
	}
	if claim.active {
		c.free++
	}
	claim.active = true
	c.waiting = append(c.waiting, claim)
	c.grant()
}

// leave gives up the claim's slot, or its place in the queue.
func (c *cores) leave(claim *claim) {
	if !claim.active {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	claim.active = false
	if place := slices.Index(c.waiting, claim); place >= 0 {
		c.waiting = slices.Delete(c.waiting, place, place+1)
		return
	}
	select {
	case <-claim.granted: // Granted just as the run gave up waiting.
	default:
	}
	c.free++
	c.grant()
}

func (c *cores) grant() {
	for ; c.free > 0 && len(c.waiting) > 0; c.free-- {
		best := 0
		for i, claim := range c.waiting {
			if other := c.waiting[best]; claim.account.lastTurn < other.account.lastTurn ||
				claim.account == other.account && claim.turns < other.turns {
				best = i
			}
		}
		claim := c.waiting[best]
		c.waiting = slices.Delete(c.waiting, best, best+1)
		c.turns++
		claim.account.lastTurn = c.turns
		claim.turns++
		claim.granted <- struct{}{}
	}
}
