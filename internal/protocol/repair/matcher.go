package repair

import (
	"fmt"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// Matcher deals out recorded inputs to a program that may have changed. An input's
// number is its place in the list, from 1.
//
// Give it each call that the program makes. Deliver what Next returns until there is
// no more, and only then ask for the calls that are Unmatched.
type Matcher struct {
	inputs []events.Inherited
	used   []bool
	// byDigest and byTool have the indexes of the calls, and timers those of the timers.
	byDigest, byTool map[string][]int
	timers           []int
	// placeholders has the calls that inherit nothing, though an equal one does.
	placeholders map[callIdentity]bool
	// values has those of each call, once they are needed.
	values []values
	// effectsLeft counts the unused effects that ran. Once there is none, all is
	// fresh, unless everything is to be replayed.
	effectsLeft int
	everything  bool

	// due has the matched calls, earliest input first.
	due       []Match
	unmatched []events.Call
}

// Match pairs a call or a timer with a recorded input.
type Match struct {
	Call  events.Call
	Timer *kernel.Timer
	// Number is 0 if there is no such input.
	Number int
	Input  events.Inherited
}

// NewMatcher returns the matcher of a continuation, less what its ledger has used.
func NewMatcher(ledger *kernel.Ledger) *Matcher {
	inputs, again := ledger.Header.Inheritance.Inputs, ledger.Header.Again
	m := newMatcher(inputs, func(i int) bool {
		return ledger.UsedInherited(i+1) || isPlaceholder(inputs[i]) || inputs[i].Call != nil && slices.Contains(again, inputs[i].Call.Name)
	})
	m.placeholders = map[callIdentity]bool{}
	for _, input := range inputs {
		if isPlaceholder(input) {
			m.placeholders[callIdentity{digest(*input.Call), input.Call.Number}] = true
		}
	}
	return m
}

// NewReplayer returns a matcher that gives every input that has a result, for
// trying another program on a journal.
func NewReplayer(inputs []Input) *Matcher {
	list := make([]events.Inherited, len(inputs))
	for i, input := range inputs {
		list[i] = input.Inherited
	}
	m := newMatcher(list, func(int) bool { return false })
	m.everything = true
	return m
}

// MatchExactly takes the place of Add and Unmatched for a replayer. It matches a call to an
// equal one, whose result Next gives if it has any.
func (m *Matcher) MatchExactly(call events.Call) Match {
	match := m.take(m.byDigest, digest(call), call, func(events.Inherited) bool { return true })
	if match.Input.Result != nil {
		m.queue(match)
	}
	return match
}

func newMatcher(inputs []events.Inherited, used func(index int) bool) *Matcher {
	m := &Matcher{inputs: inputs, used: make([]bool, len(inputs)), byDigest: map[string][]int{}, byTool: map[string][]int{}}
	for i, input := range inputs {
		switch m.used[i] = used(i); {
		case m.used[i]:
		case input.Timer != nil:
			m.timers = append(m.timers, i)
		default:
			key, name := digest(*input.Call), tool(*input.Call)
			m.byDigest[key] = append(m.byDigest[key], i)
			if input.Call.Effect || input.Ran {
				m.byTool[name] = append(m.byTool[name], i)
			}
			if input.Ran {
				m.effectsLeft++
			}
		}
	}
	// Equal calls get their own results, even if those came in another order.
	for _, indexes := range m.byDigest { //nolint:gocritic // Each list is sorted alone.
		slices.SortStableFunc(indexes, func(a, b int) int { return inputs[a].Call.Number - inputs[b].Call.Number })
	}
	return m
}

// Replaying reports whether the program has yet to pass an effect that ran.
func (m *Matcher) Replaying() bool { return m.effectsLeft > 0 || m.everything }

// Used reports whether an input has been matched.
func (m *Matcher) Used(number int) bool { return m.used[number-1] }

// take uses up the first unused input in a list that fits.
func (m *Matcher) take(list map[string][]int, key string, call events.Call, fits func(events.Inherited) bool) Match {
	for _, i := range m.unusedOf(list, key) {
		if !m.used[i] && fits(m.inputs[i]) {
			if m.used[i] = true; m.inputs[i].Ran {
				m.effectsLeft--
			}
			return Match{Call: call, Number: i + 1, Input: m.inputs[i]}
		}
	}
	return Match{Call: call}
}

// unusedOf drops the used inputs from the head of a list. Later ones may be used too.
func (m *Matcher) unusedOf(list map[string][]int, key string) []int {
	indexes := list[key]
	for len(indexes) > 0 && m.used[indexes[0]] {
		indexes = indexes[1:]
		list[key] = indexes
	}
	return indexes
}

// Add takes the calls that the program has made in one go.
func (m *Matcher) Add(calls []events.Call) {
	replaying := m.Replaying()
	for _, call := range calls {
		var match Match
		if key := digest(call); !m.placeholders[callIdentity{key, call.Number}] {
			match = m.take(m.byDigest, key, call, func(input events.Inherited) bool { return input.Ran || replaying && input.Clock != 0 })
		}
		if match.Number == 0 {
			m.unmatched = append(m.unmatched, call)
			continue
		}
		m.queue(match)
	}
}

func (m *Matcher) queue(match Match) {
	at, _ := slices.BinarySearchFunc(m.due, match, func(a, b Match) int { return a.Number - b.Number })
	m.due = slices.Insert(m.due, at, match)
}

// Next returns the earliest recorded input that the program waits for, among its
// calls and these timers.
func (m *Matcher) Next(timers []kernel.Timer) (match Match, found bool) {
	for len(m.timers) > 0 && m.used[m.timers[0]] {
		m.timers = m.timers[1:]
	}
	for _, i := range m.timers {
		if len(timers) == 0 || len(m.due) > 0 && m.due[0].Number <= i || len(m.due) == 0 && !m.Replaying() {
			break
		}
		if timer := sameTimer(m.inputs[i].Timer, timers); timer != nil && !m.used[i] {
			m.used[i] = true
			return Match{Timer: timer, Number: i + 1, Input: m.inputs[i]}, true
		}
	}
	if len(m.due) == 0 {
		return Match{}, false
	}
	match, m.due = m.due[0], m.due[1:]
	return match, true
}

// Changed takes a timer that has really fired, and returns the recorded one that had
// its ID and another delay, if the path to an effect led through that.
func (m *Matcher) Changed(timer kernel.Timer) Match {
	for _, i := range m.timers {
		if !m.used[i] && m.inputs[i].Timer.ID == timer.ID && m.Replaying() {
			m.used[i] = true
			return Match{Timer: &timer, Number: i + 1, Input: m.inputs[i]}
		}
	}
	return Match{Timer: &timer}
}

// sameTimer goes by the delay, since a correction may add or remove a timer. Format 1
// does not record that, and has only the ID.
func sameTimer(recorded *events.Timer, timers []kernel.Timer) (same *kernel.Timer) {
	for i, timer := range timers {
		sameDelay := recorded.DelayMS != nil && timer.DelayMS == *recorded.DelayMS
		if timer.ID == recorded.ID && (sameDelay || recorded.DelayMS == nil) {
			return &timers[i]
		}
		if sameDelay && same == nil {
			same = &timers[i]
		}
	}
	return same
}

// Unmatched returns the calls that no recorded result answers. Each is paired with the
// call that failed or never started, if it tries that again. If one of them might
// repeat an effect that ran, it returns why the run must stop, and none may be sent.
func (m *Matcher) Unmatched() (fresh []Match, stop *kernel.Failure) {
	calls := m.unmatched
	m.unmatched = nil
	for _, call := range calls {
		fresh = append(fresh, m.take(m.byDigest, digest(call), call, func(input events.Inherited) bool { return input.Call.Effect }))
	}
	for i, match := range fresh {
		if match.Number != 0 {
			continue
		}
		if ran := m.mightRepeat(match.Call); ran != nil {
			return nil, &kernel.Failure{Reason: kernel.ReasonRepeat, Message: fmt.Sprintf(
				"This call was not sent, because it may repeat an effect that already ran with other arguments.\n  ran:  %s\n  now:  %s\n"+
					"Make each call that ran exactly as before: it returns its result and does not run again. Put any new or changed call after those. "+
					"Only if the work should really be done a second time, add again: [%q].",
				kernel.SpellCall(*ran), kernel.SpellCall(match.Call), ran.Name)}
		}
		fresh[i] = m.take(m.byTool, tool(match.Call), match.Call, func(events.Inherited) bool { return true })
		fresh[i].Input.Key = "" // It is another call, so it needs another key.
	}
	return fresh, nil
}

// mightRepeat returns an unused effect that a changed call may do over, or nil if there
// is none, or the call plainly mends the earliest of its tool, which failed.
func (m *Matcher) mightRepeat(call events.Call) (ran *events.Call) {
	unused := m.unusedOf(m.byTool, tool(call))
	if len(unused) == 0 || m.effectsLeft == 0 {
		return nil
	}
	own, earliest, most := valuesOf(call), unused[0], -1
	for _, i := range unused {
		if m.used[i] || !m.inputs[i].Ran {
			continue
		}
		if count := own.shared(m.valuesOf(i)); count > most {
			ran, most = m.inputs[i].Call, count
		}
	}
	failure := m.inputs[earliest]
	if failure.Ran || most > 0 && most >= own.shared(m.valuesOf(earliest)) {
		return ran
	}
	// An effect that is like the failed call may have been its fallback or its retry. If
	// the mended call succeeded, the program would never ask for that, and both would stand.
	for i, input := range m.inputs {
		if input.Ran && !m.used[i] && (failure.Clock != 0 || tool(*input.Call) == tool(call)) && m.valuesOf(earliest).alike(m.valuesOf(i)) {
			return input.Call
		}
	}
	return nil
}

func (m *Matcher) valuesOf(index int) values {
	if m.values == nil {
		m.values = make([]values, len(m.inputs))
	}
	if m.values[index] == nil {
		m.values[index] = valuesOf(*m.inputs[index].Call)
	}
	return m.values[index]
}
