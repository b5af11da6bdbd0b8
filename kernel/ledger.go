package kernel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricfleet/fabric/events"
)

// Ledger is what a journal says of its run. The zero value expects the first
// commit.
type Ledger struct {
	Header *events.Header
	// Host is the instance that serves the run, and Engine the one that it runs on.
	Host   string
	Engine string
	// Events counts the events so far, and At is the time of the last.
	Events int
	At     int64
	// Crashes counts the run's panics. Takeovers counts its owners since it last
	// made progress or was steady.
	Crashes, Takeovers int

	// Park is the last wait for a host, unless the run has made progress since.
	Park   *events.Park
	Cancel *events.Cancel
	Stop   *events.Stop
	// Continued is set once a continuation is known to be its predecessor's successor.
	// Clock is that of the last input, or 0 if that was the present.
	Continued bool
	Clock     int64
	// Unknown is set once an effect's fate is recorded as unknown.
	Unknown bool
	// Damaged is for the caller to set if commits may be missing. The outcome then
	// says of no effect that it never started.
	Damaged bool

	calls  map[int]*Entry
	images []events.Image
	// formerHosts has the instances that served the run before Host.
	formerHosts map[string]bool
	bytes       int
	// used has the numbers of the inherited inputs that have been matched.
	used  map[int]bool
	inbox inbox
}

// Entry is the ledger's account of one call.
type Entry struct {
	// Intent is the latest attempt. Once the call is settled, long Args are
	// shortened.
	Intent   events.Intent
	State    CallState
	Approval *events.Approval
	Decision *events.Decision
	// Recovery is the last of the call's Recoveries.
	Recovery   *events.Recover
	Recoveries int
	// MadeAt is the time of its first intent, and SettledAt that of its result.
	MadeAt, SettledAt int64

	// These describe a settled call, from format 2. result is shortened.
	ran, unstarted bool
	result         json.RawMessage
}

// CallState is where a call stands.
type CallState int

// The states of a call.
const (
	CallSent     CallState = iota // Its latest attempt may have started.
	CallVoid                      // No attempt has started.
	CallAwaiting                  // No attempt has started, and it needs a decision.
	CallOK
	CallFailed
	CallUnknown   // It may have run, and nobody can say.
	CallWithdrawn // It awaited a decision when the program returned, and never starts.
)

// Settled reports whether the call has its result.
func (s CallState) Settled() bool { return s >= CallOK }

// Apply takes the journal's next commit. It returns a *events.DamageError if an
// event contradicts those before it.
func (l *Ledger) Apply(commit events.Commit) error {
	for _, event := range commit.Events {
		if problem := l.record(event); problem != "" {
			return &events.DamageError{Commit: commit.Number, Problem: problem}
		}
		if event.Header != nil || event.Result != nil || event.Timer != nil {
			l.Clock = event.Clock
		}
		l.Events++
		l.At = max(l.At, event.At)
	}
	return nil
}

func (l *Ledger) record(event events.Event) (problem string) {
	switch {
	case event.Header != nil:
		l.Header, l.Host, l.Engine = event.Header, event.Header.Host, event.Header.Engine
		l.bytes += len(l.Header.Code)
		for _, payload := range l.Header.Payloads { //nolint:gocritic // A sum has no order.
			l.bytes += len(payload)
		}
		return l.recordInheritance(event.At)
	case event.Continue != nil:
		l.Continued = true
	case event.Message != nil:
		l.recordMessage(*event.Message, event.At)
	case event.Withdraw != nil:
		return l.move(event.Withdraw.Call, CallAwaiting, CallWithdrawn)
	case event.Intent != nil:
		return l.recordIntent(*event.Intent, event.At)
	case event.Void != nil:
		return l.move(event.Void.Call, CallSent, CallVoid)
	case event.Recover != nil:
		return l.recordRecovery(event.Recover)
	case event.Approval != nil:
		if problem = l.move(event.Approval.Call, CallSent, CallAwaiting); problem == "" {
			l.calls[event.Approval.Call].Approval = event.Approval
		}
	case event.Decision != nil:
		if problem = l.move(event.Decision.Call, CallAwaiting, CallVoid); problem == "" {
			l.calls[event.Decision.Call].Decision, l.Park = event.Decision, nil
		}
	case event.Result != nil:
		return l.recordResult(event.Result, event.At)
	case event.Timer != nil:
		l.Takeovers = 0
		return l.use(event.Timer.Inherits)
	case event.Steady != nil:
		l.Takeovers, l.Engine = 0, cmp.Or(event.Steady.Engine, l.Engine)
	case event.Resume != nil && event.Resume.Cause == events.ResumeCrash:
		l.Crashes++
	case event.Resume != nil && event.Resume.Cause == events.ResumeTakeover:
		l.Takeovers++
	case event.Attach != nil:
		if l.formerHosts == nil {
			l.formerHosts = map[string]bool{}
		}
		l.formerHosts[l.Host], l.Host = true, event.Attach.Host
	case event.Park != nil && event.Park.For == events.WaitHost:
		l.Park = event.Park
	case event.Cancel != nil && l.Cancel == nil:
		l.Cancel = event.Cancel
	case event.Stop != nil:
		l.Stop = event.Stop
	}
	return problem
}

func (l *Ledger) recordInheritance(at int64) (problem string) {
	inheritance := l.Header.Inheritance
	if inheritance == nil {
		return ""
	}
	for _, message := range inheritance.Messages {
		l.recordMessage(message, at)
	}
	for _, id := range inheritance.SpentMessages {
		l.recordMessageID(id)
	}
	for _, input := range inheritance.Inputs {
		if (input.Call == nil) == (input.Timer == nil) || input.Call == nil && (input.Ran || input.Result != nil) || input.Call != nil && input.Result == nil && (input.Ran || input.Clock != 0) {
			return "it inherits something that is neither a call nor a timer"
		}
		if input.Result != nil {
			l.bytes += len(input.Call.Args) + len(input.Result.Value)
		}
	}
	return ""
}

// use notes that an inherited input has been matched. The number 0 is none.
func (l *Ledger) use(number int) (problem string) {
	if number == 0 {
		return ""
	}
	if l.Header == nil || l.Header.Inheritance == nil || number < 1 || number > len(l.Header.Inheritance.Inputs) || l.used[number] {
		return fmt.Sprintf("it uses inherited input %d, which is not there to use", number)
	}
	if l.used == nil {
		l.used = map[int]bool{}
	}
	l.used[number] = true
	return ""
}

// UsedInherited reports whether the run has matched the inherited input with that number, from 1.
func (l *Ledger) UsedInherited(number int) bool { return l.used[number] }

func (l *Ledger) recordIntent(intent events.Intent, at int64) (problem string) {
	entry := l.calls[intent.Number]
	switch {
	case l.Header != nil && l.Header.Continues != "" && !l.Continued:
		return "it makes a call before the run is known to be its predecessor's successor"
	case entry == nil:
		if l.calls == nil {
			l.calls = map[int]*Entry{}
		}
		l.calls[intent.Number] = &Entry{Intent: intent, MadeAt: at}
		return cmp.Or(l.use(intent.Inherits), l.use(intent.Retries))
	case entry.State == CallVoid, entry.State == CallSent && !entry.Intent.Effect:
		entry.Intent, entry.State = intent, CallSent
	default:
		return fmt.Sprintf("it starts call %d again, which may have run", intent.Number)
	}
	return ""
}

func (l *Ledger) recordRecovery(recovery *events.Recover) (problem string) {
	entry := l.calls[recovery.Call]
	if entry == nil || entry.State != CallSent || !entry.Intent.Effect {
		return fmt.Sprintf("it recovers call %d, which is no effect in flight", recovery.Call)
	}
	entry.Recovery = recovery
	entry.Recoveries++
	return ""
}

func (l *Ledger) move(number int, from, to CallState) (problem string) {
	entry := l.calls[number]
	if entry == nil || entry.State != from {
		return fmt.Sprintf("it holds an event for which call %d was not waiting", number)
	}
	if entry.Recovery != nil {
		return fmt.Sprintf("it says that call %d never started, after its recovery", number)
	}
	entry.State = to
	return ""
}

func (l *Ledger) recordResult(result *events.Result, at int64) (problem string) {
	entry := l.calls[result.Call]
	if entry == nil || entry.State.Settled() {
		return fmt.Sprintf("it holds a result for which call %d was not waiting", result.Call)
	}
	switch {
	case result.Unknown:
		entry.State, l.Unknown = CallUnknown, true
	case result.Error != nil:
		entry.State = CallFailed
	default:
		entry.State = CallOK
	}
	switch args := entry.Intent.Args; {
	case len(args) <= keptArgumentBytes:
	case l.wording() == firstWording:
		entry.Intent.Args = slices.Clone(args[:keptArgumentBytes])
	default:
		entry.Intent.Args = brief(args, longArguments, briefDepth)
	}
	entry.SettledAt, entry.ran = at, result.Ran(entry.Intent.Name)
	entry.unstarted = result.Unstarted || entry.Decision != nil && !entry.Decision.Approved
	if entry.Intent.Effect && entry.ran {
		entry.result = briefResult(result, longArguments)
	}
	if result.Message != 0 {
		problem = l.readMessage(result.Message)
	}
	l.images = append(l.images, result.Images...)
	for _, image := range result.Images {
		l.bytes += len(image.Data)
	}
	l.Takeovers, l.Park = 0, nil
	return problem
}

// Bytes is the size of the large things that the ledger keeps: the program, its
// payloads and its results' images.
func (l *Ledger) Bytes() int { return l.bytes }

// Served reports whether an instance has ever been the run's Host.
func (l *Ledger) Served(instance string) bool { return instance == l.Host || l.formerHosts[instance] }

// Call returns the account of a call, or nil if the journal has no intent for it.
func (l *Ledger) Call(number int) *Entry { return l.calls[number] }

// Calls returns the account of each call, in order.
func (l *Ledger) Calls() []*Entry {
	return slices.SortedFunc(maps.Values(l.calls), func(a, b *Entry) int { return a.Intent.Number - b.Intent.Number })
}

// pendingArgumentBytes bounds the arguments in one list of pending calls. The
// calls past it are listed once earlier ones have been decided.
const pendingArgumentBytes = 16 << 20

// Pending returns the calls that await a decision, in order.
func (l *Ledger) Pending() []events.Pending {
	var pending []events.Pending
	size := 0
	for _, entry := range l.Calls() {
		if entry.State != CallAwaiting {
			continue
		}
		if size += len(entry.Intent.Args); size > pendingArgumentBytes && pending != nil {
			break
		}
		pending = append(pending, events.Pending{Call: entry.Intent.Call, Reason: entry.Approval.Reason, Expires: entry.Approval.Expires})
	}
	return pending
}

// Uncertain reports whether the call is an effect that may have run, and has no
// result to say so.
func (e *Entry) Uncertain() bool {
	return e.Intent.Effect && (e.State == CallSent || e.State == CallUnknown)
}

// NeverStarted reports whether no attempt at the call has reached its tool so far.
func (e *Entry) NeverStarted() bool {
	return e.unstarted || e.State == CallVoid || e.State == CallAwaiting || e.State == CallWithdrawn
}
