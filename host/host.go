// Package host lets a Go application give its model Fabric's tool: it submits
// the model's programs to a fleet over NATS, and serves the calls that they make.
//
// Tools run here, in the host, behind its hooks. An effect, which is any tool
// not marked repeatable, starts at most once whatever happens to nodes, to NATS
// or to this process.
//
// A run's failure is a Result for the model to read, never a Go error.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// timing holds the host's waits, which tests shorten.
type timing struct {
	// acknowledge bounds a request with its retries, and try bounds the first of them.
	acknowledge, try time.Duration
	// cancel bounds the wait for the outcome of a run that was cancelled.
	cancel time.Duration
	// A waiting host attaches again after firstAttach, and then at doubling intervals.
	firstAttach, lastAttach time.Duration
	sweep                   time.Duration
}

var stockTiming = timing{
	acknowledge: 15 * time.Second,
	try:         2 * time.Second,
	cancel:      10 * time.Second,
	firstAttach: time.Second,
	lastAttach:  30 * time.Second,
	sweep:       time.Second,
}

// Host is one instance: it has a random ID, and its own memory of calls. It is
// safe for concurrent use.
type Host struct {
	conn     *nats.Conn
	config   *Config
	timing   timing
	instance string
	courier  *natswire.Courier
	tools    atomic.Pointer[Toolset]
	memory   *memory
	runs     *servedRuns

	box, pool *nats.Subscription
	fetching  atomic.Int32
	// lost counts messages that this host dropped itself.
	lost atomic.Uint64
	// lastCall is the clock when a call last arrived, and lastLeft when this host
	// last stopped serving a run that may still make calls.
	lastCall, lastLeft atomic.Int64
	link               atomic.Pointer[link]

	// open ends when Shutdown begins or the connection closes, and alive when Shutdown ends.
	open, alive      context.Context
	stopOpen, perish context.CancelCauseFunc
	shutdown         sync.Once
}

// link lasts until the connection's next reconnection.
type link struct {
	context.Context
	end context.CancelFunc
}

func newLink() *link {
	ctx, end := context.WithCancel(context.Background())
	return &link{ctx, end}
}

// New checks the configuration and starts serving on conn, which stays the
// caller's to close. It does not wait for a node.
//
// Connect with nats.MaxReconnects(-1), or a long outage closes the connection.
func New(conn *nats.Conn, config Config) (*Host, error) {
	origin := uptimeMS() - 1
	return start(conn, config, stockTiming, func() int64 { return uptimeMS() - origin })
}

func start(conn *nats.Conn, config Config, timing timing, clock func() int64) (*Host, error) {
	resolved, tools, err := config.resolve()
	if err != nil {
		return nil, err
	}
	if conn == nil {
		return nil, fmt.Errorf("%s: a host needs a NATS connection", resolved.Name)
	}
	h := &Host{
		conn: conn, config: resolved, timing: timing, instance: rand.Text(),
		memory: newMemory(clock), runs: newServedRuns(resolved.Pool),
	}
	box := wire.HostBox(resolved.Tenant, h.instance)
	h.courier = natswire.NewCourier(conn, func(string) string { return box })
	h.tools.Store(tools)
	h.link.Store(newLink())
	h.alive, h.perish = context.WithCancelCause(context.Background())
	h.open, h.stopOpen = context.WithCancelCause(h.alive)

	if err := h.subscribe(box); err != nil {
		h.perish(err)
		return nil, fmt.Errorf("%s: subscribing: %w", resolved.Name, err)
	}
	go h.followConnection(conn.StatusChanged(nats.CONNECTED, nats.CLOSED))
	go h.tick()
	return h, nil
}

// Stats counts what a host holds. All of it returns to zero when it is idle.
type Stats struct {
	// Runs counts those that this host has submitted or attached to and still serves.
	Runs int
	// RestingRuns counts the waiting and sleeping runs that nobody here waits for,
	// and that this host will serve when they go on.
	RestingRuns     int
	RunningCalls    int
	RememberedCalls int
	RememberedBytes int
}

// Stats returns the host's current counts.
func (h *Host) Stats() Stats {
	stats := h.memory.stats()
	runs, resting := h.runs.count()
	return Stats{Runs: runs, RestingRuns: resting, RunningCalls: stats.Active, RememberedCalls: stats.Calls, RememberedBytes: stats.Bytes}
}

// Instance returns the random ID by which journals name this host.
func (h *Host) Instance() string { return h.instance }

func (h *Host) identity() wire.Host {
	return wire.Host{Instance: h.instance, Clock: h.memory.clock(), Pool: h.config.Pool}
}

func (h *Host) report(err error, info ErrorInfo) {
	if h.config.OnError != nil {
		_ = guarded(func() error { h.config.OnError(err, info); return nil })
	}
}

var errForeignToolset = errors.New("the Toolset was made by another Host")

// toolsFor returns the tools of a run, given those of its WithTools if any.
func (h *Host) toolsFor(ctx context.Context, tools *Toolset, conversation string, scope map[string]string) (*Toolset, error) {
	if tools == nil && h.config.ToolsFor != nil {
		var err error
		if tools, err = h.config.ToolsFor(ctx, conversation, scope); err != nil {
			return nil, fmt.Errorf("ToolsFor: %w", err)
		}
	}
	switch {
	case tools == nil:
		return h.tools.Load(), nil
	case tools.config != h.config: // It has not passed this host's allowlist.
		return nil, errForeignToolset
	}
	return tools, nil
}

func (h *Host) followConnection(changes chan nats.Status) {
	defer h.conn.RemoveStatusListener(changes)
	for !h.conn.IsClosed() {
		select {
		case <-changes:
			h.link.Swap(newLink()).end()
			h.runs.checkAllSoon()
		case <-h.alive.Done():
			return
		}
	}
	h.memory.close()
	h.perish(nats.ErrConnectionClosed)
}

func (h *Host) tick() {
	ticker := time.NewTicker(h.timing.sweep)
	defer ticker.Stop()
	asking := make(chan struct{}, 1)
	for {
		select {
		case <-ticker.C:
		case <-h.alive.Done():
			return
		}
		h.memory.use(func(calls *hostcalls.Memory) { calls.Tick(h.memory.clock()) })
		select {
		case asking <- struct{}{}:
			go func() {
				defer func() { <-asking }()
				h.askAboutQuietRuns()
				h.checkRestingRuns()
			}()
		default:
		}
	}
}

// askAboutQuietRuns finds runs whose confirmations were lost with a node.
func (h *Host) askAboutQuietRuns() {
	work, _ := h.memory.step((*hostcalls.Memory).QuietRuns)
	for _, query := range work.Queries {
		var state wire.State
		if h.exchange(h.alive, h.timing.try, wire.OpStatus, wire.Status{ID: query.Run}, &state) == nil {
			h.memory.step(func(calls *hostcalls.Memory, now int64) hostcalls.Work { return calls.Heard(now, query, state) })
		}
	}
}
