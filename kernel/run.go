// Package kernel decides what a run does next. It opens no connection, reads no
// clock and starts no goroutine, so the same journal always rebuilds the same
// state.
//
// A Run is the program: it is given the inputs that the journal holds, and asks
// for calls and timers. A Ledger is the journal's own account of the calls, and
// needs no program, so a run whose program cannot be replayed still gets a
// truthful outcome. Live execution, takeover and forensic replay all pass their
// commits to the same two Apply methods.
package kernel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/section"
)

// Run is one program and the inputs that it has been given. After any error,
// only Cut, Logs, Open, Steps and Close may be called.
type Run struct {
	guest   Guest
	world   world
	wording wording

	inputs []queuedInput
	steps  int
	// seen counts the journal's events so far, to place a divergence.
	seen     int
	parkedAt int64
	// taken is the last call that TakeCalls has returned.
	taken int

	returned    bool
	value       *string
	valueIsJSON bool
	stop        *events.Stop
}

// queuedInput is an input with the time of its event.
type queuedInput struct {
	Input
	at int64
}

func (r *Run) queue(event events.Event, input Input) {
	input.Now = cmp.Or(event.Clock, event.At)
	r.inputs = append(r.inputs, queuedInput{input, event.At})
}

// Load prepares the program that a header describes, and runs none of it. The
// guest calls poll while it computes, as World.Poll says; an error from poll
// stops the guest, and Step or Apply returns it.
func Load(runtime Runtime, header *events.Header, catalog *section.Catalog, poll func(memoryBytes int64) error) (*Run, error) {
	guest, err := runtime.Load(Program{
		Code:     header.Code,
		Payloads: header.Payloads,
		Settings: header.Settings,
		Catalog:  catalog,
		Seed:     header.Seed,
	})
	if err != nil {
		return nil, err
	}
	return &Run{guest: guest, wording: wordingOf(header), world: world{
		catalog:  catalog,
		settings: header.Settings,
		poll:     poll,
		waits:    waits{maxMS: header.Policy.MaxWaitMS},
		logs:     logBook{limit: header.Settings.MaxLogChars, wording: wordingOf(header)},
	}}, nil
}

// Close frees the guest.
func (r *Run) Close() {
	if r.guest != nil {
		r.guest.Close()
		r.guest = nil
	}
}

// DivergenceError reports a program that does not do what its journal records.
type DivergenceError struct {
	// Event counts the journal's events from 1.
	Event int
	// Journal and Program say what each side has at that event.
	Journal, Program string
}

func (e *DivergenceError) Error() string {
	return fmt.Sprintf("the replay diverged at event %d: the journal has %s, but the program %s", e.Event, e.Journal, e.Program)
}

// Apply takes the journal's next commit. It gives the program the inputs that the
// commit's writer had given it, each as soon as it is known, so a replay is Apply of
// each commit in turn. Any further inputs wait for Step. It returns a
// *DivergenceError if the program contradicts the commit.
func (r *Run) Apply(commit events.Commit) error {
	for i := 0; ; i++ {
		for r.steps < commit.Steps && r.Ready() {
			if err := r.Step(); err != nil {
				return err
			}
		}
		done := i == len(commit.Events)
		if r.steps < commit.Steps && (done || r.stop != nil) {
			return &DivergenceError{r.seen + 1 - i, fmt.Sprintf("%d finished steps", commit.Steps), fmt.Sprintf("stopped after %d", r.steps)}
		}
		if done {
			return nil
		}
		r.seen++
		if err := r.record(commit.Events[i]); err != nil {
			return err
		}
	}
}

func (r *Run) record(event events.Event) error {
	switch {
	case event.Header != nil:
		r.queue(event, Input{})
	case event.Intent != nil:
		return r.match(event.Intent.Call)
	case event.Result != nil && !event.Result.Unknown:
		result := event.Result
		if _, open := r.world.calls[result.Call]; !open {
			return &DivergenceError{r.seen, fmt.Sprintf("a result of call %d", result.Call), "waits for no such call"}
		}
		r.queue(event, Input{Call: result.Call, Value: valueOrNull(result), Error: result.Error, Rest: result.Rest})
	case event.Timer != nil:
		if event.Timer.ID < 1 || event.Timer.ID > r.world.lastTimer {
			return &DivergenceError{r.seen, fmt.Sprintf("timer %d", event.Timer.ID), "has set no such timer"}
		}
		r.queue(event, Input{Timer: event.Timer.ID})
	case event.Withdraw != nil:
		if _, open := r.world.calls[event.Withdraw.Call]; !open || !r.returned {
			return &DivergenceError{r.seen, fmt.Sprintf("call %d withdrawn after the return", event.Withdraw.Call), "has not returned with such a call"}
		}
		r.world.closeCall(event.Withdraw.Call)
		r.settle(State{Unhandled: r.world.unhandled})
	case event.Park != nil && r.parkedAt == 0: // An attach parks a parked run anew.
		r.parkedAt = event.At
	case event.Wake != nil && r.parkedAt != 0:
		for i := range r.world.timers {
			r.world.timers[i].Due += event.At - r.parkedAt
		}
		r.parkedAt = 0
	}
	return nil
}

func valueOrNull(result *events.Result) []byte {
	if result.Error == nil && len(result.Value) == 0 {
		return []byte("null")
	}
	return result.Value
}

func (r *Run) match(recorded events.Call) error {
	made, open := r.world.calls[recorded.Number]
	if open && made.Name == recorded.Name && made.Action == recorded.Action && made.Effect == recorded.Effect && bytes.Equal(made.Args, recorded.Args) {
		return nil
	}
	program := "made no such call"
	if open {
		program = "called " + spell(made, longArguments)
	}
	return &DivergenceError{r.seen, spell(recorded, longArguments), program}
}

// Ready reports whether Step has an input to give.
func (r *Run) Ready() bool { return r.stop == nil && len(r.inputs) > 0 }

// Step gives the program its next input and runs it until it can only wait. An
// error is poll's or the runtime's; a program's own failure shows in Stop. A
// step that is cut short or fails starts no calls.
func (r *Run) Step() error {
	input := r.inputs[0]
	r.inputs[0] = queuedInput{}
	r.inputs = r.inputs[1:]
	if !r.world.deliver(input) {
		r.steps++
		return nil
	}

	before := r.world.lastCall
	state, err := r.guest.Step(input.Input, &r.world)
	if failure, own := errors.AsType[*Failure](err); own {
		state, err = State{Failure: failure}, nil
	}
	if err != nil || state.Failure != nil {
		r.world.forgetCallsAfter(before)
	}
	if err != nil {
		return err
	}
	r.steps++
	r.settle(state)
	return nil
}

func (r *Run) settle(state State) {
	if state.Returned && !r.returned {
		r.returned, r.value, r.valueIsJSON = true, state.Value, state.ValueIsJSON
	}
	// Neither a timer nor a wait keeps a program alive that has returned.
	idle := len(r.world.calls)+len(r.world.timers) == 0 || r.returned && len(r.world.calls) == r.world.waits.pending
	switch {
	case state.Failure != nil:
		r.stop = r.failed(state.Failure)
	case !idle:
		r.world.unhandled = state.Unhandled
	case state.Unhandled != nil:
		r.stop = r.failed(state.Unhandled)
	case r.returned:
		r.stop = r.succeeded()
	default:
		r.stop = r.failed(&Failure{ReasonRuntime, "The program waits on a promise that can never settle: no call or timer is pending. Make sure that every promise it awaits is resolved or rejected."})
	}
}

func (r *Run) failed(failure *Failure) *events.Stop {
	return &events.Stop{Status: events.StatusError, Logs: r.Logs(), Text: r.fitResult(failure.Error())}
}

func (r *Run) succeeded() *events.Stop {
	stop := &events.Stop{Status: events.StatusOK, Logs: r.Logs()}
	if r.value != nil {
		stop.Text = r.fitResult(*r.value)
	} else if stop.Logs == "" {
		stop.Text = "(no result)"
	}
	if r.value != nil && r.wording == secondWording {
		stop.Value = valueOf(*r.value, r.valueIsJSON)
		stop.ValueOmitted = stop.Value == ""
	}
	return stop
}

func (r *Run) fitResult(text string) string {
	limit := r.world.settings.MaxResultChars
	return r.wording.clip(strings.ToValidUTF8(text, "\uFFFD"), limit, limit)
}

// Stop returns how the program ended by itself, or nil if it has not.
func (r *Run) Stop() *events.Stop { return r.stop }

// Cut returns how the program ends if its time is up now. The cut is
// events.CutDeadline or events.CutLinger.
func (r *Run) Cut(cut events.Cut) *events.Stop {
	var stop *events.Stop
	switch {
	case !r.returned:
		stop = r.failed(&Failure{ReasonTimeout, fmt.Sprintf("The program did not finish within %d ms.", r.world.settings.TimeoutMS)})
	case r.world.unhandled != nil:
		stop = r.failed(r.world.unhandled)
	default:
		stop = r.succeeded()
	}
	stop.Cut = cut
	return stop
}

// Steps is how many inputs the program has finished with.
func (r *Run) Steps() int { return r.steps }

// Logs returns the log lines so far, cut to the run's limit.
func (r *Run) Logs() string { return r.world.logs.text() }

// OnLog has each later log line reported whole, as the program writes it.
func (r *Run) OnLog(report func(line string)) { r.world.onLog = report }

// Returned reports whether the program has returned. Code that waits on its calls
// may still run.
func (r *Run) Returned() bool { return r.returned }

// Lingering reports whether the program has returned, and waits only for
// repeatable calls.
func (r *Run) Lingering() bool { return r.returned && r.world.openEffects == 0 }

// Open returns the calls whose results the program has not been given, in order.
func (r *Run) Open() []events.Call {
	return slices.SortedFunc(maps.Values(r.world.calls), func(a, b events.Call) int { return a.Number - b.Number })
}

// TakeCalls returns those of Open that it has not returned before.
func (r *Run) TakeCalls() []events.Call {
	var calls []events.Call
	for r.taken < r.world.lastCall {
		r.taken++
		if call, open := r.world.calls[r.taken]; open {
			calls = append(calls, call)
		}
	}
	return calls
}

// Timers returns the pending timers whose events the journal does not yet hold,
// oldest first.
func (r *Run) Timers() []Timer {
	if len(r.world.timers) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.world.timers), func(timer Timer) bool {
		return slices.ContainsFunc(r.inputs, func(input queuedInput) bool { return input.Timer == timer.ID })
	})
}
