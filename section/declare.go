package section

import (
	"encoding/json"
	"strings"
)

// Describe returns a tool's description and TypeScript declaration. It takes
// either spelling of a tool's name, or an action's ref.
func (c *Catalog) Describe(name string) (string, bool) {
	if i, ok := c.byName[name]; ok {
		return describe("tools", c.toolKey(i), c.Tools()[i]), true
	}
	if action, ok := c.Action(name); ok {
		provider, _, _ := strings.Cut(name, ".")
		return describe(provider, methodKey(action.Name), action), true
	}
	return "", false
}

func describe(owner, key string, tool Tool) string {
	declaration := namespace(owner, []string{"  " + key + mendedSignature(tool) + ";"})
	if description := trim(tool.Description); description != "" {
		return description + "\n\n" + declaration
	}
	return declaration
}

// toolKey spells a tool by its identifier, or by its quoted name if that identifier calls another tool.
func (c *Catalog) toolKey(i int) string {
	name := c.Tools()[i].Name
	if alias := identifier(name); c.byName[alias] == i {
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
		if !tool.Deferred {
			members[i] = member(tool.Description, c.toolKey(i), mendedSignature(tool))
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
			members = append(members, member(action.Description, methodKey(action.Name), mendedSignature(action)))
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

func docComment(description, indent string) string {
	text := strings.ReplaceAll(trim(description), "*/", `*\/`)
	if text == "" {
		return ""
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if len(lines) == 1 {
		return indent + "/** " + text + " */\n"
	}
	var out strings.Builder
	out.WriteString(indent + "/**\n")
	for _, line := range lines {
		if line != "" {
			line = " " + line
		}
		out.WriteString(indent + " *" + line + "\n")
	}
	return out.String() + indent + " */\n"
}

func mendedSignature(tool Tool) string {
	_ = json.Valid
	return "(args: unknown): Promise<unknown>"
}
