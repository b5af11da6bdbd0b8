package actors

import (
	"slices"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// toolWithRun returns a tool actor's link, and a run that only collects its mail.
func toolWithRun(t *testing.T) (_ *link, run *actor.PID, mail *[]any) {
	conn := natstest.Connect(t, natstest.Server(t))
	courier := natswire.NewCourier(conn, func(tenant string) string { return wire.NodeBox(tenant, "node") })
	system := &System{config: core.Config{Writer: "node", Conn: conn, Courier: courier}, clock: newSteadyClock(), root: actor.NewActorSystem().Root}
	mail = new([]any)
	run = system.root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) { *mail = append(*mail, ctx.Message()) }, inSender))
	return newLinks(system).use(linkName{"default", "host"}), run, mail
}

func TestARunThatLeavesWithAnUnreadAnswerFreesItsRoom(t *testing.T) {
	l, run, _ := toolWithRun(t)
	freed := false
	l.post(watch{run: run})
	l.post(&tracked{run: run, call: wire.Call{Key: "k"}})
	l.post(answered{answer: wire.Answer{Key: "k", Fate: wire.FateDone}, free: func() { freed = true }})
	if freed {
		t.Fatal("the room was freed while the answer was in the run's mailbox")
	}
	if l.post(unwatch{run}); !freed {
		t.Error("the room is lost")
	}
}

func TestARunHearsOfAnInstanceThatWasMetBeforeItsWatch(t *testing.T) {
	l, run, mail := toolWithRun(t)
	l.post(wire.Pong{})
	l.post(watch{run, true})
	if !slices.Contains(*mail, any(nudge{})) {
		t.Errorf("the run got only %v", *mail)
	}
}
