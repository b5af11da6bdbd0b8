// Package mcpclient holds one session with an MCP server. It keeps results as
// the bytes that the server sent, knows whether a failed request can have reached
// it, and sends an effect again only on proof that it never started.
//
// The official SDK's client does none of those. It also refuses servers that
// other clients accept, and ends every open call when one answer is malformed.
package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
)

// keyField carries a call's idempotency key in its _meta.
const keyField = "fabricfleet/idempotencyKey"

// Target says how to reach a server: by Command, or else at URL.
type Target struct {
	Command func() *exec.Cmd
	URL     string
	Headers map[string]string
	// SSE says to try the HTTP+SSE transport before streamable HTTP, and not after it.
	SSE bool
	// Authorizer is optional.
	Authorizer Authorizer
	// Client is how this side introduces itself.
	Client *sdk.Implementation
	// ToolsChanged is called when the list of tools may have changed. It must not block.
	ToolsChanged func()
}

// Session is a connection to a server. It is safe for concurrent use.
type Session struct {
	target Target
	rpc    *rpc
	// At most one of these is set, and is the rpc's transport.
	process    *process
	streamable *streamable

	// stateless is set if the protocol has no handshake, so that each request introduces the client.
	stateless bool
	greeting  greeting
	listed    atomic.Pointer[map[string]toolNeeds]

	// life ends when the session does, and cuts off the requests in flight.
	life context.Context
	end  context.CancelFunc
	// use ends with life, or sooner if the session is abandoned.
	use     context.Context
	abandon context.CancelFunc
	// inFlight is read-locked by each call.
	inFlight sync.RWMutex
}

// ServerName is the name by which the server introduced itself.
func (s *Session) ServerName() string { return s.greeting.serverName() }

// HasResources reports whether the server offers resources.
func (s *Session) HasResources() bool { return s.greeting.offers("resources") }

// Done is closed when the session takes no more calls.
func (s *Session) Done() <-chan struct{} { return s.use.Done() }

// Abandon makes the session Done. The calls in flight go on until Close.
func (s *Session) Abandon() { s.abandon() }

// Drain waits until the calls in flight have learnt their fate, or the context ends.
func (s *Session) Drain(ctx context.Context) {
	s.abandon()
	defer context.AfterFunc(ctx, s.end)()
	s.inFlight.Lock()
	defer s.inFlight.Unlock()
}

// Close ends the session and the server's process, if it has one.
func (s *Session) Close() {
	defer s.end()
	s.abandon()
	if s.rpc.transport != nil {
		s.rpc.transport.close()
	}
}

// ToolCall is a call of a server's tool.
type ToolCall struct {
	Name string
	Args json.RawMessage
	// Key is the idempotency key.
	Key    string
	Effect bool
}

// Call calls a tool and returns its CallToolResult. The error is a *LostError,
// or else the server's own words.
func (s *Session) Call(ctx context.Context, call ToolCall) (json.RawMessage, error) {
	if len(call.Args) == 0 {
		call.Args = json.RawMessage(`{}`)
	}
	out := &outgoing{method: "tools/call", effect: call.Effect, params: map[string]any{
		"name": call.Name, "arguments": call.Args, "_meta": map[string]any{keyField: call.Key},
	}}
	var needs toolNeeds
	if listed := s.listed.Load(); listed != nil {
		needs = (*listed)[call.Name]
	}
	if s.stateless {
		out.header = needs.headers(call.Args)
	} else if needs.task {
		out.params["task"] = map[string]any{}
	}
	return s.admit(func() (json.RawMessage, error) {
		result, err := s.request(ctx, out)
		if err == nil && (s.stateless || needs.task) {
			return s.finishTask(ctx, result)
		}
		return result, err
	})
}

// ListResources returns a ListResourcesResult. Its errors are those of Call.
func (s *Session) ListResources(ctx context.Context, cursor string) (json.RawMessage, error) {
	out := &outgoing{method: "resources/list", params: map[string]any{}}
	if cursor != "" {
		out.params["cursor"] = cursor
	}
	return s.admit(func() (json.RawMessage, error) { return s.request(ctx, out) })
}

// ReadResource returns a ReadResourceResult. Its errors are those of Call.
func (s *Session) ReadResource(ctx context.Context, uri string) (json.RawMessage, error) {
	return s.admit(func() (json.RawMessage, error) {
		return s.request(ctx, &outgoing{method: "resources/read", params: map[string]any{"uri": uri}})
	})
}

func (s *Session) admit(call func() (json.RawMessage, error)) (json.RawMessage, error) {
	if s.inFlight.TryRLock() {
		defer s.inFlight.RUnlock()
		if s.use.Err() == nil {
			return call()
		}
	}
	return nil, &LostError{Unstarted: true, Spent: true, Cause: errEnded}
}

// request adds what the protocol wants in every request, and tells the server if the caller gives up.
func (s *Session) request(ctx context.Context, out *outgoing) (json.RawMessage, error) {
	meta := map[string]any{}
	if given, ok := out.params["_meta"].(map[string]any); ok {
		maps.Copy(meta, given)
	}
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	for name, value := range trace {
		meta[name] = value
	}
	if s.stateless {
		s.introduce(out, meta)
	}
	if len(meta) > 0 {
		out.params["_meta"] = meta
	}
	result, err := s.rpc.call(ctx, out)
	lost, wasLost := errors.AsType[*LostError](err)
	switch {
	case !out.sessionInDoubt.Load():
	case wasLost && lost.Spent:
		// A tool that has run can also end in 404, so the session must be seen to be gone.
		if out.effect && !s.forgotten(ctx) {
			lost.Unstarted = false
		}
	case s.forgotten(ctx):
		// Many servers answer 400 for a session that they have forgotten. That is no
		// proof about this request, but the next must not meet the same end.
		s.abandon()
		if !out.effect {
			return nil, &LostError{Spent: true, Cause: &Failure{Reason: "it keeps forgetting its sessions", Detail: fmt.Sprint(err)}}
		}
	}
	// Over stateless HTTP, dropping the request has cancelled it.
	if wasLost && lost.Sent && ctx.Err() != nil && (!s.stateless || s.streamable == nil) {
		brief, cancel := context.WithTimeout(s.life, noticeTime)
		defer cancel()
		_ = s.rpc.notify(brief, &outgoing{method: "notifications/cancelled", params: map[string]any{"requestId": out.id}})
	}
	return result, err
}

func (s *Session) forgotten(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, fallbackPatience)
	defer cancel()
	ping := &outgoing{method: "ping", params: map[string]any{}}
	_, err := s.rpc.call(ctx, ping)
	refusal, refused := errors.AsType[*serverError](err)
	return ping.sessionInDoubt.Load() && (!refused || refusal.code != jsonrpc.CodeMethodNotFound)
}

// pause reports false if the context ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
