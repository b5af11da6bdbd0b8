// Package core holds what a node's two halves share: package cluster, which brings
// each request to its run, and package actors, which owns the runs.
package core

import (
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/internal/storage/catalogs"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
	"github.com/fabricfleet/fabric/kernel"
)

// Config is what a node gives its actors. Package cluster explains the limits.
type Config struct {
	// Writer names this node process in commits and subjects.
	Writer   string
	Conn     *nats.Conn
	Courier  *natswire.Courier
	Store    *journal.Store
	Catalogs *catalogs.Cache
	Runtime  kernel.Runtime

	MaxRuns, MaxRunsPerTenant int
	MaxMemoryBytes            int64

	Lease, HostGrace                   time.Duration
	HostWait, ApprovalWait, EngineWait time.Duration

	// Reroute gets the requests of a run that has just left. OnFull is told when
	// the node fills up and when it has room again. Neither may block.
	Reroute func(Request)
	OnFull  func(full bool)

	Logger  *slog.Logger
	Metrics prometheus.Registerer
	Tracer  trace.Tracer
}

// RereadPause is how long a node waits to read again, before it believes that
// something stored is missing: a stream's deposed leader still answers reads.
const RereadPause = 250 * time.Millisecond

// The errors of the actors' Submit, Offer and Take.
var (
	ErrNotHere = errors.New("the run is not on this node")
	ErrBusy    = errors.New("the node has no room for the run")
	ErrExists  = errors.New("the run exists")
	ErrClosed  = errors.New("the node is stopping")
)
