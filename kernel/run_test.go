package kernel

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/section"
)

// script is a runtime whose guest is a Go function, so that the machine is
// tested apart from any engine.
type script func(Input, World) (State, error)

func (s script) Engine() string                        { return "script" }
func (s script) Load(Program) (Guest, error)           { return s, nil }
func (s script) Step(in Input, w World) (State, error) { return s(in, w) }
func (s script) Close()                                {}

func started(t *testing.T, guest script) *Run {
	t.Helper()
	catalog, err := section.NewCatalog(
		[]section.Tool{{Name: "look-up", Repeatable: true}, {Name: "charge"}, {Name: "fabric_exec"}},
		[]section.Provider{{Name: "notes", Actions: []section.Tool{{Name: "add"}}}})
	if err != nil {
		t.Fatal(err)
	}
	header := &events.Header{Content: events.Content{Settings: events.DefaultSettings()}}
	run, err := Load(guest, header, catalog, func(int64) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(run.Apply(commit(0, events.Event{At: 1000, Header: header})), run.Step()); err != nil {
		t.Fatal(err)
	}
	return run
}

func commit(steps int, list ...events.Event) events.Commit {
	return events.Commit{Steps: steps, Events: list}
}

func call(name, args string) events.Call {
	return events.Call{Name: name, Action: strings.Contains(name, "."), Args: json.RawMessage(args)}
}

func TestOnlyGrantedNamesBecomeCalls(t *testing.T) {
	refusals := map[string]string{}
	run := started(t, func(_ Input, w World) (State, error) {
		for _, name := range []string{"look_up", "notes.add", "chrage", "fabric_exec", "constructor", "notes.toString", "pi.bash"} {
			if _, err := w.Call(call(name, "{}")); err != nil {
				refusals[name] = err.Error()
			}
		}
		return State{}, nil
	})
	calls := run.TakeCalls()
	if len(calls) != 2 || calls[0].Name != "look-up" || calls[0].Effect || calls[1].Name != "notes.add" || !calls[1].Effect {
		t.Errorf("calls: %+v", calls)
	}
	if len(refusals) != 5 || !strings.Contains(refusals["chrage"], "closest granted: charge") || strings.Count(refusals["fabric_exec"], "fabric_exec") != 1 {
		t.Errorf("refusals: %q", refusals)
	}
}

func TestOArgumentsAreLimitedInBytes(t *testing.T) {
	limit := events.DefaultSettings().MaxArgumentBytes
	started(t, func(_ Input, w World) (State, error) {
		if _, err := w.Call(call("charge", strings.Repeat("é", limit/2))); err != nil {
			t.Errorf("arguments at the limit: %v", err)
		}
		_, err := w.Call(call("charge", strings.Repeat("é", limit/2)+"x"))
		if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Reason != ReasonLimit || !strings.Contains(refusal.Message, "262144") {
			t.Errorf("arguments past the limit: %v", err)
		}
		return State{}, nil
	})
}

func TestAFloodOfCallsEndsTheRunAndStartsNone(t *testing.T) {
	run := started(t, func(_ Input, w World) (State, error) {
		for {
			if _, err := w.Call(call("charge", "{}")); err != nil {
				return State{}, err
			}
		}
	})
	if stop := run.Stop(); stop == nil || !strings.HasPrefix(stop.Text, "Error (limit): A program may have 10000 calls") || len(run.TakeCalls()) != 0 {
		t.Errorf("stop: %+v", stop)
	}
}

func TestHowAProgramEnds(t *testing.T) {
	rejection := &Failure{ReasonRuntime, "rejected"}
	for name, c := range map[string]struct {
		state       State
		call, timer bool
		want        string
	}{
		"nothing to wait for":            {want: "Error (runtime): The program waits on a promise that can never settle"},
		"a timer to wait for":            {timer: true},
		"returned, with a timer":         {state: State{Returned: true}, timer: true, want: "(no result)"},
		"returned, with a call":          {state: State{Returned: true}, call: true},
		"returned, with a rejection":     {state: State{Returned: true, Unhandled: rejection}, want: "Error (runtime): rejected"},
		"a rejection may yet be handled": {state: State{Returned: true, Unhandled: rejection}, call: true},
	} {
		stop := started(t, func(_ Input, w World) (State, error) {
			if c.call {
				_, _ = w.Call(call("charge", "{}"))
			}
			if c.timer {
				_, _ = w.SetTimer(5)
			}
			return c.state, nil
		}).Stop()
		if (stop == nil) != (c.want == "") || stop != nil && !strings.HasPrefix(stop.Text, c.want) {
			t.Errorf("%s: got %+v, want %q", name, stop, c.want)
		}
	}
}

func TestATimerClearedAfterItsEventIsNotGiven(t *testing.T) {
	var given []int
	run := started(t, func(in Input, w World) (State, error) {
		if given = append(given, in.Timer); in.Timer == 0 {
			for range 3 {
				_, _ = w.SetTimer(10)
			}
		} else {
			w.ClearTimer(2)
		}
		return State{}, nil
	})
	err := errors.Join(
		run.Apply(commit(1, events.Event{Timer: &events.Timer{ID: 1}}, events.Event{Timer: &events.Timer{ID: 2}})),
		run.Apply(commit(3, events.Event{At: 2000, Park: &events.Park{}})),
		run.Apply(commit(3, events.Event{At: 9000, Wake: &events.Wake{}})))
	if err != nil || len(given) != 2 || given[1] != 1 {
		t.Fatalf("the guest was given the timers %v (%v)", given, err)
	}
	if timers := run.Timers(); len(timers) != 1 || timers[0].Due != 1010+7000 {
		t.Errorf("the last timer did not stand still while the run was parked: %+v", timers)
	}
}

func TestWhatAJournalCanContradict(t *testing.T) {
	intent := func(number int, name, args string) events.Event {
		return events.Event{Intent: &events.Intent{Call: events.Call{Number: number, Name: name, Args: json.RawMessage(args), Effect: true}}}
	}
	for want, contradiction := range map[string]events.Commit{
		`event 2: the journal has charge({"c":6}), but the program called charge({"c":5})`: commit(1, intent(1, "charge", `{"c":6}`)),
		`the journal has refund({"c":5}), but`:                                             commit(1, intent(1, "refund", `{"c":5}`)),
		"made no such call":                                                                commit(1, intent(2, "charge", `{"c":5}`)),
		"waits for no such call":                                                           commit(1, events.Event{Result: &events.Result{Call: 2}}),
		"has set no such timer":                                                            commit(1, events.Event{Timer: &events.Timer{ID: 1}}),
		"stopped after 1":                                                                  commit(2),
	} {
		err := started(t, func(_ Input, w World) (State, error) {
			_, err := w.Call(call("charge", `{"c":5}`))
			return State{}, err
		}).Apply(contradiction)
		if _, ok := errors.AsType[*DivergenceError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a divergence with %q", err, want)
		}
	}
}
