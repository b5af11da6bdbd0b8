package actors

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// logPanic, deferred, logs the stack that Proto.Actor would drop, and lets the
// panic go on to the actor's supervisor.
func (s *System) logPanic(actor string, h *handle) {
	reason := recover()
	if reason == nil {
		return
	}
	// Any other value might quote a program or its arguments.
	fault := fmt.Sprintf("panic with a value of type %T", reason)
	switch known := reason.(type) {
	case runtime.Error:
		fault = known.Error()
	case runtimeFault:
		fault = known.Error()
	}
	logger := s.config.Logger
	if h != nil {
		h.crashes++
		h.fault = fault
		s.metrics.crashes.Inc()
		logger = logger.With("tenant", h.key.Tenant, "run", h.key.Run)
	}
	logger.Error("an actor panicked", "actor", actor, "fault", fault, "stack", string(debug.Stack()))
	panic(reason)
}

// runtimeFault is a failure of the engine. It crashes the run's actor, so that
// the run is tried again here and then elsewhere.
type runtimeFault struct{ error }
