package ui

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

// endingView is the program's result or error, without its logs.
type endingView struct {
	Failed bool   `json:"failed,omitempty"`
	Text   string `json:"text"`
	// Line is where it failed, if the engine knew.
	Line int `json:"line,omitempty"`
}

// trailer is what the engine adds after an error's own message.
var trailer = regexp.MustCompile(`\n  at line (\d+), column \d+: …?(.*?)…?(?:\n  called from line .*)*\z`)

func viewEnding(stop *events.Stop, code string) *endingView {
	view := &endingView{Failed: stop.Status == events.StatusError, Text: stop.Text}
	if found := trailer.FindStringSubmatch(stop.Text); view.Failed && found != nil {
		// An error without a trailer may end like one. The engine's own quotes the
		// line that it names.
		line, _ := strconv.Atoi(found[1])
		if lines := timeline.SourceLines(code); line >= 1 && line <= len(lines) && quotes(found[2], lines[line-1]) {
			view.Line = line
		}
	}
	return view
}

// quotes allows for a long line, of which the engine shows a part.
func quotes(quote, line string) bool {
	const longLineBytes = 160
	return quote == strings.TrimSpace(line) || quote != "" && len(line) > longLineBytes && strings.Contains(line, quote)
}
