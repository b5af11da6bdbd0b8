package hostcalls

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// bench is a Memory on a clock that the test moves.
type bench struct {
	*Memory
	now int64
}

func newBench() *bench { return &bench{New(Config{}), 1} }

func effectAt(key string, startBy int64) *wire.Call {
	return &wire.Call{Key: key, Run: "r", Attempt: 1, StartBy: startBy, Call: events.Call{Name: "charge", Args: []byte("{}"), Effect: true}}
}

// fate sends a call, runs it to its end if it may start, and returns the answer's fate.
func (b *bench) fate(call *wire.Call, value string) wire.Fate {
	work := b.Receive(b.now, call, "node", true)
	if work.Check != nil {
		b.Finished(b.Checked(b.now, work.Check, Verdict{}, true).Start, Answered, wire.Answer{Fate: wire.FateDone, Value: []byte(value)})
		return "started"
	}
	if work.Dropped {
		return "silence"
	}
	return work.Replies[0].Answer.Fate
}

func TestEvictionAnswersUnknownUpToItsHorizon(t *testing.T) {
	b := newBench()
	b.config.MaxCalls = 4
	for i := range int64(4) {
		same(t, b.fate(effectAt(fmt.Sprint(i), 10+i), "1"), "started")
	}
	b.Tick(b.now) // None is past its start-by, so none may go.
	same(t, b.fate(effectAt("new", 50), "1"), "silence")

	b.now = 20
	b.Tick(b.now)
	same(t, b.fate(effectAt("0", 10), "1"), wire.FateUnknown)
	same(t, b.fate(effectAt("1", 11), "1"), wire.FateDone)
	same(t, b.fate(effectAt("late", 11), "1"), wire.FateNotStarted)

	// A record made since says nothing of the time before it.
	recovery := effectAt("0", 50)
	recovery.Mode, recovery.Attempt = wire.ModeRecover, 2
	same(t, b.Receive(b.now, recovery, "node", false).Replies[0].Answer.Fate, wire.FateUnserved)
	same(t, b.fate(effectAt("0", 10), "1"), wire.FateUnknown)
}

func TestResultsOverTheByteLimitLeaveTheirKeys(t *testing.T) {
	b := newBench()
	b.config.MaxBytes = 10
	b.fate(effectAt("old", 10), "12345678")
	b.fate(effectAt("new", 11), "12345678")
	b.Tick(b.now)
	same(t, b.fate(effectAt("old", 10), ""), wire.FateUnknown)
	same(t, b.fate(effectAt("new", 11), ""), wire.FateDone)
	same(t, b.bytes, 8)
}

func TestConfirmationFreesALargeResultAtOnce(t *testing.T) {
	b := newBench()
	b.fate(effectAt("k", 10), strings.Repeat("1", maxConfirmedBytes+1))
	b.Confirm([]string{"k"})
	same(t, b.bytes, 0)
	same(t, b.fate(effectAt("k", 10), ""), wire.FateUnknown)
}

func TestAQuietRunIsAskedAboutAndThenForgotten(t *testing.T) {
	for state, fate := range map[*wire.State]wire.Fate{
		{Status: events.StatusOK}:                     wire.FateNotStarted,
		{Error: &wire.Error{Code: wire.CodeNotFound}}: wire.FateUnknown,
	} {
		b := newBench()
		b.fate(effectAt("k", 10), "1")
		same(t, len(b.QuietRuns(firstQuietMS).Queries), 0)
		b.now += firstQuietMS
		b.Heard(b.now, b.QuietRuns(b.now).Queries[0], *state)
		b.Tick(b.now)
		same(t, b.Stats(), Stats{})
		same(t, b.fate(effectAt("k", 10), "1"), fate)
	}
}

func TestEachSafeguardCanBeSwitchedOff(t *testing.T) {
	b := newBench()
	b.config.MemoryOff = true
	same(t, b.fate(effectAt("k", 10), "1"), "started")
	same(t, b.fate(effectAt("k", 10), "1"), "started")
	same(t, b.fate(effectAt("late", 1), "1"), wire.FateNotStarted)
	b.config.StartByOff = true
	same(t, b.fate(effectAt("late", 1), "1"), "started")
}

// A node follows the protocol while its messages are delayed, duplicated and
// reordered, hooks take any time, and the memory is too small.
func TestNoScheduleStartsAnEffectTwiceOrAfterAFirmAnswer(t *testing.T) {
	var starts, retries, unknowns int
	for seed := range uint64(1500) {
		s := newSchedule(t, seed)
		for range 150 {
			s.step()
		}
		s.drain()
		for _, call := range s.calls {
			starts, retries = starts+len(call.starts), retries+len(call.firm)
		}
		unknowns += s.unknowns
	}
	if min(starts, retries, unknowns) < 100 {
		t.Errorf("the schedules are too tame: %d starts, %d retries, %d unknowns", starts, retries, unknowns)
	}
}

type schedule struct {
	*bench
	t                  *testing.T
	seed               uint64
	random             *rand.Rand
	calls              map[string]*scheduledCall
	sent               []wire.Call
	preparing, running []*Attempt
	unknowns           int
}

type scheduledCall struct {
	latest       wire.Call
	starts, firm []int
	settled      bool
}

func newSchedule(t *testing.T, seed uint64) *schedule {
	s := &schedule{bench: newBench(), t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), calls: map[string]*scheduledCall{}}
	s.config.MaxCalls, s.config.MaxBytes = 4, 2
	return s
}

func (s *schedule) step() {
	switch s.random.IntN(10) {
	case 0:
		call := *effectAt(fmt.Sprint(len(s.calls)), s.now+10)
		s.calls[call.Key], s.sent = &scheduledCall{latest: call}, append(s.sent, call)
	case 1:
		s.now += s.random.Int64N(8)
		s.Tick(s.now)
	case 2, 3:
		if a := s.pick(&s.preparing); a != nil {
			s.prepare(a)
		}
	case 4:
		if a := s.pick(&s.running); a != nil {
			s.hear(s.Finished(a, Answered, wire.Answer{Fate: wire.FateDone, Value: []byte("1")}))
		}
	default:
		if len(s.sent) > 0 {
			s.deliver(s.sent[max(0, len(s.sent)-1-s.random.IntN(6))])
		}
	}
}

func (s *schedule) pick(from *[]*Attempt) (a *Attempt) {
	if len(*from) > 0 {
		i := s.random.IntN(len(*from))
		a = (*from)[i]
		*from = slices.Delete(*from, i, i+1)
	}
	return a
}

func (s *schedule) deliver(call wire.Call) {
	if s.random.IntN(12) == 0 {
		call.Mode, call.Args = wire.ModeRevoke, nil
	}
	work := s.Receive(s.now, &call, fmt.Sprint("node", s.random.IntN(2)), s.random.IntN(10) > 0)
	same(s.t, work.Fault, nil)
	if s.hear(work); work.Check != nil {
		s.preparing = append(s.preparing, work.Check)
	}
}

func (s *schedule) prepare(a *Attempt) {
	work := s.Checked(s.now, a, Verdict{NeedsApproval: s.random.IntN(5) == 0}, true)
	if s.hear(work); work.Start == nil {
		return
	}
	call := s.calls[a.Key]
	call.starts, s.running = append(call.starts, a.Number), append(s.running, a)
	if len(call.starts) > 1 || slices.Contains(call.firm, a.Number) || s.now >= a.startBy {
		s.t.Fatalf("seed %d: attempt %d started at %d: %+v", s.seed, a.Number, s.now, call)
	}
}

// hear is the node: half the replies are lost, though each is a promise.
func (s *schedule) hear(work Work) {
	for _, reply := range work.Replies {
		answer, call, heard := reply.Answer, s.calls[reply.Answer.Key], s.random.IntN(2) == 0
		switch {
		case call.settled, answer.Fate == wire.FateRunning:
		case answer.Fate == wire.FateUnknown:
			s.unknowns++
		case answer.Fate == wire.FateDone:
			if call.settled = heard; heard {
				s.Confirm([]string{answer.Key})
			}
		case slices.Contains(call.starts, answer.Attempt):
			s.t.Fatalf("seed %d: %s for an attempt that started: %+v", s.seed, answer.Fate, call)
		default:
			call.firm = append(call.firm, answer.Attempt)
			if heard && answer.Attempt == call.latest.Attempt {
				call.latest.Attempt++
				call.latest.StartBy = s.now + 10
				s.sent = append(s.sent, call.latest)
			}
		}
	}
}

// drain ends the run, after which the memory must be empty.
func (s *schedule) drain() {
	s.EndRun("r")
	for _, a := range s.preparing {
		s.prepare(a)
	}
	for _, a := range s.running {
		s.Finished(a, Answered, wire.Answer{Fate: wire.FateDone, Value: []byte("1")})
	}
	s.now += 2 * hooksPassedMS
	s.Tick(s.now)
	if stats := s.Stats(); stats != (Stats{}) || len(s.runs) != 0 {
		s.t.Fatalf("seed %d: left %+v", s.seed, stats)
	}
}
