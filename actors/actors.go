// Package actors does the I/O that the kernel asks for. Each run is an actor
// that owns its journal, each host instance has a tool actor that carries calls
// to it, and one supervisor starts the run actors and holds their leases.
//
// Only package cluster can use it: its methods take internal types.
package actors

import (
	"context"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/section"
)

// System is one node's actors.
type System struct {
	config core.Config
	// ctx ends when the node drains.
	ctx  context.Context
	stop context.CancelCauseFunc

	root       *actor.RootContext
	supervisor *actor.PID
	running    sync.WaitGroup

	clock    *steadyClock
	cores    *cores
	capacity *capacity
	links    *links
	metrics  *metrics
}

// Start starts the supervisor.
func Start(config core.Config) (*System, error) {
	s := &System{config: config, clock: newSteadyClock(), cores: newCores()}
	s.capacity = &capacity{config: &s.config, accounts: map[string]*account{}}
	var err error
	if s.metrics, err = newMetrics(config.Metrics, s.capacity); err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.root = newRoot()
	s.links = newLinks(s)
	supervisor := &supervisor{system: s, runs: map[journal.Key]*handle{}}
	s.supervisor = s.root.Spawn(keepingState(supervisor, apart))
	s.running.Go(s.tick)
	return s, nil
}

// keepingState is for an actor that others rely on: after a panic it goes on
// with the next message, as it has no journal to be rebuilt from.
func keepingState(instance actor.Actor, dispatch actor.PropsOption) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return instance }, actor.WithGuardian(resumeAlways), dispatch)
}

var resumeAlways = actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.ResumeDirective })

func (s *System) tick() {
	beats := time.NewTicker(clockBeat)
	defer beats.Stop()
	renewals := time.NewTicker(s.config.Lease / renewalsPerLease)
	defer renewals.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-beats.C:
			s.links.tick(s.clock.now())
		case <-renewals.C:
			s.root.Send(s.supervisor, renew{})
		}
	}
}

// Submit starts a new run here, and returns once its header is stored. It gives
// that up at the deadline. The errors are core.ErrExists, core.ErrBusy,
// core.ErrClosed and those of an append.
func (s *System) Submit(header *events.Header, catalog *section.Catalog, host wire.Host, deadline time.Time) error {
	opening := &opening{header: header, catalog: catalog, host: host, deadline: deadline, stored: make(chan error, 1)}
	s.root.Send(s.supervisor, opening)
	return s.await(opening.stored)
}

// Offer gives a request to its run, if that is here. If not, it returns
// core.ErrNotHere, or core.ErrBusy if the run would not fit either.
func (s *System) Offer(request core.Request) error {
	return s.post(posted{request: request})
}

// Take gives a request to its run, and first takes the run over if it is not
// here. The errors are core.ErrBusy and core.ErrClosed.
func (s *System) Take(request core.Request, cause events.ResumeCause) error {
	return s.post(posted{request: request, cause: cause})
}

func (s *System) post(message posted) error {
	message.done = make(chan error, 1)
	s.root.Send(s.supervisor, message)
	return s.await(message.done)
}

func (s *System) await(done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-s.ctx.Done():
		return core.ErrClosed
	}
}

// Close gives every run back to the queue at once, and waits for the actors to
// stop. It returns how many runs there were.
func (s *System) Close() int {
	s.stop(core.ErrClosed)
	released := make(chan int)
	s.root.Send(s.supervisor, drain{released})
	runs := <-released
	s.running.Wait()
	s.links.close()
	_ = s.root.StopFuture(s.supervisor).Wait() // It has no children left, so this is prompt.
	return runs
}
