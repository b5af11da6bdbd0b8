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
)

// visit is one tools/call request of a client.
type visit struct {
	*Gateway
	request *sdk.CallToolRequest
	// ctx ends when the client stops waiting, or the gateway closes.
	ctx      context.Context
	progress *progress
	ticket   *ticket
	// last is set if the answer is the run's outcome.
	last bool
	// mayAsk is set while the client's user can be asked to decide.
	mayAsk bool
}

func (g *Gateway) handler(serve func(*visit) *sdk.CallToolResult) sdk.ToolHandler {
	return func(requestCtx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		select {
		case g.open <- struct{}{}:
		default:
			return failed("Fabric is shutting down or has its limit of %d open requests. The program did not run.", maxOpenRequests), nil
		}
		ctx, cancel := context.WithCancelCause(requestCtx)
		defer cancel(nil)
		defer context.AfterFunc(g.life, func() { cancel(errClosing) })()
		way := g.wayBackOf(request)
		defer context.AfterFunc(way.ctx, func() { cancel(errClientLost) })()

		v := &visit{Gateway: g, request: request, ctx: withTraceOf(ctx, request), progress: startProgress(ctx, request), ticket: &ticket{}}
		result := serve(v)
		v.progress.stop()
		delivered := v.last && ctx.Err() == nil
		if !delivered {
			v.ticket.release()
		}
		if ctx.Err() != nil && v.ticket.id != "" {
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
		return result, nil
	}
}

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
	program, err := host.ParseInput(v.request.Params.Arguments)
	if err != nil {
		return failed("%s", err)
	}
	if program.Code != "" && v.servers.Wait(v.ctx, program.Code) != nil {
		return failed("The request ended while the MCP servers were starting. The program did not run.")
	}
	ticket, err := v.tickets.claim(program)
	if err != nil {
		return v.internal(err)
	}
	v.ticket, program.ID = ticket, ticket.id
	var earlier host.Result
	if ticket.resumed {
		earlier, _ = v.host.Status(v.ctx, ticket.id) // Run meets the same trouble, and reports it.
	}
	result, err := v.attend(func(options ...host.RunOption) (host.Result, error) {
		return v.host.Run(v.ctx, program, options...), nil
	}, true)
	answer := v.conclude(result, err)
	if ticket.resumed && v.last && (earlier.Status.Ended() || result.Status == events.StatusCancelled) {
		answer.Content = append(answer.Content, &sdk.TextContent{
			Text: "This is the outcome of an earlier run of the same program, which may not have reached you. Nothing was run again. Sending the program once more starts a new run.",
		})
	}
	return answer
}

func (v *visit) collect() *sdk.CallToolResult {
	if v.request.Params.RequestState != "" {
		return v.takeAnswer()
	}
	var args struct{ ID string }
	if json.Unmarshal(v.request.Params.Arguments, &args) != nil || args.ID == "" {
		return failed(`%s takes {"id": "…"}, the ID of a waiting run.`, resultToolName)
	}
	if refusal := v.adopt(strings.TrimSpace(args.ID)); refusal != nil {
		return refusal
	}
	return v.conclude(v.attend(v.attach, true))
}

// adopt makes the visit about a run. Attaching to another host's run would take
// it from that host, so the run must be a gateway's with this StateDir.
func (v *visit) adopt(id string) (refusal *sdk.CallToolResult) {
	if !strings.HasPrefix(id, v.tickets.prefix) {
		return unknownRun(id)
	}
	// The run may call any tool, and one that is not listed yet would be refused.
	if v.servers.Wait(v.ctx, "") != nil {
		return failed("The request ended while the MCP servers were starting. Ask for the result again.")
	}
	ticket, err := v.tickets.claimID(id)
	if err != nil {
		return v.internal(err)
	}
	v.ticket = ticket
	return nil
}

func (v *visit) attach(options ...host.RunOption) (host.Result, error) {
	return v.host.Attach(v.ctx, v.ticket.id, options...)
}

// attend serves the run until it ends or waits for a decision that the client
// cannot give within this request.
func (v *visit) attend(wait func(...host.RunOption) (host.Result, error), mayAsk bool) (host.Result, error) {
	defer v.keepTicket()()
	v.mayAsk = mayAsk && v.canAsk()
	for ; ; wait = v.attach {
		toolset, _ := v.refresh()
		result, err := wait(host.WithTools(toolset), host.LeaveRunning(), host.ReturnWhenWaiting(), host.OnProgress(v.progress.note))
		if err != nil || result.Status != events.StatusWaiting || v.ctx.Err() != nil {
			return result, err
		}
		followed := v.follow(result.ID, toolset)
		if !v.mayAsk || v.asksByResult() {
			return result, nil
		}
		v.mayAsk = v.ask(followed, result)
	}
}

// keepTicket keeps the ticket from expiring until the returned function is called.
func (v *visit) keepTicket() (stop func()) {
	ctx, cancel := context.WithCancel(v.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ok := true; ok; ok = pause(ctx, resumeWindow/60, nil) {
			v.extendTicket(resumeWindow)
		}
	}()
	return func() { cancel(); <-stopped }
}

func (v *visit) extendTicket(window time.Duration) {
	if err := v.ticket.extend(window); err != nil {
		v.log.Warn("a run's ticket cannot be renewed", "run", v.ticket.id, "error", err)
	}
}

// conclude returns what the model reads.
func (v *visit) conclude(result host.Result, err error) *sdk.CallToolResult {
	switch {
	case errors.Is(err, host.ErrNotFound):
		return unknownRun(v.ticket.id)
	case err != nil && v.ctx.Err() == nil:
		v.log.Error("a run cannot be reached", "run", v.ticket.id, "error", err)
		return failed("The run %q cannot be reached at the moment. Ask for it again with %s.", v.ticket.id, resultToolName)
	case result.Status == events.StatusWaiting:
		v.extendTicket(approvalWindow)
		return v.waiting(result)
	case !result.Status.Ended():
		return failed("Fabric stopped before the program had finished. Send exactly the same program again: it resumes, and repeats no effect.")
	}
	// After an internal error that no journal holds, the run may yet exist.
	v.last = result.Status != events.StatusInternal || result.Hash != ""
	answer := &sdk.CallToolResult{IsError: result.IsError(), Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}}
	for _, image := range result.Images {
		answer.Content = append(answer.Content, &sdk.ImageContent{MIMEType: image.MimeType, Data: image.Data})
	}
	if result.Status == events.StatusError {
		if problems := errors.Join(v.servers.Problems()...); problems != nil {
			answer.Content = append(answer.Content, &sdk.TextContent{Text: problems.Error()})
		}
	}
	return answer
}

func (v *visit) internal(cause error) *sdk.CallToolResult {
	v.log.Error("the gateway's state directory cannot be used", "error", cause)
	return failed("%s failed with an internal error. The program may not have run.", v.host.Definition().Name)
}

func unknownRun(id string) *sdk.CallToolResult {
	return failed("There is no run %.80q here. Use the ID exactly as it was given.", id)
}

func failed(format string, args ...any) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}}}
}
