package actors

import (
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// revokeToken ends the reply subject of a revoke, so that "running" in answer
// to an earlier message is not taken for its answer.
const revokeToken = "revoke"

// A tool actor's messages.
type (
	fromRun struct {
		run     *actor.PID
		message hostlink.Message
	}
	answer struct {
		wire.Answer
		toRevoke bool
		// release frees the room that a large answer was fetched into.
		release func()
	}
	pong struct {
		wire.Pong
		ping uint64
	}
	unreachable struct{}
	goodbye     struct{}
	beat        struct{}
)

// notice is a tool actor's message to a run, which calls release on reading it.
type notice struct {
	hostlink.Notice
	release func()
}

func nothingToRelease() {}

// tool is the actor that speaks to one host instance for all of this node's runs.
type tool struct {
	system  *System
	link    *link
	machine *hostlink.Link[*actor.PID]
	// answerTo is the reply subject of calls, and pongTo starts that of pings.
	callSubject, pingSubject, answerTo, pongTo string
}

func newTool(system *System, l *link) *tool {
	ours, theirs := wire.NodeBox(l.tenant, system.config.Writer)+".", wire.HostBox(l.tenant, l.instance)+"."
	return &tool{
		system: system, link: l, machine: hostlink.New[*actor.PID](l.instance, system.config.Conn.Stats().Reconnects),
		callSubject: theirs + wire.KindCall, answerTo: ours + wire.KindAnswer + "." + l.instance,
		pingSubject: theirs + wire.KindPing, pongTo: ours + wire.KindPong + "." + l.instance + ".",
	}
}

func (t *tool) Receive(ctx actor.Context) {
	defer t.notePanic()
	var work hostlink.Work[*actor.PID]
	now, release := t.system.clock.now(), nothingToRelease
	switch message := ctx.Message().(type) {
	case fromRun:
		work = t.machine.FromRun(now, message.run, message.message)
	case answer:
		work, release = t.machine.Answer(now, message.Answer, message.toRevoke), message.release
	case pong:
		work = t.machine.Pong(now, message.Pong, message.ping)
	case unreachable:
		work = t.machine.Unreachable(now)
	case goodbye:
		work = t.machine.Goodbye(now)
	case beat:
		t.link.beating.Store(false)
		work = t.machine.Tick(now, t.system.config.Conn.Stats().Reconnects)
	}
	t.send(work)
	for _, addressed := range work.Notices {
		mail := notice{addressed.Notice, nothingToRelease}
		if mail.Answer != nil {
			mail.release, release = release, nothingToRelease
		}
		t.system.root.Send(addressed.Run, mail)
	}
	release()
}

// send treats a failure as a lost message.
func (t *tool) send(work hostlink.Work[*actor.PID]) {
	courier := t.system.config.Courier
	for _, call := range work.Calls {
		reply := t.answerTo
		if call.Mode == wire.ModeRevoke {
			reply += "." + revokeToken
		}
		_ = courier.Send(t.link.tenant, t.callSubject, reply, call)
	}
	if work.Resent > 0 {
		t.system.metrics.resent.Add(float64(work.Resent))
	}
	for _, ping := range work.Pings {
		_ = courier.Send(t.link.tenant, t.pingSubject, t.pongTo+strconv.FormatUint(ping.Number, 10), ping.Ping)
	}
}
