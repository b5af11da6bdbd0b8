package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

// patience bounds every wait. It is long because test machines are often busy.
const patience = 90 * time.Second

var stock = sync.OnceValue(func() *quickjs.Runtime {
	runtime, err := quickjs.New(quickjs.Config{CacheDir: filepath.Join(os.TempDir(), "fabric-test-cache")})
	if err != nil {
		panic(err)
	}
	return runtime
})

// fleet is one NATS server with the nodes and hosts of a test. Its effects are
// counted by the tools themselves, apart from any journal.
type fleet struct {
	t      *testing.T
	ctx    context.Context
	server *server.Server
	store  *journal.Store
	source *runsource.Source

	mu      sync.Mutex
	effects map[string]int
	// entered gets the ID of each call that blocks, and opening gate lets them go.
	entered chan string
	gate    chan struct{}
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	stock()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	f := &fleet{t: t, ctx: ctx, server: natstest.Server(t), effects: map[string]int{}, entered: make(chan string, 1000), gate: make(chan struct{})}
	conn := natstest.Connect(t, f.server)
	f.source = runsource.Direct(conn)
	var err error
	f.store, err = journal.Open(ctx, conn, journal.Config{Shards: 1})
	f.must(err)
	return f
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) connect() (*nats.Conn, *tap) {
	tap := &tap{cut: make(chan struct{})}
	return natstest.Connect(f.t, f.server, nats.SetCustomDialer(tap), nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})), tap
}

type node struct {
	*cluster.Node
	*tap
	metrics *prometheus.Registry
}

func (n *node) drain() { n.Node.Close() } //nolint:staticcheck // The tap has a Close too.

func (f *fleet) node(changes ...func(*cluster.Config)) *node {
	f.t.Helper()
	conn, tap := f.connect()
	metrics := prometheus.NewRegistry()
	config := cluster.Config{Conn: conn, Runtime: stock(), Shards: 1, Lease: 300 * time.Millisecond, HostGrace: time.Second, Metrics: metrics}
	for _, change := range changes {
		change(&config)
	}
	started, err := cluster.Start(f.ctx, config)
	f.must(err)
	f.t.Cleanup(started.Close)
	return &node{started, tap, metrics}
}

func endlessLease(config *cluster.Config) { config.Lease = time.Hour }

// metric sums a counter or gauge over its labels.
func (n *node) metric(name string) (total float64) {
	families, _ := n.metrics.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name {
				total += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
	}
	return total
}

type input struct {
	ID string `json:"id"`
}

type instance struct {
	*host.Host
	*tap
}

func (f *fleet) host(changes ...func(*host.Config)) *instance {
	f.t.Helper()
	pay := func(_ context.Context, in input) (string, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.effects[in.ID]++
		return "paid " + in.ID, nil
	}
	block := func(ctx context.Context, in input) (string, error) {
		f.entered <- in.ID
		select {
		case <-f.gate:
			return "released " + in.ID, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	payAndBlock := func(ctx context.Context, in input) (string, error) {
		_, _ = pay(ctx, in)
		return block(ctx, in)
	}
	config := host.Config{Tools: []host.Tool{
		host.Func("echo", "", func(_ context.Context, in input) (string, error) { return in.ID, nil }, host.Repeatable()),
		host.Func("look", "", func(_ context.Context, in input) (string, error) { return in.ID, nil }, host.ReadAhead()),
		host.Func("wait", "", block, host.Repeatable()),
		host.Func("pay", "", pay),
		host.Func("slowPay", "", payAndBlock),
		host.Func("safePay", "", payAndBlock, host.RecoverWith(func(_ context.Context, in input) (string, error) { return "recovered " + in.ID, nil })),
		host.Func("refund", "", pay, host.NeedsApproval()),
		host.Func("decline", "", func(ctx context.Context, in input) (string, error) {
			_, _ = pay(ctx, in)
			return "", errors.New("declined " + in.ID)
		}),
	}}
	for _, change := range changes {
		change(&config)
	}
	conn, tap := f.connect()
	h, err := host.New(conn, config)
	f.must(err)
	f.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
		defer cancel()
		_ = h.Shutdown(ctx)
	})
	return &instance{h, tap}
}

func timeout(limit time.Duration) func(*host.Config) {
	return func(config *host.Config) {
		config.Limits = host.DefaultLimits()
		config.Limits.Timeout = limit
	}
}

// start runs a program in the background.
func (f *fleet) start(h *instance, id, code string, options ...host.RunOption) <-chan host.Result {
	result := make(chan host.Result, 1)
	go func() {
		result <- h.Run(f.ctx, host.Program{ID: id, Code: code}, append(options, host.LeaveRunning())...)
	}()
	return result
}

func await[T any](f *fleet, signal <-chan T) T {
	f.t.Helper()
	select {
	case value := <-signal:
		return value
	case <-f.ctx.Done():
		f.t.Fatal("the signal never came")
		panic("unreachable")
	}
}

// until is for the few things that give no signal, such as a gauge.
func (f *fleet) until(what string, holds func() bool) {
	f.t.Helper()
	for ticks := time.Tick(10 * time.Millisecond); !holds(); <-ticks {
		if f.ctx.Err() != nil {
			f.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func key(id string) journal.Key { return journal.Key{Tenant: host.DefaultTenant, Run: id} }

func (f *fleet) history(id string) *stored.History {
	f.t.Helper()
	history, err := f.store.History(f.ctx, key(id), func(int) bool { return true })
	f.must(err)
	return history
}

func (f *fleet) untilParked(id string, wait events.Wait) {
	f.t.Helper()
	f.until("the run parks for its "+string(wait), func() bool {
		record, _ := f.store.Tail(f.ctx, key(id))
		park := record.Tail().Last.Park
		return park != nil && park.For == wait
	})
}

// story lists the types of a journal's events.
func (f *fleet) story(id string) string {
	var types []string
	for _, commit := range f.history(id).Commits {
		for _, event := range commit.Events {
			types = append(types, event.Type())
		}
	}
	return strings.Join(types, " ")
}

func (f *fleet) wantEffects(ids ...string) {
	f.t.Helper()
	want := map[string]int{}
	for _, id := range ids {
		want[id] = 1
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !maps.Equal(f.effects, want) {
		f.t.Errorf("the effects ran %v times, want %v", f.effects, want)
	}
}

// want checks a result, and that its journal holds and replays to it.
func (f *fleet) want(result host.Result, status events.Status, parts ...string) {
	f.t.Helper()
	if result.Status != status {
		f.t.Fatalf("status %s, want %s; text:\n%s\njournal: %s", result.Status, status, result.Text, f.story(result.ID))
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			f.t.Errorf("the text lacks %q:\n%s", part, result.Text)
		}
	}
	history := f.history(result.ID)
	outcome := history.Tail.Last.Outcome
	if history.Damage != nil || outcome == nil || outcome.Text != result.Text || history.Tail.Hash != result.Hash {
		f.t.Fatalf("the host got %+v, but the journal ends in %+v (damage: %v)", result, history.Tail, history.Damage)
	}
	if status != events.StatusRefused {
		f.replay(result.ID)
	}
}

func (f *fleet) journal(id string) *forensics.Journal {
	f.t.Helper()
	j, err := f.source.Read(f.ctx, host.DefaultTenant, id)
	f.must(err)
	return j
}

func (f *fleet) replay(id string) {
	f.t.Helper()
	report, err := f.journal(id).Replay(f.ctx, stock())
	f.must(err)
	if !report.Verified {
		f.t.Errorf("the journal does not verify: %+v\njournal: %s", report.Problems, f.story(id))
	}
}

// append stores a commit as a node would that has died since.
func (f *fleet) append(id string, list ...events.Event) {
	f.t.Helper()
	history := f.history(id)
	commit := history.Commits[len(history.Commits)-1]
	for i := range list {
		list[i].At = history.Ledger.At
	}
	commit.Number, commit.Writer, commit.Previous, commit.Events = commit.Number+1, "dead", history.Tail.Hash, list
	_, err := f.store.Append(f.ctx, key(id), history.Tail.Sequence, commit)
	f.must(err)
}

func (f *fleet) untilEnded(id string) {
	f.t.Helper()
	f.until("the run ends", func() bool {
		record, _ := f.store.Tail(f.ctx, key(id))
		return record.Tail().Last.Outcome != nil
	})
}

// tapped gives a node a rule from its first message on.
func tapped(rule func(message) verdict) func(*cluster.Config) {
	return func(config *cluster.Config) { config.Conn.Opts.CustomDialer.(*tap).setRule(rule) }
}

// answering returns a rule that answers a node's calls in their host's place,
// where fate gives one.
func (f *fleet) answering(fate func(wire.Call) wire.Fate) func(message) verdict {
	conn := natstest.Connect(f.t, f.server)
	return func(m message) verdict {
		var call wire.Call
		if !m.isCall() || json.Unmarshal(m.body, &call) != nil || fate(call) == "" {
			return pass
		}
		_ = conn.Publish(m.reply, plainjson.MustMarshal(wire.Answer{Key: call.Key, Attempt: call.Attempt, Fate: fate(call)}))
		return drop
	}
}
