package fleet

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// capped lets every tool take an amount, and adds "wire-money", which pays.
func capped(caps ...host.Cap) func(*host.Config) {
	return func(config *host.Config) {
		for i, tool := range config.Tools {
			config.Tools[i].InputSchema = []byte(`{}`)
			if tool.Name == "pay" {
				config.Tools = append(config.Tools, host.Tool{Name: "wire-money", Run: tool.Run})
			}
		}
		config.Caps, config.OfferContinues = caps, true
		timeout(time.Minute)(config)
	}
}

func calls(tool string, most int) host.Cap { return host.Cap{Tool: tool, Calls: most} }

func cents(tool string, most float64) host.Cap { return host.Cap{Tool: tool, Sum: "/cents", Max: most} }

// spend runs a program in the conversation "talk", until it ends or waits.
func (f *fleet) spend(h *instance, id, code string) host.Result {
	return h.Run(f.ctx, host.Program{ID: id, Conversation: "talk", Code: code}, host.LeaveRunning(), host.ReturnWhenWaiting())
}

func (f *fleet) decided(h *instance, id string, approve bool) host.Result {
	f.t.Helper()
	decide := h.Deny
	if approve {
		decide = h.Approve
	}
	_, err := decide(f.ctx, id, host.Decision{Calls: []int{1}, By: "approver"})
	f.must(err)
	result, err := h.Attach(f.ctx, id)
	f.must(err)
	return result
}

func isCharge(m message) bool { return strings.HasSuffix(m.subject, ".t.charges") }

func TestParallelRunsOnTwoNodesShareACapExactly(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	h := f.host(capped(cents("pay", 2.5)))
	var running sync.WaitGroup
	results := make([]host.Result, 12)
	for i := range results {
		running.Go(func() {
			results[i] = f.spend(h, fmt.Sprint("run", i), fmt.Sprintf(
				`return (await Promise.allSettled([1, 2, 3, 4].map(n => tools.pay({id: "%d-" + n, cents: 0.1})))).filter(r => r.value).length`, i))
		})
	}
	running.Wait()
	paid := 0
	for _, result := range results {
		f.want(result, events.StatusOK)
		n, _ := strconv.Atoi(result.Text)
		paid += n
	}
	if paid != 25 || len(f.effects) != 25 {
		t.Errorf("the programs saw %d payments, and the tool %d; want 25", paid, len(f.effects))
	}
	f.want(f.spend(h, "late", `await tools.pay({id: "late", cents: 0.1})`), events.StatusError,
		"pay was not called: its /cents is capped at 2.5 in all, of which 2.5 is used, and this call has 0.1.", "never started")
	f.want(h.Run(f.ctx, host.Program{Conversation: "other", Code: `return tools.pay({id: "other", cents: 2.5})`}), events.StatusOK, "paid other")
}

func TestATakeoverAroundAChargeCountsItOnce(t *testing.T) {
	t.Parallel()
	for name, death := range map[string]verdict{"before": dieBefore, "after": dieAfter} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			first, h := f.node(), f.host(capped(calls("pay", 2)))
			first.on(isCharge, death)
			result := make(chan host.Result, 1)
			go func() { result <- f.spend(h, "run", `for (const id of "abc") await tools.pay({id})`) }()
			await(f, first.cut)
			f.node()
			f.want(await(f, result), events.StatusError, "it is capped at 2 calls in all, and has had 2")
			f.wantEffects("a", "b")
		})
	}
}

func TestACallOverACapCanWaitForAPerson(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(host.Cap{Tool: "pay", Each: "/cents", Max: 50, Over: host.OverApprove}, cents("pay", 200)))
	f.want(f.spend(h, "small", `return tools.pay({id: "small", cents: 50})`), events.StatusOK)
	for _, id := range []string{"denied", "approved", "overtaken"} {
		waiting := f.spend(h, id, `return tools.pay({id: "`+id+`", cents: 100})`)
		if len(waiting.Pending) != 1 || waiting.Pending[0].Reason != "Over a cap: its /cents is 100, which is over the cap of 50 for one call." {
			t.Fatalf("got %+v", waiting)
		}
	}
	f.want(f.decided(h, "denied", false), events.StatusError, "pay was denied")
	f.want(f.decided(h, "approved", true), events.StatusOK)
	f.want(f.decided(h, "overtaken", true), events.StatusError, "of which 150 is used", "never started")
	f.wantEffects("small", "approved")
}

func TestACallThatNeverStartedCountsForNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(cents("refund", 1000)), func(config *host.Config) {
		config.Hooks = []host.Hook{func(_ context.Context, call host.Call) error {
			if call.Run == "refused" {
				return host.Refuse("not today")
			}
			return nil
		}}
	})
	refund := func(id string) host.Result { return f.spend(h, id, `return tools.refund({id: "`+id+`", cents: 600})`) }
	f.want(refund("refused"), events.StatusError, "not today")
	refund("denied")
	f.want(refund("crowded"), events.StatusError, "of which 600 is used")
	f.want(f.decided(h, "denied", false), events.StatusError, "was denied")
	refund("cancelled")
	_, err := h.Cancel(f.ctx, "cancelled", "")
	f.must(err)
	f.untilEnded("cancelled")
	refund("approved")
	f.want(f.decided(h, "approved", true), events.StatusOK)
	f.want(refund("over"), events.StatusError, "of which 600 is used")
	f.wantEffects("approved")
}

func TestAProgramThatHasReturnedDoesNotWaitForAHeldCall(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(host.Cap{Tool: "pay", Over: host.OverApprove}), func(config *host.Config) { config.MaxWait = time.Hour })
	f.want(f.spend(h, "run", `tools.pay({id: "a"}); return "done"`), events.StatusOK, "done")
	f.wantEffects()
}

func TestAChainCountsItsInheritedEffectsOnce(t *testing.T) {
	t.Parallel()
	for _, conversation := range []string{"", "talk"} {
		f := newFleet(t)
		f.node()
		h := f.host(capped(calls("pay", 2)))
		f.want(h.Run(f.ctx, host.Program{ID: "first", Conversation: conversation, Code: `await tools.pay({id: "a"}); oops`}), events.StatusError)
		f.want(h.Run(f.ctx, host.Program{Continues: "first", Conversation: conversation, Code: `for (const id of "abc") await tools.pay({id})`}),
			events.StatusError, "has had 2")
		f.wantEffects("a", "b")
	}
}

func TestAnEffectInDoubtCountsUntilAPersonSaysThatItDidNotRun(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(tapped(f.answering(func(call wire.Call) wire.Fate {
		if call.Run == "lost" {
			return wire.FateUnknown
		}
		return ""
	})))
	h := f.host(capped(calls("pay", 1)))
	f.want(f.spend(h, "lost", `await tools.pay({id: "a"})`), events.StatusInterrupted)
	f.want(f.spend(h, "early", `await tools.pay({id: "b"})`), events.StatusError, "has had 1")
	_, err := h.Settle(f.ctx, "lost", host.Verdict{Call: 1, By: "auditor"})
	f.must(err)
	f.want(f.spend(h, "later", `await tools.pay({id: "c"})`), events.StatusOK)
	f.wantEffects("c")
}

func TestAPurgeFreesNoCapButRetentionDoes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(calls("pay", 1)))
	f.want(f.spend(h, "first", `await tools.pay({id: "a"})`), events.StatusOK)
	f.must(f.store.Purge(f.ctx, key("first")))
	f.want(f.spend(h, "second", `await tools.pay({id: "b"})`), events.StatusError, "has had 1")
	_, err := f.store.Sweep(f.ctx, 0, 0)
	f.must(err)
	f.want(f.spend(h, "third", `await tools.pay({id: "c"})`), events.StatusOK)
	f.wantEffects("a", "c")
}

func TestAWindowHoldsThroughAShorterRetentionAndThenPasses(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	within := func(window time.Duration) *instance {
		return f.host(capped(host.Cap{Tool: "pay", Calls: 1, Within: window}))
	}
	h := within(90 * 24 * time.Hour)
	f.want(f.spend(h, "first", `await tools.pay({id: "a"})`), events.StatusOK)
	if removed, err := f.store.Sweep(f.ctx, 0, 0); removed != 1 || err != nil {
		t.Fatal(removed, err)
	}
	f.want(f.spend(h, "second", `await tools.pay({id: "b"})`), events.StatusError, "capped at 1 call within 90 days")
	f.want(f.spend(within(50*time.Millisecond), "third",
		`for (const id of "cd") { await new Promise(r => setTimeout(r, 100)); await tools.pay({id}) }`), events.StatusOK)
	f.wantEffects("a", "c", "d")
}

func TestNoCallStartsWhileTheStoreHasNoRoomForItsCharge(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	conn, refusals := natstest.Connect(t, f.server), make(chan struct{}, 1000)
	n := f.node(tapped(func(m message) verdict {
		if !isCharge(m) {
			return pass
		}
		_ = conn.Publish(m.reply, []byte(`{"error":{"code":400,"err_code":10047}}`)) // The store is full.
		refusals <- struct{}{}
		return drop
	}))
	result := f.start(f.host(capped(calls("pay", 1))), "run", `return tools.pay({id: "a"})`)
	await(f, refusals)
	await(f, refusals)
	f.wantEffects()
	n.setRule(nil)
	f.want(await(f, result), events.StatusOK, "paid a")
	f.wantEffects("a")
}

func TestThousandsOfCallsAtOnceStopAtTheirCap(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(calls("look", 2000)))
	const code = `return (await Promise.allSettled(Array.from({length: 1200}, () => tools.look({id: "a"})))).filter(r => r.value).length + " calls"`
	f.want(f.spend(h, "first", code), events.StatusOK, "1200 calls")
	f.want(f.spend(h, "second", code), events.StatusOK, "800 calls")
}

func TestNeitherSpellingOfANameSlipsPastItsCap(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(capped(calls("wire_money", 1)))
	f.want(f.spend(h, "run", `await tools["wire-money"]({id: "a"}); await tools.wire_money({id: "b"})`), events.StatusError, "has had 1")
	f.wantEffects("a")

	// A host without an SDK relies on the node for this.
	conn := natstest.Connect(t, f.server)
	submit := func(tool string) string {
		reply, err := conn.RequestWithContext(f.ctx, "fabric.default.api.submit", plainjson.MustMarshal(wire.Submit{
			Run: tool, Needs: []string{wire.NeedsCaps}, Host: wire.Host{Instance: "nobody"}, Catalog: []byte(`{"tools":[{"name":"wire-money"}]}`),
			Content: events.Content{Code: `await tools["wire-money"]()`}, Policy: events.Policy{Caps: []events.Cap{{Tool: tool, Calls: new(0)}}},
		}))
		f.must(err)
		return string(reply.Data)
	}
	if reply := submit("wire_mony"); !strings.Contains(reply, "no such tool is granted; the closest: wire-money") {
		t.Errorf("got %s", reply)
	}
	submit("wire_money")
	f.untilEnded("wire_money")
	if text := f.history("wire_money").Tail.Last.Outcome.Text; !strings.Contains(text, "capped at 0 calls") {
		t.Errorf("got %s", text)
	}
}
