// Package ui serves the web page of "fabric ui". The page is built from src into
// dist. Its JSON routes are private to it, and change with it.
package ui

//go:generate go run ./internal/generate

import (
	"cmp"
	"context"
	"crypto/subtle"
	"embed"
	"errors"
	"net/http"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/kernel"
)

//go:embed dist
var dist embed.FS

// Config says what the page shows, and to whom.
type Config struct {
	Source *runsource.Source
	// Label names the source on the page.
	Label string
	// Tenant, if set, hides all other tenants of the source.
	Tenant string
	// Runtime gives the engine that replays. It may wait for it to load.
	Runtime func(context.Context) (kernel.Runtime, error)
	// Host opens a host with no tools, to decide for a tenant. It is nil for an
	// export, on which nothing can be decided.
	Host func(tenant string) (*host.Host, error)
	// AttachCommand, if set, spells the command that gives a run a host.
	AttachCommand func(tenant, run string) string
	// FinishCommand, if set, spells the command that continues a run with its own
	// program. It returns "" if no command can.
	FinishCommand func(*events.Header) string
	// By is the name that decisions record.
	By string
	// Token, if set, must come with every request for data.
	Token string
	// DecisionToken, if set, must come with a decision in the place of Token.
	DecisionToken string
}

type server struct {
	Config
	recent recentRun
	// replays holds a place for each replay under way, since each can fill a core.
	replays chan struct{}
}

const maxReplays = 2

// Handler serves the page and its data.
func Handler(config Config) http.Handler {
	s := &server{Config: config, replays: make(chan struct{}, maxReplays)}
	if s.Tenant == "" {
		s.Tenant = s.Source.Tenant()
	}
	s.DecisionToken = cmp.Or(s.DecisionToken, s.Token)
	mux := http.NewServeMux()
	for path, name := range map[string]string{
		"/{$}": "page.html", "/run": "page.html", "/inbox": "page.html",
		"/page.js": "page.js", "/page.css": "page.css", "/icon.svg": "icon.svg",
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, dist, "dist/"+name) })
	}
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /api/about":     answer(s.about),
		"GET /api/runs":      answer(s.runs),
		"GET /api/inbox":     answer(s.inbox),
		"GET /api/approvals": answer(s.approvals),
		"GET /api/run":       answer(s.run),
		"GET /api/call":      answer(s.call),
		"GET /api/replay":    answer(s.replay),
		"GET /api/export":    s.export,
	} {
		mux.Handle(pattern, guardData(s.Token, handler))
	}
	mux.Handle("POST /api/decide", guardData(s.DecisionToken, answer(s.decide)))
	mux.Handle("POST /api/settle", guardData(s.DecisionToken, answer(s.settle)))
	return guardPage(s.Token, mux)
}

func (s *server) about(r *http.Request) (any, error) {
	signedIn := s.DecisionToken == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.DecisionToken)) == 1
	return struct {
		Label   string `json:"label"`
		Tenant  string `json:"tenant"`
		By      string `json:"by"`
		Decides bool   `json:"decides"`
		// SignedIn is set if the request has the token that a decision needs.
		SignedIn bool `json:"signedIn"`
	}{s.Label, s.Tenant, s.By, s.Host != nil, signedIn}, nil
}

// answer sends what a handler returns as JSON.
func answer(handler func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		value, err := handler(r)
		if err == nil {
			body, err = plainjson.Marshal(value)
		}
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // The browser may have moved on.
	}
}

// refusal is an error with its HTTP status.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	switch refused, ok := errors.AsType[refusal](err); {
	case ok:
		status = refused.status
	case errors.Is(err, runsource.ErrNotFound), errors.Is(err, host.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, runsource.ErrInvalid):
		status = http.StatusBadRequest
	}
	http.Error(w, err.Error(), status)
}

// tenant returns the tenant that a request may read, given the one it names.
func (s *server) tenant(named string) (string, error) {
	if s.Tenant == "" {
		return named, nil
	}
	if named != "" && named != s.Tenant {
		return "", refusal{http.StatusForbidden, "this page shows only the runs of tenant " + s.Tenant}
	}
	return s.Tenant, nil
}
