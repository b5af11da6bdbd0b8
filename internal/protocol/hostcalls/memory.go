package hostcalls

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"math"
	"slices"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// hooksPassedMS is how long hooks that passed too late count for the next attempt.
const hooksPassedMS = 10_000

// Config sets up a Memory. The zero value is what a host runs.
type Config struct {
	// MaxCalls and MaxBytes bound the memory. Past them, the oldest results are
	// given up and their fate becomes unknown.
	MaxCalls, MaxBytes int

	// These switch a safeguard off, so that a test can show that it notices.
	// MemoryOff forgets a call that has started whenever it arrives again, and
	// StartByOff lets an attempt start however late it is. The histories of runs
	// would make up for either, so both switch those off too.
	MemoryOff, StartByOff bool
}

// Memory is one host process's knowledge of calls. It is not safe for concurrent use.
type Memory struct {
	config Config
	calls  map[string]*record
	runs   map[string]*run
	serial uint64

	histories         map[string]*history
	historiesTickedAt int64
	// now is the time of the last Tick.
	now int64
	// silent holds runs with a history that are to be asked about.
	silent []string

	// horizon is the latest start-by of a call that was forgotten unconfirmed.
	horizon                    int64
	active, unconfirmed, bytes int
	closing                    bool
}

// New returns an empty Memory.
func New(config Config) *Memory {
	config.MaxCalls = cmp.Or(config.MaxCalls, 1<<20)
	config.MaxBytes = cmp.Or(config.MaxBytes, 1<<30)
	return &Memory{config: config, calls: map[string]*record{}, runs: map[string]*run{}, histories: map[string]*history{}, horizon: math.MinInt64}
}

// Stats counts what a Memory holds.
type Stats struct {
	// Active counts the attempts that are in their checks or running.
	Active       int
	Calls, Bytes int
	// Unconfirmed counts the results that the journal may not hold yet.
	Unconfirmed int
}

// Stats returns the current counts.
func (m *Memory) Stats() Stats {
	return Stats{Active: m.active, Calls: len(m.calls), Bytes: m.bytes, Unconfirmed: m.unconfirmed}
}

var errKeyReused = errors.New("a call's key came again with another name or other arguments")

// Receive takes a node's message, whose answers go to subject. Served says
// whether this host takes the calls of that run.
func (m *Memory) Receive(now int64, call *wire.Call, subject string, served bool) Work {
	known := call.Mode == wire.ModeRun || call.Mode == wire.ModeRevoke || call.Mode == wire.ModeRecover
	if call.Key == "" || subject == "" || !known {
		return Work{}
	}
	from := asker{subject, call.Attempt}
	late := call.Effect && m.tooLate(now, call.StartBy)
	h := m.historyOf(now, call)
	var refused bool
	var fault error
	if r := m.calls[call.Key]; h != nil && (r == nil || r.started == nil || !r.effect) {
		refused, fault = h.observe(call, late)
	}
	if refused {
		return Work{Replies: []Reply{from.reply(call.Key, wire.Answer{Fate: wire.FateUnknown})}, Fault: fault}
	}
	work := m.receive(now, call, from, h, late, served)
	work.Fault = cmp.Or(work.Fault, fault)
	return work
}

func (m *Memory) receive(now int64, call *wire.Call, from asker, h *history, late, served bool) Work {
	say := func(answer wire.Answer) Work { return Work{Replies: []Reply{from.reply(call.Key, answer)}} }
	r := m.calls[call.Key]
	if r != nil && r.started != nil && call.Mode == wire.ModeRun && m.config.MemoryOff {
		m.forget(r)
		r = nil
	}
	if r == nil {
		switch {
		case call.Effect && call.StartBy <= m.horizon:
			return say(wire.Answer{Fate: wire.FateUnknown})
		case late:
			return say(wire.Answer{Fate: wire.FateNotStarted})
		case len(m.calls) >= m.config.MaxCalls:
			return Work{Dropped: true}
		}
		r = m.remember(call)
	}
	m.runs[r.run].heard(now)
	if call.Mode != wire.ModeRevoke {
		digest := digestOf(call)
		if r.digest != digest && r.digest != [sha256.Size]byte{} {
			work := say(Failure(HostCallFailed))
			if work.Fault = errKeyReused; r.effect {
				work.Fault = errors.Join(errKeyReused, h.rewind())
			}
			return work
		}
		r.digest = digest
	}
	if call.Effect {
		r.effect, r.startBy = true, max(r.startBy, call.StartBy)
	}

	if r.result != nil {
		return say(*r.result)
	}
	if r.started != nil {
		r.addAsker(from)
		work := say(wire.Answer{Fate: wire.FateRunning})
		if call.Mode == wire.ModeRevoke {
			work.Signals = r.started.signal(Revoked)
		}
		return work
	}

	a := r.attempt(call.Attempt)
	fresh := a == nil
	if fresh && call.Effect && call.StartBy <= r.horizon {
		return say(wire.Answer{Fate: wire.FateUnknown})
	}
	if fresh {
		a = &Attempt{
			Key: r.key, Number: call.Attempt, SkipHooks: r.hooksPassed,
			record: r, history: h, call: call.Number, startBy: call.StartBy, effect: call.Effect, recovery: call.Mode == wire.ModeRecover,
		}
		r.attempts = append(r.attempts, a)
	}
	r.addAsker(from)
	switch {
	case a.refusal != nil:
		return m.refuse(a, *a.refusal)
	case call.Mode == wire.ModeRevoke, fresh && late:
		return m.refuse(a, wire.Answer{Fate: wire.FateNotStarted})
	case !fresh:
		return say(wire.Answer{Fate: wire.FateRunning})
	case !served || m.closing:
		return m.refuse(a, wire.Answer{Fate: wire.FateUnserved})
	}
	r.hooksPassed, a.active = false, true
	m.active++
	return Work{Check: a}
}

func (m *Memory) tooLate(now, startBy int64) bool { return startBy <= now && !m.config.StartByOff }

// Checked takes the verdict on an attempt, and makes the last check before its
// tool runs. Unless the Work starts the attempt, nothing more is owed for it.
func (m *Memory) Checked(now int64, a *Attempt, verdict Verdict, served bool) Work {
	r := a.record
	var answer wire.Answer
	switch {
	case r.started != nil || a.refusal != nil: // It was overtaken or revoked, and its askers are seen to.
		m.deactivate(a)
		m.forgetIfRepeatable(r)
		return Work{}
	case a.signalled != 0:
		answer.Fate = wire.FateUnserved
	case a.recovery && (verdict.Refusal != nil || verdict.NeedsApproval || !verdict.Recoverable):
		answer.Fate = wire.FateUnknown // A refusal here says nothing of what the other instance did.
	case verdict.Refusal != nil:
		return m.settle(a, wire.Answer{Fate: wire.FateDone, Error: verdict.Refusal, Unstarted: true})
	case verdict.NeedsApproval:
		answer = wire.Answer{Fate: wire.FateNeedsApproval, Reason: verdict.Reason}
	case !served || m.closing:
		answer.Fate = wire.FateUnserved
	case a.effect && m.tooLate(now, a.startBy):
		r.hooksPassed, r.startBy = true, max(r.startBy, now+hooksPassedMS)
		answer.Fate = wire.FateNotStarted
	default:
		return m.start(a, verdict)
	}
	m.deactivate(a)
	return m.refuse(a, answer)
}

func (m *Memory) start(a *Attempt, verdict Verdict) Work {
	if a.effect && a.history != nil {
		if allowed, fault := a.history.start(a.call); !allowed {
			m.deactivate(a)
			work := m.refuse(a, wire.Answer{Fate: wire.FateUnknown})
			work.Fault = fault
			return work
		}
	}
	a.record.started, a.recoverable = a, verdict.Recoverable
	return Work{Start: a}
}

// Finished takes the ending of an attempt that started, with the "done" answer
// that the program gets if that ending stands.
func (m *Memory) Finished(a *Attempt, ending Ending, answer wire.Answer) Work {
	obeyed := a.signalled != 0 && (ending == Failed || ending == Interrupted)
	inDoubt := a.effect && (obeyed || ending == Interrupted) || a.recovery && ending != Answered
	switch {
	case inDoubt && a.recoverable && a.signalled == Closing:
		// The goodbye follows, and another instance is asked. "Unknown" would end the run.
		answer = wire.Answer{Fate: wire.FateRunning}
	case inDoubt:
		answer = wire.Answer{Fate: wire.FateUnknown}
	case obeyed && a.signalled == Revoked:
		answer = Failure("the call was revoked")
	case obeyed: // It is repeatable, so another instance can run it again.
		answer = wire.Answer{Fate: wire.FateUnserved}
	}
	return m.settle(a, answer)
}

func (m *Memory) deactivate(a *Attempt) {
	a.active = false
	m.active--
}

// settle makes an answer the call's result, for every attempt.
func (m *Memory) settle(a *Attempt, answer wire.Answer) (work Work) {
	r := a.record
	m.deactivate(a)
	r.started, r.result = a, &answer
	for _, to := range r.askers {
		work.Replies = append(work.Replies, to.reply(r.key, answer))
	}
	r.askers = nil
	m.countResult(r)
	m.forgetIfRepeatable(r)
	return work
}

// refuse makes an answer firm for one attempt.
func (m *Memory) refuse(a *Attempt, answer wire.Answer) Work {
	r := a.record
	a.refusal = &answer
	work := Work{Signals: a.signal(Revoked)}
	r.askers = slices.DeleteFunc(r.askers, func(to asker) bool {
		if to.attempt == a.Number {
			work.Replies = append(work.Replies, to.reply(r.key, answer))
		}
		return to.attempt == a.Number
	})
	m.forgetIfRepeatable(r)
	return work
}

// Close lets nothing more start.
func (m *Memory) Close() { m.closing = true }

// SignalAll tells every call of a closing host to stop, or only the repeatable ones.
func (m *Memory) SignalAll(effectsToo bool) (work Work) {
	for _, r := range inOrder(m.calls, func(r *record) bool { return r.active() && (effectsToo || !r.effect) }) {
		work.Signals = append(work.Signals, r.signal(Closing)...)
	}
	return work
}

// inOrder returns the records that pass a test, oldest first.
func inOrder(records map[string]*record, wanted func(*record) bool) (list []*record) {
	for _, r := range records { //nolint:gocritic // The list is sorted below.
		if wanted(r) {
			list = append(list, r)
		}
	}
	slices.SortFunc(list, func(a, b *record) int { return cmp.Compare(a.serial, b.serial) })
	return list
}
