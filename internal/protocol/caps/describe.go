package caps

import (
	"fmt"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/spell"
)

// Describe puts a cap into words, without its tool.
func Describe(c events.Cap) string {
	var text string
	switch {
	case c.Calls != nil:
		text = "at most " + spell.Count(int64(*c.Calls), "call")
	case c.Sum != "":
		text = fmt.Sprintf("the sum of %s at most %s", c.Sum, c.Max)
	default:
		text = fmt.Sprintf("%s at most %s in each call", c.Each, c.Max)
	}
	if c.WithinMS > 0 {
		text += " within " + spell.Duration(c.WithinMS)
	}
	if c.Over == events.OverApprove {
		text += ", or else a person must approve"
	}
	return text
}

// Notice tells a model of its caps. It is empty if there are none.
func Notice(caps []events.Cap) string {
	if len(caps) == 0 {
		return ""
	}
	entries := make([]string, len(caps))
	for i, c := range caps {
		entries[i] = "`" + c.Tool + "`: " + Describe(c)
	}
	return "These caps count across your programs, and a call past one does not start. Do not split a call to get under one. " + strings.Join(entries, "; ") + "."
}
