package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const (
	// resultToolName collects the result of a run that outlasted its request.
	resultToolName = "fabric_result"
	// listPatience is how long after the start a list of tools waits for slow
	// servers. Clients are told when those arrive.
	listPatience = 8 * time.Second
	// maxRequestBytes leaves room for the largest program and payloads with every byte escaped.
	maxRequestBytes = 6*(events.MaxCodeBytes+events.MaxPayloadBytes) + 1<<20
	maxOpenRequests = 1024
	closeTime       = 3 * time.Second
)

// GatewayOptions are the settings of NewGateway.
type GatewayOptions struct {
	// StateDir is required. It remembers the runs whose outcome has not been
	// delivered. Gateways that share it resume one another's runs, so they must
	// have the same fleet, tenant and servers.
	StateDir string
	// HooksRequireApproval has no effect: the tool that collects a result is always listed.
	HooksRequireApproval bool
	// NoElicitation keeps the client's user from being asked to decide.
	NoElicitation bool
	// AnswerWithin is how long a request waits for its run. The client is then told
	// how to collect the result, and the run goes on. Zero means 45 seconds.
	AnswerWithin time.Duration
	// MaxTimeout, if set, lets a model ask for up to this much time for a program.
	MaxTimeout time.Duration
	// Conversation, if set, names the one conversation of all clients that name none
	// themselves. It outlasts their connections and the gateway, whose successor serves
	// the runs that clients were told to collect.
	Conversation string
}

// Gateway is an MCP server whose one tool runs programs over the tools of Servers.
//
// If a client loses its gateway, the run stops at its next call. When the same
// program arrives again within an hour, it resumes that run. Once an outcome has
// been delivered, the same program is a new run. Each client has a conversation of its own.
//
// It follows its host's OfferContinues and Guard. A client gets a task in
// protocol 2025-11-25 if it asks for one, and after 2 seconds if it has the
// extension io.modelcontextprotocol/tasks. One that sends a progress token is
// told as calls start and finish, and at least every 5 seconds. Its user's
// decisions are recorded as made by "mcp:<client's name>".
type Gateway struct {
	host    *host.Host
	servers *Servers
	options GatewayOptions
	log     *slog.Logger
	mcp     *sdk.Server
	tickets *tickets
	clients *clients

	life context.Context
	stop context.CancelFunc
	// open holds a token for each request until its answer is written.
	open    chan struct{}
	closing sync.Once
	// posts maps an HTTP request's marker to its *wayBack.
	posts  sync.Map
	stdout wayBack

	mu          sync.Mutex
	toolset     *host.Toolset
	stale       <-chan struct{}
	description string
	followed    map[string]context.Context
	inquiries   map[inquiryKey]*inquiry
}

// NewGateway returns a gateway that runs programs on h, which must have no Pool:
// a pool would carry on with orphaned runs. The tools are those of servers, in
// place of the host's own. Close the gateway first, then h, then servers.
func NewGateway(h *host.Host, servers *Servers, options GatewayOptions) (*Gateway, error) {
	if options.StateDir == "" {
		return nil, errors.New("a gateway needs a StateDir, or a crash could repeat effects")
	}
	tickets, err := openTickets(options.StateDir)
	if err != nil {
		return nil, err
	}
	options.AnswerWithin = min(cmp.Or(options.AnswerWithin, defaultAnswerWithin), never)
	g := &Gateway{
		host: h, servers: servers, options: options, log: servers.options.Logger, tickets: tickets,
		open: make(chan struct{}, maxOpenRequests), followed: map[string]context.Context{},
		clients: openClients(tickets, options.Conversation), inquiries: map[inquiryKey]*inquiry{},
		stdout: wayBack{ctx: context.Background()},
	}
	g.mcp = sdk.NewServer(identity(servers.options.Version), &sdk.ServerOptions{
		Instructions: fmt.Sprintf("%s runs one TypeScript program that can make many tool calls. Its description declares the tools.", h.Definition().Name),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}, Extensions: map[string]any{tasksExtension: struct{}{}}},
	})
	g.mcp.AddReceivingMiddleware(g.listWhenReady)
	if err := g.addTasks(); err != nil {
		return nil, err
	}
	g.mcp.AddTool(&sdk.Tool{
		Name:        resultToolName,
		Description: fmt.Sprintf("Wait for the result of a %s run that had not finished: a long one, or one that sleeps or awaits a person's approval. It cannot approve anything.", h.Definition().Name),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string","description":"The run's ID."}},"required":["id"]}`),
	}, g.handler((*visit).collect))
	if g.toolset, err = h.Toolset(); err != nil {
		return nil, err
	}
	g.life, g.stop = context.WithCancel(context.Background())
	_, stale := g.refresh()
	go g.watchTools(stale)
	go g.tendUncollected()
	return g, nil
}

func (g *Gateway) watchTools(stale <-chan struct{}) {
	for {
		select {
		case <-stale:
			_, stale = g.refresh()
		case <-g.life.Done():
			return
		}
	}
}

func (g *Gateway) listWhenReady(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == "tools/list" {
			for _, server := range g.servers.servers {
				pause(ctx, time.Until(g.servers.started.Add(listPatience)), server.tried)
			}
			freshen(ctx, g.servers.servers)
			g.refresh()
		}
		return next(ctx, method, request)
	}
}

// refresh returns the current tools, and tells clients if what they see has changed.
func (g *Gateway) refresh() (*host.Toolset, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	tools, stale := g.servers.Watch()
	if stale == g.stale {
		return g.toolset, stale
	}
	g.stale = stale
	if toolset, err := g.host.Toolset(tools...); err != nil {
		g.log.Error("the MCP servers' tools cannot be granted, and the old ones are kept", "error", err)
	} else {
		g.toolset = toolset
	}

	// The section is in the description because many clients ignore instructions.
	definition := g.host.Definition()
	if description := definition.Description + "\n\n" + g.servers.annotate(g.toolset.Section()); description != g.description {
		g.description = description
		g.mcp.AddTool(&sdk.Tool{Name: definition.Name, Description: description, InputSchema: g.inputSchema()}, g.handler((*visit).execute))
	}
	return g.toolset, stale
}

// ServeStdio serves one client until it closes in, or the context ends. It then
// closes the gateway.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	defer g.Close()
	return serveStream(ctx, g.mcp, in, watchedStream{out, &g.stdout})
}

// DeclineNested serves an MCP server without tools, by which the Fabric that
// started this process recognizes itself. See Nested.
func DeclineNested(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	return serveStream(ctx, sdk.NewServer(identity(cmp.Or(version, "dev")), nil), in, watchedStream{out, new(wayBack)})
}

func serveStream(ctx context.Context, server *sdk.Server, in io.Reader, out io.WriteCloser) error {
	// The context would cancel the requests, as if their client had.
	session, err := server.Connect(context.WithoutCancel(ctx), taskMarker{&sdk.IOTransport{Reader: io.NopCloser(in), Writer: out, MaxLineLength: maxRequestBytes}}, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		// A client that leaves with a request open makes its answer fail.
		if err != nil && !errors.Is(err, io.EOF) && !strings.HasSuffix(err.Error(), io.EOF.Error()) {
			return fmt.Errorf("the MCP client's messages must be lines of JSON-RPC, of at most %d bytes: %w", maxRequestBytes, err)
		}
	case <-ctx.Done():
	}
	return nil
}

// Close answers the open requests and ends the sessions. It cancels no run.
func (g *Gateway) Close() {
	g.closing.Do(func() {
		g.stop()
		g.clients.close()
		limit := time.After(closeTime)
	draining:
		for range maxOpenRequests {
			select {
			case g.open <- struct{}{}:
			case <-limit:
				break draining
			}
		}
		for session := range g.mcp.Sessions() {
			go session.Close() // It waits for a client that may not be reading.
		}
	})
}
