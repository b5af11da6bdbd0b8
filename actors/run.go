package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/kernel"
)

// retryDelay is how long a run stays in the queue when its store or node is in trouble.
const retryDelay = time.Second

// A run actor's messages, besides a Request and an answered.
type (
	// advance is sent by the actor to itself, behind whatever is in its mailbox,
	// so that all of that goes into one commit.
	advance struct{}
	// nudge says that time has passed, or that a host has come or gone.
	nudge     struct{}
	checkTail struct{}
)

// run is the actor that owns one run. Messages only note what happened; advance
// then steps the program, decides what follows, and commits it. An append
// blocks the actor, so the run has one in flight.
type run struct {
	system *System
	handle *handle
	self   *actor.PID

	// ledger includes the events that are waiting to be committed.
	ledger kernel.Ledger
	writer writer
	// program is nil once the run has stopped, or if it cannot be replayed.
	program   *kernel.Run
	compute   compute
	footprint footprint
	meter     meter
	timers    []timer

	calls  calls
	hosts  hosts
	ending ending
	// replies wait for the next commit.
	replies []core.Request
	// claimed is set once this owner has stored its first commit.
	claimed bool

	advancing bool
	alarm     *time.Timer
	wakeAt    time.Duration

	span    trace.Span
	spanCtx context.Context
}

func newRun(system *System, h *handle) *run {
	return &run{system: system, handle: h, compute: compute{claim: claim{account: h.account}}}
}

func (r *run) Receive(ctx actor.Context) {
	defer r.system.logPanic("run", r.handle)
	switch message := ctx.Message().(type) {
	case *actor.Restarting, *actor.Stopping:
		r.release()
	case *actor.Stopped:
		r.system.running.Done()
	case answered:
		message.freeRoom()
		r.act(func() error { r.takeAnswer(message); return nil })
	case core.Request:
		r.handle.queued.Add(-1)
		if r.handle.gone {
			r.system.config.Reroute(message)
		}
		r.act(func() error { return r.serve(message) })
	case *actor.Started:
		r.self = ctx.Self()
		r.act(r.start)
	case poolAnswer:
		r.act(func() error { r.takePoolAnswer(message); return nil })
	case nudge:
		r.act(func() error { return nil })
	case checkTail:
		r.act(r.checkTail)
	case advance:
		r.advancing = false
		if !r.handle.gone {
			r.leaveOn(r.advance())
		}
	}
}

// act does something that may give the run work, unless the run has left.
func (r *run) act(do func() error) {
	if r.handle.gone {
		return
	}
	r.leaveOn(do())
	r.advanceSoon()
}

func (r *run) advanceSoon() {
	if !r.advancing && !r.handle.gone {
		r.advancing = true
		r.system.root.Send(r.self, advance{})
	}
}

func (r *run) advance() error {
	if err := context.Cause(r.system.ctx); err != nil {
		return err
	}
	r.wakeAt = never
	if err := r.step(); err != nil {
		return err
	}
	now := r.system.clock.now()
	r.tendHosts(now)
	if r.ending.stop == nil {
		r.checkEnd(now)
	}
	if r.ending.stop == nil {
		r.vouch()
		r.expireApprovals(now)
		r.fireTimers(now)
		r.dispatch(now)
		r.considerPark(now)
	} else {
		r.windDown(now)
	}

	if r.writer.due(now) {
		if _, err := r.commit(); err != nil {
			return err
		}
		r.advanceSoon()
	} else if len(r.writer.outbox) > 0 {
		r.wakeBy(r.writer.rideUntil)
	}
	r.sendCommitted()
	r.report()
	r.setAlarm()
	return nil
}

// wakeBy asks for another advance no later than a time on the steady clock.
func (r *run) wakeBy(at time.Duration) { r.wakeAt = min(r.wakeAt, at) }

func (r *run) setAlarm() {
	if r.handle.gone || r.advancing || r.wakeAt == never {
		return // An alarm that is still set costs one needless advance.
	}
	wait := r.wakeAt - r.system.clock.now()
	if r.alarm == nil {
		root, self := r.system.root, r.self
		r.alarm = time.AfterFunc(wait, func() { root.Send(self, nudge{}) })
	}
	r.alarm.Reset(wait)
}

// serve takes a request. Its reply follows the next commit.
func (r *run) serve(request core.Request) error {
	switch {
	case request.Attach != nil:
		r.attach(request.Attach)
	case request.Decide != nil:
		if number, stray := r.strayCall(request.Decide); stray {
			return r.refuseStray(request, number)
		}
		r.decide(request.Decide)
	}
	if request.ReplyTo != "" {
		r.replies = append(r.replies, request)
	}
	return nil
}

// report tells the hosts what the journal now holds, and leaves if the run is at rest.
func (r *run) report() {
	courier, tail := r.system.config.Courier, r.writer.tail
	if len(r.replies) == 0 && !r.writer.newsworthy && !tail.AtRest() {
		return
	}
	state := tail.State(r.handle.key.Run)
	if !tail.AtRest() && len(r.calls.awaiting) > 0 {
		state.Pending = r.ledger.Pending()
	}
	if r.writer.newsworthy {
		r.writer.newsworthy = false
		core.Announce(courier, r.handle.key.Tenant, state)
	}
	for _, request := range r.replies {
		state.Decisions = r.decisionsOn(request.Decide)
		request.Reply(courier, state)
	}
	r.replies = nil
	if tail.AtRest() {
		r.leave(departure{rested: tail.Sequence})
	}
}

// errOutrun says that the journal moved on before this node could claim it.
var errOutrun = errors.New("another node wrote to the journal first")

// leaveOn gives the run up after an error. That is always safe: the queue
// offers it again, and the next owner starts from the journal.
func (r *run) leaveOn(err error) {
	logger, key := r.system.config.Logger, r.handle.key
	switch {
	case err == nil:
	case r.system.ctx.Err() != nil, errors.Is(err, errOutrun), errors.Is(err, core.ErrExists):
		r.leave(departure{})
	case errors.Is(err, journal.ErrFenced), errors.Is(err, journal.ErrPurged):
		r.system.metrics.fenced.Inc()
		logger.Info("lost a run to another node", "tenant", key.Tenant, "run", key.Run)
		r.leave(departure{retryIn: lapse})
	default:
		if errors.Is(err, errShed) {
			r.system.metrics.shed.Inc()
		}
		logger.Warn("gave a run back to the queue", "tenant", key.Tenant, "run", key.Run, "error", err)
		r.leave(departure{retryIn: retryDelay})
	}
}

func (r *run) leave(how departure) {
	if r.handle.gone {
		return
	}
	r.handle.gone, how.handle = true, r.handle
	r.system.root.Send(r.system.supervisor, how)
	for _, request := range r.replies {
		r.system.config.Reroute(request)
	}
	r.replies = nil
	r.release()
}

// release frees what this incarnation holds. It revokes no call: a new owner
// may be waiting for the same ones.
func (r *run) release() {
	if r.alarm != nil {
		r.alarm.Stop()
	}
	r.releaseHosts()
	r.endSpans()
	r.closeProgram()
	r.discharge()
}

func (r *run) settings() events.Settings { return r.ledger.Header.Settings }
