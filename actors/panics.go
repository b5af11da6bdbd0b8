package actors

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// fault is the panic with which a run's actor has itself restarted.
type fault struct{ error }

// restartAlways leaves it to the new actor's machine to say when that is enough.
type restartAlways struct{}

func (restartAlways) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	parent.RestartChildren(child)
}

// resumeAlways is for a tool actor. After a panic it goes on with the next message,
// as it has no journal to be rebuilt from.
var resumeAlways = actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.ResumeDirective })

// notePanic, deferred, logs the stack that Proto.Actor would drop, and leaves word
// for the actor that replaces this one.
func (r *run) notePanic() {
	reason := recover()
	if reason == nil {
		return
	}
	h, text := r.handle, describePanic(reason)
	h.takeOver.Faults++
	h.takeOver.LastFault = text
	if h.submission != nil {
		h.submission.Open.Fault = errors.New(text)
	}
	r.system.metrics.crashes.Inc()
	r.log(slog.LevelError, "an actor panicked", "actor", "run", "fault", text, "stack", string(debug.Stack()))
	panic(reason)
}

func (t *tool) notePanic() {
	if reason := recover(); reason != nil {
		t.system.config.Logger.Error("an actor panicked", "actor", "tool", "fault", describePanic(reason), "stack", string(debug.Stack()))
		panic(reason)
	}
}

func describePanic(reason any) string {
	switch reason.(type) {
	case runtime.Error, fault, owner.Bug:
		return reason.(error).Error()
	}
	return fmt.Sprintf("panic with a value of type %T", reason) // It might quote a program or its arguments.
}
