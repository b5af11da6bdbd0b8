package kernel

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
)

// Interrupted returns the stop of a run that has an effect of unknown fate.
func Interrupted() *events.Stop {
	return &events.Stop{Status: events.StatusInterrupted, Cut: events.CutUnknown}
}

// Expired returns the stop of a run whose host did not come back. Its outcome is
// an interruption if an effect is then still in doubt.
func Expired() *events.Stop {
	return Failed(events.CutExpiry, Failure{ReasonTimeout, "The host that serves the program's tools went away and did not come back."}, "")
}

// Refused returns the stop of a run that cannot be resumed.
func Refused(settings events.Settings, reason string) *events.Stop {
	return &events.Stop{Status: events.StatusRefused, Cut: events.CutRefusal,
		Text: settings.ToolName + " could not resume after an interruption: " + reason + "."}
}

// Faulted returns the stop of a run that Fabric failed. Only the host reads the fault.
func Faulted(settings events.Settings, fault string) *events.Stop {
	return &events.Stop{Status: events.StatusInternal, Cut: events.CutFault, Fault: fault,
		Text: settings.ToolName + " failed with an internal error. The program may not have run."}
}

// Cancelled returns the stop of a run that was cancelled.
func Cancelled(settings events.Settings, cancel *events.Cancel, logs string) *events.Stop {
	text := settings.ToolName + " was cancelled."
	if cancel.Reason != "" {
		text = settings.ToolName + " was cancelled: " + cancel.Reason
	}
	return &events.Stop{Status: events.StatusCancelled, Cut: events.CutCancel, Logs: logs, Text: text}
}

// Failed returns the stop of a run that a node ended for the run's own fault.
func Failed(cut events.Cut, failure Failure, logs string) *events.Stop {
	return &events.Stop{Status: events.StatusError, Cut: cut, Logs: logs, Text: failure.Error()}
}

// Outcome returns the end of a run that stopped so, with its calls as the
// ledger has them.
func (l *Ledger) Outcome(stop *events.Stop) events.Outcome {
	// A wait is no call to a tool, and one that is left pending is simply dropped.
	calls := only(l.Calls(), func(e *Entry) bool { return e.Intent.Until == 0 })
	if l.Damaged {
		doubt(calls)
	}
	outcome := events.Outcome{Status: stop.Status, Cut: stop.Cut, Fault: stop.Fault, Called: calledNames(calls)}
	uncertain := only(calls, (*Entry).Uncertain)
	if stop.Cut == events.CutExpiry && stop.Status == events.StatusError && len(uncertain) > 0 {
		outcome.Status = events.StatusInterrupted
	}
	limit, footer := l.Header.Settings.MaxResultChars, ""
	room := limit
	for _, entry := range uncertain {
		outcome.InDoubt = append(outcome.InDoubt, entry.Intent.Number)
	}
	if l.wording() == secondWording {
		outcome.OutcomeData = dataOf(stop, calls)
		if footer = l.footer(stop, outcome.Status, calls); footer != "" && limit >= minSharedChars {
			footer = "\n" + secondWording.clip(footer, limit/2, limit)
			room -= utf8.RuneCountInString(footer)
		} else {
			footer = ""
		}
	}

	list := callList{title: "Calls made", calls: calls, wording: l.wording()}
	switch outcome.Status {
	case events.StatusInterrupted:
		outcome.Text = interruption(l.Header.Settings.ToolName, list, room, limit) + footer
		return outcome
	case events.StatusOK:
		list.title, list.calls = "Calls cut off after the program returned", only(calls, func(e *Entry) bool { return e.State != CallOK && e.State != CallFailed })
	case events.StatusRefused, events.StatusInternal:
		list.title, list.calls = "Effects that the journal records", only(calls, func(e *Entry) bool { return e.Intent.Effect })
	}
	outcome.Text = compose(stop.Logs, stop.Text, list, room, limit) + footer
	outcome.Images = l.imagesIn(outcome.Text)
	return outcome
}

// doubt allows for a later attempt at each call that has not started.
func doubt(calls []*Entry) {
	for i, entry := range calls {
		if !entry.State.Settled() {
			calls[i] = &Entry{Intent: entry.Intent, State: CallSent}
		}
	}
}

func only(calls []*Entry, keep func(*Entry) bool) []*Entry {
	var kept []*Entry
	for _, entry := range calls {
		if keep(entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func calledNames(calls []*Entry) []string {
	var names []string
	for _, entry := range calls {
		names = append(names, entry.Intent.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// imagesIn returns the images whose placeholders are in text, as far as one
// result may hold them.
func (l *Ledger) imagesIn(text string) []events.Image {
	var shown []events.Image
	size := 0
	for _, image := range l.images {
		repeated := slices.ContainsFunc(shown, func(other events.Image) bool { return other.Placeholder == image.Placeholder })
		if !repeated && size+len(image.Data) <= events.MaxResultBytes && strings.Contains(text, image.Placeholder) {
			shown = append(shown, image)
			size += len(image.Data)
		}
	}
	return shown
}

// minSharedChars is the smallest limit that is worth sharing out. Below it, the
// value or the error line comes first.
const minSharedChars = 400

// compose joins the parts of a result within room characters. A part that is
// too long gets a fair share, and whatever the others leave.
func compose(logs, main string, list callList, room, limit int) string {
	mainChars, logChars := utf8.RuneCountInString(main), utf8.RuneCountInString(logs)
	// A line break comes before each part but the first.
	separators := min(len(logs), 1) + min(len(list.calls), 1) + min(len(main), 1) - 1
	room -= max(separators, 0)

	mainShare, logShare := min(mainChars, room/3), min(logChars, room/4)
	if limit < minSharedChars {
		mainShare, logShare = min(mainChars, room), 0
	}
	calls := list.render(room-mainShare-logShare, limit)
	room -= utf8.RuneCountInString(calls)
	main = list.clip(main, room-logShare, limit)
	logs = list.clip(logs, room-utf8.RuneCountInString(main), limit)
	return strings.Join(slices.DeleteFunc([]string{logs, main, calls}, func(part string) bool { return part == "" }), "\n")
}

func interruption(toolName string, list callList, room, limit int) string {
	calls := list.calls
	first := toolName + " was interrupted during this call, which may have run:\n"
	last := "The program stopped here and this call was not repeated. Check whether it took effect, or ask the user, before running it or the rest of the program again."
	switch finished := len(only(calls, func(e *Entry) bool { return e.State == CallOK || e.State == CallFailed })); {
	case finished == 1:
		last = "1 earlier tool call finished before the interruption and was replayed from the journal without running again.\n" + last
	case finished > 1:
		last = fmt.Sprintf("%d earlier tool calls finished before the interruption and were replayed from the journal without running again.\n%s", finished, last)
	}

	uncertain := only(calls, (*Entry).Uncertain)
	var text string
	for _, width := range []int{longArguments, shortArguments, tinyArguments} {
		var lines strings.Builder
		for _, entry := range uncertain {
			lines.WriteString("  " + list.spell(entry.Intent.Call, width) + "\n")
		}
		if text = first + lines.String() + last; utf8.RuneCountInString(text) <= room {
			break
		}
	}
	list.title, list.calls = "Other effects", only(calls, func(e *Entry) bool { return e.Intent.Effect && !e.Uncertain() })
	if left := room - utf8.RuneCountInString(text) - 1; list.wording == secondWording && len(list.calls) > 0 && left >= minSharedChars/4 {
		text += "\n" + list.render(left, limit)
	}
	return list.clip(text, room, limit)
}
