package fleet

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestAHostThatDiesDuringAnEffect(t *testing.T) {
	t.Parallel()
	const closing = "The program stopped here and this call was not repeated. Check whether it took effect, or ask the user, before running it or the rest of the program again."
	for name, c := range map[string]struct{ before, count string }{
		"none": {``, ""},
		"one":  {`await tools.echo({id: ""});`, "1 earlier tool call finished before the interruption and was replayed from the journal without running again.\n"},
		"two":  {`await tools.echo({id: ""}); await tools.echo({id: ""});`, "2 earlier tool calls finished before the interruption and were replayed from the journal without running again.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.node()
			code := c.before + `try { await tools.slowPay({id: "a"}) } catch { await tools.pay({id: "caught"}) }`
			first := f.host()
			f.start(first, "run", code)
			await(f, f.entered)
			first.kill()
			result := await(f, f.start(f.host(), "run", code))
			f.want(result, events.StatusInterrupted)
			if want := "fabric_exec was interrupted during this call, which may have run:\n  slowPay({\"id\":\"a\"})\n" + c.count + closing; result.Text != want {
				t.Errorf("got\n%s\nwant\n%s", result.Text, want)
			}
			f.wantEffects("a")
		})
	}
}

// A call that is delayed on its way to a silent host must find start-by passed
// if it arrives after the run was reported as interrupted.
func TestNoEffectStartsAfterAnUnknownFate(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.HostGrace = time.Millisecond })
	inHook, leaveHook := make(chan struct{}), make(chan struct{})
	first := f.host(func(config *host.Config) {
		config.Hooks = []host.Hook{func(context.Context, host.Call) error { close(inHook); <-leaveHook; return nil }}
	})
	const code = `return tools.pay({id: "a"})`
	f.start(first, "run", code)
	await(f, inHook)
	first.kill()
	f.want(await(f, f.start(f.host(), "run", code)), events.StatusInterrupted)
	close(leaveHook)
	f.until("the call is over", func() bool { return first.Stats().RunningCalls == 0 })
	f.wantEffects()
}

func TestARestartedHostRecoversAnEffectAndRepeatsARead(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	const code = `return (await Promise.all([tools.safePay({id: "a"}), tools.wait({id: "b"})])).join()`
	first := f.host()
	f.start(first, "run", code)
	await(f, f.entered)
	await(f, f.entered)
	first.kill()
	close(f.gate)
	f.want(await(f, f.start(f.host(), "run", code)), events.StatusOK, "recovered a,released b")
	f.wantEffects("a")
}

func TestAnEffectStaysWithALiveHostWhenAnotherAttaches(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	const code = `await tools.slowPay({id: "a"}); return tools.pay({id: "b"})`
	first, second := f.host(), f.host()
	f.start(first, "run", code)
	await(f, f.entered)
	running := f.start(second, "run", code)
	f.until("the second host attaches", func() bool { return f.history("run").Ledger.Host == second.Instance() })
	close(f.gate)
	f.want(await(f, running), events.StatusOK, "paid b")
	ledger := f.history("run").Ledger
	if ledger.Call(1).Intent.Host != first.Instance() || ledger.Call(2).Intent.Host != second.Instance() {
		t.Errorf("the calls went to %s and %s", ledger.Call(1).Intent.Host, ledger.Call(2).Intent.Host)
	}
}

func TestARunParksUntilItsHostIsBackAndIsNotCharged(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node(func(config *cluster.Config) { config.HostGrace = 2500 * time.Millisecond })
	h := f.host(timeout(2 * time.Second))
	running := f.start(h, "run", paysTwice)
	await(f, f.entered)
	h.freeze()
	f.untilParked("run", events.WaitHost)
	f.until("the run leaves memory", func() bool { return n.metric("fabric_runs_live") == 0 })
	close(f.gate)
	h.thaw()
	f.want(await(f, running), events.StatusOK, "released b")
	f.wantEffects("a", "b")
}

func TestAWaitForAHostExpires(t *testing.T) {
	t.Parallel()
	for code, status := range map[string]events.Status{`tools.wait({id: "a"})`: events.StatusError, `tools.slowPay({id: "a"})`: events.StatusInterrupted} {
		t.Run(string(status), func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.node(func(config *cluster.Config) { config.HostWait = 50 * time.Millisecond })
			h := f.host()
			f.start(h, "run", "await "+code)
			await(f, f.entered)
			h.kill()
			f.untilEnded("run")
			result, err := f.host().Status(f.ctx, "run")
			f.must(err)
			f.want(result, status, `({"id":"a"})`)
		})
	}
}

func TestAPoolServesTheRunOfADeadReplica(t *testing.T) {
	t.Parallel()
	for _, late := range []bool{false, true} {
		f := newFleet(t)
		f.node()
		first := f.host(pool)
		f.start(first, "run", `await tools.wait({id: "a"}); return tools.pay({id: "b"})`)
		await(f, f.entered)
		first.kill()
		if close(f.gate); late {
			f.untilParked("run", events.WaitHost)
		}
		second := f.host(pool)
		f.untilEnded("run")
		result, err := second.Status(f.ctx, "run")
		f.must(err)
		f.want(result, events.StatusOK, "paid b")
		f.wantEffects("b")
	}
}

func TestTheSameIDNeverStartsASecondRun(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	h := f.host()
	var waits []<-chan host.Result
	for range 4 {
		waits = append(waits, f.start(h, "run", paysTwice))
	}
	await(f, f.entered)

	for reason, other := range map[string]host.Program{
		"the program differs": {Code: paysTwice + " "},
		"the payloads differ": {Code: paysTwice, Payloads: map[string]string{"k": "v"}},
		"scope differs":       {Code: paysTwice, Scope: map[string]string{"k": "v"}},
	} {
		other.ID = "run"
		refused := f.host().Run(f.ctx, other)
		if refused.Status != events.StatusRefused || !strings.Contains(refused.Text, reason) || !strings.Contains(refused.Text, `pay({"id":"a"}): ok`) {
			t.Errorf("want a refusal as %s, got %s: %s", reason, refused.Status, refused.Text)
		}
	}
	close(f.gate)
	for _, running := range waits {
		f.want(await(f, running), events.StatusOK, "released b")
	}
	f.want(await(f, f.start(f.host(), "run", paysTwice)), events.StatusOK, "released b")
	f.wantEffects("a", "b")
	f.until("the host has forgotten the calls", func() bool { return h.Stats() == host.Stats{} })
}

func TestARunThatItsPoolRefusesParksAndExpires(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(tapped(f.answering(func(wire.Call) wire.Fate { return wire.FateUnserved })), func(config *cluster.Config) {
		config.HostGrace, config.HostWait = 700*time.Millisecond, time.Second
	})
	f.must(natstest.Connect(t, f.server).Publish("fabric.default.api.submit", fmt.Appendf(nil,
		`{"id":"run","code":"await tools.pay({})","catalog":{"tools":[{"name":"pay"}]},"host":{"instance":%q,"pool":"workers"}}`, f.host(pool).Instance())))
	f.untilEnded("run")
	if cut, story := f.history("run").Tail.Last.Outcome.Cut, f.story("run"); cut != events.CutExpiry || strings.Count(story, "intent") > 4 {
		t.Errorf("the run was cut by %q after: %s", cut, story)
	}
}

func TestARepeatMakesUpForAnAttachThatWasLost(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	_, err := natstest.Connect(t, f.server).RequestWithContext(f.ctx, "fabric.default.api.attach", []byte(`{"id":"run","host":{"instance":"next"},"again":true}`))
	f.must(err)
	f.until("the new host has the run", func() bool { return f.history("run").Ledger.Host == "next" })
}
