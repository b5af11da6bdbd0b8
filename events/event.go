// Package events defines what a run's journal holds, and how it is encoded.
// It does no I/O.
//
// A journal is a chain of commits, each of one or more events. It opens with a
// header and ends with an outcome. An intent without a result may already have
// taken effect.
package events

import (
	"encoding/json"
	"strings"
)

// Event is one thing that happened to a run. Exactly one pointer is set.
type Event struct {
	// At is in Unix milliseconds and never falls within a journal. The guest's
	// clock is the At of the last input that it was given.
	At int64 `json:"at"`
	// Clock replaces At as the guest's clock, while a continuation retraces the
	// path of the runs before it.
	Clock int64 `json:"clock,omitempty"`

	Header   *Header   `json:"header,omitempty"`
	Intent   *Intent   `json:"intent,omitempty"`
	Void     *Void     `json:"void,omitempty"`
	Recover  *Recover  `json:"recover,omitempty"`
	Result   *Result   `json:"result,omitempty"`
	Timer    *Timer    `json:"timer,omitempty"`
	Resume   *Resume   `json:"resume,omitempty"`
	Steady   *Steady   `json:"steady,omitempty"`
	Attach   *Attach   `json:"attach,omitempty"`
	Park     *Park     `json:"park,omitempty"`
	Wake     *Wake     `json:"wake,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	Withdraw *Withdraw `json:"withdraw,omitempty"`
	Message  *Message  `json:"message,omitempty"`
	Continue *Continue `json:"continue,omitempty"`
	Cancel   *Cancel   `json:"cancel,omitempty"`
	Stop     *Stop     `json:"stop,omitempty"`
	Outcome  *Outcome  `json:"outcome,omitempty"`
}

// Type is the event's JSON key, or "" if this release does not know it.
func (e Event) Type() string {
	switch {
	case e.Header != nil:
		return "header"
	case e.Intent != nil:
		return "intent"
	case e.Void != nil:
		return "void"
	case e.Recover != nil:
		return "recover"
	case e.Result != nil:
		return "result"
	case e.Timer != nil:
		return "timer"
	case e.Resume != nil:
		return "resume"
	case e.Steady != nil:
		return "steady"
	case e.Attach != nil:
		return "attach"
	case e.Park != nil:
		return "park"
	case e.Wake != nil:
		return "wake"
	case e.Approval != nil:
		return "approval"
	case e.Decision != nil:
		return "decision"
	case e.Withdraw != nil:
		return "withdraw"
	case e.Message != nil:
		return "message"
	case e.Continue != nil:
		return "continue"
	case e.Cancel != nil:
		return "cancel"
	case e.Stop != nil:
		return "stop"
	case e.Outcome != nil:
		return "outcome"
	}
	return ""
}

// Call is a program's request to its host.
type Call struct {
	// Number counts from 1, in the order that the program made its calls.
	Number int `json:"call"`
	// Name is a tool's exact name, or "provider.action".
	Name   string          `json:"name"`
	Action bool            `json:"action,omitempty"`
	Args   json.RawMessage `json:"args"`
	// Effect marks a call that is not repeatable.
	Effect bool `json:"effect,omitempty"`
	// Until is set for ActionSleep and ActionWaitFor: when the wait is over, in Unix milliseconds.
	Until int64 `json:"until,omitempty"`
	// Line and Column place the call in the program's source, counting from 1.
	// They are zero when unknown.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// Intent says that a call is about to be sent. For an effect, a later attempt
// is recorded only once the one before is known never to have started.
type Intent struct {
	Call
	Attempt int `json:"attempt"`
	// Host is the instance that the call goes to.
	Host string `json:"host"`
	// StartBy is the time after which that instance may not start the effect,
	// in milliseconds on its own monotonic clock.
	StartBy int64 `json:"startBy,omitempty"`
	// Key is the idempotency key, if it is an earlier run's and not Header.CallKey.
	Key string `json:"key,omitempty"`
	// Inherits and Retries number one of the inheritance's inputs, from 1. With
	// Inherits the call is not sent, and that input's result follows. With Retries it
	// is sent in place of that input, which failed or never started.
	Inherits int `json:"inherits,omitempty"`
	Retries  int `json:"retries,omitempty"`
}

// Void says that an attempt has not started and never will.
type Void struct {
	Call    int `json:"call"`
	Attempt int `json:"attempt"`
}

// Recover says that an instance is about to be asked to recover an effect whose
// host is gone. That may complete the effect, so no Void follows it.
type Recover struct {
	Call int    `json:"call"`
	Host string `json:"host"`
	// StartBy is as in Intent, on this instance's clock.
	StartBy int64 `json:"startBy"`
}

// Result settles a call. With neither Error nor Unknown, it is a success.
type Result struct {
	Call int `json:"call"`
	// Value is JSON. A tool's text is a JSON string.
	Value  json.RawMessage `json:"value,omitempty"`
	Images []Image         `json:"images,omitempty"`
	// Rest is JSON that the tool gave beside Value. A program gets it only by asking.
	Rest json.RawMessage `json:"rest,omitempty"`
	// Error is the message that the program's promise rejects with.
	Error *string `json:"error,omitempty"`
	// Unstarted marks an Error that refused the call before its tool was reached.
	Unstarted bool `json:"unstarted,omitempty"`
	// Unknown marks a call whose fate cannot be learned. It ends the run.
	Unknown bool `json:"unknown,omitempty"`
	// Message numbers the message that ActionWaitFor got, counting from the first inherited one.
	Message int `json:"message,omitempty"`
	// Host is the instance that answered, if one did.
	Host string `json:"host,omitempty"`
}

// Ran reports whether the call, which has that name, took place, even if its result was
// too large to keep. Nodes and hosts of every release word that error alike.
func (r *Result) Ran(name string) bool {
	return !r.Unknown && (r.Error == nil || strings.HasPrefix(*r.Error, name+" ran, but "))
}

// Image is a picture in a tool's result. The program sees only its placeholder.
type Image struct {
	Placeholder string `json:"placeholder"`
	MimeType    string `json:"mimeType"`
	Data        []byte `json:"data"`
}

// Timer says that one of the program's timers came due.
type Timer struct {
	ID int `json:"id"`
	// DelayMS is what the program asked for. Format 1 does not have it.
	DelayMS *int64 `json:"delayMs,omitempty"`
	// Inherits is as in Intent.
	Inherits int `json:"inherits,omitempty"`
}

// Resume is the first event of a new owner. Storing it fences the old one.
type Resume struct {
	Cause ResumeCause `json:"cause"`
}

// ResumeCause says why a run needed a new owner.
type ResumeCause string

// The causes of a resume.
const (
	ResumeTakeover ResumeCause = "takeover" // The owner was silent.
	ResumeHandover ResumeCause = "handover" // The owner gave the run up, or it had none.
	ResumeCrash    ResumeCause = "crash"    // The run's actor panicked.
)

// Steady says that an owner has run the program as far as it can go, so the run
// is not what killed the owners before.
type Steady struct {
	// Engine is set if the run goes on under a later engine than it had, whose
	// replay has reproduced every recorded call.
	Engine string `json:"engine,omitempty"`
}

// Attach names the host instance that serves the run from here on.
type Attach struct {
	Host string `json:"host"`
}

// Park says that the run left memory, because it can only wait.
type Park struct {
	For Wait `json:"for"`
	// Expires is when the wait is given up, in Unix milliseconds.
	Expires int64 `json:"expires"`
	// Host, Pool and Engine repeat what may end the wait, and Pending lists the
	// calls that await a decision, so that the last commit describes the wait.
	Host    string    `json:"host,omitempty"`
	Pool    string    `json:"pool,omitempty"`
	Engine  string    `json:"engine,omitempty"`
	Pending []Pending `json:"pending,omitempty"`
	// Waits lists the pending calls of ActionSleep and ActionWaitFor, or the first hundred to end.
	Waits []Call `json:"waits,omitempty"`
}

// Status returns the status of a run whose last event is this park.
func (p *Park) Status() Status {
	switch p.For {
	case WaitApproval:
		return StatusWaiting
	case WaitSleep:
		return StatusSleeping
	}
	return StatusParked
}

// Wait is what a parked run waits for.
type Wait string

// The things that a run can wait for.
const (
	WaitHost     Wait = "host"
	WaitApproval Wait = "approval"
	WaitEngine   Wait = "engine"
	WaitSleep    Wait = "sleep" // A time, or a message.
)

// Wake ends a park and queues the run. Like Resume, it makes its writer the owner.
type Wake struct {
	Expired bool `json:"expired,omitempty"`
}

// Approval asks a person to decide on a call, which has not started.
type Approval struct {
	Call   int    `json:"call"`
	Reason string `json:"reason,omitempty"`
	// Expires is when the call is denied unasked, in Unix milliseconds.
	Expires int64 `json:"expires"`
}

// Pending is a call that awaits a decision.
type Pending struct {
	Call
	Reason  string `json:"reason,omitempty"`
	Expires int64  `json:"expires"`
}

// Decision answers an Approval. A denial is followed by the call's Result.
type Decision struct {
	Call     int    `json:"call"`
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	Reason   string `json:"reason,omitempty"`
}

// Cancel asks that the run stop.
type Cancel struct {
	Reason string `json:"reason,omitempty"`
}

// Stop fixes how the run ends while its effects in flight are revoked. The
// outcome follows from it and from the calls' results, without the program.
type Stop struct {
	Status Status `json:"status"`
	Cut    Cut    `json:"cut,omitempty"`
	Logs   string `json:"logs,omitempty"`
	// Text is the program's return value, or the line that says what went wrong.
	Text  string `json:"text,omitempty"`
	Fault string `json:"fault,omitempty"`
	// Value is the JSON for OutcomeData.Value. Format 1 has neither of these.
	Value        string `json:"value,omitempty"`
	ValueOmitted bool   `json:"valueOmitted,omitempty"`
}

// Outcome is the end of a run.
type Outcome struct {
	Status Status `json:"status"`
	// Text is what the model reads.
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// Cut is set if something outside the program ended it. The cut fell after
	// the commit's Steps.
	Cut Cut `json:"cut,omitempty"`
	// Fault explains StatusInternal to the host. The model never reads it.
	Fault string `json:"fault,omitempty"`
	// Called names each tool and action that the run called, once.
	Called []string `json:"called,omitempty"`
	// InDoubt numbers the effects that may have run. The first release left it out.
	InDoubt []int `json:"inDoubt,omitempty"`
	OutcomeData
}

// Cut names what ended a program from outside.
type Cut string

// The things that can cut a program short.
const (
	CutDeadline Cut = "deadline" // Its time ran out.
	CutLinger   Cut = "linger"   // It had returned, and its repeatable calls took too long.
	CutCancel   Cut = "cancel"
	CutUnknown  Cut = "unknown" // An effect's fate could not be learned.
	CutLimit    Cut = "limit"   // Its journal grew too large.
	CutExpiry   Cut = "expiry"  // It was parked for too long.
	CutRefusal  Cut = "refusal" // It could not be resumed.
	CutRepeat   Cut = "repeat"  // It was about to repeat an earlier run's effect.
	CutFault    Cut = "fault"   // Fabric failed.
)

// Status is where a run stands.
type Status string

// The statuses of a run that has not ended.
const (
	StatusRunning  Status = "running"
	StatusWaiting  Status = "waiting"  // Parked until someone decides on its calls.
	StatusSleeping Status = "sleeping" // Parked until a time, or a message.
	StatusParked   Status = "parked"   // Parked until its host or its engine is back.
)

// The statuses of an outcome.
const (
	StatusOK          Status = "ok"
	StatusError       Status = "error"
	StatusInterrupted Status = "interrupted"
	StatusRefused     Status = "refused"
	StatusCancelled   Status = "cancelled"
	StatusInternal    Status = "internal"
)

// Ended reports whether the status is that of an outcome.
func (s Status) Ended() bool {
	return s != "" && s != StatusRunning && s != StatusWaiting && s != StatusParked && s != StatusSleeping
}
