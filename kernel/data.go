package kernel

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	maxValueBytes    = 256 << 10
	maxCallSummaries = 200
	// maxValueTextBytes bounds the work on a return value. It leaves room for indentation.
	maxValueTextBytes = 16 * maxValueBytes
)

// valueOf returns the JSON of a return value, or "" if that cannot be kept.
func valueOf(text string, isJSON bool) string {
	if len(text) > maxValueTextBytes {
		return ""
	}
	var value bytes.Buffer
	if text = strings.ToValidUTF8(text, "\uFFFD"); !isJSON {
		value.Write(plainjson.MustMarshal(text))
	} else if json.Compact(&value, []byte(text)) != nil {
		return ""
	}
	if value.Len() > maxValueBytes || plainjson.TooDeep(value.Bytes()) {
		return ""
	}
	return value.String()
}

func dataOf(stop *events.Stop, calls []*Entry) events.OutcomeData {
	data := events.OutcomeData{ValueOmitted: stop.ValueOmitted, CallsOmitted: max(len(calls)-maxCallSummaries, 0)}
	if stop.Value != "" {
		data.Value = json.RawMessage(stop.Value)
	}
	if data.CallsOmitted > 0 {
		calls = slices.Concat(
			only(calls, (*Entry).Uncertain),
			only(calls, func(e *Entry) bool { return e.Intent.Effect && !e.Uncertain() }),
			only(calls, func(e *Entry) bool { return !e.Intent.Effect && !e.Uncertain() }),
		)[:maxCallSummaries]
		slices.SortFunc(calls, func(a, b *Entry) int { return a.Intent.Number - b.Intent.Number })
	}
	for _, entry := range calls {
		data.Calls = append(data.Calls, entry.summary())
	}
	return data
}

func (e *Entry) summary() events.CallSummary {
	intent := e.Intent
	summary := events.CallSummary{
		Number: intent.Number, Name: intent.Name, Effect: intent.Effect, Status: e.status(),
		Inherited: intent.Inherits != 0, Args: brief(intent.Args, longArguments, briefDepth),
	}
	if e.State == CallOK {
		summary.Result = e.result
	}
	return summary
}

func (e *Entry) status() events.CallStatus {
	switch {
	case e.State == CallOK, e.Intent.Effect && e.ran:
		return events.CallOK
	case e.Uncertain():
		return events.CallInDoubt
	case e.State == CallSent:
		return events.CallUnfinished
	case e.State == CallFailed && !e.unstarted:
		return events.CallFailed
	}
	return events.CallNotStarted
}
