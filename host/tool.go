package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
)

// Tool is a function that programs may call: a tool, or an action of a Provider.
// Func makes one from a typed Go function.
type Tool struct {
	Name        string
	Description string
	// InputSchema is the JSON Schema that arguments must satisfy. A rule that
	// the validator cannot follow is left to the tool.
	InputSchema json.RawMessage
	// OutputSchema, if set, makes the call resolve to Output.JSON instead of text.
	OutputSchema json.RawMessage

	// Repeatable marks a tool that does no harm if it runs twice. Any other is an
	// effect, and starts at most once.
	Repeatable bool
	// ReadAhead marks a tool that changes nothing, and implies Repeatable. Its calls
	// do not wait for the journal, so a node's death can lose the record of some.
	ReadAhead bool
	// Idempotent marks an effect that does no more harm the second time than the
	// first, so that the guard lets another program repeat it.
	Idempotent bool
	// Deferred marks a tool that can be called but is not declared in the section.
	Deferred bool
	// Pinned marks a tool that the section declares whatever its budget, even if it is deferred.
	Pinned bool
	// NeedsApproval holds every call until someone approves it.
	NeedsApproval bool
	// Caps bound the tool's use in every Toolset that has it.
	Caps []Cap

	// Run does the work. The program reads a tool's error unchanged, and an
	// action's only if it is a Refusal. The context ends when the run does.
	Run Handler
	// Recover, if set, is asked about an effect that was sent to a host that has
	// since been lost. That host may have run it, or may yet, so only a durable
	// record kept under Call.Key can answer. A Refusal is the call's failure, and
	// any other error means that its fate is unknown.
	Recover Handler

	inputErr, outputErr error // Why Func could not derive a schema.
}

// Handler serves one call. It may be called concurrently.
type Handler func(context.Context, Call) (Output, error)

// Output is a call's result. A tool with an OutputSchema, and any action, gives
// JSON if it is set. Any other tool gives Text, or JSON as text if there is none.
type Output struct {
	Text string
	JSON json.RawMessage
	// Images reach the program as placeholders. For an image without one, the
	// host makes one and adds it to the text. To place it elsewhere, set it to
	// Call.Placeholder and put that in Text or JSON.
	Images []Image
	// Rest is JSON for whatever else the tool has to say, best an object. A program
	// gets it by calling with { whole: true }, and is otherwise told that it is there.
	// If a handler returns it with an error, it is that error's rest.
	Rest json.RawMessage
}

// Image is a picture in a call's output or a run's result.
type Image = events.Image

// Provider is a namespace of actions, called as <provider>.<action>(args).
type Provider struct {
	Name        string
	Description string
	Actions     []Tool
}

// Call is a program's request for a tool or an action. Treat it as read-only.
type Call struct {
	// Name is a tool's exact name, or "provider.action".
	Name   string
	Action bool
	// Args is a JSON object.
	Args json.RawMessage
	// Effect is set unless the call may be sent again.
	Effect bool
	// Key is the idempotency key: the same in every attempt and on every host,
	// and in a continuation that tries a failed call again unchanged.
	// Only a call of a ReadAhead tool may get another, if its run changes nodes.
	Key string

	// Run is the run's ID, and Number counts its calls from 1.
	Run    string
	Number int
	// Tenant, Conversation and Scope come from the submission. The program
	// cannot influence them.
	Tenant       string
	Conversation string
	Scope        map[string]string
	// Approved is the decision that allowed the call, if it needed one.
	Approved *events.Decision
}

// Placeholder returns the text that stands for the image at this index of the call's Output.
func (c Call) Placeholder(index int) string {
	return fmt.Sprintf("[image %d.%d]", c.Number, index+1)
}

type callKey struct{}

// CallFrom returns the call that a tool's context belongs to, or the zero Call.
func CallFrom(ctx context.Context) Call {
	if call, ok := ctx.Value(callKey{}).(*Call); ok {
		return *call
	}
	return Call{}
}

// Hook sees a call whose arguments are valid, before it starts. It returns nil
// to allow the call, or the error of Refuse or RequireApproval. Any other error
// fails the call and goes to OnError. A hook can see one call more than once:
// again after approval, and before recovery.
type Hook func(context.Context, Call) error

// Refusal is an error whose message is meant for the program.
type Refusal struct {
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a *Refusal, for a hook, an action or a recovery function to return.
func Refuse(format string, args ...any) error {
	return &Refusal{fmt.Sprintf(format, args...)}
}

type approvalRequest struct {
	reason string
}

func (r *approvalRequest) Error() string { return "approval is required: " + r.reason }

// RequireApproval returns the error with which a hook holds a call until someone
// approves it. The approver reads the reason. Once the call is approved, this
// error allows it.
func RequireApproval(reason string) error { return &approvalRequest{reason} }

// ErrInterrupted is what an effect returns, wrapped or not, if it cannot tell
// whether it took effect. The run ends, and the model is told to check.
var ErrInterrupted = errors.New("the call was interrupted and may have run")
