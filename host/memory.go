package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/faults"
)

const (
	// maxAskers bounds the nodes that are owed one call's answer.
	maxAskers = 8
	// clearanceMS is how long hooks that passed too late count for the next attempt.
	clearanceMS = 10_000
)

var (
	errRevoked  = errors.New("the call was revoked")
	errRunEnded = errors.New("the run has ended")
)

// memory is what an instance knows of calls. It decides whether a call may
// start, and so keeps any effect from starting twice. It does no I/O: its
// methods return the replies that are due.
type memory struct {
	clock              func() int64
	maxCalls, maxBytes int

	mu    sync.Mutex
	calls map[string]*record
	runs  map[string]*runCalls
	bytes int
	// horizon is the latest start-by of a call that was forgotten unconfirmed.
	horizon int64
	// working counts attempts that have a goroutine, and owed counts results
	// that the journal may not hold yet.
	working, owed int
	closing       bool
}

// record is one call, through all its attempts.
type record struct {
	key, run string
	digest   [sha256.Size]byte // Zero while only a revoke has been seen.
	effect   bool
	startBy  int64 // The latest of any attempt.
	horizon  int64 // The memory's when this was made: an earlier record may have been evicted.
	attempts []*attempt
	askers   []asker

	started   *attempt
	result    *wire.Answer
	confirmed bool
	// cleared is set once the hooks passed too late for their attempt.
	cleared bool
}

// attempt is being prepared until it is refused or its record has started.
type attempt struct {
	record  *record
	number  int
	startBy int64
	timed   bool // It may start only before startBy.
	cleared bool // It need not go through the hooks.
	refusal *wire.Answer
	ctx     context.Context
	cancel  context.CancelCauseFunc // Set while it has a goroutine.
}

type asker struct {
	subject string
	attempt int
}

type reply struct {
	subject string
	answer  wire.Answer
}

func (a asker) reply(key string, answer wire.Answer) reply {
	answer.Key, answer.Attempt = key, a.attempt
	return reply{a.subject, answer}
}

func newMemory(clock func() int64) *memory {
	return &memory{
		clock: clock, maxCalls: maxRememberedCalls, maxBytes: maxRememberedBytes,
		calls: map[string]*record{}, runs: map[string]*runCalls{}, horizon: math.MinInt64,
	}
}

func digestOf(call *wire.Call) (digest [sha256.Size]byte) {
	if call.Mode != wire.ModeRevoke {
		hash := sha256.New()
		hash.Write(append([]byte(call.Name), 0))
		hash.Write(call.Args)
		hash.Sum(digest[:0])
	}
	return digest
}

var errKeyReused = errors.New("a call's key came again with another name or other arguments")

// ask takes a node's message. It returns the replies due now, and an attempt if
// the caller is to prepare one and then call finish.
func (m *memory) ask(call *wire.Call, subject string, served bool) (*attempt, []reply, error) {
	from := asker{subject, call.Attempt}
	say := func(answer wire.Answer) []reply { return []reply{from.reply(call.Key, answer)} }
	digest := digestOf(call)

	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock()
	r := m.calls[call.Key]
	if r != nil && r.started != nil && call.Mode == wire.ModeRun && faults.Off(faults.HostMemory) {
		m.forget(r)
		r = nil
	}
	if r == nil {
		switch {
		case call.Effect && call.StartBy <= m.horizon:
			return nil, say(wire.Answer{Fate: wire.FateUnknown}), nil
		case call.Effect && call.StartBy <= now:
			return nil, say(wire.Answer{Fate: wire.FateNotStarted}), nil
		case len(m.calls) >= m.maxCalls:
			return nil, nil, nil // A firm answer would need room too. The node asks again.
		}
		r = m.remember(call)
	}
	m.runs[r.run].heard(now)
	if call.Mode != wire.ModeRevoke {
		if r.digest != digest && r.digest != [sha256.Size]byte{} {
			return nil, say(failure(hostCallFailed)), errKeyReused
		}
		r.digest = digest
	}
	r.effect = r.effect || call.Effect
	if call.Effect {
		r.startBy = max(r.startBy, call.StartBy)
	}

	if r.result != nil {
		return nil, say(*r.result), nil
	}
	if r.started != nil {
		if call.Mode == wire.ModeRevoke {
			r.started.cancel(errRevoked)
		}
		r.owe(from)
		return nil, say(wire.Answer{Fate: wire.FateRunning}), nil
	}

	a := r.attempt(call.Attempt)
	fresh := a == nil
	if fresh && call.Effect && call.StartBy <= r.horizon {
		return nil, say(wire.Answer{Fate: wire.FateUnknown}), nil
	}
	if fresh {
		a = &attempt{record: r, number: call.Attempt, startBy: call.StartBy, timed: call.Effect, cleared: r.cleared}
		r.attempts = append(r.attempts, a)
	}
	r.owe(from)
	switch {
	case a.refusal != nil:
		return nil, m.refuse(a, *a.refusal), nil
	case call.Mode == wire.ModeRevoke, fresh && a.timed && a.startBy <= now:
		return nil, m.refuse(a, wire.Answer{Fate: wire.FateNotStarted}), nil
	case !fresh:
		return nil, say(wire.Answer{Fate: wire.FateRunning}), nil
	case !served || m.closing:
		return nil, m.refuse(a, wire.Answer{Fate: wire.FateUnserved}), nil
	}
	r.cleared = false
	return m.work(a), nil, nil
}

func (m *memory) work(a *attempt) *attempt {
	a.ctx, a.cancel = context.WithCancelCause(context.Background())
	m.working++
	return a
}

// start is the last check before a tool or its recovery function runs. If it
// returns false, the attempt has been refused or overtaken.
func (m *memory) start(a *attempt, served bool) (bool, []reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := a.record
	switch {
	case r.started != nil || a.refusal != nil:
		return false, nil
	case !served || m.closing || a.ctx.Err() != nil:
		return false, m.refuse(a, wire.Answer{Fate: wire.FateUnserved})
	case a.timed && a.startBy <= m.clock():
		r.cleared = true
		r.startBy = max(r.startBy, m.clock()+clearanceMS)
		return false, m.refuse(a, wire.Answer{Fate: wire.FateNotStarted})
	}
	r.started = a
	return true, nil
}

// finish ends an attempt's goroutine with its answer.
func (m *memory) finish(a *attempt, answer wire.Answer) (replies []reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := a.record
	a.cancel(nil)
	a.ctx, a.cancel = nil, nil
	m.working--

	preparing := r.started == nil && a.refusal == nil
	switch {
	case r.started == a, preparing && answer.Fate == wire.FateDone:
		r.started, r.result = a, &answer
		for _, to := range r.askers {
			replies = append(replies, to.reply(r.key, answer))
		}
		r.askers = nil
		m.keepResult(r)
	case preparing:
		return m.refuse(a, answer)
	}
	m.forgetIfRepeatable(r)
	return replies
}

// refuse makes an answer firm for one attempt.
func (m *memory) refuse(a *attempt, answer wire.Answer) (replies []reply) {
	r := a.record
	a.refusal = &answer
	if a.cancel != nil {
		a.cancel(errRevoked)
	}
	r.askers = slices.DeleteFunc(r.askers, func(to asker) bool {
		if to.attempt == a.number {
			replies = append(replies, to.reply(r.key, answer))
		}
		return to.attempt == a.number
	})
	m.forgetIfRepeatable(r)
	return replies
}

func (r *record) attempt(number int) *attempt {
	for _, a := range r.attempts {
		if a.number == number {
			return a
		}
	}
	return nil
}

// owe notes who is to get the next answer. The newest asker may be a node that
// has been fenced, so earlier ones are kept.
func (r *record) owe(to asker) {
	if slices.Contains(r.askers, to) {
		return
	}
	if len(r.askers) == maxAskers {
		r.askers = slices.Delete(r.askers, 0, 1)
	}
	r.askers = append(r.askers, to)
}

// busy reports whether any attempt has a goroutine.
func (r *record) busy() bool {
	return r.started != nil && r.result == nil || slices.ContainsFunc(r.attempts, func(a *attempt) bool { return a.cancel != nil })
}
