package forensics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricfleet/fabric/events"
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
// arguments, and results come in their recorded order. The program stops at the
// first call that has no such answer, or once it has computed for the run's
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

	s := newScript(j)
	switch err := s.play(p, trial, input{1, events.Event{At: j.Commits[0].Events[0].At, Header: &header}}); {
	case errors.Is(err, errTooLong):
		trial.Outcome = new(p.ledger.Outcome(p.run.Cut(events.CutDeadline)))
	case err != nil:
		return nil, err
	}
	trial.Trace.Through = p.event
	if trial.Outcome != nil {
		trial.Trace.Through, trial.Skipped = j.eventsBefore(len(j.Commits)+1), s.unused()
	}
	return trial, nil
}

// input is an event with its number in the journal.
type input struct {
	number int
	events.Event
}

type answer struct {
	call events.Call
	// result has the number 0 if the journal holds none.
	result input
	used   bool
}

// script deals out a journal's inputs to a program that may have changed.
type script struct {
	answers []*answer
	byCall  map[string][]*answer
	timers  map[int]input
	// due holds the results of the calls made so far, earliest first.
	due []input
	now int64
}

func callKey(call events.Call) string {
	return fmt.Sprintf("%t %q %s", call.Action, call.Name, call.Args)
}

func newScript(j *Journal) *script {
	s := &script{byCall: map[string][]*answer{}, timers: map[int]input{}}
	byNumber, number := map[int]*answer{}, 0
	for _, commit := range j.Commits {
		for _, event := range commit.Events {
			switch number++; {
			case event.Intent != nil && byNumber[event.Intent.Number] == nil:
				byNumber[event.Intent.Number] = &answer{call: event.Intent.Call}
				s.answers = append(s.answers, byNumber[event.Intent.Number])
			case event.Result != nil && !event.Result.Unknown:
				byNumber[event.Result.Call].result = input{number, event}
			case event.Timer != nil:
				s.timers[event.Timer.ID] = input{number, event}
			}
		}
	}
	slices.SortFunc(s.answers, func(a, b *answer) int { return a.call.Number - b.call.Number })
	for _, a := range s.answers {
		key := callKey(a.call)
		s.byCall[key] = append(s.byCall[key], a)
	}
	return s
}

func (s *script) play(p *player, trial *Trial, next input) error {
	for more := true; more; next, more = s.next(p) {
		s.now = max(s.now, next.At)
		next.At = s.now
		event, commit := max(p.event, next.number), events.Commit{Events: []events.Event{next.Event}}
		if err := errors.Join(p.poll(0), p.ledger.Apply(commit), p.run.Apply(commit)); err != nil {
			return err
		}
		if next.Result != nil {
			p.trace.settle(next.Result.Call, event)
		}
		calls, err := p.step(event)
		if err != nil {
			return err
		}
		if stop := p.run.Stop(); stop != nil {
			s.finish(p)
			trial.Outcome = new(p.ledger.Outcome(stop))
			return nil
		}
		for _, call := range calls {
			if !s.claim(call) {
				trial.Unanswered = &call
				if unused := s.unused(); len(unused) > 0 {
					trial.Recorded = &unused[0]
				}
				return nil
			}
			if err := p.ledger.Apply(events.Commit{Events: []events.Event{{Intent: &events.Intent{Call: call}}}}); err != nil {
				return err
			}
		}
	}
	if p.run.Lingering() {
		trial.Outcome = new(p.ledger.Outcome(p.run.Cut(events.CutLinger)))
		return nil
	}
	trial.Unanswered = &p.run.Open()[0]
	trial.Recorded = trial.Unanswered
	return nil
}

// finish gives the ledger the results of the effects that were in flight when
// the program failed, as a node does.
func (s *script) finish(p *player) {
	for _, result := range s.due {
		if p.ledger.Call(result.Result.Call).Intent.Effect {
			_ = p.ledger.Apply(events.Commit{Events: []events.Event{result.Event}}) // Each is due once, for a call that the ledger holds.
		}
	}
}

// claim takes the recorded call that answers one of the program's.
func (s *script) claim(call events.Call) bool {
	key := callKey(call)
	alike := s.byCall[key]
	if len(alike) == 0 {
		return false
	}
	found := alike[0]
	found.used, s.byCall[key] = true, alike[1:]
	if result := found.result; result.number != 0 {
		renumbered := *result.Result
		renumbered.Call, result.Result = call.Number, &renumbered
		at, _ := slices.BinarySearchFunc(s.due, result, func(a, b input) int { return a.number - b.number })
		s.due = slices.Insert(s.due, at, result)
	}
	return true
}

// next picks the earliest recorded input that the program waits for. A timer that
// the journal lacks fires only when no call is pending.
func (s *script) next(p *player) (first input, found bool) {
	timers := p.run.Timers()
	for _, timer := range timers {
		if fired, recorded := s.timers[timer.ID]; recorded && (!found || fired.number < first.number) {
			first, found = fired, true
		}
	}
	switch {
	case len(s.due) > 0 && (!found || s.due[0].number < first.number):
		first, s.due = s.due[0], s.due[1:]
		return first, true
	case found || len(p.run.Open()) > 0:
		return first, found
	}
	soonest := slices.MinFunc(timers, func(a, b kernel.Timer) int { return cmp.Compare(a.Due, b.Due) })
	return input{0, events.Event{At: soonest.Due, Timer: &events.Timer{ID: soonest.ID}}}, true
}

func (s *script) unused() (calls []events.Call) {
	for _, a := range s.answers {
		if !a.used {
			calls = append(calls, a.call)
		}
	}
	return calls
}
