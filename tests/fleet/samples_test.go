package fleet

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	engines "github.com/fabricfleet/fabric/internal/support/engine"
	"github.com/fabricfleet/fabric/kernel"
)

var samplesDir = flag.String("samples", "", "write the sample exports that this `directory` lacks")

// The runs behind forensics/testdata. None ends in an engine's own words, which a
// later engine may change.
var sampleRuns = map[string]struct {
	types string
	run   func(f *fleet, id string)
}{
	"takeover": {"timer resume", func(f *fleet, id string) {
		first := f.node()
		running := f.start(f.host(), id, `const ticket: string = Math.random().toFixed(6) + "@" + Date.now();
print("ticket", ticket);
await new Promise((resolve) => setTimeout(resolve, 5));
const names = await Promise.all(["ann", "zoë"].map((id) => tools.echo({ id })));
print("charging", names.join(" and "));
const declined = await tools.decline({ id: names[0] }).catch((error) => error.message);
print(declined);
return await tools.slowPay({ id: names[1] + " " + ticket });`)
		await(f, f.entered)
		first.kill()
		f.successor()
		close(f.gate)
		f.want(await(f, running), events.StatusOK)
	}},
	"steady": {"resume steady", func(f *fleet, id string) {
		running := f.orphan(id)
		for range 3 {
			f.successor().kill()
		}
		f.node()
		f.untilSteady(id)
		close(f.gate)
		f.want(await(f, running), events.StatusOK)
	}},
	"approval": {"approval park wake decision attach", func(f *fleet, id string) {
		f.node()
		first := f.host()
		first.Run(f.ctx, host.Program{
			ID: id, Conversation: "c-42", Scope: map[string]string{"customer": "ann"}, Payloads: map[string]string{"orders": "17,18"},
			Code: `const refunds = π.orders.split(",").map((id) => tools.refund({ id }).catch(() => "kept " + id));
return (await Promise.all(refunds)).join("\n");`,
		}, host.ReturnWhenWaiting())
		f.must(first.Close())
		approver := f.host()
		_, err := approver.Deny(f.ctx, id, host.Decision{Calls: []int{2}, By: "bob", Reason: "over the limit"})
		f.must(err)
		_, err = approver.Approve(f.ctx, id, host.Decision{Calls: []int{1}, By: "bob"})
		f.must(err)
		f.untilParked(id, events.WaitHost)
		result, err := f.host().Attach(f.ctx, id)
		f.must(err)
		f.want(result, events.StatusOK)
	}},
	"recovered": {"attach recover result", func(f *fleet, id string) {
		f.node()
		const code = `return tools.safePay({ id: "a" })`
		first := f.host()
		f.start(first, id, code)
		await(f, f.entered)
		first.kill()
		f.want(await(f, f.start(f.host(), id, code)), events.StatusOK)
	}},
	"waiting": {"approval park", func(f *fleet, id string) {
		f.node()
		f.host().Run(f.ctx, host.Program{ID: id, Code: `print("asking"); return tools.refund({ id: "17" })`}, host.ReturnWhenWaiting())
	}},
	"capped": {"approval decision", func(f *fleet, id string) {
		f.node()
		quote := host.Tool{Name: "quote", Repeatable: true, Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{Text: "one quote", Rest: []byte(`{"cents":900}`)}, nil
		}}
		bill := host.Func("bill", "", func(context.Context, struct {
			Cents int `json:"cents"`
		}) (string, error) {
			return "billed", nil
		})
		h := f.host(func(config *host.Config) {
			config.Tools, config.Pool = append(config.Tools, quote, bill), "billing"
			config.Caps = []host.Cap{
				{Tool: "bill", Calls: 3}, {Tool: "bill", Sum: "/cents", Max: 5000, Within: time.Minute},
				{Tool: "bill", Each: "/cents", Max: 500, Over: events.OverApprove},
			}
		})
		running := f.start(h, id, `const slow = tools.wait({ id: "a" });
await tools.quote({});
return Promise.all([slow, tools.bill({ cents: 900 })]);`)
		await(f, f.entered)
		f.until("the call is held", func() bool { return strings.Contains(f.story(id), "approval") })
		close(f.gate)
		_, err := h.Approve(f.ctx, id, host.Decision{Calls: []int{3}, By: "bob"})
		f.must(err)
		f.want(await(f, running), events.StatusOK)
	}},
	"cancelled": {"cancel stop", func(f *fleet, id string) {
		f.node()
		h := f.host()
		running := f.start(h, id, paysTwice)
		await(f, f.entered)
		_, err := h.Cancel(f.ctx, id, "wrong month")
		f.must(err)
		f.want(await(f, running), events.StatusCancelled)
	}},
	"interrupted": {"result", func(f *fleet, id string) {
		f.node()
		lost := host.Func("pay", "", func(context.Context, input) (string, error) { return "", host.ErrInterrupted })
		h := f.host(func(config *host.Config) { config.Tools = []host.Tool{lost} })
		f.want(await(f, f.start(h, id, `return tools.pay({ id: "a" })`)), events.StatusInterrupted)
	}},
	"other-engine": {"result", func(f *fleet, id string) {
		f.node(engine(otherEngine{name: "another-engine"}))
		chart := host.Tool{Name: "chart", Repeatable: true, Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{Text: "sales", Images: []host.Image{{MimeType: "image/png", Data: []byte("\x89PNG")}}}, nil
		}}
		h := f.host(func(config *host.Config) { config.Tools = []host.Tool{chart} })
		f.want(await(f, f.start(h, id, `return tools.chart({})`)), events.StatusOK)
	}},
	"settled":      {"result", func(f *fleet, id string) { f.sampleChain(id, "second", "third") }},
	"continuation": {"continue timer", func(f *fleet, id string) { f.sampleChain("first", "second", id) }},
	"guarded": {"outcome", func(f *fleet, id string) {
		f.node()
		h := f.host(losing, func(config *host.Config) { config.Guard, config.OfferContinues = true, true })
		program := host.Program{ID: "first", Conversation: "c-42", Code: `await tools.pay({ id: "a" }); await tools.lose({ id: "b" })`}
		f.want(h.Run(f.ctx, program), events.StatusInterrupted)
		h.Run(f.ctx, host.Program{ID: "unfinished", Conversation: "c-42", Code: `await tools.refund({ id: "c" })`}, host.ReturnWhenWaiting())
		program.ID = id
		f.want(h.Run(f.ctx, program), events.StatusError, "already ran")
		f.wantEffects("a")
	}},
	"sleeping": {"park", func(f *fleet, id string) {
		f.node()
		f.start(f.host(grantWaits), id, `await Promise.race([fabric.sleep(86_400_000), fabric.waitFor("delivered")])`)
		f.untilParked(id, events.WaitSleep)
	}},
	"event": {"park wake message withdraw", func(f *fleet, id string) {
		f.node()
		h := f.host(grantWaits)
		running := f.start(h, id, `await fabric.sleep(5);
return await Promise.race([tools.refund({ id: "17" }), fabric.waitFor("delivered", { timeoutMs: 86_400_000 })]);`)
		f.untilParked(id, events.WaitApproval)
		f.sendEvent(h, id, "delivered", `{"at":"porch"}`, "hook-1")
		f.want(await(f, running), events.StatusOK, "porch")
		f.wantEffects()
	}},
	"read-ahead": {"result", func(f *fleet, id string) {
		f.node()
		f.want(await(f, f.start(f.host(), id, `const id = await tools.look({ id: await tools.look({ id: "a" }) });
const refused = await tools.pay({ id: 1 } as any).catch(() => "refused");
return [refused, await tools.pay({ id })];`)), events.StatusOK)
	}},
	"expired": {"park wake decision", func(f *fleet, id string) {
		f.node(func(config *cluster.Config) { config.ApprovalWait = time.Second })
		f.want(await(f, f.start(f.host(), id, `return tools.refund({ id: "a" }).catch(() => "kept")`)), events.StatusOK)
	}},
	"pooled": {"cancel stop", func(f *fleet, id string) {
		f.node()
		quote := host.Tool{Name: "quote", Repeatable: true, Run: func(context.Context, host.Call) (host.Output, error) {
			return host.Output{Text: "one quote", Rest: []byte(`{"cents":900}`)}, nil
		}}
		h := f.host(func(config *host.Config) {
			config.Tools, config.Pool, config.Allowlist = append(config.Tools, quote), "billing", []string{"quote", "slowPay"}
		})
		running := f.start(h, id, `print(await tools.quote({})); await tools.slowPay({ id: "a" })`)
		await(f, f.entered)
		_, err := h.Cancel(f.ctx, id, "")
		f.must(err)
		f.want(await(f, running), events.StatusCancelled)
	}},
	"parked": {"approval park", func(f *fleet, id string) {
		old := f.node()
		h := f.host(func(config *host.Config) {
			config.Pool, config.Hooks = "billing", []host.Hook{func(context.Context, host.Call) error { return host.RequireApproval("a new payee") }}
		})
		f.start(h, id, `await Promise.all([tools.pay({ id: "a" }), tools.pay({ id: "b" })])`)
		f.untilParked(id, events.WaitApproval)
		old.drain()
		f.node(engine(otherEngine{name: "next"}))
		_, err := h.Approve(f.ctx, id, host.Decision{Calls: []int{1}, By: "bob"})
		f.must(err)
		f.untilParked(id, events.WaitEngine)
	}},
	"cut-off": {"stop", func(f *fleet, id string) {
		f.node()
		f.want(await(f, f.start(f.host(timeout(2*time.Second)), id, `tools.slowPay({ id: "a" }); return { sent: true }`)), events.StatusOK)
	}},
	"large": {"outcome", func(f *fleet, id string) {
		f.node()
		h := f.host(func(config *host.Config) {
			config.Limits = host.DefaultLimits()
			config.Limits.MaxResultChars = 500
		})
		f.want(await(f, f.start(h, id, `await Promise.all(Array.from({ length: 201 }, () => tools.echo({ id: "" }))); return "x".repeat(300_000)`)), events.StatusOK)
	}},
	"faulted": {"outcome", func(f *fleet, id string) {
		f.node(engine(otherEngine{name: "broken", load: func(kernel.Program) (kernel.Guest, error) { return nil, errors.New("no engine") }}))
		f.want(await(f, f.start(f.host(), id, `return 1`)), events.StatusInternal)
	}},
	"later-engine": {"steady", func(f *fleet, id string) {
		first, h := f.node(engine(otherEngine{name: engines.Earlier[0]})), f.host()
		running := f.start(h, id, `await tools.pay({ id: "a" }); return tools.refund({ id: "b" })`)
		f.untilParked(id, events.WaitApproval)
		first.drain()
		f.node()
		_, err := h.Approve(f.ctx, id, host.Decision{Calls: []int{2}, By: "bob"})
		f.must(err)
		f.want(await(f, running), events.StatusOK)
	}},
}

func losing(config *host.Config) {
	config.Tools = append(config.Tools, host.Func("lose", "", func(context.Context, input) (string, error) { return "", host.ErrInterrupted }))
}

// sampleChain has an effect left in doubt and settled, then a call that fails, and
// then a run that inherits the one and tries the other again.
func (f *fleet) sampleChain(first, second, third string) {
	f.node()
	h := f.host(losing, grantWaits)
	program := host.Program{ID: first, Conversation: "c-42", Code: `const ticket = await tools.echo({ id: "t" + Date.now() });
await tools.slowPay({ id: ticket });
await fabric.waitFor("go");
await new Promise((resolve) => setTimeout(resolve, 5));
const receipt = await tools.lose({ id: "b" });
await tools.decline({ id: "c" });
return receipt;`}
	done := make(chan host.Result, 1)
	go func(program host.Program) { done <- h.Run(f.ctx, program) }(program)
	await(f, f.entered)
	f.sendEvent(h, first, "go", "1", "hook-1")
	f.sendEvent(h, first, "unread", "2", "hook-2")
	close(f.gate)
	f.want(await(f, done), events.StatusInterrupted)
	_, err := h.Settle(f.ctx, first, host.Verdict{Call: 4, Ran: true, Value: []byte(`"receipt 9"`), By: "bob", Reason: "on the statement"})
	f.must(err)
	program.ID, program.Continues = second, first
	f.want(h.Run(f.ctx, program), events.StatusError, "declined c")
	program.ID, program.Continues, program.Again = third, second, []string{"pay"}
	program.Code = strings.Replace(program.Code, `"c" })`, `"c" }).catch(() => {})`, 1)
	f.want(h.Run(f.ctx, program), events.StatusOK, "receipt 9")
}

func TestAnExportOfEachKindOfRunVerifies(t *testing.T) {
	t.Parallel()
	for name, sample := range sampleRuns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			sample.run(f, name)
			story := f.story(name)
			for want := range strings.FieldsSeq(sample.types) {
				if !strings.Contains(story, want) {
					t.Fatalf("the journal has no %s: %s", want, story)
				}
			}
			var export bytes.Buffer
			f.must(f.journal(name).Export(&export))
			j, err := forensics.ReadExport(bytes.NewReader(export.Bytes()))
			f.must(err)
			report, err := j.Replay(f.ctx, stock())
			f.must(err)
			if !report.Verified || report.Hash != f.history(name).Tail.Hash {
				t.Fatalf("got %+v", report)
			}
			if outcome := j.Outcome(); outcome != nil && outcome.Cut == "" {
				trial, err := j.Try(f.ctx, stock(), j.Header.Code)
				f.must(err)
				if !reflect.DeepEqual(trial.Outcome, outcome) || len(trial.Skipped) > 0 {
					t.Fatalf("trying its own program gives %+v and %+v, want %+v", trial, trial.Outcome, outcome)
				}
			}
			path := filepath.Join(*samplesDir, name+".jsonl")
			if _, err := os.Stat(path); *samplesDir != "" && err != nil {
				f.must(os.WriteFile(path, export.Bytes(), 0o644))
			}
		})
	}
}
