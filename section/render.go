package section

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultToolName    = "fabric_exec"
	defaultTokenBudget = 3000
	charsPerToken      = 4
)

// Options shapes the prompt section.
type Options struct {
	// ToolName is what the model calls. The default is fabric_exec.
	ToolName string
	// TokenBudget is the room for the tools' declarations, at 4 characters a token.
	// The default is 3000.
	TokenBudget int
	// TimeoutMS and MaxResultChars are told to the model, unless they are zero.
	TimeoutMS      int64
	MaxResultChars int
}

// ToolDescription returns the description of the tool that runs programs.
func ToolDescription(toolName string) string {
	return "Run one TypeScript program that calls tools, in place of many separate tool calls. " +
		"`code` is the body of an async function: call `await tools.<name>(args)` and `return` what you need to see. " +
		"Use " + cmp.Or(toolName, defaultToolName) + " to chain calls, run them in parallel, or filter large results. " +
		"In a program, `searchTools(query)` finds tools and `describeTool(name)` gives a declaration."
}

// ToolInputSchema returns the JSON Schema of that tool's arguments.
func ToolInputSchema() json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{` +
		`"code":{"type":"string","description":"The body of an async TypeScript function. Top-level await and return work. No imports."},` +
		`"payloads":{"type":"object","additionalProperties":{"type":"string"},` +
		`"description":"Strings that the program reads as π.<key>. Put long or quote-heavy text here, not in code."}},` +
		`"required":["code"]}`)
}

const guide = "- `code` is the body of an async function: use `await` and `return` at the top level. " +
	"You see only what it returns or logs with `console.log`, so filter large results in the program.\n" +
	"- `await tools.<name>(args)` takes one object. A tool declared as `Promise<unknown>` gives its text as a string " +
	"(`JSON.parse` it if it is JSON). A failed call throws an `Error`. `describeTool(name)` gives a tool's full declaration.\n" +
	"- Run independent calls together with `Promise.all`, or `Promise.allSettled` to survive failures.\n" +
	"- Put long or quote-heavy text in `payloads` and read it as `π.<key>`.\n" +
	"- There is no `import`, `require`, `fetch`, `process` or file system: only tools reach the outside. " +
	"Standard JavaScript, `setTimeout` and `URL` work. No variable outlives its program.\n" +
	"- Nothing is rolled back. After an error, check the calls listed with it before you repeat any."

// Render returns the prompt section. The same catalog and options give the same bytes.
func (c *Catalog) Render(options Options) string {
	name := cmp.Or(options.ToolName, defaultToolName)
	parts := []string{"`" + name + "` runs one TypeScript program in a sandbox. " +
		"Prefer it when a task takes several tool calls.\n\n" + guide + options.limits()}

	shown := c.withinBudget(cmp.Or(options.TokenBudget, defaultTokenBudget))
	if declarations := c.declarations(shown); declarations != "" {
		fence := fenceFor(declarations)
		parts = append(parts, fence+"ts\n"+declarations+"\n"+fence)
	}
	if len(c.Providers()) > 0 {
		parts = append(parts, c.providerLine())
	}
	switch hidden := len(c.Tools()) - len(shown); {
	case hidden == 1:
		parts = append(parts, "1 more tool can be called but is"+howToFind)
	case hidden > 1:
		parts = append(parts, strconv.Itoa(hidden)+" more tools can be called but are"+howToFind)
	case len(c.Tools()) == 0:
		parts = append(parts, "`tools` is empty in this conversation.")
	}
	return strings.Join(parts, "\n\n")
}

const howToFind = " not declared here. Look with `searchTools()` before you conclude that a tool is missing: " +
	"`await searchTools(\"keywords\")` gives `{name, description}` entries, best first, " +
	"and `await describeTool(name)` gives the declaration."

func (o Options) limits() string {
	var text string
	if o.TimeoutMS > 0 {
		text += fmt.Sprintf(" A program may take %s s, its calls included.", formatNumber(float64(o.TimeoutMS)/1000))
	}
	if o.MaxResultChars > 0 {
		text += fmt.Sprintf(" Output over %d characters is cut.", o.MaxResultChars)
	}
	if text == "" {
		return ""
	}
	return "\n-" + text
}

// withinBudget returns the declarations that fit, shortest first, in the catalog's order.
func (c *Catalog) withinBudget(tokens int) []string {
	members := c.members()
	costs := make([]int, len(members))
	var candidates []int
	for i, member := range members {
		if member != "" {
			costs[i] = length(member)
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return costs[a] - costs[b] })
	spent := 0
	for n, i := range candidates {
		if spent += costs[i]; (spent+charsPerToken-1)/charsPerToken > tokens {
			candidates = candidates[:n]
			break
		}
	}
	slices.Sort(candidates)
	shown := make([]string, len(candidates))
	for n, i := range candidates {
		shown[n] = members[i]
	}
	return shown
}

func (c *Catalog) providerLine() string {
	entries := make([]string, len(c.Providers()))
	for i, provider := range c.Providers() {
		entries[i] = "`" + provider.Name + "`"
		if description := strings.Join(strings.FieldsFunc(provider.Description, isSpace), " "); description != "" {
			entries[i] += " (" + description + ")"
		}
	}
	return "Providers, called as `await <provider>.<action>(args)`: " + strings.Join(entries, ", ") + "."
}

// fenceFor returns a Markdown fence that no description inside code can close.
func fenceFor(code string) string {
	longest, run := 2, 0
	for i := range len(code) {
		if run++; code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
