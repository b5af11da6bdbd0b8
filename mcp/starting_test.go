package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

type (
	sender   = func(string)
	answerer = func(mcptest.Message, sender)
)

func TestServersWithQuirksWork(t *testing.T) {
	for name, quirk := range mcptest.Quirks {
		for transport, entry := range map[string]func(*testing.T, *mcptest.Server) object{
			"stdio": func(_ *testing.T, fake *mcptest.Server) object { return fake.Entry(mcptest.Mode(name), nil) },
			"HTTP":  func(t *testing.T, fake *mcptest.Server) object { return serveHTTP(t, fake, false).entry() },
		} {
			t.Run(name+"/"+transport, func(t *testing.T) {
				t.Parallel()
				fake := newFake(t)
				fake.Quirk = quirk
				r := readyRig(t, entry(t, fake))
				equal(t, r.names(nil), "t_echo t_raw t_dump t_env t_read t_pay t_grow")
				equal(t, r.result("t_pay", `{"id":"a"}`), `{"paid":"a"}`)
				fake.Expect(t, "pay a")
			})
		}
	}
}

// withGET returns an entry for the server, with another handler of its GET requests.
func (s *remote) withGET(t *testing.T, get http.HandlerFunc) object {
	routes := http.NewServeMux()
	routes.Handle("GET /", get)
	routes.Handle("/", s.Config.Handler)
	front := httptest.NewServer(routes)
	t.Cleanup(front.Close)
	entry := s.entry()
	entry["url"] = front.URL
	return entry
}

func TestAServerStartsWhateverBecomesOfItsStream(t *testing.T) {
	for name, get := range map[string]http.HandlerFunc{
		"headers held back": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"dropped":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"500":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"404":               http.NotFound,
		"a web page":        func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := readyRig(t, serveHTTP(t, newFake(t), true).withGET(t, get))
			equal(t, r.result("t_pay", `{"id":"a"}`)+r.log(), `{"paid":"a"}`)
		})
	}
}

func TestTheOtherTransportIsTriedWhereTheFirstIsRefused(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "greet"}, func(context.Context, *sdk.CallToolRequest, object) (*sdk.CallToolResult, object, error) {
		return nil, object{"hello": 1}, nil
	})
	pick := func(*http.Request) *sdk.Server { return server }
	routes := http.NewServeMux()
	older := sdk.NewSSEHandler(pick, nil)
	routes.Handle("/400", older)
	routes.HandleFunc("/405", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.RawQuery == "" {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		older.ServeHTTP(w, r)
	})
	routes.Handle("/sse", sdk.NewStreamableHTTPHandler(pick, nil))
	web := httptest.NewServer(routes)
	t.Cleanup(web.Close)
	for _, path := range []string{"/400", "/405", "/sse"} {
		equal(t, readyRig(t, object{"url": web.URL + path}).result("t_greet", `{}`), `{"hello":1}`)
	}
}

func TestAServerThatCannotStartIsReportedWithItsCause(t *testing.T) {
	serve := func(handler http.HandlerFunc) object {
		web := httptest.NewServer(handler)
		t.Cleanup(web.Close)
		return object{"url": web.URL}
	}
	refusing := newFake(t)
	refusing.Quirk = func(msg mcptest.Message, send sender, _ answerer) {
		send(msg.Error(`{"code":-32602,"message":"the licence has lapsed"}`))
	}
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(untrusted.Close)
	type failure struct {
		entry          object
		reason, detail string
	}
	failures := []failure{
		{serveHTTP(t, refusing, false).entry(), "it refused the MCP handshake", "the licence has lapsed"},
		{object{"url": untrusted.URL}, "its TLS certificate is not trusted", "unknown authority"},
		{object{"url": strings.Replace(serve(http.NotFound)["url"].(string), "http", "https", 1)}, "it does not speak TLS", ""},
		{serve(http.NotFound), "it answered with HTTP 404 Not Found", "page not found"},
		{serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }), `"text/html", but not with MCP`, ""},
		{serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Error(w, "down until noon", http.StatusServiceUnavailable)
			}
		}), "HTTP 503", "down until noon"},
	}
	if runtime.GOOS != "windows" {
		failures = append(failures,
			failure{object{"command": "sh", "args": []string{"-c", `read _; echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"no database"}}'; cat >/dev/null`}},
				"it refused the MCP handshake", "no database"},
			failure{object{"command": "sh", "args": []string{"-c", `echo 'Proceed? (y)'; cat >/dev/null`}, "fabric": object{"startTimeout": "2s"}},
				"wrote text to stdout that is not MCP", "Proceed?"})
	}
	for _, test := range failures {
		t.Run(test.reason, func(t *testing.T) {
			t.Parallel()
			reason, log := problem(t, test.entry)
			contains(t, reason, test.reason)
			contains(t, log, test.detail)
		})
	}
}

func TestAnOlderServersEndpointMustBeItsOwn(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
	}))
	defer web.Close()
	reason, _ := problem(t, object{"url": web.URL + "/sse", "headers": object{"X-Key": "secret"}})
	contains(t, reason, "another origin")
}

// unannounced drops the notice that the list of tools has changed.
func unannounced(send sender, edit func(string) string) sender {
	return func(line string) {
		if !strings.Contains(line, "list_changed") {
			send(edit(line))
		}
	}
}

func TestAnExpiredListIsRenewedForTheNextProgram(t *testing.T) {
	fake := newFake(t)
	fake.Quirk = func(msg mcptest.Message, send sender, usual answerer) {
		usual(msg, unannounced(send, strings.NewReplacer(`{"tools":[`, `{"ttlMs":1,"tools":[`).Replace))
	}
	r := readyRig(t, serveHTTP(t, fake, false).entry())
	r.result("t_grow", `{"name":"late"}`)
	mcptest.Eventually(t, "the new tool is listed", func() bool {
		r.wait("tools.t_late()")
		return strings.Contains(r.names(nil), "t_late")
	})
}

func TestASubscriptionThatEndsIsRenewedWithTheList(t *testing.T) {
	var subscriptions atomic.Int64
	end := make(chan struct{})
	fake := newFake(t)
	fake.Quirk = func(msg mcptest.Message, send sender, usual answerer) {
		switch {
		case msg.Method != "subscriptions/listen":
			mcptest.Stateless(msg, unannounced(send, strings.Clone), usual)
		case subscriptions.Add(1) == 1:
			<-end
			send(msg.Result(`{}`))
		default:
			<-t.Context().Done()
		}
	}
	r := readyRig(t, serveHTTP(t, fake, true).entry())
	r.result("t_grow", `{"name":"late"}`)
	close(end)
	mcptest.Eventually(t, "it subscribes and lists again", func() bool { return subscriptions.Load() == 2 && strings.Contains(r.names(nil), "t_late") })
}

func TestAStreamIsResumedAsOftenAsItsServerClosesIt(t *testing.T) {
	fake := newFake(t)
	server := serveHTTP(t, fake, true)
	var request atomic.Value
	var resumed atomic.Int64
	r := readyRig(t, server.withGET(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-ID") != "first" {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		switch resumed.Add(1) {
		case 3:
			w.WriteHeader(http.StatusBadGateway)
		case 8:
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"structuredContent\":{\"paid\":1}}}\n\n", request.Load())
		}
	}))
	server.intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request.Store(r.Header.Get("Request-Id"))
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "id: first\nretry: 1\ndata:\n\n")
	})))
	equal(t, r.result("t_pay", `{"id":"a"}`), `{"paid":1}`)
	fake.Expect(t, "intercepted")
}

// taskServer runs pay as a task, which is working when first polled and then in the given state.
func taskServer(t *testing.T, stateless bool, state string) (*rig, *mcptest.Server) {
	fake := newFake(t)
	var polls atomic.Int64
	var quirk mcptest.Quirk = func(msg mcptest.Message, send sender, usual answerer) {
		const working = `"taskId":"k","status":"working","pollInterval":1,"pollIntervalMs":1`
		switch {
		case msg.Method == "tools/call" && stateless:
			fake.Note("started")
			send(msg.Result(`{"resultType":"task",` + working + `}`))
		case msg.Method == "tools/call" && msg.Params.Task == nil:
			send(msg.Error(`{"code":-32601,"message":"it needs a task"}`))
		case msg.Method == "tools/call":
			fake.Note("started")
			send(msg.Result(`{"task":{` + working + `}}`))
		case msg.Method == "tasks/get" && polls.Add(1) == 1:
			send(msg.Result(`{` + working + `}`))
		case msg.Method == "tasks/get" && polls.Load() == 2: // The poll is lost.
		case msg.Method == "tasks/get" && state == "":
			send(msg.Error(`{"code":-32602,"message":"no such task"}`))
		case msg.Method == "tasks/get":
			send(msg.Result(`{"taskId":"k",` + state + `}`))
		case msg.Method == "tasks/result" && strings.Contains(state, "expired"):
			send(msg.Error(`{"code":-32602,"message":"it has expired"}`))
		case msg.Method == "tasks/result" && strings.Contains(state, "completed"):
			send(msg.Result(`{"structuredContent":{"paid":1}}`))
		case msg.Method == "tasks/cancel":
			fake.Note("cancelled " + msg.Params.TaskID)
			send(msg.Result(`{}`))
		default:
			usual(msg, func(line string) {
				send(strings.Replace(line, `"name":"pay"`, `"name":"pay","execution":{"taskSupport":"required"}`, 1))
			})
		}
	}
	fake.Quirk = quirk
	if stateless {
		fake.Quirk = func(msg mcptest.Message, send sender, usual answerer) {
			mcptest.Stateless(msg, send, func(msg mcptest.Message, send sender) { quirk(msg, send, usual) })
		}
	}
	return readyRig(t, serveHTTP(t, fake, true).entry()), fake
}

func TestAToolThatNeedsATaskIsStartedOnceAndAwaited(t *testing.T) {
	for _, test := range []struct {
		stateless   bool
		state, want string
	}{
		{false, `"status":"completed"`, `{"paid":1}`},
		{false, `"status":"failed","statusMessage":"no funds"`, "no funds"},
		{false, `"status":"cancelled"`, `ended as "cancelled"`},
		{false, ``, host.ErrInterrupted.Error()},
		{true, `"status":"completed","result":{"structuredContent":{"paid":1}}`, `{"paid":1}`},
		{false, `"status":"completed","statusMessage":"expired"`, "t_pay ran, but its task's result could not be fetched"},
		{true, `"status":"completed"`, "t_pay ran, but its task ended without a result"},
		{true, `"status":"failed","error":{"code":-32603,"message":"no funds"}`, "no funds"},
	} {
		t.Run(test.state, func(t *testing.T) {
			t.Parallel()
			r, fake := taskServer(t, test.stateless, test.state)
			output, err := r.call(t.Context(), "t_pay", `{"id":"a"}`)
			contains(t, fmt.Sprint(string(output.JSON), err), test.want)
			fake.Expect(t, "started")
		})
	}
}

func TestACancelReachesATask(t *testing.T) {
	r, fake := taskServer(t, false, `"status":"working"`)
	ctx, cancel := context.WithCancel(t.Context())
	polled := fake.Quirk
	fake.Quirk = func(msg mcptest.Message, send sender, usual answerer) {
		if msg.Method == "tasks/get" {
			cancel()
		}
		polled(msg, send, usual)
	}
	_, err := r.call(ctx, "t_pay", `{"id":"a"}`)
	equal(t, errors.Is(err, host.ErrInterrupted), true)
	fake.Await(t, "cancelled k")
}

func TestMarkedArgumentsAreRepeatedAsHeaders(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk"}, &sdk.ServerOptions{SupportedProtocolVersions: []string{statelessVersion}})
	schema := object{"type": "object", "properties": object{"region": object{"type": "string", "x-mcp-header": "Region"}, "n": object{"type": "integer", "x-mcp-header": "N"}}}
	sdk.AddTool(server, &sdk.Tool{Name: "route", InputSchema: schema}, func(_ context.Context, request *sdk.CallToolRequest, _ object) (*sdk.CallToolResult, object, error) {
		return nil, object{"got": request.Extra.Header.Get("Mcp-Param-Region") + " " + request.Extra.Header.Get("Mcp-Param-N")}, nil
	})
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	equal(t, readyRig(t, object{"url": web.URL}).result("t_route", `{"region":"é","n":7}`), `{"got":"=?base64?w6k=?= 7"}`)
}
