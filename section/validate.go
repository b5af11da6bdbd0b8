package section

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxToolNameChars bounds a tool's name, in UTF-16 code units.
const maxToolNameChars = 256

var (
	providerPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	actionPattern   = regexp.MustCompile(`^[A-Za-z_$][\w$]{0,127}$`)
)

// reservedWords cannot name a variable in the body of a strict async function.
var reservedWords = strings.Fields(`arguments await break case catch class const continue debugger default
	delete do else enum export extends false finally for function if implements import in instanceof interface
	let new null package private protected public return static super switch this throw true try typeof var
	void while with yield`)

// programGlobals are the names in a program's global scope that providerPattern
// admits. A program's require exists to say what to use instead.
var programGlobals = strings.Fields(`atob btoa console constructor crypto escape eval fabric performance print
	require tools undefined unescape`)

func (all contents) checkNames() error {
	tools := make(map[string]bool, len(all.Tools))
	for i, tool := range all.Tools {
		switch name := tool.Name; {
		case name == "":
			return fmt.Errorf("tool %d has no name", i+1)
		case length(name) > maxToolNameChars:
			return fmt.Errorf("tool %d has a name of %d characters; the limit is %d", i+1, length(name), maxToolNameChars)
		case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("tool %d has a name with a control character or invalid Unicode", i+1)
		case tools[name]:
			return fmt.Errorf("tool %s is listed twice; give each tool its own name", quote(name))
		}
		tools[tool.Name] = true
	}
	providers := make(map[string]bool, len(all.Providers))
	for _, provider := range all.Providers {
		if err := provider.checkNames(); err != nil {
			return err
		}
		if providers[provider.Name] {
			return fmt.Errorf("provider %s is listed twice; give each provider its own name", quote(provider.Name))
		}
		providers[provider.Name] = true
	}
	return nil
}

func (p Provider) checkNames() error {
	switch {
	case !providerPattern.MatchString(p.Name):
		return fmt.Errorf("provider name %s must match %s", quote(p.Name), providerPattern)
	case slices.Contains(reservedWords, p.Name):
		return fmt.Errorf("provider name %s is a reserved word; choose another", quote(p.Name))
	case slices.Contains(programGlobals, p.Name):
		return fmt.Errorf("provider name %s would shadow a program's global; choose another", quote(p.Name))
	}
	seen := make(map[string]bool, len(p.Actions))
	for _, action := range p.Actions {
		if !actionPattern.MatchString(action.Name) {
			return fmt.Errorf("action name %s of provider %s must match %s", quote(action.Name), quote(p.Name), actionPattern)
		}
		if seen[action.Name] {
			return fmt.Errorf("action %s is listed twice; give each action its own name", quote(p.Name+"."+action.Name))
		}
		seen[action.Name] = true
	}
	return nil
}

func checkSchemas(kind, name string, tool Tool) error {
	for _, schema := range []struct {
		role string
		text json.RawMessage
	}{{"input", tool.InputSchema}, {"output", tool.OutputSchema}} {
		if len(schema.text) == 0 {
			continue
		}
		var value json.RawMessage
		if err := json.Unmarshal(schema.text, &value); err != nil {
			return fmt.Errorf("the %s schema of %s %s is not JSON: %w", schema.role, kind, quote(name), err)
		}
		if !bytes.ContainsAny(value[:1], "{tfn") {
			return fmt.Errorf("the %s schema of %s %s must be an object or a boolean", schema.role, kind, quote(name))
		}
	}
	return nil
}
