package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func grantWaits(config *host.Config) { config.MaxWait, config.OfferContinues = 30*24*time.Hour, true }

func (f *fleet) sleeping(h *instance, id, code string, options ...host.RunOption) host.Result {
	f.t.Helper()
	result := await(f, f.start(h, id, code, append(options, host.ReturnWhenSleeping())...))
	if result.Status != events.StatusSleeping {
		f.t.Fatalf("status %s, want sleeping: %s", result.Status, result.Text)
	}
	return result
}

func (f *fleet) sendEvent(h *instance, id, name, value, eventID string) {
	f.t.Helper()
	_, err := h.Send(f.ctx, id, host.RunEvent{Name: name, Value: json.RawMessage(value), EventID: eventID})
	f.must(err)
}

// ended gives a run's outcome without attaching to it.
func (f *fleet) ended(h *instance, id string) host.Result {
	f.t.Helper()
	f.untilEnded(id)
	result, err := h.Status(f.ctx, id)
	f.must(err)
	return result
}

func TestASleepOutlivesEveryNodeAndHostAndIsNotCharged(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	briefRetention := func(config *cluster.Config) { config.Retention = 2 * time.Second }
	first, h := f.node(briefRetention), f.host(grantWaits, timeout(5*time.Second))
	asleep := f.sleeping(h, "run", `
		await tools.pay({id: "a"});
		const began = Date.now();
		await fabric.sleep(6000);
		return [Date.now() - began >= 6000, await tools.pay({id: "b"})].join()`)
	if len(asleep.Waits) != 1 || asleep.Waits[0].Name != events.ActionSleep {
		t.Fatalf("waits: %+v", asleep.Waits)
	}
	f.until("the run leaves memory", func() bool { return first.metric("fabric_runs_live")+first.metric("fabric_guest_memory_bytes") == 0 })
	first.kill()
	h.kill()

	f.node(briefRetention)
	result, err := f.host().Attach(f.ctx, "run")
	f.must(err)
	if early := asleep.Waits[0].Until - time.Now().UnixMilli(); early > 0 || result.Text != "true,paid b" {
		t.Errorf("%d ms before its time, the run gave %+v", early, result)
	}
	f.wantEffects("a", "b")
}

func TestAFailedWaitNamesItsLine(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(grantWaits)
	for i, wait := range []string{`fabric.waitFor("parcel", {timeoutMs: 1})`, `fabric.sleep("soon")`} {
		f.want(await(f, f.start(h, fmt.Sprint("run", i), "print(1);\nawait "+wait)), events.StatusError, "at line 2")
	}
}

func TestEventsAreKeptInOrderAndGivenOnce(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	h := f.host(grantWaits)
	running := f.start(h, "run", `
		await tools.wait({id: "w"});
		const got = [];
		for (const name of ["scan", "scan", "other"]) got.push(await fabric.waitFor(name));
		got.push(await fabric.waitFor("scan", {timeoutMs: 10}).catch(e => e.message));
		return JSON.stringify(got)`)
	await(f, f.entered)
	f.sendEvent(h, "run", "other", "", "")
	f.sendEvent(h, "run", "scan", `{"z":1,"a":"<é>"}`, "1")
	f.sendEvent(h, "run", "scan", `"a repeat"`, "1")
	f.sendEvent(h, "run", "scan", "2", "2")
	close(f.gate)
	f.want(await(f, running), events.StatusOK, `[{"z":1,"a":"<é>"},2,null,"fabric.waitFor(\"scan\") timed out`)

	f.sendEvent(h, "run", "scan", "2", "2") // Its sender may have missed the acknowledgement.
	if _, err := h.Send(f.ctx, "run", host.RunEvent{Name: "scan"}); !errors.Is(err, host.ErrEnded) {
		t.Errorf("a late event: %v", err)
	}
}

func TestWaitsAndEventsHaveTheirLimits(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(func(config *cluster.Config) { config.MaxWaitCeiling = 30 * 24 * time.Hour })
	h, plain := f.host(grantWaits), f.host()
	f.want(await(f, f.start(plain, "plain", `await fabric.sleep(1)`)), events.StatusError, "is not granted")
	f.want(await(f, f.start(h, "long", `await fabric.sleep(31 * 86400e3)`)), events.StatusError, "may wait for 2592000000 ms in all")
	greedy := f.host(func(config *host.Config) { config.MaxWait = 31 * 24 * time.Hour })
	f.wantNothingStored(h, await(f, f.start(greedy, "greedy", "")), "ceiling is 2592000000")

	f.sleeping(h, "run", `return (await fabric.waitFor("big")).length`)
	text := func(bytes int) string { return `"` + strings.Repeat("x", bytes-2) + `"` }
	for _, bad := range []struct{ id, name, value, want string }{
		{"plain", "big", "1", "no maxWait"},
		{"nobody", "big", "1", "no such run"},
		{"run", "", "1", "event's name"},
		{"run", "big", "{", "not JSON"},
		{"run", "big", text(events.MaxMessageBytes + 1), "65536"},
	} {
		if _, err := h.Send(f.ctx, bad.id, host.RunEvent{Name: bad.name, Value: json.RawMessage(bad.value)}); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want %q", err, bad.want)
		}
	}
	f.sendEvent(h, "run", "big", text(events.MaxMessageBytes), "")
	f.want(f.ended(h, "run"), events.StatusOK, "65534")
}

func TestAnUnreadEventPassesToAContinuation(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(grantWaits)
	const paysFirst = `await tools.pay({id: await fabric.waitFor("first")});`
	f.sleeping(h, "1", paysFirst+"oops")
	f.sendEvent(h, "1", "second", `"b"`, "b")
	f.sendEvent(h, "1", "first", `"a"`, "a")
	f.want(f.ended(h, "1"), events.StatusError)

	const rest = `await tools.pay({id: await fabric.waitFor("second")}); await tools.pay({id: await fabric.waitFor("first")})`
	if result := h.Run(f.ctx, host.Program{ID: "2", Continues: "1", Code: paysFirst + rest}, host.ReturnWhenSleeping()); result.Status != events.StatusSleeping {
		t.Fatal(result)
	}
	if _, err := h.Send(f.ctx, "1", host.RunEvent{Name: "first"}); !errors.Is(err, host.ErrEnded) || !strings.Contains(err.Error(), `"2" continues it`) {
		t.Errorf("an event for the predecessor: %v", err)
	}
	f.sendEvent(h, "2", "first", `"a"`, "a") // The chain has had this one.
	f.sendEvent(h, "2", "first", `"c"`, "c")
	f.want(f.ended(h, "2"), events.StatusOK)
	f.wantEffects("a", "b", "c")
}

func TestARefundThatLostARaceCannotBeApproved(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(grantWaits)
	for id, rival := range map[string]string{"sleep": `fabric.sleep(3200)`, "event": `fabric.waitFor("approve")`} {
		h.Submit(f.ctx, host.Program{ID: id, Code: `return Promise.race([tools.refund({id: "a"}), ` + rival + `.then(() => "too late")])`})
	}
	f.untilParked("event", events.WaitApproval)
	f.sendEvent(h, "event", "approve", `{"calls":[1],"approve":true}`, "")
	for _, id := range []string{"event", "sleep"} {
		f.want(f.ended(h, id), events.StatusOK, "too late")
		if result, _ := h.Approve(f.ctx, id, host.Decision{Calls: []int{1}, By: "ann"}); len(result.Decisions) > 0 {
			t.Errorf("the refund was decided: %+v", result.Decisions)
		}
	}
	f.wantEffects()
}

func TestASleepingRunCanBeCancelled(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(grantWaits)
	f.sleeping(h, "run", `await fabric.sleep(86400e3); await tools.pay({id: "a"})`)
	_, err := h.Cancel(f.ctx, "run", "")
	f.must(err)
	f.want(f.ended(h, "run"), events.StatusCancelled)
	f.wantEffects()
}

func TestAHostThatStoppedWaitingServesTheRestWithTheRunsOwnTools(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(grantWaits)
	outcomes := make(chan host.Result, 100)
	go h.WatchOutcomes(f.ctx, func(result host.Result) { outcomes <- result }) //nolint:errcheck // It ends with the test.
	f.until("the watch has begun", func() bool { return h.Run(f.ctx, host.Program{}).Hash != "" && len(outcomes) > 0 })

	own, err := h.Toolset(host.Func("refund", "", func(_ context.Context, in input) (string, error) { return "own " + in.ID, nil }, host.NeedsApproval()))
	f.must(err)
	f.sleeping(h, "run", `const id = await fabric.waitFor("go"); return [await tools.refund({id}), await tools.refund({id: "b"})].join()`, host.WithTools(own))
	f.sendEvent(h, "run", "go", `"a"`, "")
	for call := 2; call <= 3; call++ {
		var state host.Result
		f.until("the run rests again", func() bool {
			state, _ = h.Status(f.ctx, "run")
			return state.Status == events.StatusWaiting && fmt.Sprint(state.PendingCalls()) == fmt.Sprint([]int{call}) && h.Stats().Runs == 0
		})
		f.must(approve(f.ctx, h, state))
	}
	result := await(f, outcomes)
	for result.ID != "run" {
		result = await(f, outcomes)
	}
	f.want(result, events.StatusOK, "own a,own b")
	f.until("the host holds nothing", func() bool { return h.Stats() == host.Stats{} })
}

func TestAnyHostOfThePoolServesARunThatWakes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	pooled := func(config *host.Config) { config.Pool = "shop" }
	first, second := f.host(grantWaits, pooled), f.host(pooled)
	f.sleeping(first, "run", `return tools.pay({id: await fabric.waitFor("go")})`)
	first.kill()
	<-time.After(1500 * time.Millisecond) // For a second, a node takes a host that it has heard for alive.
	f.sendEvent(second, "run", "go", `"a"`, "")
	f.want(f.ended(second, "run"), events.StatusOK, "paid a")
	f.wantEffects("a")
}
