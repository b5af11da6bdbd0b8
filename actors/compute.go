package actors

import (
	"context"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// computing is the state of the guest's current burst of steps.
type computing struct {
	// cutAt ends the burst, storeAt interrupts it, and yieldAt is when a guest that
	// has a core asks for it again.
	cutAt, storeAt, yieldAt time.Duration
	ticket                  ticket
	allowance               allowance
	// used is how long the burst had computed by countedAt.
	used, countedAt time.Duration
}

func (c *computing) count(now time.Duration) {
	c.used, c.countedAt = c.used+min(now-c.countedAt, pollGap), now
}

func (c *computing) needsCore(now time.Duration) bool {
	if c.ticket.active {
		return now >= c.yieldAt
	}
	return c.used >= time.Duration(c.allowance)
}

func (r *run) compute(task owner.Compute) (err error) {
	c, now := &r.computing, r.system.clock.now()
	c.used, c.countedAt, c.cutAt, c.storeAt = 0, now, task.CutAt, task.StoreAt
	if c.needsCore(now) {
		err = r.awaitCore(now)
	}
	if err == nil {
		err = task.Do()
	}
	r.system.cores.leave(&c.ticket)
	c.count(r.system.clock.now())
	c.allowance.spend(c.used)
	r.footprint.history = 0
	r.charge()
	return err
}

// poll is the guest's way of asking whether it may go on computing.
func (r *run) poll(memory int64) error {
	r.footprint.guest = memory
	fits := r.charge()
	c, now := &r.computing, r.system.clock.now()
	c.count(now)
	switch {
	case r.handle.ctx.Err() != nil:
		return context.Cause(r.handle.ctx)
	case now >= c.cutAt:
		return owner.ErrDeadline
	case !fits:
		return owner.NoMemoryError{Bytes: r.footprint.told}
	case now >= c.storeAt || c.needsCore(now):
		return r.awaitCore(now)
	}
	return nil
}

func (r *run) awaitCore(now time.Duration) error {
	c := &r.computing
	for ; now < c.cutAt; now = r.system.clock.now() {
		if now >= c.storeAt {
			if err := r.storeMeanwhile(now); err != nil {
				return err
			}
		}
		r.system.cores.ask(&c.ticket)
		select {
		case <-c.ticket.granted:
			now = r.system.clock.now()
			c.yieldAt, c.countedAt = now+quantum, now
			return nil
		case <-r.handle.ctx.Done():
			return context.Cause(r.handle.ctx)
		case <-time.After(min(c.cutAt, c.storeAt) - now):
			r.system.cores.leave(&c.ticket)
		}
	}
	return owner.ErrDeadline
}

// storeMeanwhile has the run store what its guest is slow to follow up.
func (r *run) storeMeanwhile(began time.Duration) (stop error) {
	c := &r.computing
	c.storeAt = owner.Never
	r.system.cores.leave(&c.ticket)
	for input := owner.Input(owner.StillComputing{}); input != nil; {
		work := r.machine.Step(r.system.Now(), input)
		stop, input = work.StopComputing, r.perform(work)
	}
	c.cutAt += r.system.clock.now() - began
	return stop
}
