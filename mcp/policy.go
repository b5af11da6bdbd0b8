package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/host"
)

// defaultStartTimeout leaves time for npx to download a server, or go to build one.
const defaultStartTimeout = 2 * time.Minute

// policy is what a config says about a server's tools.
type policy struct {
	repeatable, readAhead, effect, deferred, pinned, hidden, approval selection
	rules                                                             []toolRule
	startTimeout                                                      time.Duration
	// caps are the entry's own, and fileCaps those for every server.
	caps, fileCaps []host.Cap
}

// parse reads an entry's "fabric" object. A slip here could let a call run
// unapproved, so unlike elsewhere in the file, an unknown key is an error.
func (p *policy) parse(object []member, keysBeside []string) error {
	const want = `true, or a list of tool names`
	timeout := defaultStartTimeout.String()
	var caps json.RawMessage
	fields := map[string]field{
		"caps":            {&caps, wantCaps},
		"repeatable":      {&p.repeatable, want},
		"readahead":       {&p.readAhead, want},
		"effect":          {&p.effect, want},
		"deferred":        {&p.deferred, want},
		"pinned":          {&p.pinned, want},
		"hidden":          {&p.hidden, want},
		"requireapproval": {&p.approval, want},
		"starttimeout":    {&timeout, `a duration, as in "30s"`},
	}
	for _, key := range keysBeside {
		if _, ours := fields[foldKey(key)]; ours && foldKey(key) != "starttimeout" {
			return fmt.Errorf(`%q has no effect here; write "fabric": {%q: …}`, key, key)
		}
	}
	unknown, err := decodeFields(object, fields)
	if err != nil {
		return err
	}
	if unknown = slices.DeleteFunc(unknown, isComment); len(unknown) > 0 {
		return fmt.Errorf(`"fabric" has the unknown key %q; its keys are repeatable, readAhead, effect, deferred, pinned, hidden, requireApproval, caps and startTimeout`, unknown[0])
	}
	if p.startTimeout, err = time.ParseDuration(timeout); err != nil || p.startTimeout <= 0 {
		return errors.New(`"startTimeout" must be a positive duration, as in "30s"`)
	}
	return p.parseCaps(caps)
}

// selection picks tools by name, in any letter case. A "*" stands for any text, and a "?" for one character.
type selection []pattern

type pattern struct {
	*regexp.Regexp
	text string
}

func (s selection) has(names ...string) bool {
	return slices.ContainsFunc(s, func(p pattern) bool { return slices.ContainsFunc(names, p.MatchString) })
}

// unmatched returns the plain names that none of these tools has.
func (s selection) unmatched(names []string) []string {
	var missing []string
	for _, pattern := range s {
		if !strings.Contains(pattern.text, "*") && !slices.ContainsFunc(names, pattern.MatchString) {
			missing = append(missing, pattern.text)
		}
	}
	return missing
}

func (s *selection) UnmarshalJSON(data []byte) error {
	var texts []string
	switch data[0] {
	case 't':
		texts = []string{"*"}
	case 'f':
	case '"':
		data = slices.Concat([]byte("["), data, []byte("]"))
		fallthrough
	default:
		if err := json.Unmarshal(data, &texts); err != nil {
			return err
		}
	}
	*s = selectNames(texts...)
	return nil
}

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func selectNames(texts ...string) selection {
	var s selection
	for _, text := range texts {
		text = strings.TrimSpace(text)
		// Only a name of absurd length fails to compile, and no tool has one.
		if compiled, err := regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(text)) + "$"); err == nil {
			s = append(s, pattern{compiled, text})
		}
	}
	return s
}
