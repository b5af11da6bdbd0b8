package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// Config describes a node. Only Conn is required: a zero field takes its value
// from DefaultConfig.
type Config struct {
	// Conn reaches NATS in the account that has JetStream. It should reconnect
	// without limit. The node does not close it. Start refuses a nats-server older
	// than 2.14, and a node that reconnects to one stores nothing and is not ready.
	Conn *nats.Conn
	// Name labels the node in journals and logs. It need not be unique.
	Name string

	// Runtime is the engine that programs run in. Nil means the stock QuickJS,
	// with its compiled code cached in CacheDir if that is set.
	Runtime  kernel.Runtime
	CacheDir string
	// FinishOnly leaves hosts' requests to other nodes, so that no new run starts
	// on this node's engine. The node finishes the runs that already have.
	FinishOnly bool

	// Replicas, Shards and MaxStoreBytes shape the journal's streams when this
	// node is the first to create them. Zero leaves the last two to the store.
	Replicas      int
	Shards        int
	MaxStoreBytes int64
	// MaxStoreBytesPerTenant is what a tenant may store before its new runs are refused.
	// Zero means three quarters of the store's limit, while the store has several tenants.
	MaxStoreBytesPerTenant int64
	// Retention is how long a finished run is kept.
	Retention time.Duration

	// Ceilings bound the limits that a submission may ask for.
	Ceilings events.Limits
	// MaxWaitCeiling bounds how long a submission may let its program sleep or wait for events.
	MaxWaitCeiling time.Duration
	// MaxRuns and MaxRunsPerTenant bound the runs in this node's memory, and
	// MaxMemoryBytes what they occupy. Past them the node is busy.
	MaxRuns          int
	MaxRunsPerTenant int
	MaxMemoryBytes   int64

	// Lease is how long a silent node keeps its runs.
	Lease time.Duration
	// HostGrace is how long a host instance may stay silent, while another one
	// offers to serve its run, before its effects count as interrupted.
	HostGrace time.Duration
	// HostWait, ApprovalWait and EngineWait are how long a run waits for its
	// host, for a decision, and for a node that has its engine.
	HostWait     time.Duration
	ApprovalWait time.Duration
	EngineWait   time.Duration

	// Nil turns each of these off.
	Logger  *slog.Logger
	Metrics prometheus.Registerer
	Tracer  trace.TracerProvider
}

// DefaultConfig returns the values that a Config's zero fields take.
func DefaultConfig() Config {
	return Config{
		Name:      "node",
		Replicas:  1,
		Retention: 30 * 24 * time.Hour,
		Ceilings: events.Limits{
			TimeoutMS:        time.Hour.Milliseconds(),
			MemoryLimitBytes: 1 << 30,
			MaxLogChars:      4 << 20,
			MaxResultChars:   4 << 20,
			MaxArgumentBytes: 16 << 20,
		},
		MaxWaitCeiling:   365 * 24 * time.Hour,
		MaxRuns:          20_000,
		MaxRunsPerTenant: 15_000,
		MaxMemoryBytes:   4 << 30,
		Lease:            2 * time.Second,
		HostGrace:        10 * time.Second,
		HostWait:         24 * time.Hour,
		ApprovalWait:     7 * 24 * time.Hour,
		EngineWait:       10 * time.Minute,
	}
}

// minLease leaves a renewal time to cross a network.
const minLease = 200 * time.Millisecond

func (c Config) withDefaults() Config {
	d := DefaultConfig()
	c.Name = cmp.Or(c.Name, d.Name)
	c.Replicas = cmp.Or(c.Replicas, d.Replicas)
	c.Retention = cmp.Or(c.Retention, d.Retention)
	c.Ceilings = fillLimits(c.Ceilings, d.Ceilings)
	c.MaxWaitCeiling = cmp.Or(c.MaxWaitCeiling, d.MaxWaitCeiling)
	c.MaxRuns = cmp.Or(c.MaxRuns, d.MaxRuns)
	// By default a quarter of the node stays free for other tenants.
	c.MaxRunsPerTenant = cmp.Or(c.MaxRunsPerTenant, c.MaxRuns-c.MaxRuns/4)
	c.MaxMemoryBytes = cmp.Or(c.MaxMemoryBytes, d.MaxMemoryBytes)
	c.Lease = cmp.Or(c.Lease, d.Lease)
	c.HostGrace = cmp.Or(c.HostGrace, d.HostGrace)
	c.HostWait = cmp.Or(c.HostWait, d.HostWait)
	c.ApprovalWait = cmp.Or(c.ApprovalWait, d.ApprovalWait)
	c.EngineWait = cmp.Or(c.EngineWait, d.EngineWait)
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	if c.Tracer == nil {
		c.Tracer = noop.NewTracerProvider()
	}
	return c
}

func fillLimits(limits, defaults events.Limits) events.Limits {
	return events.Limits{
		TimeoutMS:        cmp.Or(limits.TimeoutMS, defaults.TimeoutMS),
		MemoryLimitBytes: cmp.Or(limits.MemoryLimitBytes, defaults.MemoryLimitBytes),
		MaxLogChars:      cmp.Or(limits.MaxLogChars, defaults.MaxLogChars),
		MaxResultChars:   cmp.Or(limits.MaxResultChars, defaults.MaxResultChars),
		MaxArgumentBytes: cmp.Or(limits.MaxArgumentBytes, defaults.MaxArgumentBytes),
	}
}

type namedValue struct {
	name  string
	value int64
}

// namedLimits spells the limits as a submission does.
func namedLimits(limits events.Limits) []namedValue {
	return []namedValue{
		{"timeoutMs", limits.TimeoutMS},
		{"memoryLimitBytes", limits.MemoryLimitBytes},
		{"maxLogChars", int64(limits.MaxLogChars)},
		{"maxResultChars", int64(limits.MaxResultChars)},
		{"maxArgumentBytes", int64(limits.MaxArgumentBytes)},
	}
}

func (c Config) check() error {
	if c.Conn == nil {
		return errors.New("the node's Conn is nil")
	}
	if err := wire.CheckName("node name", c.Name); err != nil {
		return err
	}
	for _, ceiling := range namedLimits(c.Ceilings) {
		if ceiling.value < 0 {
			return fmt.Errorf("the ceiling on %s must be positive, not %d", ceiling.name, ceiling.value)
		}
	}
	for _, field := range []namedValue{
		{"Replicas", int64(c.Replicas)}, {"Shards", int64(c.Shards)}, {"MaxStoreBytes", c.MaxStoreBytes}, {"MaxStoreBytesPerTenant", c.MaxStoreBytesPerTenant},
		{"Retention", int64(c.Retention)}, {"MaxRuns", int64(c.MaxRuns)}, {"MaxRunsPerTenant", int64(c.MaxRunsPerTenant)},
		{"MaxMemoryBytes", c.MaxMemoryBytes}, {"HostGrace", int64(c.HostGrace)}, {"HostWait", int64(c.HostWait)},
		{"ApprovalWait", int64(c.ApprovalWait)}, {"EngineWait", int64(c.EngineWait)}, {"MaxWaitCeiling", int64(c.MaxWaitCeiling)},
	} {
		if field.value < 0 {
			return fmt.Errorf("the node's %s must not be negative", field.name)
		}
	}
	if c.Lease < minLease {
		return fmt.Errorf("the node's Lease (%s) must be at least %s, or a healthy node loses its runs", c.Lease, minLease)
	}
	return nil
}
