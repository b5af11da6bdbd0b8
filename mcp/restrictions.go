package mcp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// verdict is what another client's setting says of a tool. The greater one wins.
type verdict int

const (
	allow verdict = iota
	ask
	deny
)

// toolRule is one setting of another client that restricts tools. Ignoring it
// would grant what the user took away.
type toolRule struct {
	// spellings are the names that the setting may use, with {server} and {tool} to fill in.
	spellings string
	steps     steps
}

// steps are read in order, and the last that names a tool decides.
type steps []struct {
	tools   selection
	verdict verdict
}

// unsafeInName is what clients replace with "_" when they join a server's name to a tool's.
var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// verdict returns the strictest verdict of the rules on a server's tool.
func (p *policy) verdict(server, tool string) verdict {
	fill := strings.NewReplacer("{server}", server, "{tool}", tool)
	strictest := allow
	for _, rule := range p.rules {
		var names []string
		for spelling := range strings.FieldsSeq(rule.spellings) {
			name := fill.Replace(spelling)
			names = append(names, name, unsafeInName.ReplaceAllString(name, "_"), notIdentifier.ReplaceAllString(name, "_"))
		}
		for _, step := range slices.Backward(rule.steps) {
			if step.tools.has(names...) {
				strictest = max(strictest, step.verdict)
				break
			}
		}
	}
	return strictest
}

// restrict adds the restrictions among an entry's settings.
func (p *policy) restrict(settings []member) error {
	p.rules = slices.Clip(p.rules) // The file's rules are shared.
	for _, m := range settings {
		for _, key := range entryRestrictions {
			if m.value.Value.Kind() == 'n' || !slices.Contains(strings.Fields(strings.ToLower(key.names)), foldKey(m.name)) {
				continue
			}
			steps, err := key.read(m.value)
			if err != nil {
				return fmt.Errorf("%q %w", m.name, err)
			}
			p.rules = append(p.rules, toolRule{"{tool} {server}_{tool}", steps})
		}
	}
	return nil
}

func onlyTools(value hujson.Value) (steps, error) {
	names, err := namesIn(value)
	return steps{{selectNames("*"), deny}, {names, allow}}, err
}

func notTools(value hujson.Value) (steps, error) {
	names, err := namesIn(value)
	return steps{{names, deny}}, err
}

func onlyOrMappedTools(value hujson.Value) (steps, error) {
	if isObject(value) {
		return mappedTools(value), nil
	}
	return onlyTools(value)
}

func approvalMode(value hujson.Value) (steps, error) {
	return steps{{selectNames("*"), verdictWords[foldKey("approvalMode:"+textOf(value))]}}, nil
}

// firstMatching reads a list of rules, of which the first that names a tool decides.
// One that holds only for some calls can take a tool away, but cannot grant it.
func firstMatching(value hujson.Value) (steps, error) {
	malformed := errors.New(`must be a list of rules, each with a "tool" and an "action"`)
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return nil, malformed
	}
	var read steps
	for _, rule := range slices.Backward(list.Elements) {
		tool, action := valuesAt(rule, "tool"), valuesAt(rule, "action")
		if len(tool) == 0 || len(action) == 0 {
			return nil, malformed
		}
		names, err := namesIn(tool[0])
		if err != nil {
			return nil, malformed
		}
		verdict := verdictWords[foldKey(textOf(action[0]))]
		if verdict != allow || len(valuesAt(rule, "matches"))+len(valuesAt(rule, "context")) == 0 {
			read = append(read, steps{{names, verdict}}...)
		}
	}
	return read, nil
}

// verdictWords are the values that clients give to a tool's name, or to a key in its settings.
var verdictWords = map[string]verdict{
	"true": allow, "allow": allow,
	"ask": ask, "delegate": ask, "approvalmode:prompt": ask, "approvalmode:writes": ask, "default:confirm": ask,
	"false": deny, "deny": deny, "reject": deny, "default:deny": deny, "enabled:false": deny, "disabled:true": deny, "*:deny": deny, "*:ask": ask,
}

// mappedTools reads an object from tools' names to verdicts, or one verdict for all.
func mappedTools(value hujson.Value) steps {
	var read steps
	add := func(name, word string) {
		if verdict, known := verdictWords[foldKey(word)]; known {
			read = append(read, steps{{selectNames(name), verdict}}...)
		}
	}
	add("*", textOf(value))
	for _, tool := range members(value) {
		add(tool.name, textOf(tool.value))
		strictest := allow
		for _, setting := range members(tool.value) {
			strictest = max(strictest, verdictWords[foldKey(setting.name+":"+textOf(setting.value))])
		}
		if strictest != allow {
			read = append(read, steps{{selectNames(tool.name), strictest}}...)
		}
	}
	return read
}

// namesIn reads a list of names, or a string with commas between them. A name
// may stand in an object, or have a pattern of arguments after it, which is dropped.
func namesIn(value hujson.Value) (selection, error) {
	items := []hujson.Value{value}
	if list, ok := value.Value.(*hujson.Array); ok {
		items = list.Elements
	}
	var names []string
	for _, item := range items {
		if inner := slices.Concat(valuesAt(item, "name"), valuesAt(item, "serverName")); len(inner) > 0 {
			item = inner[0]
		}
		switch item.Value.Kind() {
		case 't':
			names = append(names, "*")
		case 'f':
		case '"':
			text, _, _ := strings.Cut(textOf(item), "(")
			names = append(names, strings.Split(text, ",")...)
		default:
			return nil, errors.New("must be a list of tool names")
		}
	}
	return selectNames(names...), nil
}
