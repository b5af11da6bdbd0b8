package kernel

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
)

// How many characters of a call's arguments a message shows, as room allows.
const (
	longArguments  = 500
	shortArguments = 120
	tinyArguments  = 30
	// keptArgumentBytes holds more characters than any message shows.
	keptArgumentBytes = (longArguments + 2) * utf8.UTFMax
)

// listedRepeatables is how many of the last repeatable calls get a line each.
const listedRepeatables = 20

func spell(call events.Call, width int) string {
	args := call.Args[:min(len(call.Args), keptArgumentBytes)]
	return call.Name + "(" + shorten(string(args), width) + ")"
}

func spellBriefly(call events.Call, width int) string {
	return call.Name + "(" + string(brief(call.Args, width, briefDepth)) + ")"
}

// maxParsedResultBytes is the size past which only a result's start is shown.
const maxParsedResultBytes = 64 << 10

func briefResult(result *events.Result, width int) json.RawMessage {
	switch {
	case result.Error != nil:
		return json.RawMessage(`"(not kept)"`)
	case len(result.Value) > maxParsedResultBytes:
		return brief(result.Value, width, 0)
	}
	return brief(valueOrNull(result), width, briefDepth)
}

// wording is how an outcome speaks of calls. A journal's format fixes it, since a
// replay must give the same text.
type wording int

const (
	// firstWording cuts arguments off at their end, and shows no result.
	firstWording wording = iota
	secondWording
)

func (l *Ledger) wording() wording { return wordingOf(l.Header) }

func wordingOf(header *events.Header) wording {
	if header == nil || header.Format < 2 {
		return firstWording
	}
	return secondWording
}

func (w wording) spell(call events.Call, width int) string {
	if w == firstWording {
		return spell(call, width)
	}
	return spellBriefly(call, width)
}

func (w wording) verdict(e *Entry) string {
	switch {
	case w == secondWording && e.Intent.Effect && e.ran && e.Intent.Inherits != 0:
		return "ok (ran earlier)"
	case w == secondWording && e.Intent.Effect && e.ran:
		return "ok (ran)"
	case w == secondWording && e.unstarted:
		return "failed (never started)"
	case e.State == CallOK:
		return "ok"
	case e.State == CallFailed:
		return "failed"
	case e.Uncertain():
		return "unfinished (may have run)"
	case e.State == CallSent:
		return "unfinished"
	}
	return "unfinished (never started)"
}

// callList is the part of a result that accounts for calls.
type callList struct {
	title string
	calls []*Entry
	wording
}

// render accounts for the calls within room characters: line by line if that
// fits, else by counts, with lines only for the effects that did not succeed.
func (l callList) render(room, limit int) string {
	if len(l.calls) == 0 {
		return ""
	}
	repeatable := only(l.calls, func(e *Entry) bool { return !e.Intent.Effect })
	earlier := repeatable[:max(len(repeatable)-listedRepeatables, 0)]
	listed := only(l.calls, func(e *Entry) bool {
		return e.Intent.Effect || len(earlier) == 0 || e.Intent.Number > earlier[len(earlier)-1].Intent.Number
	})
	heading := l.title + ":"
	if len(earlier) > 0 {
		heading += fmt.Sprintf("\n  %d earlier repeatable calls: %s", len(earlier), l.tally(earlier))
	}
	for _, width := range []int{shortArguments, tinyArguments} {
		if text := heading + l.lines(listed, width); utf8.RuneCountInString(text) <= room {
			return text
		}
	}
	troubled := only(l.calls, func(e *Entry) bool { return e.Intent.Effect && e.State != CallOK })
	text := l.title + ":" + l.countsByName(l.calls)
	if len(troubled) > 0 {
		text += "\nOf these:" + l.lines(troubled, tinyArguments)
	}
	return l.clip(text, room, limit)
}

func (w wording) lines(calls []*Entry, width int) string {
	var text strings.Builder
	for _, entry := range calls {
		text.WriteString("\n  " + w.spell(entry.Intent.Call, width) + ": " + w.verdict(entry))
		if w == secondWording && entry.result != nil {
			text.WriteString(" → " + string(brief(entry.result, 2*width, briefDepth)))
		}
	}
	return text.String()
}

func (w wording) countsByName(calls []*Entry) string {
	byName := map[string][]*Entry{}
	for _, entry := range calls {
		byName[entry.Intent.Name] = append(byName[entry.Intent.Name], entry)
	}
	var text strings.Builder
	for _, name := range calledNames(calls) {
		text.WriteString("\n  " + name + ": " + w.tally(byName[name]))
	}
	return text.String()
}

func (w wording) tally(calls []*Entry) string {
	counts := map[string]int{}
	var verdicts []string
	for _, entry := range calls {
		verdict := w.verdict(entry)
		if counts[verdict]++; !slices.Contains(verdicts, verdict) {
			verdicts = append(verdicts, verdict)
		}
	}
	for i, verdict := range verdicts {
		verdicts[i] = fmt.Sprint(counts[verdict], " ", verdict)
	}
	return strings.Join(verdicts, ", ")
}
