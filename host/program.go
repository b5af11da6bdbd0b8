package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// Program is a submission. Its JSON form is the tool's input, so decoding a
// model's arguments into it sets no ID, conversation or scope.
type Program struct {
	// Code is the body of an async TypeScript function.
	Code string `json:"code"`
	// Payloads are read by the program as π.<key>.
	Payloads map[string]string `json:"payloads,omitempty"`
	// Continues is the ID of an ended run of the same conversation and scope. Its
	// effects that ran give their results again, and reach no tool. It needs
	// Config.OfferContinues, as Again does.
	Continues string `json:"continues,omitempty"`
	// Again names tools whose effects are to run afresh, despite Continues and the guard.
	Again []string `json:"again,omitempty"`

	// ID names the run. Submitting it again never starts a second run. Empty
	// means a random one, which a restarted host could not find again.
	ID string `json:"-"`
	// Conversation and Scope are passed to hooks and tools with every call.
	Conversation string            `json:"-"`
	Scope        map[string]string `json:"-"`
	// Timeout, if set, replaces Limits.Timeout for this run.
	Timeout time.Duration `json:"-"`

	fromModel bool
}

// ParseInput decodes a model's arguments for the tool. The error is fit for the model to read.
func ParseInput(input json.RawMessage) (Program, error) {
	var fields struct {
		Code     *string           `json:"code"`
		Payloads map[string]string `json:"payloads"`
	}
	if err := json.Unmarshal(input, &fields); err != nil || fields.Code == nil {
		return Program{}, errors.New(`the input must be an object with "code", a string, and optionally "payloads", an object of strings`)
	}
	var repair struct {
		Continues string   `json:"continues"`
		Again     []string `json:"again"`
	}
	if err := json.Unmarshal(input, &repair); err != nil {
		return Program{}, errors.New(`"continues" must be a run's ID, as a string, and "again" a list of tools' names`)
	}
	return Program{Code: *fields.Code, Payloads: fields.Payloads, Continues: strings.TrimSpace(repair.Continues), Again: repair.Again, fromModel: true}, nil
}

func (p Program) repairs() bool { return p.Continues != "" || len(p.Again) > 0 }

func (p Program) check(config *Config) error {
	// To ignore them would repeat effects. Without a conversation, a model could
	// read what another's run did.
	if p.repairs() && (!config.OfferContinues || p.fromModel && p.Conversation == "") {
		return errors.New(`"continues" and "again" are not offered here; send a program that does only what is left to do`)
	}
	if p.Timeout < 0 || p.Timeout%time.Millisecond != 0 {
		return fmt.Errorf("the timeout must be a positive, whole number of milliseconds, not %v", p.Timeout)
	}
	if err := wire.CheckID("run ID", p.ID); err != nil {
		return err
	}
	if p.Conversation != "" {
		if err := wire.CheckID("conversation ID", p.Conversation); err != nil {
			return err
		}
	}
	if len(p.Code) > events.MaxCodeBytes {
		return fmt.Errorf("the code has %d bytes, and the limit is %d (1 MiB); pass large text in payloads", len(p.Code), events.MaxCodeBytes)
	}
	if !utf8.ValidString(p.Code) {
		return errors.New("the code is not UTF-8 text")
	}
	size := 0
	for key, value := range p.Payloads {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("the payload %.80q is not UTF-8 text; encode binary data, as base64 for instance", key)
		}
		size += len(value)
	}
	if size > events.MaxPayloadBytes {
		return fmt.Errorf("the payloads have %d bytes, and the limit is %d (8 MiB)", size, events.MaxPayloadBytes)
	}
	for key, value := range p.Scope {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("the scope's %.80q is not UTF-8 text", key)
		}
	}
	return nil
}

// Result says where a run stands. Once Status.Ended, it is the run's outcome.
type Result struct {
	ID     string        `json:"id"`
	Status events.Status `json:"status"`
	// Text is what the model reads.
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// Hash is that of the journal's last commit. It is empty until the run has
	// ended, and for a result that no journal holds.
	Hash string `json:"hash,omitempty"`
	// Pending lists the calls that await a decision.
	Pending []events.Pending `json:"pending,omitempty"`
	// Decisions, after Approve or Deny, say what stands for each call.
	Decisions []events.Decision `json:"decisions,omitempty"`
	// InDoubt numbers the effects that may have run when the run ended. See Settle.
	InDoubt []int `json:"inDoubt,omitempty"`
	// Waits lists the calls of fabric.sleep and fabric.waitFor that a parked run is in.
	Waits []events.Call `json:"waits,omitempty"`
	// OutcomeData has the return value and the calls of a run that has ended.
	events.OutcomeData
}

// IsError reports whether the model should get Text as the tool's error.
func (r Result) IsError() bool { return r.Status != events.StatusOK }

// result turns a node's State into a Result that always has a text.
func (h *Host) result(id string, state wire.State) Result {
	result := Result{
		ID: id, Status: state.Status, Text: state.Text, Images: state.Images,
		Hash: state.Hash, Pending: state.Pending, Decisions: state.Decisions, Waits: state.Waits, OutcomeData: state.OutcomeData, InDoubt: state.InDoubt,
	}
	switch {
	case state.Status.Ended():
	case state.Status == events.StatusWaiting:
		result.Text = h.waitingText(id, state.Pending)
	case state.Status == events.StatusSleeping:
		result.Text = h.sleepingText(id, state.Waits)
	default:
		result.Text = fmt.Sprintf("%s has not finished. The run's ID is %q.", h.config.ToolName, id)
	}
	return result
}

const maxListedCalls = 20

func (h *Host) sleepingText(id string, waits []events.Call) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s is sleeping. It waits for:\n", h.config.ToolName)
	for _, wait := range waits[:min(len(waits), maxListedCalls)] {
		until := time.UnixMilli(wait.Until).UTC().Format(time.RFC3339)
		if name := wait.MessageName(); name != "" {
			fmt.Fprintf(&text, "  the event %q, until %s\n", name, until)
		} else {
			fmt.Fprintf(&text, "  the time %s\n", until)
		}
	}
	if more := len(waits) - maxListedCalls; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	fmt.Fprintf(&text, "The run %q goes on by itself. Do not send the program again.", id)
	return text.String()
}

func (h *Host) waitingText(id string, pending []events.Pending) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s is waiting for approval. These calls have not started:\n", h.config.ToolName)
	for _, call := range pending[:min(len(pending), maxListedCalls)] {
		fmt.Fprintf(&text, "  %s\n", spellCall(call.Name, call.Args))
	}
	if more := len(pending) - maxListedCalls; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	fmt.Fprintf(&text, "The run %q goes on once someone decides. Do not send the program again.", id)
	return text.String()
}

// RunOption changes how Run, Submit or Attach serves a run.
type RunOption func(*runOptions)

type runOptions struct {
	tools              *Toolset
	leaveRunning       bool
	returnWhenWaiting  bool
	returnWhenSleeping bool
	onWaiting          func(context.Context, Result)
	onProgress         func(Progress)
}

// WithTools serves the run with these tools instead of the host's.
func WithTools(tools *Toolset) RunOption { return func(o *runOptions) { o.tools = tools } }

// LeaveRunning makes the end of the context stop the wait instead of cancelling
// the run. Unless it was waiting or sleeping, or a pool serves it, the run then
// parks at its next call until a host submits or attaches to it.
func LeaveRunning() RunOption { return func(o *runOptions) { o.leaveRunning = true } }

// ReturnWhenWaiting stops the wait, with the status "waiting", once the run can
// only wait for approval. The host still serves the run when it goes on, and
// Attach, Status and WatchOutcomes give its outcome.
func ReturnWhenWaiting() RunOption { return func(o *runOptions) { o.returnWhenWaiting = true } }

// ReturnWhenSleeping is ReturnWhenWaiting for the status "sleeping", which a run
// has once it can only wait for an event, or sleep for more than a few seconds.
func ReturnWhenSleeping() RunOption { return func(o *runOptions) { o.returnWhenSleeping = true } }

// returnsAt reports whether the caller stops waiting at a status that is no outcome.
func (o *runOptions) returnsAt(status events.Status) bool {
	return o.returnWhenWaiting && status == events.StatusWaiting || o.returnWhenSleeping && status == events.StatusSleeping
}

// OnWaiting calls notify when calls that it has not yet been told of await
// approval. The status is still "running" if the run has other work. It is
// called on another goroutine, one call at a time, so it may ask a person and
// decide. Its context ends with the wait.
func OnWaiting(notify func(context.Context, Result)) RunOption {
	return func(o *runOptions) { o.onWaiting = notify }
}

// OnProgress calls notify as this host starts and finishes the run's calls. It
// is called by the waiting goroutine and delays no call. If it falls behind, it
// misses reports.
func OnProgress(notify func(Progress)) RunOption {
	return func(o *runOptions) { o.onProgress = notify }
}

// Progress reports that a call started or finished.
type Progress struct {
	Call Call
	// Done is set if the call finished, and Failed if it did so without a result.
	Done, Failed bool
	// Started and Finished count the run's calls on this host during this wait.
	Started, Finished int
}
