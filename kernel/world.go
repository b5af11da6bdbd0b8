package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/section"
)

// Limits on what one program may ask for. A replay must meet them at the same
// place, so they belong to the journal format and no node may change them.
const (
	maxCalls     = 100_000
	maxOpenCalls = 10_000
	// maxOpenArgumentBytes bounds the arguments of the open calls together.
	maxOpenArgumentBytes = 64 << 20
	maxTimers            = 64
	// maxTimerDelayMS keeps a due time from overflowing. No run lives that long.
	maxTimerDelayMS = 1 << 40
	suggestions     = 3
)

// Timer is one of a program's pending timers.
type Timer struct {
	ID      int
	DelayMS int64
	// Due is on the guest's clock, moved on by the time spent parked.
	Due int64
}

// world is the World of a Run: it keeps what the guest has asked for.
type world struct {
	catalog  *section.Catalog
	settings events.Settings
	poll     func(memoryBytes int64) error
	onLog    func(line string)

	// now is the time of the last input. The guest's clock may be an earlier run's.
	now       int64
	waits     waits
	logs      logBook
	unhandled *Failure

	calls       map[int]events.Call
	lastCall    int
	openEffects int
	openBytes   int

	timers    []Timer
	lastTimer int
}

func (w *world) Call(call events.Call) (int, error) {
	tool, granted := w.resolve(call)
	if call.Until = 0; isWait(call) {
		var err error
		if call.Until, err = w.waits.until(call, w.now); err != nil {
			return 0, err
		}
		tool.Repeatable = true
	} else if !granted {
		return 0, w.unknown(call)
	}
	if !call.Action {
		call.Name = tool.Name
	}
	if len(call.Args) > w.settings.MaxArgumentBytes {
		return 0, &Refusal{ReasonLimit, fmt.Sprintf("The arguments of %s have %d bytes, and the limit is %d. Send less in each call.",
			call.Name, len(call.Args), w.settings.MaxArgumentBytes)}
	}
	if plainjson.TooDeep(call.Args) {
		return 0, &Refusal{ReasonLimit, fmt.Sprintf("The arguments of %s are nested more than %d levels deep.", call.Name, plainjson.MaxDepth)}
	}
	// These end the run: a flood that caught them would only go on.
	switch {
	case w.lastCall >= maxCalls:
		return 0, &Failure{ReasonLimit, fmt.Sprintf("A program may make %d calls. Split the work over several programs.", maxCalls)}
	case len(w.calls) >= maxOpenCalls:
		return 0, &Failure{ReasonLimit, fmt.Sprintf("A program may have %d calls pending at once. Await them in batches.", maxOpenCalls)}
	case w.openBytes+len(call.Args) > maxOpenArgumentBytes:
		return 0, &Failure{ReasonLimit, fmt.Sprintf("The arguments of a program's pending calls may have %d bytes together. Await them in batches.", maxOpenArgumentBytes)}
	}

	w.lastCall++
	call.Number, call.Effect = w.lastCall, !tool.Repeatable
	if w.calls == nil {
		w.calls = map[int]events.Call{}
	}
	w.calls[call.Number] = call
	w.openBytes += len(call.Args)
	if call.Effect {
		w.openEffects++
	}
	if call.Until != 0 {
		w.waits.begin(w.now)
	}
	return call.Number, nil
}

func (w *world) resolve(call events.Call) (section.Tool, bool) {
	if call.Action {
		return w.catalog.Action(call.Name)
	}
	tool, found := w.catalog.Tool(call.Name)
	return tool, found && tool.Name != w.settings.ToolName
}

func (w *world) unknown(call events.Call) *Refusal {
	kind := "tool"
	if call.Action {
		kind = "action"
	}
	name := shorten(call.Name, 128)
	closest := slices.DeleteFunc(w.catalog.Closest(name, suggestions), func(granted string) bool { return granted == w.settings.ToolName })
	advice := "Use searchTools(query) to find a granted tool."
	if len(closest) > 0 {
		advice = "The closest granted: " + strings.Join(closest, ", ") + "."
	}
	return &Refusal{ReasonRuntime, fmt.Sprintf("Unknown %s %q. %s", kind, name, advice)}
}

func (w *world) closeCall(number int) {
	call := w.calls[number]
	delete(w.calls, number)
	w.openBytes -= len(call.Args)
	if call.Effect {
		w.openEffects--
	}
	if call.Until != 0 {
		w.waits.end(call, w.now)
	}
}

func (w *world) forgetCallsAfter(number int) {
	for ; w.lastCall > number; w.lastCall-- {
		w.closeCall(w.lastCall)
	}
}

// deliver notes that the guest is about to get an input. It returns false for a
// timer that the program cleared after the timer's event was stored.
func (w *world) deliver(input queuedInput) bool {
	if input.Timer != 0 {
		pending := len(w.timers)
		if w.ClearTimer(input.Timer); len(w.timers) == pending {
			return false
		}
	}
	if w.now = input.at; input.Call != 0 {
		w.closeCall(input.Call)
	}
	return true
}

func (w *world) SetTimer(delayMS int64) (int, error) {
	if len(w.timers) >= maxTimers {
		return 0, &Refusal{ReasonLimit, fmt.Sprintf("A program may have %d timers pending. Clear those that it no longer needs, or share one.", maxTimers)}
	}
	delayMS = min(max(delayMS, 0), maxTimerDelayMS)
	w.lastTimer++
	w.timers = append(w.timers, Timer{ID: w.lastTimer, DelayMS: delayMS, Due: w.now + delayMS})
	return w.lastTimer, nil
}

func (w *world) ClearTimer(id int) {
	w.timers = slices.DeleteFunc(w.timers, func(timer Timer) bool { return timer.ID == id })
}

func (w *world) Log(line string) {
	w.logs.add(line)
	if w.onLog != nil {
		w.onLog(line)
	}
}

func (w *world) Poll(memoryBytes int64) error {
	return w.poll(memoryBytes + int64(w.openBytes+w.logs.bytes()))
}
