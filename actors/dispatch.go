package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/support/stack"
)

// messagesPerTurn is how many messages an actor takes before it yields.
const messagesPerTurn = 300

// inSender runs an idle actor in the goroutine that sends to it. That spares a
// call two switches of thread, and suits an actor that never waits. Its senders
// must hold no lock.
var inSender = actor.WithDispatcher(actor.NewSynchronizedDispatcher(messagesPerTurn))

// apart gives an actor a goroutine for as long as it has mail.
var apart = actor.WithDispatcher(ownGoroutine{})

type ownGoroutine struct{}

func (ownGoroutine) Schedule(work func()) { stack.Go(work) }
func (ownGoroutine) Throughput() int      { return messagesPerTurn }
