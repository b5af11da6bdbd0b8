package actors

import (
	"context"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// computing is the state of the guest's current burst of steps.
type computing struct {
	// cutAt ends the burst, and yieldAt is when the guest next asks for a core.
	cutAt, yieldAt time.Duration
	ticket         ticket
	allowance      allowance
	// began is when the burst began, moved on by its waits for a core.
	began time.Duration
}

func (r *run) compute(task owner.Compute) (err error) {
	c, now := &r.computing, r.system.clock.now()
	c.began, c.cutAt, c.yieldAt = now, task.CutAt, now+time.Duration(c.allowance)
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
	case now >= c.yieldAt:
		return r.awaitCore(now)
	}
	return nil
}

func (r *run) awaitCore(now time.Duration) error {
	c, asked := &r.computing, now
	r.system.cores.ask(&c.ticket)
	for {
		select {
		case <-c.ticket.granted:
			now = r.system.clock.now()
			c.yieldAt, c.began = now+quantum, c.began+now-asked
			return nil
		case <-r.handle.ctx.Done():
			return context.Cause(r.handle.ctx)
		case <-time.After(c.cutAt - now):
			if now = r.system.clock.now(); now >= c.cutAt {
				return owner.ErrDeadline
			}
		}
	}
}
