package actors

import (
	"log/slog"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// newRoot starts Proto.Actor.
func newRoot() *actor.RootContext {
	// Its own log would show whole messages, and so arguments.
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	keepOneTable(system.ProcessRegistry)
	return system.Root
}

// keepOneTable drops 1,023 of the registry's tables. Their 32 maps each grow on
// first use, which would leave a node 9 MB larger after 100,000 runs.
func keepOneTable(registry *actor.ProcessRegistryValue) {
	whole := *registry
	registry.LocalPIDs = &actor.SliceMap{LocalPIDs: slices.Clone(whole.LocalPIDs.LocalPIDs[:1])}
	for _, name := range []string{"deadletter", "eventstream"} {
		process, _ := whole.GetLocal(name)
		registry.Add(process, name)
	}
}
