package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const (
	// cancelGrace is how long a dropped HTTP request may still be followed by a
	// notice that the client meant to cancel.
	cancelGrace = 2 * time.Second
	cancelTime  = 15 * time.Second
)

var (
	errClientLost = errors.New("the client's connection was lost")
	errClosing    = errors.New("the gateway is closing")
	errFull       = fmt.Errorf("Fabric is shutting down or has its limit of %d open requests", maxOpenRequests) //nolint:staticcheck // A proper noun.
)

// visit is one request of a client about a run.
type visit struct {
	*Gateway
	request *sdk.CallToolRequest
	client  *client
	// ctx ends when the client stops waiting, or the gateway closes.
	ctx      context.Context
	progress *progress
	ticket   *ticket
	// The answer is due at due if the run is known to exist, and otherwise at latest.
	// A run that sleeps beyond horizon is not waited for.
	due, latest, horizon time.Time
	// handle is set if the client takes a task for an answer, and task once there is one.
	handle *reply
	task   *taskID
	// last is set if the answer is the run's outcome.
	last bool
	// earlier is set if the outcome is not this request's doing.
	earlier bool
	// looking is set if the request only asks after a run, which then outlasts it.
	looking bool
	// mayAsk is set while the client's user can be asked to decide.
	mayAsk bool
}

func (g *Gateway) handler(serve func(*visit) *sdk.CallToolResult) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result, err := g.receive(ctx, request, func(v *visit) (sdk.Result, error) { return serve(v), nil })
		if err != nil {
			return failed("%s. The program did not run.", err), nil
		}
		return result.(*sdk.CallToolResult), nil
	}
}

func (g *Gateway) receive(requestCtx context.Context, request *sdk.CallToolRequest, serve func(*visit) (sdk.Result, error)) (sdk.Result, error) {
	select {
	case g.open <- struct{}{}:
	default:
		return nil, errFull
	}
	ctx, cancel := context.WithCancelCause(requestCtx)
	defer cancel(nil)
	defer context.AfterFunc(g.life, func() { cancel(errClosing) })()
	way := g.wayBackOf(request)
	defer context.AfterFunc(way.ctx, func() { cancel(errClientLost) })()

	v := &visit{Gateway: g, request: request, ctx: withTraceOf(ctx, request), progress: startProgress(ctx, request), ticket: &ticket{}}
	v.client = g.clients.of(request)
	v.handle, _ = ctx.Value(handleKey{}).(*reply)
	v.answerWithin(g.options.AnswerWithin)
	result, err := serve(v)
	v.progress.stop()
	delivered := v.last && ctx.Err() == nil
	if !delivered {
		v.ticket.release()
	}
	if ctx.Err() != nil && v.ticket.id != "" && !v.looking && (v.task == nil || v.handle != nil) { // A task outlasts the requests about it.
		v.cancelIfAsked(requestCtx)
	}
	// The SDK ends this context once it has written the answer, or failed to. Until
	// then, a crash must still find the ticket.
	context.AfterFunc(requestCtx, func() {
		if delivered && cancelledPlainly(requestCtx) && !way.broken.Load() {
			v.ticket.redeem()
		}
		v.ticket.release()
		<-g.open
	})
	return result, err
}

func (v *visit) answerWithin(patience time.Duration) {
	v.latest = time.Now().Add(patience + answerGrace)
	switch {
	case v.handle == nil:
	case v.stateless():
		patience = min(patience, taskAfter)
	default:
		patience = 0
	}
	v.due = time.Now().Add(patience)
	v.horizon = v.due
}

func (v *visit) stateless() bool { return v.request.ProtocolVersion() >= statelessVersion }

// withTraceOf makes the run, and so its calls, a part of the client's trace.
func withTraceOf(ctx context.Context, request *sdk.CallToolRequest) context.Context {
	fields := propagation.MapCarrier{}
	for _, name := range (propagation.TraceContext{}).Fields() {
		fields[name], _ = request.Params.Meta[name].(string)
	}
	return propagation.TraceContext{}.Extract(ctx, fields)
}

// cancelledPlainly tells a client's cancellation, or a finished request, from a
// broken connection, to which the SDK gives a cause.
func cancelledPlainly(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.Canceled)
}

func (v *visit) cancelIfAsked(requestCtx context.Context) {
	if errors.Is(context.Cause(v.ctx), errClientLost) {
		pause(v.life, cancelGrace, requestCtx.Done())
	}
	if !cancelledPlainly(requestCtx) || errors.Is(context.Cause(v.ctx), errClosing) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(requestCtx), cancelTime)
	defer cancel()
	if _, err := v.host.Cancel(ctx, v.ticket.id, "the MCP client cancelled the request"); err != nil && !errors.Is(err, host.ErrNotFound) {
		v.log.Warn("a run could not be cancelled, and is left parked", "run", v.ticket.id, "error", err)
	}
}

func (v *visit) execute() *sdk.CallToolResult {
	if v.request.Params.RequestState != "" {
		return v.takeAnswer()
	}
	program, err := v.parseInput(v.request.Params.Arguments)
	if err != nil {
		return failed("%s", err)
	}
	if program.Code != "" && !v.awaitServers(program.Code, v.latest) {
		return failed("The MCP servers are still starting. The program did not run, so send it again.")
	}
	// The node refuses another's run in the words that it has for an unknown one.
	conversation := v.client.conversation()
	if v.mayName(program.Continues) {
		conversation = conversationOf(program.Continues)
	}
	ticket, err := v.tickets.claim(program, newRunID(conversation), func(id string) bool { return v.client.mayEnter(conversationOf(id)) })
	if err != nil {
		return v.internal(err)
	}
	v.ticket, program.ID, program.Conversation = ticket, ticket.id, conversationOf(ticket.id)
	if err := v.client.enter(program.Conversation); err != nil {
		return v.internal(err)
	}
	v.client.join(program.Conversation)
	wait := func(ctx context.Context, options ...host.RunOption) (host.Result, error) {
		return v.host.Run(ctx, program, options...), nil
	}
	// A run that exists is attached to. Another release, or other flags, may have
	// started it, and then a second submission would not match the first.
	if ticket.resumed {
		if before, err := v.status(ticket.id); err == nil { // Run meets any other trouble too, and reports it.
			wait, v.earlier = v.attach, before.Status.Ended()
		}
	}
	result, err := v.attend(wait, true)
	v.earlier = v.earlier || ticket.resumed && result.Status == events.StatusCancelled
	return v.conclude(result, err)
}

func (v *visit) collect() *sdk.CallToolResult {
	v.looking = true
	if v.request.Params.RequestState != "" {
		return v.takeAnswer()
	}
	var args struct{ ID string }
	if json.Unmarshal(v.request.Params.Arguments, &args) != nil || args.ID == "" {
		return failed(`%s takes {"id": "…"}, the ID of an unfinished run.`, resultToolName)
	}
	if refusal := v.adopt(strings.TrimSpace(args.ID)); refusal != nil {
		return refusal
	}
	v.horizon = v.due.Add(nearWake)
	return v.conclude(v.attend(v.attach, true))
}

func (v *visit) awaitServers(code string, until time.Time) bool {
	ctx, cancel := context.WithDeadline(v.ctx, until)
	defer cancel()
	return v.servers.Wait(ctx, code) == nil
}

func (v *visit) status(id string) (host.Result, error) {
	ctx, cancel := context.WithDeadline(v.ctx, v.latest)
	defer cancel()
	return v.host.Status(ctx, id)
}

// mayName reports whether the client may continue or collect a run. Attaching to
// another host's run would take it from that host, so it must be a gateway's with
// this StateDir.
func (v *visit) mayName(id string) bool {
	conversation := conversationOf(id)
	if conversation == "" || v.client.owns(conversation) {
		return conversation != ""
	}
	// A client that connects again can overtake the end of its last connection.
	for deadline := time.Now().Add(handoverTime); !v.client.mayEnter(conversation); {
		if time.Now().After(deadline) || !pause(v.ctx, handoverTime/10, nil) {
			return false
		}
	}
	// A mistyped ID must not lead the client out of its conversation.
	_, err := v.status(id)
	return !errors.Is(err, host.ErrNotFound)
}

// adopt makes the visit about a run.
func (v *visit) adopt(id string) (refusal *sdk.CallToolResult) {
	if !v.mayName(id) {
		return unknownRun(id)
	}
	// The run may call any tool, and one that is not listed yet would be refused.
	if !v.awaitServers("", v.latest) {
		return failed("The MCP servers are still starting. Ask for the result again.")
	}
	if err := v.takeTicket(id); err != nil {
		return v.internal(err)
	}
	return nil
}

func (v *visit) takeTicket(id string) error {
	ticket, err := v.tickets.claimID(id)
	if err != nil {
		return err
	}
	v.ticket = ticket
	return v.client.enter(conversationOf(id))
}
