package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/terminal"
)

const (
	// From this version on, a server asks its client by returning the question,
	// and needs no session over HTTP.
	statelessVersion = "2026-07-28"
	questionKey      = "approval"

	maxCallsAsked  = 100
	maxShownChars  = 2000
	maxReasonChars = 1000
	// askAgainAfter is how long a task leaves a user alone who dismissed its question.
	askAgainAfter = time.Hour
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

// inquiry is a question that a session's user has been asked.
type inquiry struct {
	withdraw context.CancelFunc
	// decided is set before closed is.
	decided bool
	closed  chan struct{}
}

type inquiryKey struct {
	session *sdk.ServerSession
	run     string
	call    int
}

// ask waits for the user's answer, and reports whether it is worth asking the next
// question. If the request's answer falls due first, the question stays open.
func (v *visit) ask(followed context.Context, result host.Result) bool {
	v.progress.say("waiting for approval")
	asked := v.openQuestion(followed, result)
	select {
	case <-asked.closed:
		return asked.decided
	case <-v.ctx.Done():
		asked.withdraw()
	case <-time.After(time.Until(v.due)):
	}
	return false
}

// openQuestion puts the question to the client's user, unless it is open already.
// It is withdrawn if the run goes on without it.
func (v *visit) openQuestion(followed context.Context, result host.Result) *inquiry {
	q, params := newQuestion(result)
	key := inquiryKey{v.request.Session, q.Run, slices.Max(append([]int{0}, q.Calls...))}
	v.mu.Lock()
	defer v.mu.Unlock()
	if asked := v.inquiries[key]; asked != nil {
		return asked
	}
	// The request's context has the SDK ask on that request's stream, which a poll ends at once.
	parent, polled := context.WithoutCancel(v.ctx), v.task != nil
	if polled {
		parent, params.Meta = v.life, sdk.Meta{relatedTaskKey: map[string]string{"taskId": v.task.String()}}
	}
	ctx, withdraw := context.WithCancel(parent)
	asked := &inquiry{withdraw: withdraw, closed: make(chan struct{})}
	v.inquiries[key] = asked
	go func() {
		defer withdraw()
		defer context.AfterFunc(followed, withdraw)()
		answer, err := key.session.Elicit(ctx, params)
		asked.decided = err == nil && v.decide(ctx, q, answer)
		if polled && !asked.decided { // Each poll would ask again.
			pause(ctx, askAgainAfter, nil)
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.inquiries, key)
		close(asked.closed)
	}()
	return asked
}

// signedQuestion is for a client that returns with the answer. The state is empty after a failure.
func (v *visit) signedQuestion(result host.Result) (state string, _ *sdk.ElicitParams) {
	q, params := newQuestion(result)
	state, err := v.tickets.signQuestion(q)
	if err != nil {
		v.log.Error("the gateway's state directory cannot be used, so the client's user is not asked", "error", err)
		return "", nil
	}
	return state, params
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
	return v.conclude(v.attend(v.attach, answer != nil && v.canAsk() && v.decide(v.ctx, q, answer)))
}

// decide records the answer, and reports whether it was a decision.
func (v *visit) decide(ctx context.Context, q question, answer *sdk.ElicitResult) bool {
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
	_, err := record(ctx, q.Run, host.Decision{
		Calls:  q.Calls,
		By:     fmt.Sprintf("mcp:%.40s", terminal.Line(cmp.Or(client.Name, "client"))),
		Reason: fmt.Sprintf("%.*s", maxReasonChars, reason),
	})
	if err != nil && ctx.Err() == nil {
		v.log.Warn("a decision from the MCP client was not recorded", "run", q.Run, "error", err)
	}
	return err == nil
}

func howToDecide(id string) string {
	return fmt.Sprintf("Only a person can decide. Ask the user to run `fabric approve %[1]s` or `fabric deny %[1]s`.", id)
}
