package kernel

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/section"
)

// Runtime is the engine that programs run in. Package quickjs has the stock one.
// It must be safe for concurrent use.
type Runtime interface {
	// Engine identifies everything that can change what a program does. A run
	// resumes only on its own engine, or on a later stock one if it had a stock one.
	Engine() string
	// Load prepares a program and runs none of it. A program that does not
	// compile still loads, and fails its first step. An error is the runtime's
	// own fault.
	Load(Program) (Guest, error)
}

// Program is what a guest is made from.
type Program struct {
	Code     string
	Payloads map[string]string
	Settings events.Settings
	Catalog  *section.Catalog
	// Seed decides every random value that the program sees.
	Seed string
}

// Guest is one loaded program. What it does must follow from its Program, its
// inputs and the World's answers alone. One goroutine uses it at a time.
type Guest interface {
	// Step gives the program one input and runs it until it can only wait.
	//
	// If a method of the World returns an error other than a Refusal, the guest
	// stops at once, in a way that the program cannot catch, and Step returns
	// that error. Any other error is the runtime's own fault. After an error or
	// a Failure, only Close is called.
	Step(Input, World) (State, error)
	// Close frees the guest.
	Close()
}

// Input is the program's start if Call and Timer are both zero, else the answer
// to a call or a timer that came due.
type Input struct {
	// Now is the guest's clock for this step, in Unix milliseconds.
	Now int64

	Call int
	// Value is the JSON that the call resolves to, unless Error is set.
	Value json.RawMessage
	Error *string
	// Rest is JSON that the tool gave beside Value, if any.
	Rest json.RawMessage

	Timer int
}

// State is where a program stands after a step.
type State struct {
	// Returned is set from the step in which the program returned. Code that
	// waits on its calls may still run in later steps.
	Returned bool
	// Value is the return value as result text, not yet cut to size. It is nil
	// if the program returned undefined, and set only in that first step.
	Value *string
	// ValueIsJSON says that Value is the JSON of the return value, and not the value itself.
	ValueIsJSON bool
	// Failure ends the program.
	Failure *Failure
	// Unhandled is the earliest rejection that nobody has handled so far. It is
	// reported only once the program has returned, or when it has no call or
	// timer left to wait for.
	Unhandled *Failure
}

// Failure is a program's own error.
type Failure struct {
	Reason Reason
	// Message may span lines: what went wrong, then where, with the source line.
	Message string
}

func (f *Failure) Error() string {
	return "Error (" + string(f.Reason) + "): " + f.Message
}

// Reason is the kind of a Failure.
type Reason string

// The reasons for a failure.
const (
	ReasonSyntax  Reason = "syntax"
	ReasonRuntime Reason = "runtime"
	ReasonTimeout Reason = "timeout"
	ReasonMemory  Reason = "memory"
	ReasonLimit   Reason = "limit"
	ReasonRepeat  Reason = "repeat" // It was about to repeat an earlier run's effect. No Guest reports this.
)

// World is all that a guest can reach. It resolves names, checks grants and
// enforces the limits on calls, timers and logs, so a runtime need not.
type World interface {
	// Call asks for a tool or an action and returns the number that its answer
	// will carry. It reads Name as the program spelled it, Action, Args, Line
	// and Column, and keeps Args.
	Call(events.Call) (number int, err error)
	// SetTimer starts a timer and returns the ID that its input will carry.
	SetTimer(delayMS int64) (id int, err error)
	// ClearTimer stops a timer. Its input is then never given.
	ClearTimer(id int)
	// Log adds a log line.
	Log(line string)
	// Poll must be called about once a millisecond while the guest computes,
	// and at the end of each step, with the memory that the guest occupies. It
	// may block, to let other guests use the processor.
	Poll(memoryBytes int64) error
}

// Refusal is a World's answer to a request that it will not serve. The program
// gets an Error with this message, and may catch it. If it does not, the run
// fails for this Reason.
type Refusal struct {
	Reason  Reason
	Message string
}

func (r *Refusal) Error() string { return r.Message }
