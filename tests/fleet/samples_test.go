package fleet

import (
	"bytes"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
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
	"approval": {"approval park wake decision void attach", func(f *fleet, id string) {
		f.node()
		first := f.host()
		first.Run(f.ctx, host.Program{
			ID: id, Conversation: "c-42", Scope: map[string]string{"customer": "ann"}, Payloads: map[string]string{"orders": "17,18"},
			Code: `const refunds = π.orders.split(",").map((id) => tools.refund({ id }).catch(() => "kept " + id));
return (await Promise.all(refunds)).join("\n");`,
		}, host.ReturnWhenWaiting())
		_, err := first.Deny(f.ctx, id, host.Decision{Calls: []int{2}, By: "bob", Reason: "over the limit"})
		f.must(err)
		_, err = first.Approve(f.ctx, id, host.Decision{Calls: []int{1}, By: "bob"})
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
			path := filepath.Join(*samplesDir, name+".jsonl")
			if _, err := os.Stat(path); *samplesDir != "" && err != nil {
				f.must(os.WriteFile(path, export.Bytes(), 0o644))
			}
		})
	}
}
