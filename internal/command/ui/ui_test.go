package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/command/ui/internal/bundle"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// send asks as the page does. Each pair of changes replaces a header.
func send(handler http.Handler, method, path, body string, changes ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://127.0.0.1:8940"+path, strings.NewReader(body))
	request.Header.Set(pageHeader, "1")
	for i := 0; i < len(changes); i += 2 {
		if request.Header.Set(changes[i], changes[i+1]); changes[i] == "Host" {
			request.Host = changes[i+1]
		}
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

func expect(t *testing.T, response *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if response.Code != status || !strings.Contains(response.Body.String(), text) {
		t.Errorf("got %d %.600s\nwant %d and %s", response.Code, response.Body, status, text)
	}
}

func exported(name string) Config {
	return Config{Source: runsource.Export(must(forensics.OpenExport("../../../forensics/testdata/format1/" + name + ".jsonl")))}
}

func TestDistIsFresh(t *testing.T) {
	files := must(bundle.Build())
	for name, fresh := range files {
		if committed, _ := os.ReadFile(filepath.Join("dist", name)); string(committed) != string(fresh) {
			t.Errorf("dist/%s is stale; run go generate here", name)
		}
	}
	if found := must(dist.ReadDir("dist")); len(found) != len(files) {
		t.Errorf("dist has %d files, and go generate makes %d", len(found), len(files))
	}
}

func TestRequestsAreCheckedForHostOriginAndToken(t *testing.T) {
	for _, test := range []struct {
		token, method, path string
		changes             []string
		status              int
	}{
		{"", "GET", "/", []string{pageHeader, "", "Sec-Fetch-Site", "cross-site"}, 200},
		{"", "GET", "/api/runs", []string{"Host", "localhost:1"}, 200},
		{"", "GET", "/api/runs", []string{"Host", "[::1]:1"}, 200},
		{"", "GET", "/", []string{"Host", "rebound.example:8940"}, 403},
		{"", "GET", "/api/runs", []string{"Host", "localhost.site.example"}, 403},
		{"", "GET", "/api/runs", []string{pageHeader, ""}, 403},
		{"", "OPTIONS", "/api/decide", []string{"Origin", "https://site.example"}, 405},
		{"", "GET", "/api/decide", nil, 405},
		{"", "GET", "/dist/", nil, 404},
		{"key", "GET", "/inbox", []string{"Host", "fleet.example"}, 200},
		{"key", "GET", "/api/runs", []string{"Host", "fleet.example", "Authorization", "Bearer key"}, 200},
		{"key", "GET", "/api/runs", []string{"Authorization", "Bearer ke"}, 401},
		{"key", "GET", "/api/about", nil, 401},
		{"key", "GET", "/api/runs", nil, 401},
		{"key", "GET", "/api/inbox", nil, 401},
		{"key", "GET", "/api/approvals", nil, 401},
		{"key", "GET", "/api/run", nil, 401},
		{"key", "GET", "/api/call", nil, 401},
		{"key", "GET", "/api/replay", nil, 401},
		{"key", "GET", "/api/export", nil, 401},
		{"key", "POST", "/api/decide", nil, 401},
		{"key", "POST", "/api/settle", nil, 401},
	} {
		config := exported("waiting")
		config.Token = test.token
		response := send(Handler(config), test.method, test.path, "", test.changes...)
		header := response.Header()
		if response.Code != test.status || header.Get("Access-Control-Allow-Origin") != "" ||
			!strings.Contains(header.Get("Content-Security-Policy"), "frame-ancestors 'none'") || header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%+v: got %d %v", test, response.Code, header)
		}
	}
}

func TestBadRequestsAreAnsweredInPlainText(t *testing.T) {
	handler := Handler(exported("waiting"))
	for path, want := range map[string]struct {
		status int
		text   string
	}{
		"/api/run?id=<script>":      {404, `no such run: "<script>"`},
		"/api/run":                  {400, "run ID"},
		"/api/runs?status=<b>":      {400, `the status "<b>" must be one of`},
		"/api/runs?since=Tuesday":   {400, `since must be a time`},
		"/api/runs?tenant=stranger": {403, "only the runs of tenant"},
	} {
		response := send(handler, "GET", path, "")
		expect(t, response, want.status, want.text)
		if kind := response.Header().Get("Content-Type"); !strings.HasPrefix(kind, "text/plain") {
			t.Errorf("%s is answered as %s", path, kind)
		}
	}
	expect(t, send(handler, "POST", "/api/decide", "{}"), 403, "an export cannot be decided on")
}

func TestAFleet(t *testing.T) {
	conn := natstest.Connect(t, natstest.Server(t))
	runtime := must(quickjs.New(quickjs.Config{}))
	defer runtime.Close()
	defer must(cluster.Start(t.Context(), cluster.Config{Conn: conn, Runtime: runtime, Shards: 1})).Close()
	var paid atomic.Int64
	var secondKey atomic.Pointer[string]
	payer := must(host.New(conn, host.Config{Tenant: "shop", Tools: []host.Tool{
		{Name: "pay", NeedsApproval: true, Run: func(_ context.Context, call host.Call) (host.Output, error) {
			if paid.Add(1); call.Number == 2 {
				secondKey.Store(&call.Key)
			}
			return host.Output{JSON: json.RawMessage(`{"z":12345678901234567891,"1":"<b>` + strings.Repeat("x", 300) + `end"}`)}, nil
		}, OutputSchema: json.RawMessage(`{"type":"object"}`)},
		host.Func("lose", "", func(context.Context, struct{}) (string, error) { return "", host.ErrInterrupted }),
	}}))
	defer payer.Close()
	config := Config{
		Source: runsource.Direct(conn), By: "on-call",
		Runtime: func(context.Context) (kernel.Runtime, error) { return runtime, nil },
		Host:    func(tenant string) (*host.Host, error) { return host.New(conn, host.Config{Tenant: tenant}) },
	}
	handler := Handler(config)

	program := host.Program{ID: "r", Code: `print("paying"); await Promise.all([tools.pay({to: "<a>"}), tools.pay({to: "<a>"})])`}
	payer.Run(t.Context(), program, host.ReturnWhenWaiting())
	expect(t, send(handler, "GET", "/api/inbox?limit=9&find=PAY+<a>", ""), 200, `{"total":1,"calls":2,"matching":1,"runs":[{"tenant":"shop","id":"r",`)
	expect(t, send(handler, "GET", "/api/inbox?limit=9&find=pay+<b>", ""), 200, `{"total":1,"calls":2,"matching":0,"runs":[]}`)
	var card approvalsView
	if err := json.Unmarshal(send(handler, "GET", "/api/approvals?tenant=shop&id=r", "").Body.Bytes(), &card); err != nil {
		t.Fatal(err)
	}
	pending := card.Calls
	if len(pending) != 2 || pending[0].Question.Args != `{"to":"<a>"}` {
		t.Fatalf("pending: %+v", pending)
	}
	approval := func(calls map[int]string) string {
		return string(plainjson.MustMarshal(decision{click{Tenant: "shop", Run: "r", Reason: "checked", By: "on-call"}, calls, new(true)}))
	}
	both := approval(map[int]string{1: pending[0].Digest, 2: pending[1].Digest})

	t.Run("refused decisions change nothing", func(t *testing.T) {
		for _, changes := range [][]string{
			{pageHeader, ""}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
			{"Origin", "https://site.example"}, {"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"},
		} {
			expect(t, send(handler, "POST", "/api/decide", both, changes...), 403, "Only Fabric's own page")
		}
		for body, status := range map[string]int{
			"approve":     400,
			approval(nil): 400,
			strings.Replace(both, `,"approve":true`, "", 1):                  400,
			strings.Replace(both, `"shop"`, `"sh.*"`, 1):                     400,
			strings.Replace(both, `"run":"r"`, `"run":"s"`, 1):               404,
			approval(map[int]string{1: pending[0].Digest, 2: "not as seen"}): 409,
			strings.Replace(both, "on-call", "another", 1):                   409,
			approval(map[int]string{3: ""}):                                  409,
		} {
			expect(t, send(handler, "POST", "/api/decide", body), status, "")
		}
		if state := must(payer.Status(t.Context(), "r")); len(state.Pending) != 2 || paid.Load() != 0 {
			t.Fatalf("%d payments, and %+v", paid.Load(), state)
		}
	})

	t.Run("a page for one tenant hides the others", func(t *testing.T) {
		narrow := config
		narrow.Tenant = "other"
		for _, route := range []string{"runs", "approvals", "run", "call", "replay", "export"} {
			expect(t, send(Handler(narrow), "GET", "/api/"+route+"?tenant=shop&id=r&call=1", ""), 403, "only the runs of tenant other")
		}
		expect(t, send(Handler(narrow), "GET", "/api/runs", ""), 200, `{"runs":[]}`)
		expect(t, send(Handler(narrow), "GET", "/api/inbox", ""), 200, `{"total":0,`)
		expect(t, send(Handler(narrow), "POST", "/api/decide", both), 403, "only the runs of tenant other")
	})

	t.Run("a tenant reads through the nodes", func(t *testing.T) {
		own := config
		own.Source = must(runsource.Dial(conn, "shop")).Source()
		expect(t, send(Handler(own), "GET", "/api/inbox", ""), 200, `{"total":1,`)
		expect(t, send(Handler(own), "GET", "/api/runs?id=R", ""), 200, `"pending":2,"tools":["pay"]`)
		expect(t, send(Handler(own), "GET", "/api/runs?id=s", ""), 200, `{"runs":[]}`)
		expect(t, send(Handler(own), "GET", "/api/run?id=r", ""), 200, pending[0].Digest)
		expect(t, send(Handler(own), "GET", "/api/replay?id=r", ""), 200, `"verified":true`)
	})

	expect(t, send(handler, "POST", "/api/decide", both, "Sec-Fetch-Site", "same-origin"), 200, `{"call":2,"approved":true,"by":"on-call","reason":"checked","state":"approved"}`)
	result := payer.Run(t.Context(), program)
	if result.Status != events.StatusOK || paid.Load() != 2 {
		t.Fatalf("%d payments, and %+v", paid.Load(), result)
	}
	expect(t, send(handler, "POST", "/api/decide", both), 409, "no longer waiting")

	get := func(route, query string) *httptest.ResponseRecorder {
		return send(handler, "GET", fmt.Sprintf("/api/%s?tenant=shop&id=r&%s", route, query), "")
	}
	expect(t, get("run", ""), 200, `"value":"{\"z\":12345678901234567891,\"1\":\"<b>xxx`)
	expect(t, get("run", ""), 200, `x…","cut":true,"repeats":1}`)
	if unchanged := get("run", "known="+result.Hash).Body.String(); unchanged != "null" {
		t.Errorf("a run that the page knows was sent again: %.100s", unchanged)
	}
	expect(t, get("call", "call=2&hash="+result.Hash), 200, `xend\"}"}`)
	expect(t, get("call", "call=2"), 200, fmt.Sprintf(`"idempotencyKey":%q`, *secondKey.Load()))
	expect(t, get("call", "call=3"), 404, `no call "3"`)
	expect(t, get("replay", ""), 200, `"logs":[{"event":1,"text":"paying"},`)

	t.Run("the line that threw is the engine's, whatever the error says", func(t *testing.T) {
		const claim = `"no\n  at line 1, column 5: print(1)"`
		for i, test := range []struct {
			code string
			line int
		}{
			{"print(1)\nthrow new Error(" + claim + ")", 2},
			{"print(" + claim + ")\r\nconst f = () => (null as any).x\r\nf()", 2},
			{"\n\n" + strings.Repeat("0; ", 100) + "(null as any).x; " + strings.Repeat("0; ", 100), 3},
			{"print(1)\nconst = 1", 2},
			{"print(2)\nthrow " + claim, 2},
			{"print(1)\nreturn " + claim, 0},
		} {
			id := fmt.Sprint("threw-", i)
			payer.Run(t.Context(), host.Program{ID: id, Code: test.code})
			var view struct{ Ending endingView }
			body := send(handler, "GET", "/api/replay?tenant=shop&id="+id, "").Body.Bytes()
			if err := json.Unmarshal(body, &view); err != nil || view.Ending.Text == "" || view.Ending.Line != test.line {
				t.Errorf("%q: got %s, want line %d", test.code, body, test.line)
			}
		}
	})

	t.Run("a verdict is recorded only on the effect that was shown, and the first stands", func(t *testing.T) {
		lost := payer.Run(t.Context(), host.Program{ID: "lost", Code: `await tools.lose({})`})
		expect(t, send(handler, "GET", "/api/inbox?limit=9&find=lose", ""), 200, `"unsettled":1,"doubting":1,"matching":1`)
		verdict := func(hash, rest string) *httptest.ResponseRecorder {
			return send(handler, "POST", "/api/settle", fmt.Sprintf(`{"tenant":"shop","run":"lost","by":"on-call","hash":%q,%s}`, hash, rest))
		}
		expect(t, verdict("another run's", `"call":1,"ran":false`), 409, "no longer stored")
		expect(t, verdict(lost.Hash, `"call":2,"ran":false`), 400, "not an effect in doubt")
		for _, rest := range []string{`"call":1`, `"call":1,"ran":true`, `"call":1,"ran":true,"value":"paid"`, `"call":1,"ran":false,"value":"1"`} {
			expect(t, verdict(lost.Hash, rest), 400, "a verdict must say")
		}
		for _, rest := range []string{`"call":1,"ran":true,"value":"12345678901234567891"`, `"call":1,"ran":false`} {
			expect(t, verdict(lost.Hash, rest), 200, `"value":"12345678901234567891"`)
		}
		expect(t, send(handler, "GET", "/api/inbox", ""), 200, `{"total":0,"calls":0,"matching":0,`)
		expect(t, send(handler, "GET", "/api/run?tenant=shop&id=lost&known="+lost.Hash, ""), 200, `"state":"settled: ran"`)
	})

	t.Run("a decision that no node confirms may have been recorded", func(t *testing.T) {
		state := plainjson.MustMarshal(wire.State{ID: "r", Status: events.StatusWaiting, Pending: []events.Pending{{Call: events.Call{Number: 1, Args: []byte("{}")}}}})
		other := natstest.Connect(t, natstest.Server(t))
		must(other.Subscribe(wire.API("shop", wire.OpStatus), func(msg *nats.Msg) { _ = msg.Respond(state) }))
		must(other.Subscribe(wire.API("shop", wire.OpDecide), func(msg *nats.Msg) { _ = msg.Respond([]byte("{}")) }))
		garbled := config
		garbled.Host = func(tenant string) (*host.Host, error) { return host.New(other, host.Config{Tenant: tenant}) }
		body := approval(map[int]string{1: digest(events.Call{Args: []byte("{}")}, 0)})
		expect(t, send(Handler(garbled), "POST", "/api/decide", body), 504, "no node confirmed")
	})
}
