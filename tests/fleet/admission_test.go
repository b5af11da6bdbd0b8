package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel"
)

func TestASubmissionOverACeilingIsRefused(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.Ceilings.TimeoutMS = 40_000 })
	result := await(f, f.start(f.host(timeout(41*time.Second)), "run", `return 1`))
	if result.Status != events.StatusRefused || !strings.Contains(result.Text, "timeoutMs is 41000, and this fleet's ceiling is 40000") {
		t.Errorf("got %s: %s", result.Status, result.Text)
	}
}

func TestATenantAtItsCapIsBusyAndOthersAreNot(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node(func(config *cluster.Config) { config.MaxRuns = 4 })
	h := f.host()
	var flood []<-chan host.Result
	for i := range 6 {
		flood = append(flood, f.start(h, fmt.Sprint("run", i), `return tools.wait({id: "x"})`))
	}
	f.until("the tenant is refused", func() bool { return n.metric("fabric_requests_refused_total") > 6 })
	if live := n.metric("fabric_runs_live"); live > 3 {
		t.Errorf("one tenant has %v runs on a node for 4", live)
	}
	other := f.host(func(config *host.Config) { config.Tenant = "other" })
	if result := await(f, f.start(other, "run", `return tools.echo({id: "mine"})`)); result.Text != "mine" {
		t.Errorf("the other tenant got %s: %s", result.Status, result.Text)
	}
	close(f.gate)
	for _, running := range flood {
		f.want(await(f, running), events.StatusOK)
	}
}

func TestSubmissionsWithoutAReplyWaitInTheQueue(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.MaxRuns = 2 })
	conn := natstest.Connect(t, f.server)
	outcomes, err := conn.SubscribeSync("fabric.default.run.*")
	f.must(err)
	const runs = 12
	for i := range runs {
		f.must(conn.Publish("fabric.default.api.submit", fmt.Appendf(nil, `{"id":"r%d","code":"await new Promise(r => setTimeout(r, 20)); return 7","host":{"instance":"nobody"}}`, i)))
	}
	for ended := map[string]bool{}; len(ended) < runs; {
		outcome, err := outcomes.NextMsgWithContext(f.ctx)
		f.must(err)
		if ended[outcome.Subject] = true; !strings.Contains(string(outcome.Data), `"status":"ok","text":"7"`) {
			t.Fatalf("got %s", outcome.Data)
		}
	}
}

func TestRunsThatOutgrowTheNodeTakeTurns(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node(func(config *cluster.Config) { config.MaxMemoryBytes = 64 << 20 })
	h := f.host()
	var results []<-chan host.Result
	for i := range 3 {
		results = append(results, f.start(h, fmt.Sprint("run", i), fmt.Sprintf(`
			await tools.wait({id: "x"});
			const big = new Uint8Array(30 << 20).fill(1);
			await new Promise(r => setTimeout(r, 500));
			return await tools.pay({id: "%d"}) + big.length`, i)))
		await(f, f.entered)
	}
	close(f.gate)
	for _, running := range results {
		f.want(await(f, running), events.StatusOK)
	}
	f.wantEffects("0", "1", "2")
	if n.metric("fabric_runs_shed_total") == 0 {
		t.Error("90 MiB of programs stayed on a node for 64 MiB")
	}
}

func TestRetentionRemovesOnlyFinishedRuns(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.Retention = time.Millisecond })
	h := f.host()
	waiting := f.waiting(h, "waiting", refunds)
	await(f, f.start(h, "finished", `return 1`))
	f.until("the finished run is gone", func() bool {
		_, err := f.store.Tail(f.ctx, key("finished"))
		return errors.Is(err, journal.ErrNotFound)
	})
	running := f.start(h, "waiting", refunds)
	f.must(approve(f.ctx, h, waiting))
	if result := await(f, running); result.Text != "paid b" {
		t.Errorf("got %s: %s", result.Status, result.Text)
	}
	f.wantEffects("a", "b")
}

func TestTheHostsTraceContinuesThroughTheRunIntoEachCall(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	spans := tracetest.NewSpanRecorder()
	provider := trace.NewTracerProvider(trace.WithSpanProcessor(spans))
	f.node(func(config *cluster.Config) { config.Tracer = provider })
	inTool := make(chan oteltrace.SpanContext, 1)
	h := f.host(func(config *host.Config) {
		config.Hooks = []host.Hook{func(ctx context.Context, _ host.Call) error {
			inTool <- oteltrace.SpanContextFromContext(ctx)
			return nil
		}}
	})
	ctx, turn := provider.Tracer("test").Start(f.ctx, "turn")
	f.want(h.Run(ctx, host.Program{ID: "run", Code: `return tools.pay({id: "a"})`}), events.StatusOK)
	f.until("both spans end", func() bool { return len(spans.Ended()) == 2 })

	call, run := spans.Ended()[0], spans.Ended()[1]
	if run.Parent().SpanID() != turn.SpanContext().SpanID() || call.Parent().SpanID() != run.SpanContext().SpanID() ||
		await(f, inTool).SpanID() != call.SpanContext().SpanID() || call.Name() != "fabric.call pay" {
		t.Errorf("the spans %q and %q do not link the turn to the tool", run.Name(), call.Name())
	}
}

func TestAFullTenantsQueueCostsNoReadsAndBacksOff(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	var reads atomic.Int32
	delays := make(chan time.Duration, 1000)
	f.node(func(config *cluster.Config) { config.MaxRunsPerTenant = 1 }, tapped(func(m message) verdict {
		var nak struct{ Delay time.Duration }
		if body, is := bytes.CutPrefix(m.body, []byte("-NAK ")); is && json.Unmarshal(body, &nak) == nil {
			delays <- nak.Delay
		} else if m.isRead() && m.has(".queued.") {
			reads.Add(1)
		}
		return pass
	}))
	f.start(f.host(), "run", `return tools.wait({id: "x"})`)
	await(f, f.entered)
	f.must(natstest.Connect(t, f.server).Publish("fabric.default.api.submit", []byte(`{"id":"queued","code":"","host":{"instance":"nobody"}}`)))
	for range 4 {
		await(f, delays)
	}
	if delay := await(f, delays); delay < 700*time.Millisecond || reads.Load() > 1 {
		t.Errorf("the fifth offer was put off by %s, after %d reads", delay, reads.Load())
	}
	close(f.gate)
	f.untilEnded("queued")
}

func TestPayloadsAndImagesCountAsMemory(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node()
	h := f.host(func(config *host.Config) {
		config.Tools = append(config.Tools, host.Tool{Name: "chart", Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{Images: []host.Image{{MimeType: "image/png", Data: make([]byte, 2<<20)}}}, nil
		}})
	})
	h.Submit(f.ctx, host.Program{ID: "run", Payloads: map[string]string{"unread": strings.Repeat("x", 2<<20)},
		Code: `await tools.chart({}); await tools.slowPay({id: "a"})`})
	await(f, f.entered)
	if used := n.metric("fabric_guest_memory_bytes"); used < 4<<20 {
		t.Errorf("4 MiB of payloads and images count as %v bytes", used)
	}
	close(f.gate)
	f.until("the memory is free", func() bool { return n.metric("fabric_guest_memory_bytes") == 0 })
}

func TestAJournalCountsAsMemoryWhileItIsReplayed(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	f.start(f.host(), "run", `for (let i = 0; i < 10; i++) await tools.echo({id: "x".repeat(100000)}); await tools.slowPay({id: "a"})`)
	await(f, f.entered)
	first.kill()
	loading := make(chan struct{}, 10)
	second := f.node(engine(otherEngine{name: stock().Engine(), load: func(program kernel.Program) (kernel.Guest, error) {
		loading <- struct{}{}
		<-f.gate
		return stock().Load(program)
	}}))
	defer close(f.gate)
	await(f, loading)
	if used := second.metric("fabric_guest_memory_bytes"); used < 2_000_000 {
		t.Errorf("a journal of 2 MB counts as %v bytes", used)
	}
}

// crowd notes how many guests are in a step at once. Each step is too short to
// use up a run's free time by itself.
type crowd struct {
	kernel.Guest
	counts func(kernel.Input) bool
	inside *atomic.Int32
	t      *testing.T
}

func (c crowd) Step(input kernel.Input, world kernel.World) (kernel.State, error) {
	if !c.counts(input) {
		time.Sleep(1500 * time.Microsecond)
		return c.Guest.Step(input, world)
	}
	if inside := int(c.inside.Add(1)); inside > max(runtime.GOMAXPROCS(0)-1, 1) {
		c.t.Errorf("%d guests compute at once", inside)
	}
	time.Sleep(1500 * time.Microsecond)
	c.inside.Add(-1)
	return c.Guest.Step(input, world)
}

func TestShortStepsAndCompilingShareTheCoresToo(t *testing.T) {
	t.Parallel()
	for code, counts := range map[string]func(kernel.Input) bool{
		`for (let i = 0; i < 16; i++) await new Promise(r => setTimeout(r))`: func(in kernel.Input) bool { return in.Timer > 10 },
		strings.Repeat("// A long program.\n", 2000):                         func(kernel.Input) bool { return true },
	} {
		f := newFleet(t)
		var inside atomic.Int32
		f.node(engine(otherEngine{name: stock().Engine(), load: func(program kernel.Program) (kernel.Guest, error) {
			guest, err := stock().Load(program)
			return crowd{guest, counts, &inside, t}, err
		}}))
		h := f.host()
		var results []<-chan host.Result
		for i := range runtime.GOMAXPROCS(0) + 20 {
			results = append(results, f.start(h, fmt.Sprint("run", i), code))
		}
		for _, running := range results {
			f.want(await(f, running), events.StatusOK)
		}
	}
}
