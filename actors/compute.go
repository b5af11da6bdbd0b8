package actors

import (
	"context"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// computing is the state of the guest's current burst of steps.
type computing struct {
	// cutAt ends the burst, storeAt interrupts it, and yieldAt is when the guest next
	// asks for a core.
	cutAt, storeAt, yieldAt time.Duration
	ticket                  ticket
	allowance               allowance
	// began is when the burst began, moved on by its waits for a core.
	began time.Duration
}

func (r *run) compute(task owner.Compute) (err error) {
	c, now := &r.computing, r.system.clock.now()
	c.began, c.cutAt, c.storeAt, c.yieldAt = now, task.CutAt, task.StoreAt, now+time.Duration(c.allowance)
	if c.allowance <= 0 {
		err = r.awaitCore(now)
	}
	if err == nil {
		err = task.Do()
	}
	r.system.cores.leave(&c.ticket)
	c.allowance.spend(r.system.clock.now() - c.began)
	r.footprint.history = 0
	r.charge()
	return err
}

// poll is the guest's way of asking whether it may go on computing.
func (r *run) poll(memory int64) error {
	r.footprint.guest = memory
	fits := r.charge()
	switch c, now := &r.computing, r.system.clock.now(); {
	case r.handle.ctx.Err() != nil:
		return context.Cause(r.handle.ctx)
	case now >= c.cutAt:
		return owner.ErrDeadline
	case !fits:
		return owner.NoMemoryError{Bytes: r.footprint.told}
	case now >= min(c.yieldAt, c.storeAt):
		return r.awaitCore(now)
	}
	return nil
}

func (r *run) awaitCore(now time.Duration) error {
	c, asked := &r.computing, now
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
			c.yieldAt, c.began = now+quantum, c.began+now-asked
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
