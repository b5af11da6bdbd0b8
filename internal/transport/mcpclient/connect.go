package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"
)

// fallbackPatience is the extra time for a way of connecting that the server may just ignore.
const fallbackPatience = 5 * time.Second

// handshakeVersions open with "initialize". The first is tried first, since many
// servers crash or hang on any other first request.
var handshakeVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// way is one way of connecting.
type way struct {
	sse     bool
	version string
}

// startError is a Failure that keeps its cause, which says what else to try.
type startError struct {
	*Failure
	cause error
}

// Connect opens a session. The context bounds only the start. The error is a *Failure.
func Connect(ctx context.Context, target Target) (*Session, error) {
	began, first := time.Now(), way{target.SSE, handshakeVersions[0]}
	session, failed := connect(ctx, target, first)
	if failed == nil {
		return session, nil
	}
	patience := fallbackPatience + 2*time.Since(began)
	for _, next := range fallbacks(first, failed.cause) {
		brief, cancel := context.WithTimeout(ctx, patience)
		session, again := connect(brief, target, next)
		cancel()
		if again == nil {
			return session, nil
		}
		if again.NeedsLogin || statusOf(again.cause) == http.StatusUnauthorized || next.version == first.version && errors.As(again.cause, new(*serverError)) {
			return nil, again.Failure // This way reached the server.
		}
	}
	return nil, failed.Failure
}

// fallbacks returns the ways that may work where the first has failed so.
func fallbacks(first way, cause error) []way {
	stateless, otherTransport := way{version: statelessVersion}, way{!first.sse, first.version}
	var ways []way
	words := ""
	if refusal, ok := errors.AsType[*serverError](cause); ok {
		ways, words = []way{stateless}, refusal.words
	} else if status, ok := errors.AsType[*statusError](cause); ok && slices.Contains([]int{400, 404, 405, 406, 415, 501}, status.code) {
		ways, words = []way{otherTransport, stateless}, status.words
		if status.code == http.StatusBadRequest && !first.sse {
			slices.Reverse(ways)
		}
	} else if errors.As(cause, new(foreignError)) {
		ways = []way{otherTransport}
	}
	// Some servers refuse a version that they should negotiate, and some name theirs.
	if aboutVersion(words) {
		for _, version := range handshakeVersions[1:] {
			if older := (way{first.sse, version}); strings.Contains(words, version) && !strings.Contains(words, statelessVersion) {
				ways = slices.Insert(ways, 0, older)
			} else {
				ways = append(ways, older)
			}
		}
	}
	return ways
}

func aboutVersion(words string) bool { return strings.Contains(strings.ToLower(words), "version") }

func connect(ctx context.Context, target Target, way way) (*Session, *startError) {
	s := &Session{target: target, stateless: way.version == statelessVersion}
	s.life, s.end = context.WithCancel(context.Background())
	s.use, s.abandon = context.WithCancel(s.life)
	s.rpc = newRPC(s.life, s.notified)
	keep := context.AfterFunc(ctx, s.end)
	err := s.open(way.sse)
	if err == nil {
		err = s.greet(way.version)
	}
	if keep() && err == nil {
		s.startListening()
		return s, nil
	}
	defer s.Close()
	if ctx.Err() != nil {
		return nil, &startError{s.explainSilence("it did not start in time"), ctx.Err()}
	}
	if refusal, ok := errors.AsType[*serverError](err); ok {
		return nil, &startError{&Failure{Reason: "it refused the MCP handshake", Detail: refusal.words}, err}
	}
	return nil, &startError{s.Explain(err), err}
}

func (s *Session) open(older bool) (err error) {
	if s.target.Command != nil {
		if s.process, err = startProcess(s.target.Command()); err != nil {
			return err
		}
		s.rpc.transport = s.process
		go func() {
			defer s.end()
			s.process.read(s.rpc.receive)
		}()
		return nil
	}
	carrier, err := newCarrier(s.target, s.rpc.receive)
	if err != nil {
		return err
	}
	if older {
		s.rpc.transport = sse{carrier}
		return sse{carrier}.open(s.life, s.end)
	}
	s.streamable = &streamable{carrier: carrier}
	s.rpc.transport = s.streamable
	return nil
}

// greeting is what a server says of itself. Any part may be missing or of the
// wrong type, as when PHP writes an empty object as a list.
type greeting struct {
	ProtocolVersion   json.RawMessage
	SupportedVersions []string
	Capabilities      map[string]json.RawMessage
	ServerInfo        struct{ Name string }
	Meta              map[string]struct{ Name string } `json:"_meta"`
}

func (g *greeting) serverName() string {
	return cmp.Or(g.ServerInfo.Name, g.Meta[sdk.MetaKeyServerInfo].Name)
}

func (g *greeting) offers(capability string) bool {
	return !isNull(g.Capabilities[capability]) && string(g.Capabilities[capability]) != "false"
}

func (g *greeting) announcesTools() bool {
	var tools struct{ ListChanged bool }
	_ = json.Unmarshal(g.Capabilities["tools"], &tools)
	return tools.ListChanged
}

func (s *Session) greet(version string) error {
	out := &outgoing{method: "initialize", params: map[string]any{"protocolVersion": version, "capabilities": struct{}{}, "clientInfo": s.target.Client}}
	if s.stateless {
		out = &outgoing{method: "server/discover", params: map[string]any{}}
	}
	result, err := s.request(s.life, out)
	if err != nil {
		return err
	}
	_ = json.Unmarshal(result, &s.greeting)
	if s.stateless {
		if !slices.Contains(s.greeting.SupportedVersions, version) {
			return &serverError{words: fmt.Sprintf("it speaks only the protocols %q", s.greeting.SupportedVersions)}
		}
		return nil
	}
	// Listing and calling tools is the same in every version that has a handshake.
	if agreed := textOf(s.greeting.ProtocolVersion); s.streamable != nil && httpguts.ValidHeaderFieldValue(agreed) {
		s.streamable.version.Store(cmp.Or(agreed, version))
	}
	// A server that refuses the notice may still list its tools, unless it is over the version.
	if lost := s.rpc.notify(s.life, &outgoing{method: "notifications/initialized"}); lost != nil && (statusOf(lost) == 0 || aboutVersion(lost.Words())) {
		return lost
	}
	return nil
}
