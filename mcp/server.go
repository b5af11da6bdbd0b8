package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
	"github.com/fabricfleet/fabric/internal/transport/oauth"
)

const (
	// A failed server is restarted after a delay that doubles between these
	// bounds. A call that needs it cuts the delay to the least.
	minRestartDelay = 100 * time.Millisecond
	maxRestartDelay = 5 * time.Minute
)

// identity is how Fabric introduces itself, and so recognizes itself.
func identity(version string) *sdk.Implementation {
	return &sdk.Implementation{Name: "fabricfleet", Title: "Fabric", Version: version}
}

var (
	errItself  = errors.New("it is Fabric itself")
	errStopped = errors.New("Fabric is shutting down") //nolint:staticcheck // A proper noun.
)

// server supervises one entry. Only supervise changes its state.
type server struct {
	*entry
	target  mcpclient.Target
	account *oauth.Account
	log     *slog.Logger
	publish func()

	state atomic.Pointer[serverState]
	// tried is closed when the first attempt to start has ended.
	tried     chan struct{}
	markTried func()
	// wanted asks for a restart, and stale for a new list of tools.
	wanted, stale chan struct{}
	lastWarning   string
	// closing counts the old sessions whose last calls are still in flight.
	closing sync.WaitGroup
}

// serverState is immutable.
type serverState struct {
	// session is nil unless the server is up.
	session *mcpclient.Session
	// starts counts the attempts to start that have ended.
	starts int
	// failure is why the last of them failed, and final says that none will follow.
	failure error
	final   bool

	listed  bool
	listing []json.RawMessage
	tools   []host.Tool
	byName  map[string]host.Tool
	hidden  []string
	// expires is when the server stops vouching for the listing, if it ever does.
	expires time.Time

	replaced chan struct{}
}

func newServer(entry *entry, options Options, publish func()) *server {
	s := &server{
		entry: entry, account: entry.account(options), log: options.Logger.With("server", entry.name), publish: publish,
		tried: make(chan struct{}), wanted: make(chan struct{}, 1), stale: make(chan struct{}, 1),
	}
	s.markTried = sync.OnceFunc(func() { close(s.tried) })
	s.target = entry.target(options)
	s.target.ToolsChanged = func() { nudge(s.stale) }
	if s.account != nil {
		s.target.Authorizer = &authorizer{s.account, options.LoginCommand(entry.name)}
	}
	s.state.Store(&serverState{replaced: make(chan struct{})})
	return s
}

func (e *entry) target(options Options) mcpclient.Target {
	target := mcpclient.Target{URL: e.url, Headers: e.headers, SSE: e.sse, Client: identity(options.Version), ToolsChanged: func() {}}
	if e.url == "" {
		target.Command = e.newCommand
	}
	return target
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func drain(signal chan struct{}) {
	select {
	case <-signal:
	default:
	}
}

func (s *server) update(change func(*serverState)) {
	old := s.state.Load()
	state := *old
	state.replaced = make(chan struct{})
	change(&state)
	s.state.Store(&state)
	if !reflect.DeepEqual(old.listing, state.listing) || !old.listed && (state.listed || fmt.Sprint(old.failure) != fmt.Sprint(state.failure)) {
		s.publish()
	}
	close(old.replaced)
}

func (s *server) supervise(ctx context.Context) {
	defer s.closing.Wait()
	defer s.markTried()
	err := s.unusable
	if err != nil {
		s.warn("an MCP server cannot be started", err)
	} else {
		err = s.keepRunning(ctx)
	}
	s.update(func(state *serverState) { state.session, state.failure, state.final = nil, err, true })
}

// keepRunning returns why it has stopped trying.
func (s *server) keepRunning(ctx context.Context) error {
	for delay := time.Second; ; delay = min(2*delay, maxRestartDelay) {
		session, err := s.start(ctx)
		switch {
		case errors.Is(err, errItself):
			s.log.Info("an MCP server is Fabric itself, and is left out")
			return err
		case err == nil:
			s.markTried()
			since := time.Now()
			s.serve(ctx, session)
			if time.Since(since) > delay {
				delay = time.Second
			}
		case ctx.Err() == nil:
			s.warn("an MCP server did not start", err)
			drain(s.wanted)
			s.update(func(state *serverState) { state.starts, state.failure = state.starts+1, err })
			s.markTried()
		}
		if !pause(ctx, minRestartDelay, nil) || !pause(ctx, delay, s.wanted) {
			return errStopped
		}
	}
}

// pause reports false if the context ends first.
func pause(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-early:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (s *server) start(ctx context.Context) (*mcpclient.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, s.policy.startTimeout)
	defer cancel()
	session, err := mcpclient.Connect(ctx, s.target)
	if err != nil {
		return nil, err
	}
	if session.ServerName() == s.target.Client.Name {
		session.Close()
		return nil, errItself
	}
	drain(s.stale)
	listing, err := session.Tools(ctx)
	if err != nil {
		session.Close()
		return nil, err
	}
	drain(s.wanted)
	s.update(func(state *serverState) {
		state.session, state.starts, state.failure = session, state.starts+1, nil
		s.adopt(state, listing.Tools)
		state.expires = expiryOf(listing.Life)
	})
	return session, nil
}

// serve follows the list of tools until the session or the context ends.
func (s *server) serve(ctx context.Context, session *mcpclient.Session) {
	defer s.closing.Go(func() {
		session.Drain(ctx)
		session.Close()
	})
	defer s.update(func(state *serverState) { state.session = nil })
	for {
		var expired <-chan time.Time
		if expires := s.state.Load().expires; !expires.IsZero() {
			expired = time.After(max(time.Until(expires), idleRelistDelay))
		}
		select {
		case <-expired:
			nudge(s.stale)
		case <-ctx.Done():
			return
		case <-session.Done():
			s.warn("an MCP server stopped, and will be restarted", session.Explain(nil))
			return
		case <-s.stale:
			s.relist(ctx, session)
			pause(ctx, relistPause, session.Done())
		}
	}
}

// warn logs a failure, unless it only repeats the last one.
func (s *server) warn(message string, err error) {
	if message+err.Error() == s.lastWarning {
		return
	}
	s.lastWarning = message + err.Error()
	attributes := []any{"reason", err.Error()}
	if failure := new(mcpclient.Failure); errors.As(err, &failure) && failure.Detail != "" {
		attributes = append(attributes, "detail", failure.Detail)
	}
	s.log.Warn(message, attributes...)
}

// connected returns a state with a live session, after at most one more start.
func (s *server) connected(ctx context.Context) (*serverState, error) {
	state := s.state.Load()
	for seen := state.starts; ; state = s.state.Load() {
		switch {
		case state.session != nil && !closed(state.session.Done()):
			return state, nil
		case state.final || state.starts > seen && state.failure != nil:
			return nil, s.unavailable(state.failure)
		case state.starts > seen+1:
			return nil, s.unavailable(errors.New("it keeps exiting"))
		}
		nudge(s.wanted)
		select {
		case <-state.replaced:
		case <-ctx.Done():
			return nil, s.unavailable(errStarting)
		}
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// settle waits until the server has listed its tools, or has failed to once more.
func (s *server) settle(ctx context.Context) error {
	if !closed(s.tried) {
		select {
		case <-s.tried:
		case <-ctx.Done():
		}
	} else if !s.state.Load().listed {
		brief, cancel := context.WithTimeout(ctx, startPatience)
		defer cancel()
		_, _ = s.connected(brief) // Problems reports it.
	}
	return ctx.Err()
}

var errStarting = errors.New("it is still starting")

func (s *server) problem() error {
	switch state := s.state.Load(); {
	case state.listed || errors.Is(state.failure, errItself):
		return nil
	case state.failure != nil:
		return s.unavailable(state.failure)
	}
	return s.unavailable(errStarting)
}

func (s *server) unavailable(cause error) error {
	return fmt.Errorf("MCP server %q is unavailable: %w", s.name, cause)
}
