package host

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// bench is a memory on a clock that the test moves.
type bench struct {
	*memory
	now int64
}

func newBench() *bench {
	b := &bench{now: 1}
	b.memory = newMemory(func() int64 { return b.now })
	return b
}

func effectAt(key string, startBy int64) *wire.Call {
	return &wire.Call{Key: key, Run: "r", Attempt: 1, StartBy: startBy, Call: events.Call{Name: "charge", Args: []byte("{}"), Effect: true}}
}

// fate sends a call, runs it to its end if it may start, and returns the answer's fate.
func (b *bench) fate(call *wire.Call, value string) wire.Fate {
	a, replies, _ := b.ask(call, "node", true)
	if a != nil {
		b.start(a, true)
		b.finish(a, wire.Answer{Fate: wire.FateDone, Value: []byte(value)})
		return "started"
	}
	if replies == nil {
		return "silence"
	}
	return replies[0].answer.Fate
}

func TestEvictionAnswersUnknownUpToItsHorizon(t *testing.T) {
	b := newBench()
	b.maxCalls = 4
	for i := range int64(4) {
		same(t, b.fate(effectAt(fmt.Sprint(i), 10+i), "1"), "started")
	}
	b.sweep() // None is past its start-by, so none may go.
	same(t, b.fate(effectAt("new", 50), "1"), "silence")

	b.now = 20
	b.sweep()
	same(t, b.fate(effectAt("0", 10), "1"), wire.FateUnknown)
	same(t, b.fate(effectAt("1", 11), "1"), wire.FateDone)
	same(t, b.fate(effectAt("late", 11), "1"), wire.FateNotStarted)

	// A record made since must not vouch for the time before it.
	recovery := effectAt("0", 50)
	recovery.Mode, recovery.Attempt = wire.ModeRecover, 2
	_, _, err := b.ask(recovery, "node", false)
	must(t, err)
	same(t, b.fate(effectAt("0", 10), "1"), wire.FateUnknown)
}

func TestResultsOverTheByteLimitLeaveTheirKeys(t *testing.T) {
	b := newBench()
	b.maxBytes = 10
	b.fate(effectAt("old", 10), "12345678")
	b.fate(effectAt("new", 11), "12345678")
	b.sweep()
	same(t, b.fate(effectAt("old", 10), ""), wire.FateUnknown)
	same(t, b.fate(effectAt("new", 11), ""), wire.FateDone)
	same(t, b.bytes, 8)
}

func TestConfirmationFreesALargeResultAtOnce(t *testing.T) {
	b := newBench()
	b.fate(effectAt("k", 10), strings.Repeat("1", maxConfirmedBytes+1))
	b.confirm([]string{"k"})
	same(t, b.bytes, 0)
	same(t, b.fate(effectAt("k", 10), ""), wire.FateUnknown)
}

func TestQuietRunsAreAskedAbout(t *testing.T) {
	for state, fate := range map[*wire.State]string{
		&done:                               "not-started",
		new(refusal(wire.CodeNotFound, "")): "unknown",
	} {
		f := newFleet(t, Config{Pool: "p", Tools: []Tool{says("hello", "hi")}}, func(timing *timing) { timing.sweep = 5 * time.Millisecond })
		call := f.effect("hello", "{}")
		call.Pool = "p"
		same(t, f.ask(call), `"hi"`)
		f.host.memory.mu.Lock()
		call.StartBy = uptimeMS()
		f.host.memory.calls[call.Key].startBy, f.host.memory.runs["r"].askAt = call.StartBy, 0
		f.host.memory.mu.Unlock()

		f.reply(wire.OpStatus, *state)
		f.until(func() bool { return f.host.Stats() == Stats{} })
		same(t, f.ask(call), fate)
	}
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
	preparing, running []*attempt
	unknowns           int
}

type scheduledCall struct {
	latest       wire.Call
	starts, firm []int
	settled      bool
}

func newSchedule(t *testing.T, seed uint64) *schedule {
	s := &schedule{bench: newBench(), t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), calls: map[string]*scheduledCall{}}
	s.maxCalls, s.maxBytes = 4, 2
	return s
}

func (s *schedule) step() {
	switch s.random.IntN(10) {
	case 0:
		call := *effectAt(fmt.Sprint(len(s.calls)), s.now+10)
		s.calls[call.Key], s.sent = &scheduledCall{latest: call}, append(s.sent, call)
	case 1:
		s.now += s.random.Int64N(8)
		s.sweep()
	case 2, 3:
		if a := s.pick(&s.preparing); a != nil {
			s.prepare(a)
		}
	case 4:
		if a := s.pick(&s.running); a != nil {
			s.hear(s.finish(a, wire.Answer{Fate: wire.FateDone, Value: []byte("1")}))
		}
	default:
		if len(s.sent) > 0 {
			s.deliver(s.sent[max(0, len(s.sent)-1-s.random.IntN(6))])
		}
	}
}

func (s *schedule) pick(from *[]*attempt) (a *attempt) {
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
	a, replies, err := s.ask(&call, fmt.Sprint("node", s.random.IntN(2)), s.random.IntN(10) > 0)
	must(s.t, err)
	if s.hear(replies); a != nil {
		s.preparing = append(s.preparing, a)
	}
}

func (s *schedule) prepare(a *attempt) {
	if s.random.IntN(5) == 0 {
		s.hear(s.finish(a, wire.Answer{Fate: wire.FateNeedsApproval}))
		return
	}
	started, replies := s.start(a, true)
	if !started {
		s.hear(append(replies, s.finish(a, wire.Answer{Fate: wire.FateNotStarted})...))
		return
	}
	call := s.calls[a.record.key]
	call.starts, s.running = append(call.starts, a.number), append(s.running, a)
	if len(call.starts) > 1 || slices.Contains(call.firm, a.number) || s.now >= a.startBy {
		s.t.Fatalf("seed %d: attempt %d started at %d: %+v", s.seed, a.number, s.now, call)
	}
}

// hear is the node: half the replies are lost, though each is a promise.
func (s *schedule) hear(replies []reply) {
	for _, reply := range replies {
		answer, call, heard := reply.answer, s.calls[reply.answer.Key], s.random.IntN(2) == 0
		switch {
		case call.settled, answer.Fate == wire.FateRunning:
		case answer.Fate == wire.FateUnknown:
			s.unknowns++
		case answer.Fate == wire.FateDone:
			if call.settled = heard; heard {
				s.confirm([]string{answer.Key})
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
	s.end(s.recordsOf("r"))
	for _, a := range s.preparing {
		s.prepare(a)
	}
	for _, a := range s.running {
		s.finish(a, wire.Answer{Fate: wire.FateDone, Value: []byte("1")})
	}
	s.now += 2 * clearanceMS
	s.sweep()
	if stats, owed := s.stats(); stats != (Stats{}) || owed != 0 || len(s.runs) != 0 {
		s.t.Fatalf("seed %d: left %+v, and %d owed", s.seed, stats, owed)
	}
}
