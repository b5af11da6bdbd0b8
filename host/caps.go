package host

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
)

// OverApprove is the Over of a Cap past which a call waits for a person.
const OverApprove = events.OverApprove

// Cap bounds the use of one tool or action, over all the programs of a conversation.
// It caps Calls, unless it has Sum or Each.
type Cap struct {
	// Tool is a tool's name in either spelling, or "provider.action". Leave it empty
	// in Tool.Caps.
	Tool string
	// Calls is how many calls may start.
	Calls int
	// Sum and Each are JSON pointers to a number in the arguments, such as "/cents".
	// Max bounds its sum, or its value in each call.
	Sum, Each string
	Max       float64
	// Within, if set, counts only the calls that far back.
	Within time.Duration
	// Over is OverApprove, or else empty to reject the call that would pass the cap.
	Over string
}

// Capped adds to Tool.Caps.
func Capped(caps ...Cap) ToolOption { return func(t *Tool) { t.Caps = append(t.Caps, caps...) } }

// String describes the cap as the section does, without its tool.
func (c Cap) String() string { return caps.Describe(c.on(c.Tool)) }

// on returns the cap as it is submitted. What is wrong with it stays wrong, for caps.Check to name.
func (c Cap) on(tool string) events.Cap {
	submitted := events.Cap{Tool: tool, Sum: c.Sum, Each: c.Each, WithinMS: c.Within.Milliseconds(), Over: c.Over}
	if c.Within != 0 && submitted.WithinMS == 0 {
		submitted.WithinMS = -1
	}
	bounded := c.Sum+c.Each != ""
	if c.Calls != 0 || !bounded {
		submitted.Calls = &c.Calls
	}
	if c.Max != 0 || bounded {
		text, _ := json.Marshal(c.Max) // JSON has no NaN or infinity, which then read as "NaN".
		submitted.Max = cmp.Or(json.Number(text), "NaN")
	}
	return submitted
}

// checkCaps fails unless each of the host's caps is sound, and on one of its own tools.
func (c *Config) checkCaps(own *Toolset) error {
	listed := make([]events.Cap, len(c.Caps))
	for i, limit := range c.Caps {
		listed[i] = limit.on(limit.Tool)
	}
	if err := caps.Check(listed); err != nil {
		return err
	}
	_, err := caps.Resolve(listed, own.catalog)
	if err != nil && len(c.Tools) == 0 {
		return fmt.Errorf("%w; a tool that comes later brings its own, in Tool.Caps", err)
	}
	return err
}

// gatherCaps keeps the host's caps on the set's tools, and then the tools' own.
func (t *Toolset) gatherCaps() error {
	for _, c := range t.config.Caps {
		if name, granted := caps.ExactName(c.Tool, t.catalog); granted {
			t.caps = append(t.caps, c.on(name))
		}
	}
	var names []grantName
	for _, tool := range t.catalog.Tools() {
		names = append(names, grantName{name: tool.Name})
	}
	for _, provider := range t.catalog.Providers() {
		for _, action := range provider.Actions {
			names = append(names, grantName{provider.Name + "." + action.Name, true})
		}
	}
	for _, name := range names {
		own := t.grants[name].Caps
		if slices.ContainsFunc(own, func(c Cap) bool { return c.Tool != "" }) {
			return fmt.Errorf("the Caps of %.80q must name no tool", name.name)
		}
		for _, c := range own {
			t.caps = append(t.caps, c.on(name.name))
		}
	}
	return caps.Check(t.caps)
}
