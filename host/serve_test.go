package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

type order struct {
	Cents int64    `json:"cents" jsonschema:"the amount"`
	Tags  []string `json:"tags,omitempty"`
}

func echoOrder(_ context.Context, in order) (order, error) { return in, nil }

func raw(name string, output Output) Tool {
	return Tool{Name: name, Run: func(context.Context, Call) (Output, error) { return output, nil }}
}

func TestTypedToolsDecodeArgumentsAndEncodeResults(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{Func("order", "", echoOrder), says("empty", "")}})
	f.started(f.ctx)
	const invalid = "error: Invalid arguments for order: "
	for args, want := range map[string]string{
		`{"tags":["<é>"],"cents":5}`: `{"cents":5,"tags":["<é>"]}`,
		`{"cents":9007199254740993}`: `{"cents":9007199254740993}`,
		`{}`:                         invalid + `cents is missing`,
		`{"cents":"5"}`:              invalid + `cents is "5", which breaks the rule "type": "integer"`,
		`{"cents":null}`:             invalid + `cents is null, which breaks the rule "type": "integer"`,
		`{"cents":1e30}`:             invalid + `cents: this number 1e30 is of the wrong type or out of range`,
		// encoding/json ignores case, so this would show a hook one amount and the tool another.
		`{"cents":1,"CENTS":900}`: invalid + `CENTS is not allowed`,
	} {
		same(t, f.call("order", args), want)
	}
	same(t, f.call("empty", "{}"), `""`)
	if long := f.call("order", `{"cents":"`+strings.Repeat("é", 50_000)+`"}`); len(long) > 2000 || !strings.HasSuffix(long, `"type": "integer"`) {
		t.Errorf("a long value gave %d bytes: %.100s", len(long), long)
	}
}

func TestRawOutputs(t *testing.T) {
	structured := raw("structured", Output{Text: "ignored", JSON: []byte("{\"z\": 1,\n\"a\": \"\xff\"}")})
	structured.OutputSchema = []byte("{}")
	f := newFleet(t, Config{Tools: []Tool{
		structured,
		raw("both", Output{Text: "text", JSON: []byte(`{"a":1}`)}),
		raw("json", Output{JSON: []byte(`{"a":1}`)}),
		raw("placed", Output{Text: "see [it] here", Images: []Image{{Placeholder: "[it]"}}}),
		raw("largest", Output{Text: strings.Repeat("x", events.MaxResultBytes)}),
		raw("heavy", Output{Text: "x", Images: []Image{{Data: make([]byte, events.MaxResultBytes)}}}),
	}})
	f.started(f.ctx)
	same(t, f.call("structured", "{}"), "{\"z\":1,\"a\":\"\uFFFD\"}")
	same(t, f.call("both", "{}"), `"text"`)
	same(t, f.call("json", "{}"), `"{\"a\":1}"`)
	same(t, f.call("placed", "{}"), `"see [it] here"`)
	same(t, len(f.call("largest", "{}")), events.MaxResultBytes+2)
	same(t, f.call("heavy", "{}"), "error: heavy ran, but its result has 16777217 bytes, and the limit is 16777216 (16 MiB)")
}

type nilError struct{ message string }

func (e *nilError) Error() string { return e.message }

func TestFaultsStayInTheHost(t *testing.T) {
	faulty := func(name string, fault func() error) Tool {
		return Func(name, "", func(context.Context, struct{}) (string, error) { return "", fault() })
	}
	deep := strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000)
	f := newFleet(t, Config{Tools: []Tool{
		faulty("panics", func() error { panic("/srv/secret") }),
		faulty("nil", func() error { return (*nilError)(nil) }),
		faulty("exits", func() error { runtime.Goexit(); return nil }),
		Func("nan", "", func(context.Context, struct{}) (float64, error) { return math.NaN(), nil }),
		raw("broken", Output{JSON: []byte("{")}),
		raw("deep", Output{JSON: []byte(deep)}),
	}})
	f.started(f.ctx)
	for _, name := range []string{"panics", "nil", "nan", "broken", "deep"} {
		want := "error: Fabric host call failed"
		if name != "panics" && name != "nil" { // These returned, so a continuation must not run them again.
			want = "error: " + name + " ran, but its result could not be sent as JSON"
		}
		same(t, f.call(name, "{}"), want)
		report := receive(f, f.errors)
		same(t, report.info, ErrorInfo{Run: "r", Call: f.calls})
		same(t, strings.HasPrefix(report.err.Error(), name+": "), true)
	}
	same(t, f.call("exits", "{}"), "error: Fabric host call failed")
}

func TestOnlyAnEffectCanBeInterrupted(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{Func("get", "", func(context.Context, struct{}) (string, error) {
		return "", fmt.Errorf("timeout: %w", ErrInterrupted)
	}, Repeatable())}})
	f.started(f.ctx)
	same(t, f.call("get", "{}"), "unknown") // The run's catalog said that it was an effect.
	call := f.effect("get", "{}")
	call.Effect, call.StartBy = false, 0
	same(t, f.ask(call), "error: timeout: the call was interrupted and may have run")
}

// The TypeScript SDK checks the same cases.
func TestArgumentsAreCheckedAsTheSharedCasesSay(t *testing.T) {
	var cases []struct {
		About   string
		Schema  json.RawMessage
		Takes   []json.RawMessage
		Refuses [][2]json.RawMessage
	}
	data, err := os.ReadFile("../tests/protocol/arguments.json")
	must(t, err)
	must(t, json.Unmarshal(data, &cases))
	for _, c := range cases {
		t.Run(c.About, func(t *testing.T) {
			v := compile(c.Schema)
			same(t, v != nil, true)
			for _, args := range c.Takes {
				same(t, v.problem(args), "")
			}
			for _, pair := range c.Refuses {
				var want string
				must(t, json.Unmarshal(pair[1], &want))
				same(t, v.problem(pair[0]), want)
			}
		})
	}
}

func FuzzValidator(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/a~1b"}},"$defs":{"a/b":{"type":"string"}}}`, `{"a":1}`)
	f.Add(`{"allOf":[{"$ref":"#/allOf/0"}]}`, `{}`)
	f.Add(`{"ALLOF":[{"$REF":"#"}]}`, `{}`)
	f.Add(`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, `{}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if compile([]byte(schema)).problem([]byte(args)) == "" && args[0] != '{' {
			t.Errorf("%q passed as an object", args)
		}
	})
}

func TestToolsChangeUnderARun(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("a", "old"), says("b", "b")}, Allowlist: []string{"a", "b", "fabric_exec"}})
	f.started(f.ctx)
	must(t, f.host.SetTools(says("a", "new"), says("c", "c"), says("fabric_exec", "nested")))
	same(t, f.call("a", "{}"), `"new"`)
	for _, name := range []string{"b", "c", "fabric_exec"} {
		same(t, f.call(name, "{}"), "error: "+name+" is not granted")
	}
}

func TestToolsForServesAPoolsRuns(t *testing.T) {
	var vip *Toolset
	f := newFleet(t, Config{Pool: "workers", Tools: []Tool{says("who", "anyone")},
		ToolsFor: func(_ context.Context, conversation string, scope map[string]string) (*Toolset, error) {
			if conversation == "lost" {
				return nil, errors.New("the database is down")
			}
			return map[string]*Toolset{"vip": vip}[scope["plan"]], nil
		}})
	vip, _ = f.host.Toolset(says("who", "vip"))

	var pong wire.Pong
	must(t, f.courier.Request(f.ctx, DefaultTenant, wire.Pool(DefaultTenant, "workers"), wire.Ping{}, &pong))
	same(t, pong.Instance+pong.Pool, f.host.instance+"workers")
	ask := func(conversation, plan string) string {
		call := f.effect("who", "{}")
		call.Pool, call.Conversation, call.Scope = "workers", conversation, map[string]string{"plan": plan}
		return f.ask(call)
	}
	same(t, ask("c", "vip"), `"vip"`)
	same(t, ask("c", "free"), `"anyone"`)
	same(t, ask("lost", "vip"), "error: Fabric host call failed")

	f.run(f.ctx, Program{Scope: map[string]string{"plan": "vip"}})
	submit, _ := next[wire.Submit](f, wire.OpSubmit)
	same(t, submit.CatalogDigest, vip.Catalog().Digest())
}

func TestToolsetOfAnotherHostIsNotGranted(t *testing.T) {
	f := newFleet(t, Config{Allowlist: []string{}})
	_, foreign, err := Config{Tools: []Tool{says("a", "a")}}.resolve()
	must(t, err)
	same(t, f.host.Run(f.ctx, Program{}, WithTools(foreign)).Text, internalText)
	same(t, receive(f, f.errors).err, errForeignToolset)
}

func TestTraceContinuesIntoTheTool(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{Func("trace", "", func(ctx context.Context, _ struct{}) (string, error) {
		return trace.SpanContextFromContext(ctx).TraceID().String() + CallFrom(ctx).Tenant, nil
	})}})
	span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{7}, SpanID: trace.SpanID{1}})
	f.run(trace.ContextWithSpanContext(f.ctx, span), Program{ID: "r"})
	submit, _ := next[wire.Submit](f, wire.OpSubmit)
	call := f.effect("trace", "{}")
	call.Trace = submit.Trace
	same(t, f.ask(call), `"`+span.TraceID().String()+`default"`)
}

func TestProgressIsCompleteWhenRunReturns(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	var seen []Progress
	result := f.started(f.ctx, OnProgress(func(progress Progress) { seen = append(seen, progress) }))
	f.call("hello", "{}")
	f.announce(done)
	receive(f, result)
	same(t, len(seen), 2)
	same(t, fmt.Sprint(seen[0].Done, seen[1].Done, seen[1].Failed, seen[1].Started, seen[1].Finished), "false true false 1 1")
}

func TestMalformedCallsHarmNothing(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	f.started(f.ctx)
	unknownMode := f.effect("hello", "{}")
	unknownMode.Mode = "rehearse"
	data, err := json.Marshal(unknownMode)
	must(t, err)
	for _, body := range []string{"", "{", "null", `{"key":7}`, string(data)} {
		must(t, f.conn.PublishRequest(wire.HostBox(DefaultTenant, f.host.instance)+".call", wire.NodeBox(DefaultTenant, "n.answer.h"), []byte(body)))
	}
	same(t, f.call("hello", "{}"), `"hi"`)
	same(t, f.host.Stats().RememberedCalls, 1)
}

func TestTenThousandCallsBlockAtOnce(t *testing.T) {
	const calls = 10_000
	gate := make(chan struct{})
	f := newFleet(t, Config{Tools: []Tool{Func("wait", "", func(context.Context, struct{}) (string, error) { <-gate; return "ok", nil })}})
	f.started(f.ctx)
	for range calls {
		f.send(f.effect("wait", "{}"))
	}
	f.until(func() bool { return f.host.Stats().RunningCalls == calls })
	close(gate)
	for range calls {
		same(t, f.answer(), `"ok"`)
	}
}

// BenchmarkCall is a typed effect's round trip over loopback TCP. "bare" sends
// the same messages to a subscriber that only replies.
func BenchmarkCall(b *testing.B) {
	for _, name := range []string{"host", "bare"} {
		b.Run(name, func(b *testing.B) {
			f := newFleet(b, Config{Tools: []Tool{Func("order", "", echoOrder)}})
			f.started(f.ctx)
			if name == "bare" {
				replyWithoutHost(f)
			}
			b.ReportAllocs()
			for b.Loop() {
				f.send(f.effect("order", `{"cents":5}`))
				<-f.answers
			}
		})
	}
}

func replyWithoutHost(f *fleet) {
	must(f, f.host.box.Unsubscribe())
	_, err := f.host.conn.Subscribe(f.host.box.Subject, func(msg *nats.Msg) {
		_ = msg.Respond([]byte(`{"key":"k1","attempt":1,"fate":"done","value":{"cents":5}}`))
	})
	must(f, err)
	must(f, f.host.conn.Flush())
}

func TestQuietRunsAreAskedAbout(t *testing.T) {
	f := newFleet(t, Config{Pool: "p", Tools: []Tool{says("hello", "hi")}}, func(timing *timing) { timing.sweep = 5 * time.Millisecond })
	call := f.effect("hello", "{}")
	call.Pool = "p"
	same(t, f.ask(call), `"hi"`)
	f.skipped.Store(2 * patience.Milliseconds())
	f.reply(wire.OpStatus, done)
	f.until(func() bool { return f.host.Stats() == Stats{} })
}
