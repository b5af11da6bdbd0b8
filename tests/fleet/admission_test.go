package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/journal"
	"github.com/fabricfleet/fabric/internal/natstest"
)

func TestO3ASubmissionOverACeilingIsRefused(t *testing.T) {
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

func TestD9SubmissionsWithoutAReplyWaitInTheQueue(t *testing.T) {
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

func TestD13RetentionRemovesOnlyFinishedRuns(t *testing.T) {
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
