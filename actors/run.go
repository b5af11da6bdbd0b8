package actors

import (
	"log/slog"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

// A run actor's messages, besides the inputs of its machine.
type (
	// soon is a tick that the actor sends itself, behind whatever is in its mailbox.
	soon struct{}
	// alarm is a tick from its timer.
	alarm struct{}
)

// run is the actor that drives one run. It blocks on each task, so the task's
// result is its machine's next input.
type run struct {
	system  *System
	handle  *handle
	key     stored.Key
	self    *actor.PID
	machine *owner.Run
	// discarded is set once the machine takes no more inputs.
	discarded bool

	links     map[string]*link
	computing computing
	footprint footprint
	spans     spans

	tickQueued bool
	timer      *time.Timer
	alarmAt    time.Duration
}

func newRun(system *System, h *handle) *run {
	key := h.slot.Key
	return &run{
		system: system, handle: h, key: key, machine: owner.New(&system.config.Config.Config, key),
		discarded: h.gone, computing: computing{ticket: ticket{tenant: key.Tenant}}, alarmAt: owner.Never,
	}
}

func (r *run) Receive(ctx actor.Context) {
	defer r.notePanic()
	switch message := ctx.Message().(type) {
	case *actor.Started:
		r.self = ctx.Self()
		r.start()
	case *actor.Restarting, *actor.Stopping:
		r.discard()
	case *actor.Stopped:
		r.system.running.Done()
	case soon:
		r.tickQueued = false
		r.give(owner.Tick{})
	case alarm:
		r.alarmAt = owner.Never
		r.give(owner.Tick{})
	case notice:
		message.release()
		r.spans.answered(message.Notice)
		r.give(owner.FromHost(message.Notice))
	case owner.Request:
		if r.handle.queued.Add(-1); r.discarded || r.system.ctx.Err() != nil {
			r.system.config.Reroute(message)
		}
		r.give(message)
	case owner.Input:
		r.give(message)
	}
}

func (r *run) start() {
	h := r.handle
	if h.submission != nil {
		r.give(h.submission.Open)
		return
	}
	takeOver := h.takeOver
	h.takeOver.Request = owner.Request{} // If this machine is discarded, it hands the request back.
	if r.system.ctx.Err() != nil && takeOver.Request.ReplyTo != "" {
		r.system.config.Reroute(takeOver.Request)
	}
	r.give(takeOver)
}

func (r *run) give(input owner.Input) {
	if r.system.ctx.Err() != nil {
		r.discard()
	}
	for input != nil && !r.discarded {
		input = r.perform(r.machine.Step(r.system.Now(), input))
	}
}

// perform returns the result of the work's task, if it has one.
func (r *run) perform(work owner.Work) owner.Input {
	r.send(work)
	if work.Unload != nil || work.ReserveBytes > 0 {
		r.unload(work)
	}
	switch {
	case work.Departure != nil:
		r.handle.gone = true
		r.observeDeparture(work.Departure)
		r.system.depart(r.handle, *work.Departure)
		r.letGo(work)
	case work.Fault != nil:
		r.letGo(work)
		panic(fault{work.Fault})
	default:
		r.tickAt(work.TickAt)
	}
	return r.do(work.Task)
}

func (r *run) send(work owner.Work) {
	s := r.system
	for _, message := range work.ToHosts {
		r.tell(message)
	}
	if work.Opened != nil {
		r.handle.submission.opened <- *work.Opened
		r.handle.submission = nil
	}
	if work.Announce != nil {
		s.Announce(r.key.Tenant, work.Announce)
	}
	for _, reply := range work.Replies {
		s.Reply(r.key.Tenant, reply)
	}
	if work.AskPool != "" {
		tenant, self := r.key.Tenant, r.self
		go func() { s.root.Send(self, owner.PoolAnswered{Host: s.AskPool(s.ctx, tenant, work.AskPool)}) }()
	}
}

func (r *run) tell(to owner.ToHost) {
	l := r.links[to.Instance]
	if l == nil {
		if r.links == nil {
			r.links = map[string]*link{}
		}
		l = r.system.links.acquire(linkName{r.key.Tenant, to.Instance})
		r.links[to.Instance] = l
	}
	if send, ok := to.Message.(hostlink.Send); ok && r.spans.run != nil {
		send.Call.Trace = r.traceCall(send.Call.Call)
		to.Message = send
	}
	l.post(fromRun{r.self, to.Message})
}

func (r *run) tickAt(at time.Duration) {
	if at >= r.alarmAt {
		return
	}
	root, self := r.system.root, r.self
	switch wait := at - r.system.clock.now(); {
	case wait <= 0 && !r.tickQueued:
		r.tickQueued = true
		root.Send(self, soon{})
	case wait <= 0:
	case r.timer == nil:
		r.alarmAt, r.timer = at, time.AfterFunc(wait, func() { root.Send(self, alarm{}) })
	default:
		r.alarmAt = at
		r.timer.Reset(wait)
	}
}

func (r *run) discard() {
	if !r.discarded {
		work := r.machine.Discard()
		r.send(work)
		r.unload(work)
		r.letGo(work)
	}
}

func (r *run) letGo(work owner.Work) {
	r.discarded = true
	if r.timer != nil {
		r.timer.Stop()
	}
	for _, l := range r.links {
		r.system.links.release(l)
	}
	r.spans.end()
	for _, request := range work.Reroute {
		r.system.config.Reroute(request)
	}
}

func (r *run) log(level slog.Level, message string, attributes ...any) {
	if logger := r.system.config.Logger; logger.Enabled(r.system.ctx, level) {
		logger.Log(r.system.ctx, level, message, append([]any{"tenant", r.key.Tenant, "run", r.key.Run}, attributes...)...)
	}
}
