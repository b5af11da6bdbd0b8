package forensics

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/kernel"
)

// A replay may take slowdown times what its run was charged, and replayGrace more.
const (
	slowdown    = 10
	replayGrace = 30 * time.Second
)

// Report is the verdict on a journal.
type Report struct {
	Tenant string        `json:"tenant"`
	Run    string        `json:"id"`
	Status events.Status `json:"status"`
	// Verified is set if there are no Problems. A run that has not ended is
	// verified as far as it has got.
	Verified bool      `json:"verified"`
	Problems []Problem `json:"problems,omitempty"`
	// Cut is set if something outside the program ended the run. The program is
	// verified up to the cut.
	Cut     events.Cut `json:"cut,omitempty"`
	Commits int        `json:"commits"`
	Events  int        `json:"events"`
	Calls   int        `json:"calls"`
	// Hash is that of the last commit. The host got it with the outcome.
	Hash string `json:"hash"`
	// Engine ran the run, and ReplayEngine the replay. If they differ, a
	// divergence may be the engine's doing.
	Engine       string `json:"engine"`
	ReplayEngine string `json:"replayEngine"`
	// Continues and Successor name the runs before and after it in its chain. Inherited
	// counts the calls whose results it copied, which only their own journals prove.
	Continues string `json:"continues,omitempty"`
	Successor string `json:"successor,omitempty"`
	Inherited int    `json:"inherited,omitempty"`

	Trace Trace `json:"-"`
	// Stop is how the program ended by itself in the replay, or nil if it did not.
	// Unlike the outcome, it has the result or the error apart from the logs.
	Stop *events.Stop `json:"-"`
}

// Problem is one reason why a journal does not verify.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Commit and Event place it. For damage, Event is the commit's first.
	Commit int `json:"commit"`
	Event  int `json:"event"`
	// Journal and Program are the two sides of a divergence.
	Journal string `json:"journal,omitempty"`
	Program string `json:"program,omitempty"`
	// Message says all of that in a sentence.
	Message string `json:"message"`
}

// ProblemKind says what is at fault.
type ProblemKind string

// The kinds of problem.
const (
	ProblemDamage     ProblemKind = "damage"     // The record is not the one that was written.
	ProblemDivergence ProblemKind = "divergence" // The program does not do what the record says.
)

// Replay runs the program against the journal, and compares every call and the
// outcome. What is wrong with the journal shows in the Report. An error is the
// context's or the runtime's.
func (j *Journal) Replay(ctx context.Context, runtime kernel.Runtime) (*Report, error) {
	report := &Report{
		Tenant: j.Record.Tenant, Run: j.Record.Run, Status: j.Status(), Hash: j.Hash,
		Commits: len(j.Commits), Events: j.eventsBefore(len(j.Commits) + 1),
		ReplayEngine: runtime.Engine(), Trace: newTrace(), Successor: j.Record.Successor,
	}
	if outcome := j.Outcome(); outcome != nil {
		report.Cut = outcome.Cut
	}
	if j.Damage != nil {
		report.Problems = append(report.Problems, j.damageProblem(j.Damage))
	}
	if j.coherent > 0 {
		report.Engine, report.Continues = j.Header.Engine, j.Header.Continues
		if err := j.rerun(ctx, runtime, report); err != nil {
			return nil, err
		}
	}
	report.Verified = len(report.Problems) == 0
	return report, nil
}

func (j *Journal) damageProblem(damage *events.DamageError) Problem {
	event := j.eventsBefore(damage.Commit) + 1
	return Problem{Kind: ProblemDamage, Commit: damage.Commit, Event: event,
		Message: fmt.Sprintf("the journal is damaged at commit %d (event %d): %s", damage.Commit, event, damage.Problem)}
}

func (j *Journal) rerun(ctx context.Context, runtime kernel.Runtime, report *Report) error {
	catalog, err := j.catalog()
	if err != nil {
		report.Problems = append(report.Problems, j.damageProblem(&events.DamageError{Commit: 1, Problem: err.Error()}))
		return nil //nolint:nilerr // It is the journal's fault, and so in the report.
	}
	commits := j.Commits[:j.coherent]
	budget := replayGrace + slowdown*milliseconds(commits[len(commits)-1].ChargedMS)
	p, err := newPlayer(ctx, runtime, j.Header, catalog, budget, &report.Trace)
	if err != nil {
		return err
	}
	defer p.run.Close()

	var inputs []int
	for _, commit := range commits {
		inputs, err = p.apply(commit, inputs)
		if errors.Is(err, errTooLong) {
			err = &kernel.DivergenceError{Event: p.event, Journal: "a step that finished", Program: fmt.Sprintf("was still computing after %v", budget.Round(time.Second))}
		}
		if divergence, ok := errors.AsType[*kernel.DivergenceError](err); ok {
			report.Trace.Through = divergence.Event - 1
			report.Problems = append(report.Problems, Problem{
				Kind: ProblemDivergence, Commit: j.commitOf(divergence.Event), Event: divergence.Event,
				Journal: divergence.Journal, Program: divergence.Program, Message: divergence.Error(),
			})
			break
		}
		if err != nil {
			return err
		}
		report.Trace.Through = p.ledger.Events
	}
	report.Stop = p.run.Stop()
	for _, call := range p.ledger.Calls() {
		if report.Calls++; call.Intent.Inherits != 0 {
			report.Inherited++
		}
	}
	return nil
}

func (j *Journal) commitOf(event int) int {
	for i, commit := range j.Commits {
		if event -= len(commit.Events); event <= 0 {
			return i + 1
		}
	}
	return len(j.Commits)
}

// apply takes the steps that Run.Apply would, one at a time, so that each is
// traced to its event. Inputs are the events that the program has yet to get.
func (p *player) apply(commit events.Commit, inputs []int) ([]int, error) {
	first := p.ledger.Events + 1
	for i := 0; ; i++ {
		for p.run.Steps() < commit.Steps && p.run.Ready() {
			if _, err := p.step(inputs[0]); err != nil {
				return nil, err
			}
			inputs = inputs[1:]
		}
		if i == len(commit.Events) || p.run.Stop() != nil {
			err := p.run.Apply(events.Commit{Steps: commit.Steps})
			if divergence, ok := errors.AsType[*kernel.DivergenceError](err); ok {
				divergence.Event = first
			}
			if err != nil || i == len(commit.Events) {
				return inputs, err
			}
		}
		event, single := commit.Events[i], events.Commit{Number: commit.Number, Events: commit.Events[i : i+1]}
		if isInput(event) {
			inputs = append(inputs, first+i)
		}
		if event.Result != nil {
			p.trace.settle(event.Result.Call, first+i)
		}
		if err := cmp.Or(p.ledger.Apply(single), p.run.Apply(single), p.compareEnd(event, first+i)); err != nil {
			return nil, err
		}
	}
}

// compareEnd checks a stop or an outcome against the program and the ledger.
func (p *player) compareEnd(event events.Event, number int) error {
	own := p.run.Stop()
	if stop := event.Stop; stop != nil && stop.Cut == "" {
		if own == nil {
			return stillWaiting(number, stop.Status)
		}
		return p.compareOwnEnd(number, stopAsOutcome(stop), stopAsOutcome(own))
	}
	recorded := event.Outcome
	switch {
	case recorded == nil:
		return nil
	case p.ledger.Stop != nil:
		own = p.ledger.Stop
	case recorded.Cut == events.CutUnknown:
		own = kernel.Interrupted()
	case recorded.Cut != "":
		// The text may hold logs of the step that was cut, which no replay repeats.
		derived := *recorded
		listed := p.ledger.Outcome(&events.Stop{Status: recorded.Status})
		derived.Called, derived.Calls, derived.CallsOmitted = listed.Called, listed.Calls, listed.CallsOmitted
		return compareOutcomes(number, *recorded, derived)
	case own == nil:
		return stillWaiting(number, recorded.Status)
	}
	return p.compareOwnEnd(number, *recorded, p.ledger.Outcome(own))
}

// failureLine starts the part of an error's text that an engine words.
var failureLine = regexp.MustCompile(`(?m)^Error \([a-z]+\): `)

// compareOwnEnd allows another engine its own words for a failure. The logs before
// it, its reason and the calls must still agree.
func (p *player) compareOwnEnd(event int, recorded, replayed events.Outcome) error {
	if p.engine != p.ledger.Engine && recorded.Status == events.StatusError {
		for _, text := range []*string{&recorded.Text, &replayed.Text} {
			if at := failureLine.FindStringIndex(*text); at != nil {
				*text = (*text)[:at[1]]
			}
		}
	}
	return compareOutcomes(event, recorded, replayed)
}

func stopAsOutcome(stop *events.Stop) events.Outcome {
	data := events.OutcomeData{ValueOmitted: stop.ValueOmitted}
	if json.Valid([]byte(stop.Value)) {
		data.Value = json.RawMessage(stop.Value)
	}
	return events.Outcome{Status: stop.Status, Text: stop.Logs + "\n" + stop.Text, OutcomeData: data}
}

func stillWaiting(event int, status events.Status) error {
	return &kernel.DivergenceError{Event: event, Journal: fmt.Sprintf("an end with the status %s", status), Program: "had not ended"}
}

func compareOutcomes(event int, recorded, replayed events.Outcome) error {
	divergence := &kernel.DivergenceError{Event: event}
	switch {
	case recorded.Status != replayed.Status || recorded.Text != replayed.Text:
		had, got := excerpts(recorded.Text, replayed.Text)
		divergence.Journal = fmt.Sprintf("the outcome %s %q", recorded.Status, had)
		divergence.Program = fmt.Sprintf("ended with %s %q", replayed.Status, got)
	case !slices.Equal(recorded.Called, replayed.Called):
		divergence.Journal = "an outcome that lists calls of " + nameList(recorded.Called)
		divergence.Program = "called " + nameList(replayed.Called)
	case !reflect.ValueOf(recorded.OutcomeData).IsZero() && !reflect.DeepEqual(recorded.OutcomeData, replayed.OutcomeData):
		had, got := excerpts(string(plainjson.MustMarshal(recorded.OutcomeData)), string(plainjson.MustMarshal(replayed.OutcomeData)))
		divergence.Journal, divergence.Program = "an outcome with the data "+had, "ended with "+got
	case len(recorded.InDoubt) > 0 && !slices.Equal(recorded.InDoubt, replayed.InDoubt):
		divergence.Journal = fmt.Sprintf("an outcome with the calls %v in doubt", recorded.InDoubt)
		divergence.Program = fmt.Sprintf("left %v in doubt", replayed.InDoubt)
	case recorded.Cut != replayed.Cut:
		divergence.Journal = fmt.Sprintf("an outcome with the cut %q", recorded.Cut)
		divergence.Program = fmt.Sprintf("was stopped with the cut %q", replayed.Cut)
	case len(recorded.Images)+len(replayed.Images) > 0 && !reflect.DeepEqual(recorded.Images, replayed.Images):
		divergence.Journal = fmt.Sprintf("an outcome with %d images", len(recorded.Images))
		divergence.Program = fmt.Sprintf("ended with %d that differ", len(replayed.Images))
	default:
		return nil
	}
	return divergence
}

func nameList(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

// excerpts shows two texts around their first difference.
func excerpts(a, b string) (string, string) {
	const before, width = 60, 300
	left, right := []rune(a), []rune(b)
	same := 0
	for same < min(len(left), len(right)) && left[same] == right[same] {
		same++
	}
	from := max(same-before, 0)
	cut := func(text []rune) string {
		shown := string(text[from:min(from+width, len(text))])
		if from > 0 {
			shown = "…" + shown
		}
		if from+width < len(text) {
			shown += "…"
		}
		return shown
	}
	return cut(left), cut(right)
}
