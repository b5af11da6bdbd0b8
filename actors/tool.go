package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	pingEvery = 500 * time.Millisecond
	// awayAfter is the silence after which an instance counts as away.
	awayAfter = 2 * time.Second
	// A call without an answer is sent again after a wait that doubles.
	firstResend = time.Second
	lastResend  = 16 * time.Second
	// maxHostCalls bounds the calls that one node has at one instance.
	maxHostCalls = 65_536
	// maxConfirms keeps a ping small enough to be sent whole.
	maxConfirms = 2048
	// revokeToken ends the reply subject of a revoke, so that "running" in answer
	// to an earlier message is not taken for its answer.
	revokeToken = "revoke"
)

// A tool actor's messages. A bare wire.Call is sent once and forgotten.
type (
	// watch says whether the run may have found the instance unmet.
	watch struct {
		run   *actor.PID
		unmet bool
	}
	unwatch struct{ run *actor.PID }
	// tracked is a call to send until it is answered.
	tracked struct {
		run      *actor.PID
		call     wire.Call
		sent     bool
		resendAt time.Duration
		wait     time.Duration
	}
	forget struct {
		run *actor.PID
		key string
	}
	confirm []string
	// probe asks for a ping now, and a nudge when it is answered.
	probe     struct{ run *actor.PID }
	greeted   struct{}
	unreached struct{}
	goodbye   struct{}
	beat      struct{}
	// answered goes on to the run. Whoever drops or takes it calls freeRoom.
	answered struct {
		answer   wire.Answer
		toRevoke bool
		// free is set for an answer that was fetched, and may be called twice.
		free func()
		from *link
		call int
	}
)

func (a answered) freeRoom() {
	if a.free != nil {
		a.free()
	}
}

// tool is the actor that speaks to one host instance for all of this node's runs.
type tool struct {
	system *System
	link   *link
	box    string
	// answerTo is the reply subject of calls, and pongTo that of pings.
	answerTo, pongTo string

	// watchers has each run's tracked calls, by key.
	watchers map[*actor.PID]map[string]*tracked
	// lent frees the room of the answers passed to each run, which may leave
	// without reading them.
	lent     map[*actor.PID][]func()
	calls    map[string]*tracked
	backlog  []*tracked
	sent     int
	probers  []*actor.PID
	confirms []string

	told         presenceState
	pingedAt     time.Duration
	nextResendAt time.Duration
	// reconnects is the count of the instance and of this node at the last look.
	reconnects [2]uint64
}

func newTool(system *System, l *link) *tool {
	box := wire.NodeBox(l.tenant, system.config.Writer)
	return &tool{
		system: system, link: l, box: wire.HostBox(l.tenant, l.instance),
		answerTo: box + "." + wire.KindAnswer + "." + l.instance,
		pongTo:   box + "." + wire.KindPong + "." + l.instance,
		watchers: map[*actor.PID]map[string]*tracked{}, lent: map[*actor.PID][]func(){}, calls: map[string]*tracked{},
		reconnects: [2]uint64{0, system.config.Conn.Stats().Reconnects},
	}
}

func (t *tool) Receive(ctx actor.Context) {
	defer t.system.logPanic("tool", nil)
	switch message := ctx.Message().(type) {
	case *tracked:
		t.track(message)
	case answered:
		t.link.hear()
		t.pass(message)
	case wire.Call:
		t.publish(message)
	case forget:
		t.untrack(t.watchers[message.run][message.key])
	case confirm:
		t.confirms = append(t.confirms, message...)
	case watch:
		t.watchers[message.run] = nil
		if t.link.presence().state == unmet {
			t.told = unmet
			if len(t.watchers) == 1 {
				t.ping()
			}
		} else if message.unmet { // It was met in between, which tellChange may not see.
			t.system.root.Send(message.run, nudge{})
		}
	case unwatch:
		for _, call := range t.watchers[message.run] {
			t.untrack(call)
		}
		for _, free := range t.lent[message.run] {
			free()
		}
		delete(t.watchers, message.run)
		delete(t.lent, message.run)
	case probe:
		if t.probers = append(t.probers, message.run); len(t.probers) == 1 {
			t.ping()
		}
	case wire.Pong:
		t.takePong(message)
	case unreached:
		t.link.lose(0)
	case goodbye:
		t.link.leave()
	case beat:
		t.beat()
	case greeted:
	default:
		return
	}
	t.tellChange()
}

func (t *tool) track(call *tracked) {
	calls, watching := t.watchers[call.run]
	if !watching {
		return
	}
	t.untrack(t.calls[call.call.Key])
	if calls == nil {
		calls = map[string]*tracked{}
		t.watchers[call.run] = calls
	}
	calls[call.call.Key], t.calls[call.call.Key] = call, call
	if t.sent >= maxHostCalls && call.call.Mode != wire.ModeRevoke {
		t.backlog = append(t.backlog, call)
		return
	}
	t.send(call)
}

func (t *tool) untrack(call *tracked) {
	if call == nil {
		return
	}
	delete(t.calls, call.call.Key)
	delete(t.watchers[call.run], call.call.Key)
	if call.sent {
		t.sent--
	}
	for len(t.backlog) > 0 && t.sent < maxHostCalls {
		next := t.backlog[0]
		t.backlog[0], t.backlog = nil, t.backlog[1:]
		if t.calls[next.call.Key] == next {
			t.send(next)
		}
	}
}

func (t *tool) send(call *tracked) {
	if call.sent {
		t.system.metrics.resent.Inc()
	} else {
		call.sent = true
		t.sent++
	}
	call.wait = min(max(2*call.wait, firstResend), lastResend)
	call.resendAt = t.system.clock.now() + call.wait
	t.nextResendAt = min(t.nextResendAt, call.resendAt)
	t.publish(call.call)
}

func (t *tool) publish(call wire.Call) {
	reply := t.answerTo
	if call.Mode == wire.ModeRevoke {
		reply += "." + revokeToken
	}
	_ = t.system.config.Courier.Send(t.link.tenant, t.box+"."+wire.KindCall, reply, call) // A failure is a lost message.
}

// pass gives an answer to its run, if it settles the attempt that is tracked.
func (t *tool) pass(message answered) {
	call, answer := t.calls[message.answer.Key], message.answer
	settles := false
	if call != nil {
		switch answer.Fate {
		case wire.FateDone:
			settles = true
		case wire.FateRunning:
			settles = message.toRevoke && call.call.Mode == wire.ModeRevoke && answer.Attempt == call.call.Attempt
		case wire.FateNotStarted, wire.FateNeedsApproval, wire.FateUnserved, wire.FateUnknown:
			settles = answer.Attempt == call.call.Attempt
		}
	}
	if !settles {
		message.freeRoom()
		return
	}
	t.untrack(call)
	if message.free != nil {
		t.lent[call.run] = append(t.lent[call.run], message.free)
	}
	message.from, message.call = t.link, call.call.Number
	t.system.root.Send(call.run, message)
}

func (t *tool) takePong(pong wire.Pong) {
	t.link.sample(pong.Clock)
	if pong.Reconnects != t.reconnects[0] {
		t.reconnects[0] = pong.Reconnects
		t.resend(never)
	}
	for _, run := range t.probers {
		t.system.root.Send(run, nudge{})
	}
	t.probers = nil
}

func (t *tool) beat() {
	t.link.beating.Store(false)
	now := t.system.clock.now()
	if len(t.watchers)+len(t.confirms) > 0 && (now >= t.pingedAt+pingEvery || len(t.confirms) >= maxConfirms) {
		t.ping()
	}
	if len(t.watchers) == 0 {
		return
	}
	t.link.lose(awayAfter)
	if reconnects := t.system.config.Conn.Stats().Reconnects; reconnects != t.reconnects[1] {
		t.reconnects[1] = reconnects
		t.resend(never)
	} else if now >= t.nextResendAt && t.link.presence().state == present {
		t.resend(now)
	}
}

// resend sends again each call whose wait is over by then.
func (t *tool) resend(by time.Duration) {
	t.nextResendAt = never
	for _, call := range t.calls {
		switch {
		case !call.sent:
		case call.resendAt <= by:
			if by == never {
				call.wait = 0
			}
			t.send(call)
		default:
			t.nextResendAt = min(t.nextResendAt, call.resendAt)
		}
	}
}

func (t *tool) ping() {
	t.pingedAt = t.system.clock.now()
	for first := true; first || len(t.confirms) > 0; first = false {
		batch := t.confirms[:min(len(t.confirms), maxConfirms)]
		t.confirms = t.confirms[len(batch):]
		// An instance that misses a confirmation asks after the run.
		_ = t.system.config.Courier.Send(t.link.tenant, t.box+"."+wire.KindPing, t.pongTo, wire.Ping{Confirm: batch})
	}
	t.confirms = nil
}

// tellChange nudges the runs when the instance has come or gone.
func (t *tool) tellChange() {
	state := t.link.presence().state
	if state == t.told {
		return
	}
	if state == present && t.told == away {
		t.resend(never)
	}
	t.told, t.probers = state, nil
	for run := range t.watchers {
		t.system.root.Send(run, nudge{})
	}
}
