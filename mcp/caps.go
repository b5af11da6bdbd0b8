package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/support/spell"
	"github.com/fabricfleet/fabric/section"
)

const wantCaps = `a list, as in [{"tool": "pay", "calls": 3}]`

// readCaps reads the list "fabric.caps", of a file or of a server's entry.
func readCaps(value hujson.Value) ([]host.Cap, error) {
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return nil, errors.New("must be " + wantCaps)
	}
	all := make([]host.Cap, len(list.Elements))
	for i, item := range list.Elements {
		var err error
		if all[i], err = readCap(item); err != nil {
			return nil, fmt.Errorf("has a mistake in cap %d: %w", i+1, err)
		}
	}
	return all, nil
}

func readCap(item hujson.Value) (_ host.Cap, err error) {
	const wantPointer, wantWithin = `a JSON pointer, such as "/cents"`, `a duration, such as "24h" or "7d"`
	var c events.Cap
	var within string
	unknown, err := decodeFields(members(item), map[string]field{
		"tool": {&c.Tool, "a tool's name"}, "calls": {&c.Calls, "a whole number"},
		"sum": {&c.Sum, wantPointer}, "each": {&c.Each, wantPointer}, "max": {&c.Max, "a number"},
		"within": {&within, wantWithin}, "over": {&c.Over, `"approve"`},
	})
	if err != nil {
		return host.Cap{}, err
	}
	if unknown = slices.DeleteFunc(unknown, isComment); len(unknown) > 0 {
		return host.Cap{}, fmt.Errorf("it has the unknown key %q; its keys are tool, calls, sum, each, max, within and over", unknown[0])
	}
	var window time.Duration
	if within != "" {
		if window, err = spell.ParseDuration(strings.ToLower(strings.TrimSpace(within))); err != nil {
			return host.Cap{}, errors.New(`"within" must be ` + wantWithin)
		}
	}
	c.Tool, c.WithinMS, c.Over = strings.TrimSpace(c.Tool), window.Milliseconds(), foldKey(c.Over)
	limit := host.Cap{Tool: c.Tool, Sum: c.Sum, Each: c.Each, Within: window, Over: c.Over}
	if limit.Max, _ = c.Max.Float64(); c.Calls != nil { // A max that CheckOne allows is in range.
		limit.Calls = *c.Calls
	}
	return limit, caps.CheckOne(c)
}

func fileCaps(l *layout, _ string, value hujson.Value) error {
	listed, err := readCaps(value)
	l.caps = append(l.caps, listed...)
	return err
}

// holdsOnlyCaps reports whether a file's own "fabric" object has nothing else.
func holdsOnlyCaps(m member) bool {
	return foldKey(m.name) == "fabric" && isObject(m.value) && !slices.ContainsFunc(members(m.value), func(key member) bool {
		return foldKey(key.name) != "caps" && !isComment(key.name)
	})
}

// checkCapsPlace fails for caps that were meant for every server, and would bind none.
func checkCapsPlace(root hujson.Value, servers []member) error {
	misplaced := len(valuesAt(root, "caps")) > 0 && !isObject(valuesAt(root, "caps")[0])
	for _, server := range servers {
		misplaced = misplaced || !looksLikeEntry(server) && len(valuesAt(server.value, "caps")) > 0
	}
	if misplaced {
		return errors.New(`"caps" has no effect here; write "fabric": {"caps": […]}, beside "mcpServers" or in a server's entry`)
	}
	return nil
}

func (p *policy) parseCaps(list json.RawMessage) error {
	if list == nil {
		return nil
	}
	value, err := hujson.Parse(list)
	if err == nil {
		p.caps, err = readCaps(value)
	}
	if err != nil {
		return fmt.Errorf(`"caps" %w`, err)
	}
	return nil
}

// capsOn returns the caps on one of the server's tools. The file's caps give its full
// name, and the entry's may leave the server out.
func (s *server) capsOn(tool string) (found []host.Cap) {
	for i, c := range slices.Concat(s.policy.fileCaps, s.policy.caps) {
		if sameName(c.Tool, tool) || i >= len(s.policy.fileCaps) && s.shortName(c.Tool, tool) {
			c.Tool = ""
			found = append(found, c)
		}
	}
	return found
}

// sameName reports whether a cap's name is the tool's or its identifier, in any letter case.
func sameName(name, tool string) bool {
	return strings.EqualFold(name, tool) || strings.EqualFold(name, notIdentifier.ReplaceAllString(tool, "_"))
}

// shortName is sameName for a name that leaves the server out.
func (s *server) shortName(name, tool string) bool {
	return sameName(name, strings.TrimPrefix(tool, s.name+"_"))
}

// CheckCaps fails if a cap in the config names a tool that no server has listed, and
// that cannot belong to one that is down or off. While it does, each effect in Tools
// needs approval, since the tool that was meant has no cap.
func (s *Servers) CheckCaps() error {
	var known, silent []string
	for _, entry := range s.skipped {
		silent = append(silent, entry.name)
	}
	for _, server := range s.servers {
		state := server.state.Load()
		names := slices.Clone(state.hidden)
		for _, tool := range state.tools {
			names = append(names, tool.Name)
		}
		known = append(known, names...)
		switch own := server.policy.caps; {
		case errors.Is(state.failure, errItself) && len(own) > 0:
			return fmt.Errorf(`the entry %q is Fabric itself, so its caps bind nothing; move "fabric": {"caps": […]} beside "mcpServers"`, server.name)
		case !state.listed:
			silent = append(silent, server.name)
		default:
			for _, c := range own {
				if !slices.ContainsFunc(names, func(name string) bool { return sameName(c.Tool, name) || server.shortName(c.Tool, name) }) {
					return misnamedCap(c.Tool, names, server.name+"_")
				}
			}
		}
	}
	for _, c := range s.caps {
		awaited := slices.ContainsFunc(silent, func(server string) bool {
			return slices.ContainsFunc([]string{server, notIdentifier.ReplaceAllString(server, "_")}, func(spelling string) bool {
				return strings.HasPrefix(strings.ToLower(c.Tool), strings.ToLower(spelling)+"_")
			})
		})
		if !awaited && !slices.ContainsFunc(known, func(name string) bool { return sameName(c.Tool, name) }) {
			return misnamedCap(c.Tool, known, "")
		}
	}
	return nil
}

// misnamedCap suggests names without the prefix, unless the misspelt one has it.
func misnamedCap(name string, known []string, prefix string) error {
	if strings.HasPrefix(name, prefix) {
		prefix = ""
	}
	var tools []section.Tool
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(known))) {
		tools = append(tools, section.Tool{Name: strings.TrimPrefix(tool, prefix)})
	}
	catalog, err := section.NewCatalog(tools, nil)
	if err != nil {
		return err
	}
	return fmt.Errorf("the MCP config: %w", caps.Misnamed(name, catalog))
}

// holdUncapped makes every effect need approval while a cap is misnamed.
func (s *Servers) holdUncapped(tools []host.Tool) {
	if err := s.CheckCaps(); err != nil && len(tools) > 0 {
		s.options.Logger.Warn("every effect needs approval until a cap is mended", "reason", err)
		for i, tool := range tools {
			tools[i].NeedsApproval = tool.NeedsApproval || !tool.Repeatable
		}
	}
}
