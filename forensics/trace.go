package forensics

import (
	"slices"
	"sort"

	"github.com/fabricfleet/fabric/events"
)

// A trace keeps log lines whole, far past the run's own limit, up to this many
// bytes. Each line counts lineOverhead more.
const (
	maxTraceLogBytes = 16 << 20
	lineOverhead     = 32
)

// Trace is what a program did, placed by the journal's events, which count from 1.
// The program acts only when it is given an input: the header, a result or a
// timer. What it then does is placed at that event.
type Trace struct {
	// Through is the last event for which the trace holds.
	Through int `json:"through"`
	// Logs and Calls are in the order of their events.
	Logs  []LogLine    `json:"logs"`
	Calls []TracedCall `json:"calls"`
	// LogsDropped counts the lines that came after the trace was full.
	LogsDropped int `json:"logsDropped,omitempty"`

	logBytes int
}

// LogLine is what one print wrote.
type LogLine struct {
	Event int    `json:"event"`
	Text  string `json:"text"`
}

// TracedCall is pending from the event Made until the event Settled, which is
// zero if the journal holds no result for it.
type TracedCall struct {
	events.Call
	Made    int `json:"made"`
	Settled int `json:"settled,omitempty"`
}

// At returns the logs so far and the pending calls, once the program has dealt
// with an event.
func (t *Trace) At(event int) (logs []LogLine, pending []events.Call) {
	logs = t.Logs[:sort.Search(len(t.Logs), func(i int) bool { return t.Logs[i].Event > event })]
	pending = []events.Call{}
	for _, call := range t.Calls {
		if call.Made <= event && (call.Settled == 0 || event < call.Settled) {
			pending = append(pending, call.Call)
		}
	}
	return slices.Clip(logs), pending
}

func (t *Trace) log(event int, text string) {
	if t.logBytes += len(text) + lineOverhead; t.logBytes > maxTraceLogBytes {
		t.LogsDropped++
		return
	}
	t.Logs = append(t.Logs, LogLine{event, text})
}

func (t *Trace) settle(call, event int) {
	index, found := slices.BinarySearchFunc(t.Calls, call, func(traced TracedCall, number int) int { return traced.Number - number })
	if found {
		t.Calls[index].Settled = event
	}
}
