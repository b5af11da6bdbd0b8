package fleet

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func TestRunawaysEndInTheirOwnErrorWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	brief, patient := f.host(timeout(400*time.Millisecond)), f.host(timeout(time.Minute))
	runaways := []struct {
		host         *instance
		code, reason string
	}{
		{brief, `for (;;) try { for (;;); } catch {}`, "timeout"},
		{brief, `/^(a+)+$/.test("a".repeat(60) + "b")`, "timeout"},
		{brief, `for (;;) await null`, "timeout"},
		{brief, `for (;;) print("x".repeat(999))`, "timeout"},
		{brief, `for (;;) await tools.echo({id: "x"})`, "timeout"},
		{brief, `setInterval(() => {}, 0); await new Promise(() => {})`, "timeout"},
		{patient, `const f = () => f() + 1; f()`, "runtime"},
		{patient, `const a = []; for (;;) try { a.push(new Array(1e6).fill(1)) } catch {}`, "memory"},
		{patient, `for (;;) try { tools.pay({id: "flood"}) } catch {}`, "limit"},
	}
	var results []<-chan host.Result
	for i, runaway := range runaways {
		results = append(results, f.start(runaway.host, string(rune('a'+i)), runaway.code))
	}
	f.want(await(f, f.start(patient, "short", `return tools.pay({id: "a"})`)), events.StatusOK, "paid a")
	for i, runaway := range runaways {
		f.want(await(f, results[i]), events.StatusError, "Error ("+runaway.reason+"): ")
	}
	f.wantEffects("a")
}

func TestACancelStopsAComputingProgramAndItsCalls(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	h := f.host(timeout(time.Hour))
	running := f.start(h, "run", `print("begun"); tools.slowPay({id: "a"}); tools.wait({id: "b"}); await tools.echo({id: ""}); for (;;);`)
	await(f, f.entered)
	await(f, f.entered)
	_, err := f.host().Cancel(f.ctx, "run", "enough")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, "begun\nfabric_exec was cancelled: enough", `slowPay({"id":"a"}): unfinished (may have run)`)
	f.until("both calls are stopped", func() bool { return h.Stats().RunningCalls == 0 })
}

func TestACancelSurvivesACrash(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first, h := f.node(), f.host()
	running := f.start(h, "run", `await tools.slowPay({id: "a"}).catch(() => {}); await tools.pay({id: "b"})`)
	await(f, f.entered)
	first.on(func(m message) bool { return m.isCommit() && m.has(`"cancel"`) }, dieAfter)
	ctx, giveUp := context.WithCancel(f.ctx)
	go func() { _, _ = h.Cancel(ctx, "run", "") }()
	await(f, first.cut)
	giveUp()
	f.node()
	f.want(await(f, running), events.StatusCancelled)
	f.wantEffects("a")
}

// The call is lost, and so is its revoke. The outcome must still wait until the
// call, should it turn up, can no longer start.
func TestAnOutcomeWaitsForStartByIfARevokeGoesUnanswered(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n, h := f.node(), f.host()
	lost := make(chan struct{}, 100)
	n.setRule(func(m message) verdict {
		if m.isCall() {
			lost <- struct{}{}
			return drop
		}
		return pass
	})
	running := f.start(h, "run", `await tools.pay({id: "a"})`)
	await(f, lost)
	_, err := h.Cancel(f.ctx, "run", "")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, "may have run")
	history := f.history("run")
	if waited := history.Tail.Last.At - history.Commits[1].Events[0].At; waited < 3000 {
		t.Errorf("the outcome came %d ms after the intent, while the effect could still start", waited)
	}
}

func TestARevokedEffectThatNeverStartedIsNotInDoubt(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n, h := f.node(), f.host()
	lost := make(chan struct{}, 100)
	n.setRule(func(m message) verdict {
		if m.isCall() && !m.has(`"revoke"`) {
			lost <- struct{}{}
			return drop
		}
		return pass
	})
	running := f.start(h, "run", `await tools.pay({id: "a"})`)
	await(f, lost)
	_, err := h.Cancel(f.ctx, "run", "")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, `pay({"id":"a"}): unfinished (never started)`)
	f.wantEffects()
}

func TestCallsThatOutliveTheProgram(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	read := f.start(f.host(timeout(time.Hour)), "read", `tools.wait({id: "a"}); setTimeout(() => {}, 1e9); return "done"`)
	effect := f.start(f.host(timeout(3*time.Second)), "effect", `tools.slowPay({id: "b"}); return "done"`)
	f.want(await(f, read), events.StatusOK, "done\nCalls cut off after the program returned:\n  wait({\"id\":\"a\"}): unfinished")
	f.want(await(f, effect), events.StatusOK, "done\n", `slowPay({"id":"b"}): unfinished (may have run)`)
	if cut := f.history("effect").Tail.Last.Outcome.Cut; cut != events.CutDeadline {
		t.Errorf("the effect was cut by %q, before the deadline", cut)
	}
}

func TestAWideFanOutCostsFewCommits(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	code := `return (await Promise.all(Array.from({length: 3000}, (_, i) => tools.echo({id: "" + i})))).filter((v, i) => v == i).length`
	f.want(await(f, f.start(f.host(), "run", code)), events.StatusOK, "3000")
	if commits := len(f.history("run").Commits); commits > 1000 {
		t.Errorf("3000 parallel calls took %d commits", commits)
	}
}

func TestLargeValuesSurviveATakeover(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	h := f.host(func(config *host.Config) {
		config.Limits = host.DefaultLimits()
		config.Limits.Timeout, config.Limits.MemoryLimitBytes = time.Minute, 256<<20
		config.Tools = append(config.Tools, host.Func("big", "", func(context.Context, struct{}) (string, error) {
			return strings.Repeat("x", events.MaxResultBytes), nil
		}))
	})
	result := make(chan host.Result, 1)
	go func() {
		result <- h.Run(f.ctx, host.Program{ID: "run", Payloads: map[string]string{"p": strings.Repeat("y", events.MaxPayloadBytes)},
			Code: `const big = await tools.big(); await tools.slowPay({id: "a"}); return big.length + π.p.length`})
	}()
	await(f, f.entered)
	first.kill()
	f.node()
	close(f.gate)
	f.want(await(f, result), events.StatusOK, "25165824")
}
