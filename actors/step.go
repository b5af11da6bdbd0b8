package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/kernel"
)

// The reasons for which poll stops a guest, besides ErrClosed.
var (
	errDeadline  = errors.New("the program ran out of time")
	errCancelled = errors.New("the run was cancelled")
	errShed      = errors.New("the node is short of memory")
)

// compute is the state of the guest's current burst of steps.
type compute struct {
	// cutAt ends the burst, and yieldAt is when the guest next asks for a core.
	cutAt, yieldAt time.Duration
	claim          claim
	allowance      allowance
	// began is when the burst began, moved on by its waits for a core.
	began time.Duration
}

// timer is one of the program's timers, with its time on the steady clock.
type timer struct {
	kernel.Timer
	at time.Duration
}

func (r *run) timeout() time.Duration {
	return time.Duration(r.settings().TimeoutMS) * time.Millisecond
}

func (r *run) beginCompute(now, cutAt time.Duration) error {
	c := &r.compute
	c.began, c.cutAt, c.yieldAt = now, cutAt, now+time.Duration(c.allowance)
	if c.allowance <= 0 {
		return r.awaitCore(now)
	}
	return nil
}

func (r *run) endCompute(now time.Duration) {
	r.system.cores.leave(&r.compute.claim)
	r.compute.allowance.spend(now - r.compute.began)
}

// step gives the program every input that the journal holds.
func (r *run) step() error {
	if r.program == nil || !r.program.Ready() || r.ledger.Unknown {
		return nil
	}
	now := r.system.clock.now()
	r.meter.start(now)
	err := r.beginCompute(now, r.meter.reaches(r.timeout()))
	for err == nil && r.program.Ready() {
		err = r.program.Step()
	}
	now = r.system.clock.now()
	r.endCompute(now)
	r.meter.start(now)
	r.writer.steps = r.program.Steps()
	r.collect(false)

	switch {
	case errors.Is(err, errDeadline):
		r.halt(r.program.Cut(events.CutDeadline))
	case err != nil && !errors.Is(err, errCancelled):
		return r.computeError(err)
	}
	return nil
}

func (r *run) computeError(err error) error {
	if !errors.Is(err, errShed) && !errors.Is(err, core.ErrClosed) {
		panic(runtimeFault{err})
	}
	return err
}

// poll is the guest's way of asking whether it may go on computing.
func (r *run) poll(memory int64) error {
	c := &r.compute
	r.footprint.guest = memory
	fits := r.charge()
	now := r.system.clock.now()
	switch {
	case r.system.ctx.Err() != nil:
		return context.Cause(r.system.ctx)
	case r.handle.cancel.Load() != nil:
		return errCancelled
	case now >= c.cutAt:
		return errDeadline
	case !fits:
		return errShed
	case now < c.yieldAt:
		return nil
	}
	return r.awaitCore(now)
}

func (r *run) awaitCore(now time.Duration) error {
	c, asked := &r.compute, now
	r.system.cores.ask(&c.claim)
	for {
		select {
		case <-c.claim.granted:
			now = r.system.clock.now()
			c.yieldAt, c.began = now+quantum, c.began+now-asked
			return nil
		case <-r.system.ctx.Done():
			return context.Cause(r.system.ctx)
		case <-r.handle.cancelled:
			return errCancelled
		case <-time.After(c.cutAt - now):
			if now = r.system.clock.now(); now >= c.cutAt {
				return errDeadline
			}
		}
	}
}

// collect takes the calls and timers that the program has asked for. A timer
// runs from now, or after a replay for what is left of it.
func (r *run) collect(replayed bool) {
	for _, call := range r.program.TakeCalls() {
		if r.ledger.Call(call.Number) == nil {
			r.calls.queue = append(r.calls.queue, &flight{call: call})
		}
	}
	pending := r.program.Timers()
	if len(pending) == 0 {
		r.timers = nil
		return
	}
	now, armed := r.system.clock.now(), make([]timer, len(pending))
	for i, asked := range pending {
		if known := slices.IndexFunc(r.timers, func(t timer) bool { return t.ID == asked.ID }); known >= 0 {
			armed[i] = r.timers[known]
			continue
		}
		waitMS := asked.DelayMS
		if replayed {
			waitMS = min(asked.Due-time.Now().UnixMilli(), waitMS)
		}
		armed[i] = timer{asked, now + time.Duration(waitMS)*time.Millisecond}
	}
	// The order follows the guest's clock, not how quick this node was.
	slices.SortFunc(armed, func(a, b timer) int { return cmp.Or(cmp.Compare(a.Due, b.Due), a.ID-b.ID) })
	r.timers = armed
}

// fireTimers records the first timer if it is due, and those due with it. Later
// ones wait for the program's next step, which may set a timer before them.
func (r *run) fireTimers(now time.Duration) {
	var due int64
	for len(r.timers) > 0 {
		next := r.timers[0]
		if due != 0 && next.Due != due {
			return
		}
		if next.at > now {
			r.wakeBy(next.at)
			return
		}
		r.record(events.Event{At: next.Due, Timer: &events.Timer{ID: next.ID}})
		due, r.timers = next.Due, r.timers[1:]
	}
}

func (r *run) closeProgram() {
	r.system.cores.leave(&r.compute.claim)
	r.footprint.guest = 0
	r.charge()
	if program := r.program; program != nil {
		r.program = nil
		program.Close()
	}
}
