package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

// remote serves a fake over streamable HTTP.
type remote struct {
	*httptest.Server
	session atomic.Int64
	// intercept, if set, answers calls in the fake's place.
	intercept atomic.Pointer[http.HandlerFunc]
}

func serveHTTP(t *testing.T, fake *mcptest.Server, stream bool) *remote {
	s := &remote{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var msg mcptest.Message
		session := strconv.FormatInt(s.session.Load(), 10)
		switch err := json.NewDecoder(r.Body).Decode(&msg); {
		case r.Header.Get("Authorization") != "Bearer key":
			w.WriteHeader(http.StatusUnauthorized)
		case err != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case msg.Method != "initialize" && r.Header.Get("Mcp-Method") == "" && (r.Header.Get("Mcp-Session-Id") != session || r.Header.Get("Mcp-Protocol-Version") == ""):
			w.WriteHeader(http.StatusNotFound)
		case msg.ID == nil:
			fake.Answer(msg, nil)
			w.WriteHeader(http.StatusAccepted)
		case msg.Method == "tools/call" && s.intercept.Load() != nil:
			fake.Note("intercepted")
			r.Header.Set("Request-Id", string(msg.ID))
			(*s.intercept.Load())(w, r)
		case stream:
			w.Header().Set("Mcp-Session-Id", session)
			w.Header().Set("Content-Type", "text/event-stream")
			fake.Answer(msg, func(line string) {
				fmt.Fprintf(w, ": ping\r\n\r\nevent: message\r\ndata: {\r\ndata: %s\r\n\r\n", line[1:])
			})
		default:
			w.Header().Set("Mcp-Session-Id", session)
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			fake.Answer(msg, func(line string) { _, _ = io.WriteString(w, line) })
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *remote) entry() object {
	// With an Idempotency-Key, net/http takes a POST to be safe to resend.
	return object{"url": s.URL, "headers": object{"Authorization": "Bearer key", "Idempotency-Key": "k"}}
}

func TestHTTPFaultsNeverRepeatAnEffect(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(code)
		}
	}
	for name, test := range map[string]struct {
		fault      http.HandlerFunc
		mayHaveRun bool
	}{
		"dropped connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true},
		"stream ends early":  {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") }, true},
		"a web page":         {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }, true},
		"303":                {status(303), true},
		"307":                {status(307), true},
		"308":                {status(308), true},
		"408":                {status(408), true},
		"499":                {status(499), true},
		"400":                {status(400), false},
		"500":                {status(500), true},
		"502":                {status(502), true},
		"403":                {status(403), false},
		"404":                {status(404), false},
		"413":                {status(413), false},
		"429":                {status(429), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := newFake(t)
			server := serveHTTP(t, fake, true)
			r := readyRig(t, server.entry())
			server.intercept.Store(&test.fault)
			err := r.failure("t_pay", `{"id":"a"}`)
			equal(t, errors.Is(err, host.ErrInterrupted), test.mayHaveRun)
			if !test.mayHaveRun {
				contains(t, err.Error(), "HTTP "+name)
			}
			server.intercept.Store(nil)
			r.result("t_pay", `{"id":"b"}`)
			fake.Expect(t, "intercepted", "pay b")
		})
	}
}

func TestAnErrorWithTheRequestsIDIsItsAnswer(t *testing.T) {
	for _, code := range []int{400, 401, 404, 500} {
		fake := newFake(t)
		server := serveHTTP(t, fake, true)
		r := readyRig(t, server.entry())
		server.intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(code)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":"no receipt"}}`, r.Header.Get("Request-Id"))
		})))
		equal(t, r.failure("t_pay", `{"id":"a"}`).Error(), "no receipt")
		fake.Expect(t, "intercepted")
	}
}

func TestCallsGoStraightToWhereTheHandshakeWasRedirected(t *testing.T) {
	fake := newFake(t)
	server := serveHTTP(t, fake, true)
	routes := http.NewServeMux()
	routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	routes.Handle("/mcp/", server.Config.Handler)
	front := httptest.NewServer(routes)
	t.Cleanup(front.Close)
	entry := server.entry()
	entry["url"] = front.URL + "/mcp"
	readyRig(t, entry).result("t_pay", `{"id":"a"}`)
	fake.Expect(t, "pay a")
}

func TestAnEffectThatCannotConnectIsAnOrdinaryFailure(t *testing.T) {
	server := serveHTTP(t, newFake(t), true)
	server.Config.SetKeepAlivesEnabled(false)
	r := readyRig(t, server.entry())
	server.Close()
	equal(t, r.failure("t_pay", `{"id":"a"}`).Error(), `MCP server "t" is unavailable: it cannot be reached`)
}

func TestEffectsThatMeetAnExpiredSessionRunOnceInANewOne(t *testing.T) {
	fake := newFake(t)
	server := serveHTTP(t, fake, true)
	r := readyRig(t, server.entry())
	server.session.Add(1)
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			if _, err := r.call(t.Context(), "t_pay", fmt.Sprintf(`{"id":"%d"}`, i)); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	equal(t, len(fake.Ledger()), 20)
}

func TestARefusedKeyIsNamedWithoutTheURL(t *testing.T) {
	r := startRig(t, object{"t": object{"url": serveHTTP(t, newFake(t), true).URL + "?key=secret", "oauth": false}})
	r.wait("")
	equal(t, errors.Join(r.Problems()...).Error(), `MCP server "t" is unavailable: it answered with HTTP 401 Unauthorized`)
	equal(t, strings.Contains(r.log(), "secret"), false)
}

func TestHeadersAreNotRedirectedToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	r := startRig(t, object{"t": object{"url": first.URL, "headers": object{"X-Key": "secret"}}})
	r.wait("")
	contains(t, errors.Join(r.Problems()...).Error(), "redirects elsewhere")
}

// The SDK's own server stands for each generation of the protocol.
func TestServersOfEveryProtocolWorkWithTheirResources(t *testing.T) {
	type pick = func(*http.Request) *sdk.Server
	for name, test := range map[string]struct {
		kind     string
		versions []string
		handler  func(pick) http.Handler
	}{
		"HTTP+SSE": {"sse", nil, func(p pick) http.Handler { return sdk.NewSSEHandler(p, nil) }},
		"sessions": {"http", nil, func(p pick) http.Handler { return sdk.NewStreamableHTTPHandler(p, nil) }},
		"no handshake": {"http", []string{statelessVersion}, func(p pick) http.Handler {
			return sdk.NewStreamableHTTPHandler(p, &sdk.StreamableHTTPOptions{Stateless: true})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server := sdk.NewServer(&sdk.Implementation{Name: "sdk"}, &sdk.ServerOptions{SupportedProtocolVersions: test.versions})
			greet := func(_ context.Context, _ *sdk.CallToolRequest, in struct{ Name string }) (*sdk.CallToolResult, object, error) {
				return nil, object{"hello": in.Name}, nil
			}
			sdk.AddTool(server, &sdk.Tool{Name: "greet"}, greet)
			server.AddResource(&sdk.Resource{URI: "note://a", Name: "a"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
				return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: "first note"}}}, nil
			})
			web := httptest.NewServer(test.handler(func(*http.Request) *sdk.Server { return server }))
			t.Cleanup(web.Close)

			r := readyRig(t, object{"type": test.kind, "url": web.URL})
			equal(t, r.result("t_greet", `{"Name":"you"}`), `{"hello":"you"}`)
			equal(t, r.names(func(tool host.Tool) bool { return tool.Deferred }), "t_list_resources t_read_resource")
			contains(t, r.result("t_list_resources", `{}`), `"uri":"note://a"`)
			equal(t, r.result("t_read_resource", `{"uri":"note://a"}`), "first note")
			contains(t, r.failure("t_read_resource", `{"uri":"note://b"}`).Error(), "not found")

			mcptest.Eventually(t, "the new tool is listed", func() bool {
				sdk.AddTool(server, &sdk.Tool{Name: "again"}, greet)
				pause(t.Context(), relistPause, nil)
				return strings.Contains(r.names(nil), "t_again")
			})
		})
	}
}
