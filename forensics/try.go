package forensics

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/kernel"
)

// Trial is what another program did with a journal's results.
type Trial struct {
	// Outcome is nil if the program stopped at a call.
	Outcome *events.Outcome `json:"outcome,omitempty"`
	// Unanswered is the first call that the journal cannot answer.
	Unanswered *events.Call `json:"unanswered,omitempty"`
	// Recorded is the run's own call at that point: the first that the program
	// had not repeated, or the same call if the journal lacks only its result.
	Recorded *events.Call `json:"recorded,omitempty"`
	// Skipped lists the recorded calls that the program did not make.
	Skipped []events.Call `json:"skipped,omitempty"`

	Trace Trace `json:"-"`
}

// Try runs another program with the run's payloads, grants, seed and clock. A
// call is answered by the first unused call in the journal with the same name and
// arguments, whatever the order of their keys, and results come in their recorded
// order. The run's verdicts and inherited effects answer calls too. The program stops
// at the first call that has no such answer, or once it has computed for the run's
// timeout. Try returns an *events.DamageError for a journal that is not whole.
func (j *Journal) Try(ctx context.Context, runtime kernel.Runtime, code string) (*Trial, error) {
	if j.Damage != nil {
		return nil, j.Damage
	}
	catalog, err := j.catalog()
	if err != nil {
		return nil, &events.DamageError{Commit: 1, Problem: err.Error()}
	}
	header, trial := *j.Header, &Trial{Trace: newTrace()}
	header.Code = code
	p, err := newPlayer(ctx, runtime, &header, catalog, milliseconds(header.Settings.TimeoutMS), &trial.Trace)
	if err != nil {
		return nil, err
	}
	defer p.run.Close()

	t, start := newTester(j, p, trial), j.Commits[0].Events[0]
	start.Header, p.ledger.Continued = &header, true
	switch err := t.play(1, start); {
	case errors.Is(err, errTooLong):
		trial.Outcome = new(p.ledger.Outcome(p.run.Cut(events.CutDeadline)))
	case err != nil:
		return nil, err
	}
	trial.Trace.Through = p.event
	if trial.Outcome != nil {
		trial.Trace.Through, trial.Skipped = len(t.times), t.unused()
	}
	return trial, nil
}

// tester gives a program what the matcher of live runs finds for it in a journal.
type tester struct {
	*player
	trial   *Trial
	matcher *repair.Matcher
	// inputs has the run's own, and after them the inherited effects that it left.
	inputs []repair.Input
	own    int
	// inherits is the place of each of those effects in the inheritance, from 1.
	inherits []int
	// recorded is the journal's account of its calls, and times the At of each event.
	recorded kernel.Ledger
	times    []int64
	// withdrawn numbers the program's calls whose originals were.
	withdrawn []int
	at, clock int64
}

func newTester(j *Journal, p *player, trial *Trial) *tester {
	run := repair.Run{History: &stored.History{Commits: j.Commits}, Verdicts: j.Record.Verdicts}
	t := &tester{player: p, trial: trial, inputs: run.SettledInputs()}
	for _, commit := range j.Commits {
		_ = t.recorded.Apply(commit) // The journal is whole.
		for _, event := range commit.Events {
			t.times = append(t.times, event.At)
		}
	}
	if t.own = len(t.inputs); j.Header.Inheritance != nil {
		for i, input := range j.Header.Inheritance.Inputs {
			if input.Ran && !t.recorded.UsedInherited(i+1) && !slices.Contains(j.Header.Again, input.Call.Name) {
				t.inputs, t.inherits = append(t.inputs, repair.Input{Inherited: input}), append(t.inherits, i+1)
			}
		}
	}
	t.matcher = repair.NewReplayer(t.inputs)
	return t
}

// play starts from an input, which is that of the journal's event with a number.
func (t *tester) play(number int, input events.Event) error {
	for more := true; more; number, input, more = t.next() {
		t.at, t.clock = max(t.at, input.At), max(t.clock, cmp.Or(input.Clock, input.At))
		input.At, input.Clock, number = t.at, t.clock, max(t.event, number)
		if err := errors.Join(t.poll(0), t.ledger.Apply(commitOf(input)), t.run.Apply(commitOf(input))); err != nil {
			return err
		}
		if input.Result != nil {
			t.trace.settle(input.Result.Call, number)
		}
		calls, err := t.step(number)
		if err != nil {
			return err
		}
		if t.run.Stop() == nil && !t.take(calls) {
			return nil
		}
		if err := t.withdraw(); err != nil {
			return err
		}
		if stop := t.run.Stop(); stop != nil {
			t.finish()
			t.trial.Outcome = new(t.ledger.Outcome(stop))
			return nil
		}
	}
	if t.run.Lingering() {
		t.trial.Outcome = new(t.ledger.Outcome(t.run.Cut(events.CutLinger)))
		return nil
	}
	t.trial.Unanswered = &t.run.Open()[0]
	t.trial.Recorded = t.trial.Unanswered
	return nil
}

func commitOf(all ...events.Event) events.Commit { return events.Commit{Events: all} }

// take matches the program's new calls, and reports whether the journal has them all.
// One that it has without a result stays pending.
func (t *tester) take(calls []events.Call) bool {
	for _, call := range calls {
		match := t.matcher.MatchExactly(call)
		if match.Number == 0 {
			t.trial.Unanswered = &call
			if unused := t.unused(); len(unused) > 0 {
				t.trial.Recorded = &unused[0]
			}
			return false
		}
		t.note(match)
	}
	return true
}

// note gives the ledger a call, with the inherited input that it stands for.
func (t *tester) note(match repair.Match) {
	intent := &events.Intent{Call: match.Call}
	if match.Number > t.own {
		intent.Inherits = t.inherits[match.Number-t.own-1]
	} else {
		original := t.recorded.Call(match.Input.Call.Number)
		intent.Inherits, intent.Retries = original.Intent.Inherits, original.Intent.Retries
		if original.State == kernel.CallWithdrawn {
			t.withdrawn = append(t.withdrawn, intent.Number)
		}
	}
	_ = t.ledger.Apply(commitOf(events.Event{Intent: intent})) // The call is new, and each input is matched once.
}

// withdraw ends the undecided calls of a program that has returned, as its node did.
func (t *tester) withdraw() error {
	for ; len(t.withdrawn) > 0 && t.run.Returned() && t.run.Stop() == nil; t.withdrawn = t.withdrawn[1:] {
		held, withdrawal := events.Event{Approval: &events.Approval{Call: t.withdrawn[0]}}, events.Event{Withdraw: &events.Withdraw{Call: t.withdrawn[0]}}
		if err := errors.Join(t.ledger.Apply(commitOf(held, withdrawal)), t.run.Apply(commitOf(withdrawal))); err != nil {
			return err
		}
	}
	return nil
}

// next picks the earliest recorded input that the program waits for. A timer that
// the journal lacks fires only when no call is pending.
func (t *tester) next() (number int, input events.Event, found bool) {
	timers := t.run.Timers()
	if match, found := t.matcher.Next(timers); found {
		return t.inputs[match.Number-1].Event, t.eventOf(match), true
	}
	if len(t.run.Open()) > 0 {
		return 0, input, false
	}
	soonest := slices.MinFunc(timers, func(a, b kernel.Timer) int { return cmp.Compare(a.Due, b.Due) })
	return 0, events.Event{At: soonest.Due, Timer: &events.Timer{ID: soonest.ID}}, true
}

func (t *tester) eventOf(match repair.Match) events.Event {
	event := events.Event{At: t.at, Clock: cmp.Or(match.Input.Clock, t.clock)}
	if number := t.inputs[match.Number-1].Event; number != 0 {
		event.At = t.times[number-1]
	}
	if match.Timer != nil {
		event.Timer = &events.Timer{ID: match.Timer.ID}
		return event
	}
	result := *match.Input.Result
	result.Call, result.Message, event.Result = match.Call.Number, 0, &result
	if match.Number <= t.own {
		decision := t.recorded.Call(match.Input.Call.Number).Decision
		result.Unstarted = result.Unstarted || decision != nil && !decision.Approved
	}
	return event
}

// finish gives the ledger the results of the effects that were in flight when
// the program failed, as a node does.
func (t *tester) finish() {
	for match, due := t.matcher.Next(nil); due; match, due = t.matcher.Next(nil) {
		if match.Call.Effect {
			_ = t.ledger.Apply(commitOf(t.eventOf(match))) // Each is due once, for a call that the ledger holds.
		}
	}
}

func (t *tester) unused() (calls []events.Call) {
	for i, input := range t.inputs[:t.own] {
		if input.Call != nil && !t.matcher.Used(i+1) {
			calls = append(calls, *input.Call)
		}
	}
	slices.SortFunc(calls, func(a, b events.Call) int { return a.Number - b.Number })
	return calls
}
