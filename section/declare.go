package section

import (
	"strings"
	"unicode"
)

const (
	// maxSchemaDepth and the counts of references keep recursive and shared definitions from blowing up.
	maxSchemaDepth   = 64
	maxDeclaredRefs  = 32
	maxDescribedRefs = 256

	maxDeclaredInputChars = 16000
	maxDescribedChars     = 32000
)

// Styles to try, most detailed first. The section's are those of pi-codemode.
// Describe is asked for one tool, so it has room for more, and gives up detail by degrees.
var (
	inputStyles = []style{
		{maxRefs: maxDeclaredRefs, maxDepth: maxSchemaDepth, maxChars: maxDeclaredInputChars, descriptions: true, tags: true},
		{maxRefs: maxDeclaredRefs, maxDepth: maxSchemaDepth, maxChars: maxDeclaredInputChars, descriptions: true},
	}
	fullStyles = []style{
		{maxRefs: maxDeclaredRefs, maxDepth: maxSchemaDepth, maxChars: maxTypeWork, descriptions: true, tags: true},
	}
	describeStyles = []style{
		{maxRefs: maxDescribedRefs, maxDepth: maxSchemaDepth, maxChars: maxDescribedChars, listRefs: true, descriptions: true, tags: true},
		{maxRefs: maxDescribedRefs, maxDepth: maxSchemaDepth, maxChars: maxDescribedChars, listRefs: true},
		{maxRefs: maxDescribedRefs, maxDepth: 6, maxChars: maxDescribedChars, listRefs: true},
		{maxRefs: maxDescribedRefs, maxDepth: 2, maxChars: maxDescribedChars, listRefs: true},
	}
)

// Describe returns a tool's description and TypeScript declaration. It takes
// either spelling of a tool's name, or an action's ref.
func (c *Catalog) Describe(name string) (string, bool) {
	if text, ok := c.described.Load(name); ok {
		return text.(string), true
	}
	var text string
	if i, ok := c.byName[name]; ok {
		tool := c.Tools()[i]
		if decode(tool.OutputSchema) == nil {
			tool.OutputSchema = []byte(`{"type":"string"}`)
		}
		text = describe("tools", c.toolKey(i), tool)
	} else if action, ok := c.Action(name); ok {
		provider, _, _ := strings.Cut(name, ".")
		text = describe(provider, methodKey(action.Name), action)
	} else {
		return "", false
	}
	c.described.Store(name, text)
	return text, true
}

func describe(owner, key string, tool Tool) string {
	declaration := namespace(owner, []string{member("", key, signature(tool, describeStyles, describeStyles, mend))})
	if description := trim(tool.Description); description != "" {
		return description + "\n\n" + declaration
	}
	return declaration
}

// toolKey spells a tool by its identifier, or by its quoted name if that
// identifier calls another tool or would blank out its letters.
func (c *Catalog) toolKey(i int) string {
	name := c.Tools()[i].Name
	ascii := !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	if alias := identifier(name); ascii && c.byName[alias] == i {
		return methodKey(alias)
	}
	return quote(name)
}

// methodKey quotes new, which would otherwise declare a constructor.
func methodKey(name string) string {
	if name == "new" {
		return quote(name)
	}
	return name
}

// declareTools returns each tool's member of the tools object, or "" if it is deferred.
func (c *Catalog) declareTools() []string {
	members := make([]string, len(c.Tools()))
	for i, tool := range c.Tools() {
		if !tool.Deferred || tool.Pinned {
			members[i] = member(tool.Description, c.toolKey(i), signature(tool, inputStyles, fullStyles, mend))
		}
	}
	return members
}

// declarations declares the given members of tools, and then each provider.
func (c *Catalog) declarations(tools []string) string {
	var blocks []string
	if len(tools) > 0 {
		blocks = append(blocks, namespace("tools", tools))
	}
	for _, provider := range c.Providers() {
		var members []string
		for _, action := range provider.Actions {
			members = append(members, member(action.Description, methodKey(action.Name), signature(action, fullStyles, fullStyles, mend)))
		}
		if len(members) > 0 {
			blocks = append(blocks, namespace(provider.Name, members))
		}
	}
	return strings.Join(blocks, "\n\n")
}

func namespace(name string, members []string) string {
	return "declare const " + name + ": {\n" + strings.Join(members, "\n") + "\n};"
}

func member(description, key, signature string) string {
	return docComment(description, "  ") + "  " + key + signature + ";"
}

func signature(tool Tool, input, output []style, prepare func(*object) *object) string {
	return "(args: " + typeOf(decode(tool.InputSchema), input, prepare) + "): " +
		"Promise<" + typeOf(decode(tool.OutputSchema), output, prepare) + ">"
}
