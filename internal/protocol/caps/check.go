package caps

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/section"
)

const (
	// maxCaps bounds the caps of one run.
	maxCaps         = 256
	maxPointerBytes = 256
	maxWithinMS     = 36_525 * 86_400_000
)

// Check returns what is wrong with a list of caps, if anything.
func Check(caps []events.Cap) error {
	if len(caps) > maxCaps {
		return fmt.Errorf("there are %d caps, and the limit is %d", len(caps), maxCaps)
	}
	for i, c := range caps {
		if err := CheckOne(c); err != nil {
			return fmt.Errorf("cap %d, on %.128q: %w", i+1, c.Tool, err)
		}
	}
	return nil
}

// CheckOne returns what is wrong with a cap, if anything.
func CheckOne(c events.Cap) error {
	pointer := c.Sum + c.Each
	switch {
	case c.Tool == "":
		return errors.New(`it must name its "tool"`)
	case (c.Calls != nil) == (pointer != "") || c.Sum != "" && c.Each != "":
		return errors.New(`it must have exactly one of "calls", "sum" and "each"`)
	case c.Calls != nil && (*c.Calls < 0 || c.Max != ""):
		return errors.New(`"calls" must be a whole number that is not negative, and takes no "max"`)
	case c.Calls == nil && (pointer[0] != '/' || len(pointer) > maxPointerBytes):
		return fmt.Errorf(`"sum" or "each" must be a JSON pointer into the arguments, such as "/cents", of at most %d bytes`, maxPointerBytes)
	case c.Calls == nil && !amountPattern.MatchString(string(c.Max)):
		return errors.New(`it needs a "max" that is a number, and not negative`)
	case c.WithinMS < 0 || c.WithinMS > maxWithinMS || c.WithinMS > 0 && c.Each != "":
		return errors.New(`"within" must be a positive time of at most 100 years, and does not go with "each"`)
	case c.Over != "" && c.Over != events.OverApprove:
		return fmt.Errorf(`"over" must be %q or left out`, events.OverApprove)
	}
	return nil
}

// Resolve returns the caps under their tools' exact names, which is how calls name
// them. It fails if one names nothing in the catalog, since it would then cap nothing.
func Resolve(caps []events.Cap, catalog *section.Catalog) (resolved []events.Cap, _ error) {
	for _, c := range caps {
		name, granted := ExactName(c.Tool, catalog)
		if !granted {
			return nil, Misnamed(c.Tool, catalog)
		}
		c.Tool = name
		resolved = append(resolved, c)
	}
	return resolved, nil
}

// ExactName finds an action, or a tool in either spelling.
func ExactName(name string, catalog *section.Catalog) (_ string, granted bool) {
	if tool, ok := catalog.Tool(name); ok {
		return tool.Name, true
	}
	_, granted = catalog.Action(name)
	return name, granted
}

// Misnamed returns the error for a cap on a tool that the catalog lacks.
func Misnamed(name string, catalog *section.Catalog) error {
	var hint string
	if closest := catalog.Closest(name, 3); len(closest) > 0 {
		hint = "; the closest: " + strings.Join(closest, ", ")
	}
	return fmt.Errorf("a cap names %.128q, but no such tool is granted%s", name, hint)
}
