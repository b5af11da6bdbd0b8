package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/host"
)

// startPatience is how long a program waits for servers that it does not name.
const startPatience = 5 * time.Second

// Options are the optional settings of Start.
type Options struct {
	// Logger is warned of servers that fail, with the end of their stderr.
	Logger *slog.Logger
	// Version is the release that Fabric reports to its peers.
	Version string
	// LoginDir keeps the logins to remote servers. The default is fabric/logins
	// in the user's config directory, where the fabric command keeps them.
	LoginDir string
	// LoginCommand spells what a person must run if a server needs a login.
	LoginCommand func(server string) string
}

func (o Options) withDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Version = cmp.Or(o.Version, "dev")
	o.LoginDir = cmp.Or(o.LoginDir, defaultLoginDir())
	if o.LoginCommand == nil {
		o.LoginCommand = func(server string) string { return "fabric login " + server + " --mcp CONFIG" }
	}
	return o
}

// Servers keeps a Config's servers running. It is safe for concurrent use.
type Servers struct {
	options Options
	servers []*server
	skipped []skippedEntry
	caps    []host.Cap
	started time.Time
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	tools   []host.Tool
	changed chan struct{}
}

// Start starts every server in the background, and restarts those that fail.
// A nil Config has no servers.
func Start(config *Config, options Options) *Servers {
	options = options.withDefaults()
	ctx, stop := context.WithCancel(context.Background())
	s := &Servers{options: options, started: time.Now(), stop: stop, changed: make(chan struct{})}
	config = cmp.Or(config, &Config{})
	s.skipped, s.caps = config.skipped, config.caps
	for _, entry := range s.skipped {
		level := slog.LevelInfo
		if entry.unexpected {
			level = slog.LevelWarn
		}
		options.Logger.Log(ctx, level, "an MCP server is left out", "server", entry.name, "reason", entry.reason)
	}
	for _, entry := range config.servers {
		s.servers = append(s.servers, newServer(entry, options, s.gather))
	}
	for _, server := range s.servers {
		s.running.Go(func() { server.supervise(ctx) })
		if server.account != nil {
			s.running.Go(func() { server.watchLogins(ctx) })
		}
	}
	return s
}

// Wait waits until the servers that a program needs have listed their tools or
// failed to. Servers that the code does not name are waited for only in the
// first five seconds after Start, so a slow one holds up no other's programs.
// With empty code it waits for all. The only error is the context's.
func (s *Servers) Wait(ctx context.Context, code string) error {
	needed := s.neededBy(code)
	patience := time.After(time.Until(s.started.Add(startPatience)))
	patient := true
	for _, server := range s.servers {
		if needed[server] {
			if err := server.settle(ctx); err != nil {
				return err
			}
		} else if patient {
			select {
			case <-server.tried:
			case <-patience:
				patient = false
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	freshen(ctx, slices.Collect(maps.Keys(needed)))
	return nil
}

var notIdentifier = regexp.MustCompile(`[^A-Za-z0-9_$]`)

func (s *Servers) neededBy(code string) map[*server]bool {
	needed := map[*server]bool{}
	for _, server := range s.servers {
		if prefix := server.name + "_"; strings.Contains(code, prefix) || strings.Contains(code, notIdentifier.ReplaceAllString(prefix, "_")) {
			needed[server] = true
		}
	}
	// A program that names no server, yet uses tools, searches or computes their names.
	if len(needed) == 0 && (code == "" || strings.Contains(strings.ToLower(code), "tool")) {
		for _, server := range s.servers {
			needed[server] = true
		}
	}
	return needed
}

// Tools returns the tools listed so far, in the config's order. Server fs's
// read_file is fs_read_file. A server that is restarting keeps its tools.
// Treat the slice as read-only.
func (s *Servers) Tools() []host.Tool {
	tools, _ := s.Watch()
	return tools
}

// Watch returns Tools, and a channel that is closed once they have changed.
func (s *Servers) Watch() ([]host.Tool, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools, s.changed
}

// Problems says why each server that has listed no tools has not. A model may
// read these; the details go to the Logger.
func (s *Servers) Problems() []error {
	var problems []error
	for _, server := range s.servers {
		if err := server.problem(); err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

// annotate adds the servers that have no tools yet to a prompt section, which knows only of
// tools. Some clients keep only a description's start, so a short notice goes first, and the causes last.
func (s *Servers) annotate(section string) string {
	const maxNamed = 4
	var logins, others []string
	var login string
	var causes strings.Builder
	starting := false
	for _, server := range s.servers {
		problem := server.problem()
		if problem == nil {
			continue
		}
		if !needsLogin(server.state.Load().failure) {
			others = append(others, server.name)
		} else if logins = append(logins, server.name); login == "" {
			login = s.options.LoginCommand(server.name)
		}
		if len(logins)+len(others) <= maxNamed {
			fmt.Fprintf(&causes, "%.400s.\n", problem)
		}
		starting = starting || errors.Is(problem, errStarting)
	}
	if causes.Len() == 0 {
		return section
	}
	if more := len(logins) + len(others) - maxNamed; more > 0 {
		fmt.Fprintf(&causes, "%d more servers are unavailable.\n", more)
	}
	if starting {
		causes.WriteString("A program waits for servers that are starting, and `searchTools()` then finds their tools.\n")
	}
	var notice string
	switch {
	case len(logins) == 1:
		notice = fmt.Sprintf("%.100s needs a login; a person must run `%.300s`.\n", logins[0], login)
	case len(logins) > 1:
		notice = fmt.Sprintf("%.100s each need a login; a person must run `%.300s`, and so on.\n", strings.Join(logins, ", "), login)
	}
	if others != nil {
		notice += fmt.Sprintf("Servers that are starting or down: %.100s.\n", strings.Join(others, ", "))
	}
	section = strings.Replace(section, "`tools` is empty in this conversation.", "No tools are declared yet.", 1)
	return notice + "\n" + section + "\n\n" + strings.TrimSpace(causes.String())
}

// Unlisted names the servers that have listed no tools yet.
func (s *Servers) Unlisted() []string {
	var names []string
	for _, server := range s.servers {
		if server.problem() != nil {
			names = append(names, server.name)
		}
	}
	return names
}

// Close stops the servers, and waits until their processes are gone.
func (s *Servers) Close() {
	s.stop()
	s.running.Wait()
}

func (s *Servers) gather() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var tools []host.Tool
	owners := map[string]string{}
	for _, server := range s.servers {
		for _, tool := range server.state.Load().tools {
			if owner, taken := owners[tool.Name]; taken {
				s.options.Logger.Warn("two MCP tools have one name, and the later is left out", "tool", tool.Name, "kept", owner, "dropped", server.name)
				continue
			}
			owners[tool.Name] = server.name
			tools = append(tools, tool)
		}
	}
	s.holdUncapped(tools)
	close(s.changed)
	s.tools, s.changed = tools, make(chan struct{})
}
