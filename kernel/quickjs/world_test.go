package quickjs

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

const startTime = 1_700_000_000_000

var sharedRuntime = sync.OnceValues(func() (*Runtime, error) { return New(Config{}) })

func stock(t testing.TB) *Runtime {
	t.Helper()
	r, err := sharedRuntime()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var testCatalog = sync.OnceValue(func() *section.Catalog {
	catalog, err := section.NewCatalog(
		[]section.Tool{{Name: "echo"}, {Name: "fail"}, {Name: "look-up"}, {Name: "pay", Description: "Charge a customer."}},
		[]section.Provider{{Name: "notes", Actions: []section.Tool{{Name: "add"}, {Name: "valueOf"}}}})
	if err != nil {
		panic(err)
	}
	return catalog
})

func program(code string) kernel.Program {
	return kernel.Program{
		Code: code, Settings: events.DefaultSettings(), Catalog: testCatalog(), Seed: "seed",
		Payloads: map[string]string{"note": "a\x00é😀", "empty": ""},
	}
}

var errStopped = errors.New("stopped by the test")

// world is a small kernel. Every call echoes its arguments, except that fail fails,
// and that the arguments reply and rest give the JSON of another answer.
type world struct {
	now      int64
	calls    []events.Call
	answered int
	timers   []timer
	timerIDs int
	logs     []string
	// maxCalls and maxPolls are without limit if zero. Polls count from the first log
	// line, which leaves out those that are made while the program is compiled.
	maxCalls, maxPolls, polls int
	onPoll                    func()
}

type timer struct {
	id  int
	due int64
}

func (w *world) Call(call events.Call) (int, error) {
	_, granted := testCatalog().Tool(call.Name)
	if call.Action {
		_, granted = testCatalog().Action(call.Name)
	}
	if !granted {
		return 0, &kernel.Refusal{Reason: kernel.ReasonRuntime, Message: "unknown: " + call.Name}
	}
	if w.maxCalls > 0 && len(w.calls) == w.maxCalls {
		return 0, &kernel.Refusal{Reason: kernel.ReasonLimit, Message: "too many calls"}
	}
	w.calls = append(w.calls, call)
	return len(w.calls), nil
}

func (w *world) SetTimer(delayMS int64) (int, error) {
	if len(w.timers) == 64 {
		return 0, &kernel.Refusal{Reason: kernel.ReasonLimit, Message: "too many timers"}
	}
	w.timerIDs++
	w.timers = append(w.timers, timer{w.timerIDs, w.now + delayMS})
	slices.SortStableFunc(w.timers, func(a, b timer) int { return int(a.due - b.due) })
	return w.timerIDs, nil
}

func (w *world) ClearTimer(id int) {
	w.timers = slices.DeleteFunc(w.timers, func(t timer) bool { return t.id == id })
}

func (w *world) Log(line string) {
	if len(w.logs) < 1000 {
		w.logs = append(w.logs, line)
	}
}

func (w *world) Poll(int64) error {
	if w.onPoll != nil {
		w.onPoll()
	}
	if len(w.logs) == 0 {
		return nil
	}
	if w.polls++; w.polls == w.maxPolls {
		return errStopped
	}
	return nil
}

func (w *world) next(returned bool) (kernel.Input, bool) {
	if w.answered < len(w.calls) {
		w.answered++
		input := kernel.Input{Now: w.now, Call: w.answered, Value: w.calls[w.answered-1].Args}
		var asked struct{ Reply, Rest string }
		if json.Unmarshal(input.Value, &asked) == nil && asked.Reply != "" {
			input.Value, input.Rest = []byte(asked.Reply), []byte(asked.Rest)
		}
		if w.calls[w.answered-1].Name == "fail" {
			input.Error = new("quota exceeded")
		}
		return input, true
	}
	if returned || len(w.timers) == 0 {
		return kernel.Input{}, false
	}
	first := w.timers[0]
	w.timers, w.now = w.timers[1:], first.due
	return kernel.Input{Now: w.now, Timer: first.id}, true
}

// run returns the logs, then the value or the failure.
func (w *world) run(r *Runtime, p kernel.Program) (string, error) {
	guest, err := r.Load(p)
	if err != nil {
		return "", err
	}
	defer guest.Close()
	w.now = startTime
	var result []string
	var state kernel.State
	for input, more := (kernel.Input{Now: w.now}), true; more && state.Failure == nil; input, more = w.next(state.Returned) {
		if state, err = guest.Step(input, w); err != nil {
			return "", err
		}
		if state.Value != nil {
			result = []string{*state.Value}
		}
	}
	switch {
	case state.Failure != nil:
		result = []string{state.Failure.Error()}
	case state.Unhandled != nil:
		result = []string{fmt.Sprint("Unhandled ", state.Unhandled)}
	case !state.Returned:
		result = []string{"(stuck)"}
	}
	return strings.Join(slices.Concat(w.logs, result), "\n"), nil
}

func run(t testing.TB, p kernel.Program) string {
	t.Helper()
	text, err := new(world).run(stock(t), p)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
