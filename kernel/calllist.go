package kernel

import (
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

func (e *Entry) verdict() string {
	switch {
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
		heading += fmt.Sprintf("\n  %d earlier repeatable calls: %s", len(earlier), tally(earlier))
	}
	for _, width := range []int{shortArguments, tinyArguments} {
		if text := heading + lines(listed, width); utf8.RuneCountInString(text) <= room {
			return text
		}
	}
	troubled := only(l.calls, func(e *Entry) bool { return e.Intent.Effect && e.State != CallOK })
	text := l.title + ":" + countsByName(l.calls)
	if len(troubled) > 0 {
		text += "\nOf these:" + lines(troubled, tinyArguments)
	}
	return clip(text, room, limit)
}

func lines(calls []*Entry, width int) string {
	var text strings.Builder
	for _, entry := range calls {
		text.WriteString("\n  " + spell(entry.Intent.Call, width) + ": " + entry.verdict())
	}
	return text.String()
}

func countsByName(calls []*Entry) string {
	byName := map[string][]*Entry{}
	for _, entry := range calls {
		byName[entry.Intent.Name] = append(byName[entry.Intent.Name], entry)
	}
	var text strings.Builder
	for _, name := range calledNames(calls) {
		text.WriteString("\n  " + name + ": " + tally(byName[name]))
	}
	return text.String()
}

func tally(calls []*Entry) string {
	counts := map[string]int{}
	var verdicts []string
	for _, entry := range calls {
		verdict := entry.verdict()
		if counts[verdict]++; !slices.Contains(verdicts, verdict) {
			verdicts = append(verdicts, verdict)
		}
	}
	for i, verdict := range verdicts {
		verdicts[i] = fmt.Sprint(counts[verdict], " ", verdict)
	}
	return strings.Join(verdicts, ", ")
}
