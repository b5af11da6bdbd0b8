package mcp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestAnErrorKeepsItsDetails(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		t.Parallel()
		for args, want := range map[string]string{
			`{"error":{"code":-32602,"message":"Invalid params","data":{"field":"cents"}}}`: `Invalid params: {"field":"cents"}`,
			`{"error":{"code":-32603,"message":"Failed","data":"no such card"}}`:            "Failed: no such card",
			`{"error":{"code":"E42","message":"Failed","data":null}}`:                       "Failed",
			`{"error":{"detail":"no such card"}}`:                                           `{"detail":"no such card"}`,
			`{"error":"no such card"}`:                                                      "no such card",
			`{"error":{"code":-32600,"message":"Too long"},"id":null}`:                      "Too long",
		} {
			equal(t, r.failure("t_pay", args).Error(), want)
		}
	})
}

func TestAnErrorWithoutAnIDGoesToTheCallThatGetsNoOtherAnswer(t *testing.T) {
	fake := newFake(t)
	r := readyRig(t, fake.Entry(mcptest.Plain, nil))
	slow, failed := make(chan error), make(chan error)
	call := func(done chan error, args string) {
		_, err := r.call(t.Context(), "t_pay", args)
		done <- err
	}
	go call(slow, `{"id":"a","until":"go"}`)
	fake.Await(t, "pay a")
	go call(failed, `{"error":{"code":-32603,"message":"Crashed"},"id":null}`)
	pause(t.Context(), 1500*time.Millisecond, nil) // It outlasts the client's grace.
	fake.Touch(t, "go")
	equal(t, <-slow, nil)
	err := <-failed
	contains(t, fmt.Sprint(err), "Crashed")
	equal(t, errors.Is(err, host.ErrInterrupted), true)
}

func TestAnErrorWithoutAnIDLeavesAnEffectInDoubt(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		t.Parallel()
		err := r.failure("t_pay", `{"error":{"code":-32603,"message":"Crashed"},"id":null}`)
		contains(t, err.Error(), "Crashed")
		equal(t, errors.Is(err, host.ErrInterrupted), true)
	})
}

func TestAKeyFromTheConfigIsHiddenInAnErrorOfASuccessfulResponse(t *testing.T) {
	const bearer, key = "sk-live-0123456789abcdef", "project-1234"
	server := httptest.NewServer(newFake(t))
	t.Cleanup(server.Close)
	r := readyRig(t, object{"url": server.URL, "headers": object{"authorization": "Bearer " + bearer, "X-Key": key}})
	equal(t, r.failure("t_pay", `{"error":{"code":1,"message":"bad `+bearer+` `+key+`"}}`).Error(), "bad [hidden] [hidden]")
	equal(t, r.result("t_echo", `{"seen":"`+bearer+` `+key+`"}`), `{"seen":"[hidden] `+key+`"}`)
}

func TestAnHTTPRefusalKeepsTheServersWordsButNotOurKey(t *testing.T) {
	for _, test := range []struct {
		tool       string
		code       int
		body, want string
	}{
		{"t_pay", 429, `{"error":"rate_limited","limit":60}`, `HTTP 429 Too Many Requests. It said: {"error":"rate_limited","limit":60} (Retry-After: 30)`},
		{"t_pay", 429, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Slow down","data":{"plan":"free"}}}`, `Slow down: {"plan":"free"}`},
		{"t_pay", 403, "the key sk-12345678 is revoked\n", "the key [hidden] is revoked"},
		{"t_read", 503, "down until noon", "down until noon"},
	} {
		server := serveHTTP(t, newFake(t), true)
		entry := server.entry()
		entry["headers"].(object)["X-Key"] = "sk-12345678"
		r := readyRig(t, entry)
		server.intercept.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(test.code)
			_, _ = io.WriteString(w, test.body)
		})))
		err := r.failure(test.tool, `{"id":"a"}`)
		contains(t, err.Error(), test.want)
		equal(t, errors.Is(err, host.ErrInterrupted), false)
	}
}

func TestASessionForgottenWith400IsRenewedWithoutResendingTheEffect(t *testing.T) {
	fake := newFake(t)
	server := serveHTTP(t, fake, true)
	var refusals atomic.Int64
	usual := server.Config.Handler
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := r.Header.Get("Mcp-Session-Id"); id == "" || id == fmt.Sprint(server.session.Load()) {
			usual.ServeHTTP(w, r)
			return
		}
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"pay"`) {
			refusals.Add(1)
		}
		http.Error(w, "No valid session ID", http.StatusBadRequest)
	}))
	t.Cleanup(front.Close)
	entry := server.entry()
	entry["url"] = front.URL
	r := readyRig(t, entry)

	slow := make(chan string)
	go func() { slow <- r.result("t_pay", `{"id":"slow","until":"go"}`) }()
	fake.Await(t, "pay slow")
	server.session.Add(1)
	contains(t, r.failure("t_pay", `{"id":"a"}`).Error(), "No valid session ID")
	r.result("t_pay", `{"id":"b"}`)
	server.session.Add(1)
	r.result("t_read", `{"id":"c"}`)
	fake.Touch(t, "go")
	equal(t, <-slow, `{"paid":"slow"}`)
	equal(t, refusals.Load(), 1)
	fake.Expect(t, "pay slow", "pay b", "read c")
}
