// Package repair lets a corrected program take over from one that failed, without
// repeating what that one did. It does no I/O and reads no clock.
//
// A run that has ended can be continued once. The new run copies the record of its
// chain (Inherit), and a Matcher answers its calls from there:
//
//   - An effect that ran is never sent again. An equal call gets its result.
//   - So that the program takes the same path, it also gets the same reads, failures,
//     timers and clock, in the same order, until it has passed the last such effect.
//   - A changed call of a tool whose effects are still unused may be one of them with
//     another memo. It stops the run, unless it plainly mends a call that failed.
//   - An effect that may have run blocks the chain until a person has settled it.
//
// The guard covers a program that is sent afresh when it should have continued.
package repair

import (
	"cmp"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/kernel"
)

// Run is a stored run, with what is kept beside its journal.
type Run struct {
	// To be inherited from or guarded against, it needs all its commits.
	*stored.History
	Verdicts []events.Verdict
	// Successor is the run that has continued it, if any has.
	Successor string
}

func (r Run) header() *events.Header { return r.Ledger.Header }

// Verdict returns the one on a call, or nil.
func (r Run) Verdict(call int) *events.Verdict {
	if at := slices.IndexFunc(r.Verdicts, func(v events.Verdict) bool { return v.Call == call }); at >= 0 {
		return &r.Verdicts[at]
	}
	return nil
}

// Unsettled returns the effects that may have run, and have no verdict.
func (r Run) Unsettled() []*kernel.Entry {
	return slices.DeleteFunc(r.Ledger.Calls(), func(e *kernel.Entry) bool { return !e.Uncertain() || r.Verdict(e.Intent.Number) != nil })
}

// Input is one of a run's own calls or timers.
type Input struct {
	// Its Clock is set for every input that has a result.
	events.Inherited
	// Event is the place of its result or timer in the journal, from 1, or 0 if it has none.
	Event int
	// calledAt is the place of a call's first intent.
	calledAt int
	// inherits is the Inherits of its intent or timer.
	inherits int
}

func (in Input) place() int { return cmp.Or(in.Event, in.calledAt) }

// Inputs lists a journal's calls and timers in the order of their results. A call
// without one stands where it was made.
func Inputs(commits []events.Commit) []Input {
	var (
		inputs []Input
		header *events.Header
		byCall = map[int]int{}
		place  int
	)
	for _, commit := range commits {
		for _, event := range commit.Events {
			place++
			switch clock := cmp.Or(event.Clock, event.At); {
			case event.Header != nil:
				header = event.Header
			case event.Intent != nil:
				intent := event.Intent
				if _, known := byCall[intent.Number]; !known {
					byCall[intent.Number] = len(inputs)
					call := events.Inherited{Run: header.Run, Call: &intent.Call, Key: cmp.Or(intent.Key, header.CallKey(intent.Number))}
					inputs = append(inputs, Input{Inherited: call, calledAt: place, inherits: intent.Inherits})
				}
			case event.Result != nil && !event.Result.Unknown:
				in := &inputs[byCall[event.Result.Call]]
				in.Result, in.Clock, in.Event = event.Result, clock, place
				in.Ran = in.Call.Effect && event.Result.Ran(in.Call.Name)
			case event.Timer != nil:
				inputs = append(inputs, Input{Inherited: events.Inherited{Run: header.Run, Timer: event.Timer, Clock: clock}, Event: place, inherits: event.Timer.Inherits})
			}
		}
	}
	slices.SortStableFunc(inputs, func(a, b Input) int { return a.place() - b.place() })
	return inputs
}

// record returns all that the run's chain has to hand on.
func (r Run) record() *events.Inheritance {
	header := r.header()
	earlier := cmp.Or(header.Inheritance, &events.Inheritance{})
	record := &events.Inheritance{Chain: append(slices.Clone(earlier.Chain), header.Run), Predecessor: r.Tail.Hash, Clock: earlier.Clock, SpentMessages: slices.Clone(earlier.SpentMessages)}

	inputs, lastEffectAt, redone := r.SettledInputs(), 0, map[string]bool{}
	for i := range inputs {
		in := &inputs[i]
		if in.inherits != 0 {
			source := earlier.Inputs[in.inherits-1]
			in.Run, in.Key, in.Ran = source.Run, source.Key, source.Ran
		}
		if in.Ran {
			lastEffectAt, redone[digest(*in.Call)] = max(lastEffectAt, in.calledAt), true
		}
	}
	if start := r.Commits[0].Events[0]; lastEffectAt > 0 {
		record.Clock = cmp.Or(start.Clock, start.At)
	}

	// What the run never came to stays in the chain, unless it was asked to do that very call again and did.
	var unused []events.Inherited
	for i, input := range earlier.Inputs {
		if !r.Ledger.UsedInherited(i+1) && (input.Call == nil || !slices.Contains(header.Again, input.Call.Name) || !redone[digest(*input.Call)]) {
			unused = append(unused, input)
		}
	}
	effectsAhead := slices.ContainsFunc(unused, func(input events.Inherited) bool { return input.Ran })

	messages, actedOn := r.messages(), map[int]bool{}
	for _, in := range inputs {
		ledOn := in.Event != 0 && in.Event < lastEffectAt || effectsAhead && in.inherits != 0 && earlier.Inputs[in.inherits-1].Clock != 0
		if ledOn && in.Result != nil {
			actedOn[in.Result.Message] = true
		}
		record.Inputs = keep(record.Inputs, in.Inherited, ledOn)
	}
	for _, input := range unused {
		record.Inputs = keep(record.Inputs, input, effectsAhead && input.Clock != 0)
	}
	record.Inputs = dropNeedlessPlaceholders(record.Inputs)
	for i, message := range messages {
		if !actedOn[i+1] {
			record.Messages = append(record.Messages, message)
		} else if message.ID != "" {
			record.SpentMessages = append(record.SpentMessages, message.ID)
		}
	}
	return record
}

// SettledInputs is Inputs, with the effects that a person says ran after all the others.
// The program never got their results, so they must win no race that they lost.
func (r Run) SettledInputs() []Input {
	var inputs, settled []Input
	for _, in := range Inputs(r.Commits) {
		if in.Call != nil && in.Result == nil {
			if verdict := r.Verdict(in.Call.Number); verdict != nil && verdict.Ran {
				in.Ran, in.Result = true, &events.Result{Value: verdict.Value}
				settled = append(settled, in)
				continue
			}
		}
		inputs = append(inputs, in)
	}
	return append(inputs, settled...)
}

// keep adds an input whole if it led on to an effect that ran. Of the others, an effect that
// ran is kept for its result, any other effect for its key, and any other call as a placeholder.
func keep(inputs []events.Inherited, input events.Inherited, ledOn bool) []events.Inherited {
	if !ledOn {
		if input.Clock = 0; input.Call == nil {
			return inputs
		} else if isPlaceholder(input) {
			input.Result = nil
		}
	}
	return append(inputs, input)
}

// isPlaceholder reports whether an input is there only to keep its call from taking the
// result of an equal, later one, as a wait that lost a race would.
func isPlaceholder(input events.Inherited) bool {
	return input.Call != nil && !input.Call.Effect && !input.Ran && input.Clock == 0
}

// callIdentity is the same for a call in any run that takes the same path.
type callIdentity struct {
	digest string
	number int
}

func dropNeedlessPlaceholders(inputs []events.Inherited) []events.Inherited {
	lastAnswered, kept := map[string]int{}, map[callIdentity]bool{}
	for _, input := range inputs {
		if input.Call != nil && !input.Call.Effect && input.Clock != 0 {
			call := callIdentity{digest(*input.Call), input.Call.Number}
			lastAnswered[call.digest], kept[call] = max(lastAnswered[call.digest], call.number), true
		}
	}
	return slices.DeleteFunc(inputs, func(input events.Inherited) bool {
		if !isPlaceholder(input) {
			return false
		}
		call := callIdentity{digest(*input.Call), input.Call.Number}
		needless := kept[call] || call.number > lastAnswered[call.digest]
		kept[call] = true
		return needless
	})
}

func (r Run) messages() (messages []events.Message) {
	if inheritance := r.header().Inheritance; inheritance != nil {
		messages = slices.Clone(inheritance.Messages)
	}
	for _, commit := range r.Commits {
		for _, event := range commit.Events {
			if event.Message != nil {
				messages = append(messages, *event.Message)
			}
		}
	}
	return messages
}
