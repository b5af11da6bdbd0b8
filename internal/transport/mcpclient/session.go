// Package mcpclient holds one session with an MCP server. The official SDK
// speaks the protocol; this package keeps results as the bytes that the server
// sent, and knows whether a failed request can have reached it. It never sends
// a request twice.
package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// handshakeVersion is the last protocol that opens with "initialize". It is
	// tried first, since many servers crash or hang on any other first request.
	handshakeVersion = "2025-11-25"
	// keyField carries a call's idempotency key in its _meta.
	keyField      = "fabricfleet/idempotencyKey"
	maxTools      = 20_000
	maxListBytes  = 64 << 20
	streamRetries = 2
	abandonGrace  = 5 * time.Second
	goodbyeTime   = time.Second
)

// Target says how to reach a server: by Command, or else at URL.
type Target struct {
	Command func() *exec.Cmd
	URL     string
	Headers map[string]string
	// SSE selects the HTTP+SSE transport that preceded streamable HTTP.
	SSE bool
	// Client is how this side introduces itself.
	Client *sdk.Implementation
	// ToolsChanged is called when the list of tools may have changed. It must not block.
	ToolsChanged func()
}

// Failure says why a server cannot be used.
type Failure struct {
	// Reason holds no path, address or secret, so a model may read it.
	Reason string
	// Detail is for the operator.
	Detail string
}

func (f *Failure) Error() string { return f.Reason }

// LostError reports a request that got no answer.
type LostError struct {
	// Sent is false if the request provably did not reach the server's tool.
	Sent  bool
	Cause error
}

func (e *LostError) Error() string { return fmt.Sprint(e.Cause) }
func (e *LostError) Unwrap() error { return e.Cause }

// Session is a connection to a server. It is safe for concurrent use.
type Session struct {
	sdk     *sdk.ClientSession
	process *process
	carrier *carrier
	// life ends when the session does, and cuts off the requests in flight.
	life context.Context
	end  context.CancelFunc
	// use ends with life, or sooner if the session is abandoned.
	use     context.Context
	abandon context.CancelFunc
	// inFlight is read-locked by each request.
	inFlight sync.RWMutex
}

// Connect opens a session. The context bounds only the start. The error is a *Failure.
func Connect(ctx context.Context, target Target) (*Session, error) {
	session, err := connect(ctx, target, handshakeVersion)
	var refusal *refusedHandshake
	if !errors.As(err, &refusal) {
		return session, err
	}
	if session, err = connect(ctx, target, ""); err != nil {
		return nil, refusal.Failure
	}
	return session, nil
}

type refusedHandshake struct{ *Failure }

func connect(ctx context.Context, target Target, version string) (*Session, error) {
	s := &Session{}
	s.life, s.end = context.WithCancel(context.Background())
	s.use, s.abandon = context.WithCancel(s.life)
	transport, err := s.transport(target)
	if err != nil {
		s.end()
		return nil, err
	}
	client := sdk.NewClient(target.Client, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{},
		MultiRoundTrip:         &sdk.MultiRoundTripOptions{Disabled: true}, // It would send a call again.
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { target.ToolsChanged() },
	})
	defer context.AfterFunc(ctx, s.end)()
	if s.sdk, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		defer s.Close()
		return nil, s.explainStart(ctx, err)
	}
	go func() {
		_ = s.sdk.Wait() // Explain finds the cause.
		s.end()
	}()
	return s, nil
}

func (s *Session) transport(target Target) (sdk.Transport, error) {
	if target.Command != nil {
		var err error
		s.process, err = startProcess(target.Command())
		return tappedTransport{s.process}, err
	}
	s.carrier = newCarrier(s.life, target.Headers)
	if target.SSE {
		return tappedTransport{&sdk.SSEClientTransport{Endpoint: target.URL, HTTPClient: s.carrier.client(), MaxEventSize: maxMessageBytes}}, nil
	}
	s.carrier.streamable, s.carrier.missed = true, target.ToolsChanged
	// The retries resume a stream of events. They send no request again.
	return &sdk.StreamableClientTransport{Endpoint: target.URL, HTTPClient: s.carrier.client(), MaxRetries: streamRetries, MaxEventSize: -1}, nil
}

func (s *Session) explainStart(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		failure := &Failure{Reason: "it did not start in time"}
		if s.process != nil {
			failure.Detail = s.process.stderr.String()
		}
		return failure
	}
	var answer *jsonrpc.Error
	if errors.As(err, &answer) && (answer.Code == jsonrpc.CodeMethodNotFound || answer.Code == sdk.CodeUnsupportedProtocolVersion) {
		return &refusedHandshake{&Failure{"it refused the MCP handshake", answer.Message}}
	}
	if s.carrier != nil && s.carrier.lastStatus.Load() != nil {
		status := s.carrier.lastStatus.Load()
		if status.code == http.StatusBadRequest { // The answer to a version that it does not speak.
			return &refusedHandshake{s.Explain(status)}
		}
		err = status
	}
	failure := s.Explain(err)
	if s.process != nil && failure.Detail == "" {
		failure.Detail = err.Error()
	}
	return failure
}

// Explain says why a request was lost, or with nil why the session ended.
func (s *Session) Explain(err error) *Failure {
	if s.process != nil {
		if failure := s.process.explain(); failure != nil {
			return failure
		}
	}
	var (
		failure *Failure
		status  *statusError
		dial    *net.OpError
		request *url.Error
	)
	switch {
	case errors.As(err, &failure):
		return failure
	case errors.As(err, &status):
		return &Failure{Reason: status.Error()}
	case errors.As(err, &dial) && dial.Op == "dial":
		return &Failure{"it cannot be reached", dial.Error()}
	case errors.As(err, &request):
		return &Failure{"the connection to it failed", request.Err.Error()} // The URL may hold a secret.
	}
	return &Failure{Reason: "the connection to it was lost"}
}

// ServerName is the name by which the server introduced itself.
func (s *Session) ServerName() string {
	if info := s.sdk.InitializeResult().ServerInfo; info != nil {
		return info.Name
	}
	return ""
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.use.Done() }

// Spent reports whether, after this error, the session is of no further use.
func (s *Session) Spent(err *LostError) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.staleSession
	}
	return s.process != nil || s.use.Err() != nil || errors.Is(err, sdk.ErrConnectionClosed) || errors.Is(err, sdk.ErrSessionMissing)
}

// Declined reports whether the server turned the request away for another
// cause than an expired session. That is no proof that it never started.
func (e *LostError) Declined() bool {
	status, ok := errors.AsType[*statusError](e.Cause)
	return ok && !e.Sent && !status.expired
}

// Abandon makes the session Done. Close, which must follow, then gives the
// requests in flight a moment to learn their own fate.
func (s *Session) Abandon() { s.abandon() }

// Close ends the session and the server's process, if it has one.
func (s *Session) Close() {
	defer s.end()
	if s.use.Err() != nil {
		limit := time.AfterFunc(abandonGrace, s.end)
		s.inFlight.Lock()
		limit.Stop()
		s.inFlight.Unlock()
	}
	if s.process != nil {
		_ = s.process.Close()
		s.end()
	} else {
		defer s.carrier.base.CloseIdleConnections()
		defer time.AfterFunc(goodbyeTime, s.end).Stop()
	}
	if s.sdk != nil {
		_ = s.sdk.Close() // It repeats why the connection ended.
	}
}

// Call calls a tool and returns its CallToolResult. The error is a *LostError,
// or else the server's own words.
func (s *Session) Call(ctx context.Context, name string, args json.RawMessage, key string) (json.RawMessage, error) {
	return s.exchange(ctx, noContent, func(ctx context.Context) error {
		_, err := s.sdk.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: args, Meta: sdk.Meta{keyField: key}})
		return err
	})
}

// Tools returns the server's tools from every page. The error is a *Failure.
func (s *Session) Tools(ctx context.Context) ([]json.RawMessage, error) {
	var tools []json.RawMessage
	cursor, size := "", 0
	for seen := map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		result, err := s.exchange(ctx, onlyTools, func(ctx context.Context) error {
			_, err := s.sdk.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			return err
		})
		var page struct {
			Tools      []json.RawMessage
			NextCursor string
		}
		if err == nil {
			err = json.Unmarshal(result, &page)
		}
		if err != nil {
			return nil, s.explainList(ctx, err)
		}
		tools, cursor, size = append(tools, page.Tools...), page.NextCursor, size+len(result)
		if len(tools) > maxTools || size > maxListBytes {
			return nil, &Failure{Reason: fmt.Sprintf("its list of tools is over the limit of %d tools or %d bytes", maxTools, maxListBytes)}
		}
		if cursor == "" {
			return tools, nil
		}
	}
	return nil, &Failure{Reason: "the pages of its list of tools go in a circle"}
}

func (s *Session) explainList(ctx context.Context, err error) error {
	capabilities := s.sdk.InitializeResult().Capabilities
	var lost *LostError
	switch {
	case ctx.Err() != nil:
		return &Failure{Reason: "it did not list its tools in time"}
	case errors.As(err, &lost):
		return s.Explain(err)
	case capabilities == nil || capabilities.Tools == nil:
		return nil // It offers only resources or prompts.
	}
	return &Failure{"it could not list its tools", err.Error()}
}

func (s *Session) exchange(ctx context.Context, standIn func(json.RawMessage) json.RawMessage, send func(context.Context) error) (json.RawMessage, error) {
	if !s.inFlight.TryRLock() {
		return nil, &LostError{Cause: sdk.ErrConnectionClosed}
	}
	defer s.inFlight.RUnlock()
	if s.use.Err() != nil {
		return nil, &LostError{Cause: sdk.ErrConnectionClosed}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	e := &exchange{wanted: ctx, standIn: standIn}
	return e.result(send(context.WithValue(ctx, exchangeKey{}, e)))
}
