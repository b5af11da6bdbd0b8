package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/terminal"
)

const (
	// From this version on, a server asks its client by returning the question,
	// and needs no session over HTTP.
	statelessVersion = "2026-07-28"
	questionKey      = "approval"

	maxCallsAsked   = 100
	maxShownChars   = 2000
	maxReasonChars  = 1000
	maxFollowedRuns = 1024
)

// The answer has no default, so a client that fills in defaults approves nothing.
var answerSchema = json.RawMessage(`{"type":"object","required":["approve"],"properties":{` +
	`"approve":{"type":"boolean","title":"Approve","description":"Let these calls start."},` +
	`"reason":{"type":"string","title":"Reason","description":"It is recorded, and after a denial the model reads it."}}}`)

// question names exactly the calls that a person was shown.
type question struct {
	Run   string `json:"run"`
	Calls []int  `json:"calls"`
}

func (v *visit) canAsk() bool {
	capabilities := v.request.ClientCapabilities()
	if v.options.NoElicitation || capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

func (v *visit) asksByResult() bool { return v.request.ProtocolVersion() >= statelessVersion }

func newQuestion(result host.Result) (question, *sdk.ElicitParams) {
	result.Pending = result.Pending[:min(len(result.Pending), maxCallsAsked)]
	var message strings.Builder
	if len(result.Pending) == 1 {
		message.WriteString("Approve this call?\n")
	} else {
		fmt.Fprintf(&message, "Approve these %d calls?\n", len(result.Pending))
	}
	for _, call := range result.Pending {
		args := fmt.Sprintf("%.*s", maxShownChars, call.Args)
		fmt.Fprintf(&message, "\n%s(%s)", terminal.Line(call.Name), terminal.Line(args))
		if more := len(call.Args) - len(args); more > 0 {
			fmt.Fprintf(&message, "\n  %d more bytes of arguments are not shown; see: fabric show %s", more, result.ID)
		}
		if call.Reason != "" {
			fmt.Fprintf(&message, "\n  %s", terminal.Line(call.Reason))
		}
	}
	return question{result.ID, result.PendingCalls()}, &sdk.ElicitParams{Message: message.String(), RequestedSchema: answerSchema}
}

// ask puts the question to the client's user, and reports whether it is worth
// asking the next one. It withdraws the question if the run ends meanwhile.
func (v *visit) ask(followed context.Context, result host.Result) bool {
	ctx, cancel := context.WithCancel(v.ctx)
	defer cancel()
	defer context.AfterFunc(followed, cancel)()
	v.progress.say("waiting for approval")
	q, params := newQuestion(result)
	answer, err := v.request.Session.Elicit(ctx, params)
	return err == nil && v.decide(q, answer)
}

// takeAnswer serves a request that a client repeats with its user's answer. The
// answer lies outside the tool's arguments, which are all that a model writes.
func (v *visit) takeAnswer() *sdk.CallToolResult {
	q, err := v.tickets.openQuestion(v.request.Params.RequestState)
	if err != nil {
		return failed("The request's state is not one that Fabric gave out.")
	}
	if refusal := v.adopt(q.Run); refusal != nil {
		return refusal
	}
	answer, _ := v.request.Params.InputResponses[questionKey].(*sdk.ElicitResult)
	return v.conclude(v.attend(v.attach, answer != nil && v.canAsk() && v.decide(q, answer)))
}

// decide records the answer, and reports whether it was a decision.
func (v *visit) decide(q question, answer *sdk.ElicitResult) bool {
	approve, answered := answer.Content["approve"].(bool)
	if answer.Action != "decline" && (answer.Action != "accept" || !answered) {
		return false
	}
	client := cmp.Or(v.request.ClientInfo(), &sdk.Implementation{})
	reason, _ := answer.Content["reason"].(string)
	record := v.host.Deny
	if approve && answer.Action == "accept" {
		record = v.host.Approve
	}
	_, err := record(v.ctx, q.Run, host.Decision{
		Calls:  q.Calls,
		By:     fmt.Sprintf("mcp:%.40s", terminal.Line(cmp.Or(client.Name, "client"))),
		Reason: fmt.Sprintf("%.*s", maxReasonChars, reason),
	})
	if err != nil && v.ctx.Err() == nil {
		v.log.Warn("a decision from the MCP client was not recorded", "run", q.Run, "error", err)
	}
	return err == nil
}

// waiting returns the question for the client, or else tells the model how to go on.
func (v *visit) waiting(result host.Result) *sdk.CallToolResult {
	if v.mayAsk && v.asksByResult() {
		q, params := newQuestion(result)
		state, err := v.tickets.signQuestion(q)
		if err == nil {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{questionKey: params}, RequestState: state}
		}
		v.log.Error("the gateway's state directory cannot be used, so the client's user is not asked", "error", err)
	}
	return failed("%s\nOnly a person can decide. Ask the user to run `fabric approve %[2]s` or `fabric deny %[2]s`. Afterwards, call %s with {\"id\": %[2]q} to get the result.",
		result.Text, result.ID, resultToolName)
}

// follow serves a waiting run for as long as the gateway lives, so that it goes
// on as soon as it is decided. The context ends when the run does.
func (g *Gateway) follow(id string, toolset *host.Toolset) context.Context {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ctx := g.followed[id]; ctx != nil {
		return ctx
	}
	if len(g.followed) == maxFollowedRuns {
		return g.life // The run goes on when its result is asked for.
	}
	ctx, ended := context.WithCancel(g.life)
	g.followed[id] = ctx
	go func() {
		defer ended()
		if _, err := g.host.Attach(ctx, id, host.WithTools(toolset), host.LeaveRunning()); err != nil && ctx.Err() == nil {
			g.log.Warn("a waiting run cannot be followed", "run", id, "error", err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.followed, id)
	}()
	return ctx
}
