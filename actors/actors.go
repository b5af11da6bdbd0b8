// Package actors does the I/O that a node's state machines ask for. Each run is
// an actor that drives an owner.Run, and each host instance has a tool actor that
// drives a hostlink.Link. They share nothing but messages, and decide nothing.
//
// Only package cluster can use it: its methods take internal types.
package actors

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/storage/catalogs"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
	"github.com/fabricfleet/fabric/kernel"
)

// Config is what a node gives its actors.
type Config struct {
	*placement.Config
	Conn     *nats.Conn
	Courier  *natswire.Courier
	Store    *journal.Store
	Catalogs *catalogs.Cache
	Runtime  kernel.Runtime

	// Reroute gets the requests of a run that has just left. OnFull is told when
	// the node fills up and when it has room again. Neither may block.
	Reroute func(owner.Request)
	OnFull  func(full bool)

	Logger  *slog.Logger
	Metrics prometheus.Registerer
	Tracer  trace.Tracer
}

// System is one node's actors.
type System struct {
	config Config
	// ctx ends when the node drains.
	ctx  context.Context
	stop context.CancelCauseFunc

	root    *actor.RootContext
	running sync.WaitGroup

	// mu guards node. Nothing waits for a run or for a reply while it is held, so no
	// run can delay another's renewal.
	mu   sync.Mutex
	node *placement.Node[*handle]

	clock   *steadyClock
	cores   *cores
	links   *links
	metrics *metrics
}

// Start returns a system without runs.
func Start(config Config) (*System, error) {
	s := &System{config: config, clock: newSteadyClock(), cores: newCores(), node: placement.New[*handle](config.Config)}
	var err error
	if s.metrics, err = newMetrics(config.Metrics, s.load); err != nil {
		return nil, err
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	s.root = newRoot()
	s.links = newLinks(s)
	s.running.Go(s.tick)
	return s, nil
}

func (s *System) tick() {
	beats := time.NewTicker(hostlink.TickEvery)
	defer beats.Stop()
	renewals := time.NewTicker(s.config.Lease / placement.RenewalsPerLease)
	defer renewals.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-beats.C:
			s.links.tick(s.clock.now())
		case <-renewals.C:
			s.renew()
		}
	}
}

// Now reads the node's clocks.
func (s *System) Now() owner.Time {
	return owner.Time{Steady: s.clock.now(), WallMS: time.Now().UnixMilli()}
}

// Close gives every run back to the queue at once, and waits for the actors to
// stop. It returns how many runs there were.
func (s *System) Close() int {
	s.stop(owner.ErrStopping)
	s.mu.Lock()
	slots := s.node.Drain()
	s.mu.Unlock()
	for _, slot := range slots {
		s.depart(slot.Run, owner.Departure{Why: owner.HandOver})
	}
	s.running.Wait()
	s.links.close()
	return len(slots)
}
