// Package timeline lays a journal out for a person to read. It needs no engine,
// and makes what it can of a live or damaged run. Its texts are as untrusted as
// the journal's.
package timeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// Timeline is a run. Its times are in Unix milliseconds.
type Timeline struct {
	Tenant string        `json:"tenant"`
	Run    string        `json:"id"`
	Status events.Status `json:"status"`
	// Header is empty if the journal is too damaged to have one.
	Header  events.Header `json:"header"`
	Started int64         `json:"started"`
	// Last is the time of the last event.
	Last      int64           `json:"last"`
	ChargedMS int64           `json:"chargedMs"`
	Commits   int             `json:"commits"`
	Hash      string          `json:"hash"`
	Takeovers int             `json:"takeovers"`
	Outcome   *events.Outcome `json:"outcome,omitempty"`
	// Park is set while the run is parked.
	Park *events.Park `json:"-"`
	// Stopping is set from a cancel or a stop on. No decision is taken after that.
	Stopping bool    `json:"-"`
	Damage   *Damage `json:"damage,omitempty"`
	Events   []Event `json:"events"`
	// Calls are in the order of their numbers.
	Calls []*Call `json:"calls"`
	// Chain lists the runs that this one continues, oldest first. Successor continues it.
	Chain     []string `json:"chain,omitempty"`
	Successor string   `json:"successor,omitempty"`
	// Wait is set while the run is parked.
	Wait *journal.Wait `json:"wait,omitempty"`
	// Messages are what was sent to the run, after those that it inherited.
	Messages []Message `json:"messages,omitempty"`
}

// Damage is the first fault. From Event on, the timeline proves nothing.
type Damage struct {
	Commit  int    `json:"commit"`
	Event   int    `json:"event"`
	Problem string `json:"problem"`
}

// Event is one line of the story. Number counts from 1.
type Event struct {
	Number int    `json:"event"`
	Commit int    `json:"commit"`
	At     int64  `json:"at"`
	Type   string `json:"type"`
	Node   string `json:"node"`
	// Call is the number of the call that the event concerns, if any.
	Call int `json:"call,omitempty"`
	// Takeover marks a resume after an owner stopped or fell silent.
	Takeover bool `json:"takeover,omitempty"`
	// Text is a short account, with long values cut.
	Text string `json:"text"`
	// Detail is the event as the journal has it.
	Detail events.Event `json:"-"`
}

// State is where a call stands.
type State string

// The states of a call.
const (
	Running    State = "running"
	Awaiting   State = "awaiting" // It needs a decision.
	NotStarted State = "not started"
	OK         State = "ok"
	Failed     State = "failed"
	Denied     State = "denied"
	Unfinished State = "unfinished" // A repeatable call that the run did not wait for.
	MayHaveRun State = "may have run"
	Ran        State = "settled: ran"
	DidNotRun  State = "settled: did not run"
	Waiting    State = "waiting" // A sleep, or a wait for a message.
	Dropped    State = "dropped" // The run ended during that wait.
)

// Call is all that the journal says of one call.
type Call struct {
	events.Call
	State State `json:"state"`
	// Key is what the tool was given. It is empty for a wait, or if the header is lost.
	Key string `json:"idempotencyKey,omitempty"`
	// Source is the line of the program that made the call, trimmed and cut.
	Source string `json:"source,omitempty"`
	// Event is its first intent, and ResultEvent its result or zero.
	Event       int `json:"event"`
	ResultEvent int `json:"resultEvent,omitempty"`
	// Started is the time of the first intent, and Ended that of the result or zero.
	Started int64 `json:"started"`
	Ended   int64 `json:"ended,omitempty"`
	// DurationMS runs to the result from the last attempt, so it leaves out the
	// wait for a decision.
	DurationMS int64 `json:"durationMs"`
	// Node recorded the result, and Host gave it. Until then they are the last attempt's.
	Node     string          `json:"node"`
	Host     string          `json:"host"`
	Attempts []Attempt       `json:"attempts"`
	Value    json.RawMessage `json:"value,omitempty"`
	Rest     json.RawMessage `json:"rest,omitempty"`
	Error    *string         `json:"error,omitempty"`
	Images   []events.Image  `json:"images,omitempty"`
	Approval *Approval       `json:"approval,omitempty"`
	Decision *Decision       `json:"decision,omitempty"`
	// InheritedFrom is the run whose result the call got, without being sent. RetriedFrom
	// is the run where it had failed, or never started.
	InheritedFrom string          `json:"inheritedFrom,omitempty"`
	RetriedFrom   string          `json:"retriedFrom,omitempty"`
	Verdict       *events.Verdict `json:"verdict,omitempty"`
}

// Attempt is one intent. Void is set if it is known never to have started, and
// Held too if the host only asked for a decision.
type Attempt struct {
	Event int    `json:"event"`
	At    int64  `json:"at"`
	Node  string `json:"node"`
	Host  string `json:"host"`
	Void  bool   `json:"void,omitempty"`
	Held  bool   `json:"held,omitempty"`
}

// Call returns the call with a number, or nil.
func (t *Timeline) Call(number int) *Call {
	index, found := slices.BinarySearchFunc(t.Calls, number, func(c *Call, number int) int { return c.Number - number })
	if !found {
		return nil
	}
	return t.Calls[index]
}

type builder struct {
	*Timeline
	lines  []string
	calls  map[int]*Call
	writer string
}

// Build takes time in proportion to the journal.
func Build(j *forensics.Journal) *Timeline {
	t := &Timeline{
		Tenant: j.Record.Tenant, Run: j.Record.Run, Status: j.Status(), Outcome: j.Outcome(),
		Commits: len(j.Commits), Hash: j.Hash, Events: []Event{}, Successor: j.Record.Successor,
	}
	if j.Header != nil {
		t.Header = *j.Header
	}
	t.inherit()
	if j.Damage != nil {
		t.Damage = &Damage{Commit: j.Damage.Commit, Problem: j.Damage.Problem, Event: 1}
	}
	b := builder{Timeline: t, lines: SourceLines(t.Header.Code), calls: map[int]*Call{}}
	for i, commit := range j.Commits {
		for _, event := range commit.Events {
			b.add(Event{Number: len(t.Events) + 1, Commit: i + 1, At: event.At, Type: event.Type(), Node: commit.Writer, Detail: event})
		}
		if t.Damage != nil && i+1 < t.Damage.Commit {
			t.Damage.Event = len(t.Events) + 1
		}
		b.writer, t.ChargedMS = commit.Writer, max(t.ChargedMS, commit.ChargedMS)
	}
	t.Calls = slices.AppendSeq([]*Call{}, maps.Values(b.calls))
	slices.SortFunc(t.Calls, func(a, b *Call) int { return a.Number - b.Number })
	for _, call := range t.Calls {
		if j.Header != nil && call.Key == "" && call.Until == 0 {
			call.Key = j.Header.CallKey(call.Number)
		}
		if t.Stopping || t.Outcome != nil {
			call.withdraw()
		}
		if t.Outcome != nil {
			call.abandon()
		}
	}
	t.Wait = journal.WaitOf(t.Park)
	t.applyVerdicts(j.Record.Verdicts)
	return t
}

func (b *builder) add(e Event) {
	if e.Number == 1 {
		b.Started = e.At
	}
	b.Last, b.Park = max(b.Last, e.At), e.Detail.Park
	b.Stopping = b.Stopping || e.Detail.Cancel != nil || e.Detail.Stop != nil
	if resume := e.Detail.Resume; resume != nil && resume.Cause == events.ResumeTakeover {
		e.Takeover = true
		b.Takeovers++
	}
	e.Call = callOf(e.Detail)
	if intent := e.Detail.Intent; intent != nil && b.calls[e.Call] == nil {
		b.calls[e.Call] = &Call{Call: intent.Call, Source: b.source(intent.Line), Event: e.Number, Started: e.At}
		b.trace(b.calls[e.Call], intent)
	}
	b.noteMessage(e)
	call := b.calls[e.Call]
	if call != nil {
		call.apply(e)
	}
	e.Text = b.describe(e, call)
	b.Events = append(b.Events, e)
}

func callOf(event events.Event) int {
	switch {
	case event.Intent != nil:
		return event.Intent.Number
	case event.Void != nil:
		return event.Void.Call
	case event.Recover != nil:
		return event.Recover.Call
	case event.Result != nil:
		return event.Result.Call
	case event.Approval != nil:
		return event.Approval.Call
	case event.Decision != nil:
		return event.Decision.Call
	case event.Withdraw != nil:
		return event.Withdraw.Call
	}
	return 0
}

func (c *Call) apply(e Event) {
	switch event := e.Detail; {
	case event.Intent != nil:
		c.State, c.Node, c.Host = Running, e.Node, event.Intent.Host
		c.Attempts = append(c.Attempts, Attempt{Event: e.Number, At: e.At, Node: e.Node, Host: c.Host})
		if c.Until != 0 {
			c.State = Waiting
		}
	case event.Withdraw != nil:
		c.withdraw()
	case event.Void != nil:
		c.State, c.lastAttempt().Void = NotStarted, true
	case event.Approval != nil:
		c.State, c.lastAttempt().Void, c.lastAttempt().Held = Awaiting, true, true
		c.Approval, c.Decision = &Approval{e.Number, e.At, ApprovalWaiting, *event.Approval}, nil
	case event.Decision != nil:
		c.State, c.Decision = NotStarted, &Decision{e.Number, e.At, *event.Decision}
		if c.Approval != nil {
			c.Approval.State = StateAfter(*event.Decision)
		}
	case event.Result != nil:
		c.settle(e, event.Result)
	}
}

func (c *Call) lastAttempt() *Attempt { return &c.Attempts[len(c.Attempts)-1] }

func (c *Call) settle(e Event, result *events.Result) {
	c.ResultEvent, c.Ended, c.Node, c.Host = e.Number, e.At, e.Node, cmp.Or(result.Host, c.Host)
	c.Value, c.Rest, c.Error, c.Images = result.Value, result.Rest, result.Error, result.Images
	if last := c.lastAttempt(); !last.Void {
		c.DurationMS = e.At - last.At
	}
	switch {
	case result.Unknown:
		c.State = MayHaveRun
	case c.Decision != nil && !c.Decision.Approved:
		c.State = Denied
	case result.Error != nil:
		c.State = Failed
	default:
		c.State = OK
	}
}

// abandon says what became of a call that its run has outlived.
func (c *Call) abandon() {
	switch {
	case c.State == Running && c.Effect:
		c.State = MayHaveRun
	case c.State == Running:
		c.State = Unfinished
	case c.State == Waiting:
		c.State = Dropped
	}
}
