package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// route is a way for a client to reach a gateway.
type route struct {
	http    bool
	version string
}

var routes = map[string]route{
	"stdio":           {false, "2025-06-18"},
	"stateless stdio": {false, statelessVersion},
	"HTTP":            {true, "2025-11-25"},
	"stateless HTTP":  {true, statelessVersion},
}

// scene is a gateway whose t_pay needs approval, and whose u_pay does not.
type scene struct {
	*testing.T
	route
	fake    *mcptest.Server
	conn    *nats.Conn
	config  host.Config
	host    *host.Host
	gateway *Gateway
	web     *httptest.Server
	// name and conversation are what the next client to connect says of itself.
	name, conversation string
}

func TestGateway(t *testing.T) {
	conn := natstest.Connect(t, natstest.Server(t))
	node := must(cluster.Start(t.Context(), cluster.Config{Conn: conn, CacheDir: filepath.Join(os.TempDir(), "fabric-test-cache")}))
	t.Cleanup(node.Close)
	for story, tell := range map[string]func(*scene){
		"declares and runs":             declaresAndRuns,
		"follows the list":              followsTheList,
		"progress and cancel D7":        reportsProgressAndCancels,
		"elicitation decides A3":        elicitationDecides,
		"the model cannot decide A4":    waitsWithoutElicitation,
		"a dismissed question A1":       waitsAfterADismissal,
		"a corrected program pays once": continuesAndGuards,
		"a restart loses no chain":      continuesAfterARestart,
		"clients are kept apart":        keepsClientsApart,
		"a named conversation lasts":    keepsANamedConversation,
		"a long run is collected":       handsOffALongRun,
		"a sleeping run is collected":   handsOffASleepingRun,
	} {
		for name, route := range routes {
			t.Run(story+"/"+name, func(t *testing.T) {
				t.Parallel()
				tell(newScene(t, conn, route))
			})
		}
	}
	t.Run("an answer counts only for its question", func(t *testing.T) { refusesAnAlteredQuestion(newScene(t, conn, routes["stateless HTTP"])) })
	t.Run("the client's trace reaches the server", func(t *testing.T) { passesOnTheTrace(t, conn) })
	t.Run("a slow server is named", func(t *testing.T) { namesASlowServer(t, conn) })
	t.Run("a dropped request resumes", func(t *testing.T) { resumesADroppedRequest(newScene(t, conn, routes["HTTP"])) })
	t.Run("a release's run is found", func(t *testing.T) { findsAReleasesRun(newScene(t, conn, routes["stdio"])) })
	t.Run("a sleeping run outlasts its gateway", func(t *testing.T) { inheritsASleepingRun(newScene(t, conn, routes["stdio"])) })
	t.Run("a run outlasts requests for its result", func(t *testing.T) { outlastsRequestsForItsResult(newScene(t, conn, routes["stdio"])) })
	t.Run("the guard follows the last failure seen", func(t *testing.T) { guardsTheLastFailureSeen(newScene(t, conn, routes["stdio"])) })
	t.Run("a model asks for time", func(t *testing.T) { grantsTime(newScene(t, conn, routes["stdio"])) })
	t.Run("idempotent and unreadable effects", func(t *testing.T) { marksEffects(t, conn) })
	t.Run("a long run is a task", func(t *testing.T) { t.Parallel(); makesATask(newScene(t, conn, routes["stateless HTTP"])) })
	for _, name := range []string{"stdio", "HTTP"} {
		t.Run("a question outlasts its request/"+name, func(t *testing.T) { t.Parallel(); keepsAQuestionOpen(newScene(t, conn, routes[name])) })
		t.Run("an unwritten result is kept/"+name, func(t *testing.T) { keepsAnUnwrittenResult(newScene(t, conn, routes[name])) })
	}
}

func newScene(t *testing.T, conn *nats.Conn, route route) *scene {
	s := &scene{T: t, route: route, fake: newFake(t), conn: conn, config: host.Config{Tenant: rand.Text(), Guard: true, MaxWait: time.Hour}}
	servers := startRig(t, object{
		"t":    s.fake.Entry(mcptest.Plain, object{"fabric": object{"requireApproval": "pay"}}),
		"u":    s.fake.Entry(mcptest.Plain, object{"includeTools": []string{"pay"}}),
		"gone": object{"command": "no-such-program-for-fabric"},
	})
	s.host = must(host.New(conn, s.config))
	t.Cleanup(func() { _ = s.host.Close() })
	s.gateway = must(NewGateway(s.host, servers.Servers, GatewayOptions{StateDir: t.TempDir(), MaxTimeout: time.Minute}))
	s.serve()
	return s
}

func (s *scene) serve() {
	if s.http {
		web := httptest.NewServer(s.gateway.Handler(""))
		s.web = web
		s.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	}
	s.Cleanup(s.gateway.Close)
}

// restart replaces the gateway by one with the same state directory.
func (s *scene) restart(change func(*GatewayOptions)) {
	s.gateway.Close()
	options := s.gateway.options
	if change != nil {
		change(&options)
	}
	s.gateway = must(NewGateway(s.host, s.gateway.servers, options))
	s.serve()
}

type namedConversation string

func (name namedConversation) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(conversationHeader, string(name))
	return http.DefaultTransport.RoundTrip(r)
}

func (s *scene) connect(options *sdk.ClientOptions) *sdk.ClientSession {
	var transport sdk.Transport
	if s.http {
		transport = &sdk.StreamableClientTransport{Endpoint: s.web.URL, MaxRetries: -1, HTTPClient: &http.Client{Transport: namedConversation(s.conversation)}}
	} else {
		in, toGateway := io.Pipe()
		fromGateway, out := io.Pipe()
		gateway := s.gateway
		go func() {
			if err := gateway.ServeStdio(context.Background(), in, out); err != nil {
				_ = out.CloseWithError(err)
			}
		}()
		transport = &sdk.IOTransport{Reader: fromGateway, Writer: toGateway}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: cmp.Or(s.name, "editor")}, options)
	session := must(client.Connect(s.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: s.version}))
	s.Cleanup(func() { _ = session.Close() })
	equal(s.T, session.InitializeResult().ProtocolVersion, s.version)
	return session
}

func program(code string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: "fabric_exec", Arguments: object{"code": code}}
}

func collect(id string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: resultToolName, Arguments: object{"id": id}}
}

// read returns a result's text, after "!" if it is an error.
func (s *scene) read(session *sdk.ClientSession, params *sdk.CallToolParams) string {
	s.Helper()
	result, err := session.CallTool(s.Context(), params)
	if err != nil {
		s.Fatal(err)
	}
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ImageContent:
			parts = append(parts, "<"+content.MIMEType+" "+string(content.Data)+">")
		}
	}
	if result.IsError {
		parts[0] = "!" + parts[0]
	}
	return strings.Join(parts, "\n")
}

func declaresAndRuns(s *scene) {
	session := s.connect(nil)
	tools := must(session.ListTools(s.Context(), nil)).Tools
	equal(s.T, tools[0].Name+" "+tools[1].Name, "fabric_exec fabric_result")
	contains(s.T, tools[0].Description, "t_pay(", "Charge a customer.")

	pay := program(`return (await tools.u_pay({ id: π.id })).paid`)
	pay.Arguments.(object)["payloads"] = object{"id": "a"}
	equal(s.T, s.read(session, pay), "a")
	equal(s.T, s.read(session, pay), "a")
	s.fake.Expect(s, "pay a", "pay a") // A delivered result makes the same program a new run.

	equal(s.T, s.read(session, program(`return tools.t_raw({ result: { content: [{ type: "image", mimeType: "image/png", data: "aGk=" }] } })`)),
		"[image 1.1]\n<image/png hi>")
	contains(s.T, s.read(session, program(`return tools.gone_x({})`)), "!Error (runtime)", `MCP server "gone" is unavailable`)
	contains(s.T, s.read(session, &sdk.CallToolParams{Name: "fabric_exec", Arguments: object{"code": 1}}), "!", "code")
	contains(s.T, s.read(session, program(`await tools.u_pay({ id: "b", die: 1 })`)), "!fabric_exec was interrupted during this call, which may have run:")
}

func followsTheList(s *scene) {
	changed := make(chan struct{}, 1)
	session := s.connect(&sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { nudge(changed) }})
	equal(s.T, s.read(session, program(`return tools.t_grow({ name: "fresh" })`)), "grown")
	for !strings.Contains(must(session.ListTools(s.Context(), nil)).Tools[0].Description, "t_fresh(") {
		<-changed
	}
	equal(s.T, s.read(session, program(`return tools.t_fresh({})`)), "fresh")
}

func reportsProgressAndCancels(s *scene) {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	reading := make(chan struct{}, 1)
	session := s.connect(&sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
		if r.Params.Message == "1 of 2 calls finished; latest: t_read" {
			nudge(reading)
		}
	}})
	const code = `await tools.u_pay({ id: "a" }); await tools.t_read({ id: "b", until: "go" }); await tools.u_pay({ id: "c" }); return "done"`
	params := program(code)
	params.SetProgressToken("p")
	go func() { _, _ = session.CallTool(ctx, params) }()
	<-reading
	s.fake.Await(s, "read b")
	cancel()
	s.fake.Await(s, "stopped b")

	// The model never saw that the first payment was made.
	cancelled := s.read(session, program(code))
	contains(s.T, cancelled, "!", "u_pay", "Nothing was run again")
	s.fake.Expect(s, "pay a", "read b", "stopped b")
	s.fake.Touch(s, "go")
	contains(s.T, s.read(session, with(program(code), "continues", runID.FindString(cancelled))), "done")
	s.fake.Expect(s, "pay a", "read b", "stopped b", "read b", "pay c")
}

func resumesADroppedRequest(s *scene) {
	const code = `await tools.u_pay({ id: "a" }); await tools.t_read({ id: "b", until: "go" }); return (await tools.u_pay({ id: "c" })).paid`
	first := s.connect(nil)
	go func() { _, _ = first.CallTool(s.Context(), program(code)) }()
	s.fake.Await(s, "read b")
	s.web.CloseClientConnections()
	mcptest.Eventually(s, "the run is an orphan", func() bool {
		orphan := must(s.gateway.tickets.find(func(string, string) bool { return true }))
		if orphan != nil {
			orphan.release()
		}
		return orphan != nil
	})
	s.fake.Touch(s, "go")
	equal(s.T, s.read(s.connect(nil), program(code)), "c")
	equal(s.T, strings.Count(strings.Join(s.fake.Ledger(), ","), "pay"), 2)
}

func elicitationDecides(s *scene) {
	var mu sync.Mutex
	var asked []string
	answers := []*sdk.ElicitResult{
		{Action: "accept", Content: object{"approve": true}},
		{Action: "accept", Content: object{"approve": false, "reason": "too much"}},
		{Action: "decline"},
	}
	session := s.connect(&sdk.ClientOptions{ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, r.Params.Message)
		return answers[min(len(asked), len(answers))-1], nil
	}})
	contains(s.T, s.read(session, program(`
		await Promise.all(Array.from({ length: 50 }, () => tools.t_pay({ id: "a" })));
		const why = await tools.t_pay({ id: "b\u202e" }).catch(e => e.message);
		return why + await tools.t_pay({ id: "c" }).catch(() => " and declined")`)), "too much", " and declined")
	equal(s.T, strings.Join(s.fake.Ledger(), ","), strings.Repeat(",pay a", 50)[1:])
	mu.Lock()
	defer mu.Unlock()
	equal(s.T, len(asked), 3)
	contains(s.T, asked[0], "Approve these 50 calls?", `t_pay({"id":"a"})`)
	equal(s.T, strings.Contains(asked[1], "\u202e"), false)
}

var runID = regexp.MustCompile(`mcp-[\w-]+`)

func waitsWithoutElicitation(s *scene) {
	session := s.connect(nil)
	const code = `await tools.u_pay({ id: "a" }); return (await tools.t_pay({ id: "b" })).paid`
	waiting := s.read(session, program(code))
	id := runID.FindString(waiting)
	contains(s.T, waiting, "waiting for approval", `t_pay({"id":"b"})`, "fabric approve "+id, `fabric_result with {"id": "`+id+`"}`)

	forged := collect(id)
	forged.Arguments = object{"id": id, "approve": true, "requestState": `{"run":"` + id + `","calls":[2]}`}
	equal(s.T, s.read(session, forged), waiting)
	equal(s.T, s.read(session, program(code)), waiting)
	s.fake.Expect(s, "pay a")

	must(s.host.Approve(s.Context(), id, host.Decision{Calls: []int{2}, By: "owner"}))
	s.fake.Await(s, "pay b") // It goes on before anyone asks for the result.
	equal(s.T, s.read(session, collect(id)), "b")
	equal(s.T, s.read(session, collect(id)), "b")
	s.fake.Expect(s, "pay a", "pay b")

	equal(s.T, s.host.Run(s.Context(), host.Program{ID: "another-hosts", Conversation: "c", Code: "return 1"}).Status, events.StatusOK)
	contains(s.T, s.read(session, collect("another-hosts")), "!There is no run")
	contains(s.T, s.read(session, collect(id+"x")), "!There is no run")
}

func waitsAfterADismissal(s *scene) {
	answers := make(chan *sdk.ElicitResult, 3)
	answers <- &sdk.ElicitResult{Action: "cancel"}
	answers <- &sdk.ElicitResult{Action: "accept"}
	answers <- &sdk.ElicitResult{Action: "accept", Content: object{"approve": true}}
	session := s.connect(&sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) { return <-answers, nil }})
	id := runID.FindString(s.read(session, program(`return (await tools.t_pay({ id: "a" })).paid`)))
	contains(s.T, s.read(session, collect(id)), "waiting for approval")
	s.fake.Expect(s)
	equal(s.T, s.read(session, collect(id)), "a")
}

func refusesAnAlteredQuestion(s *scene) {
	session := s.connect(&sdk.ClientOptions{
		MultiRoundTrip:     &sdk.MultiRoundTripOptions{Disabled: true},
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) { return nil, io.EOF },
	})
	call := program(`return (await tools.t_pay({ id: "a" })).paid`)
	state := must(session.CallTool(s.Context(), call)).RequestState
	call.InputResponses = sdk.InputResponseMap{questionKey: &sdk.ElicitResult{Action: "accept", Content: object{"approve": true}}}
	for _, altered := range []string{strings.Replace(state, "[1]", "[1,2]", 1), strings.SplitN(state, ".", 2)[1]} {
		call.RequestState = altered
		contains(s.T, s.read(session, call), "!The request's state is not one that Fabric gave out")
	}
	s.fake.Expect(s)
	call.RequestState = state
	equal(s.T, s.read(session, call), "a")
}

// sceneOver is a scene with other servers.
func sceneOver(t *testing.T, conn *nats.Conn, r *rig) *scene {
	s := &scene{T: t, route: routes["stdio"], host: must(host.New(conn, host.Config{Guard: true}))}
	t.Cleanup(func() { s.host.Close() })
	s.gateway = must(NewGateway(s.host, r.Servers, GatewayOptions{StateDir: t.TempDir()}))
	t.Cleanup(s.gateway.Close)
	return s
}

func passesOnTheTrace(t *testing.T, conn *nats.Conn) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	fake := newFake(t)
	fake.Quirk = func(msg mcptest.Message, send func(string), usual func(mcptest.Message, func(string))) {
		if parent, ok := msg.Params.Meta["traceparent"].(string); ok {
			fake.Note(msg.Method + " " + strings.Split(parent, "-")[1])
		}
		usual(msg, send)
	}
	s := sceneOver(t, conn, readyRig(t, serveHTTP(t, fake, false).entry()))
	call := program(`await tools.t_echo({}); return "done"`)
	call.Meta = sdk.Meta{"traceparent": "00-" + trace + "-00f067aa0ba902b7-01"}
	equal(t, s.read(s.connect(nil), call), "done")
	fake.Expect(t, "tools/call "+trace)
}

func namesASlowServer(t *testing.T, conn *nats.Conn) {
	fake := newFake(t)
	r := startRig(t, object{"t": fake.Entry(mcptest.Gated, nil)})
	r.started = r.started.Add(-listPatience)
	session := sceneOver(t, conn, r).connect(nil)
	description := func() string { return must(session.ListTools(t.Context(), nil)).Tools[0].Description }
	contains(t, description(), `"t" is unavailable: it is still starting`, "A program waits")
	equal(t, strings.Contains(description(), "is empty"), false)

	fake.Touch(t, "start")
	r.wait("")
	contains(t, description(), "t_pay")
	equal(t, strings.Contains(description(), "starting"), false)
}
