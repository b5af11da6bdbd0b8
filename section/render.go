package section

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/internal/support/spell"
)

const (
	defaultToolName    = "fabric_exec"
	defaultTokenBudget = 3000
	charsPerToken      = 4
	// uncutChars is as much of a tool's description as every client shows its model.
	uncutChars = 2000
	// listOverhead is room for the words around a list of names, and for a gateway's notice before it.
	listOverhead = 190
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
	// OfferContinues gives the tool the arguments continues and again.
	OfferContinues bool
	// MaxWaitMS, unless it is zero, declares fabric.sleep and fabric.waitFor.
	MaxWaitMS int64
	// CapsNotice, unless it is empty, is the line that tells the model of its caps.
	CapsNotice string
}

// ToolDescription returns the description of the tool that runs programs.
func ToolDescription(toolName string) string {
	return "Run one TypeScript program that calls tools, in place of many separate tool calls. " +
		"`code` is the body of an async function: call `await tools.<name>(args)` and `return` what you need to see. " +
		"Use " + cmp.Or(toolName, defaultToolName) + " to chain calls, run them in parallel, or filter large results. " +
		"In a program, `searchTools(query)` finds tools and `describeTool(name)` gives a declaration."
}

// ToolInputSchema returns the JSON Schema of that tool's arguments.
func ToolInputSchema() json.RawMessage { return inputSchema("") }

func inputSchema(moreProperties string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{` +
		`"code":{"type":"string","description":"The body of an async TypeScript function. Top-level await and return work. No imports."},` +
		`"payloads":{"type":"object","additionalProperties":{"type":"string"},` +
		`"description":"Strings that the program reads as π.<key>. Put long or quote-heavy text here, not in code."}` +
		moreProperties + `},"required":["code"]}`)
}

// ToolDescription returns the description of the tool that runs programs with these options.
func (o Options) ToolDescription() string {
	if !o.OfferContinues {
		return ToolDescription(o.ToolName)
	}
	return ToolDescription(o.ToolName) + " If a program fails, send the whole corrected program with `continues` set to the failed run's ID: " +
		"calls that already ran then return their results and do not run twice. Name a tool in `again` only to redo its calls on purpose."
}

// ToolInputSchema returns the JSON Schema of that tool's arguments.
func (o Options) ToolInputSchema() json.RawMessage {
	if !o.OfferContinues {
		return ToolInputSchema()
	}
	return inputSchema(`,"continues":{"type":"string",` +
		`"description":"The ID of the failed run that this program corrects. Keep the calls that ran, with the same arguments. Leave it out for a new task."},` +
		`"again":{"type":"array","items":{"type":"string"},` +
		`"description":"Tools whose earlier calls should really run again, such as a navigation or a file's write. Never a payment or a message, unless the user wants a second one."}`)
}

// essentials come before the tools' names, and the guide after them.
const essentials = "- `code` is the body of an async function. " +
	"You see only what it returns or logs with `console.log`, so filter large results.\n" +
	"- `await tools.<name>(args)` takes one object. A tool declared as `Promise<unknown>` gives its text as a string " +
	"(`JSON.parse` it if it is JSON). A failed call throws an `Error`."

const guide = "- `await` and `return` work at the top level. `describeTool(name)` gives a tool's full declaration.\n" +
	"- Run independent calls together with `Promise.all`, or `Promise.allSettled` to survive failures.\n" +
	"- Put long or quote-heavy text in `payloads` and read it as `π.<key>`.\n" +
	"- There is no `import`, `require`, `fetch`, `process` or file system: only tools reach the outside. " +
	"Standard JavaScript, `setTimeout` and `URL` work. No variable outlives its program.\n" +
	"- Nothing is rolled back. After an error, check the calls listed with it before you repeat any."

// Render returns the prompt section. The same catalog and options give the same bytes.
func (c *Catalog) Render(options Options) string {
	name := cmp.Or(options.ToolName, defaultToolName)
	lead := "`" + name + "` runs one TypeScript program in a sandbox. " +
		"Prefer it when a task takes several tool calls.\n\n" + essentials + "\n"
	head := guide + options.limits() + options.waits()
	if options.CapsNotice != "" {
		head += "\n- " + options.CapsNotice
	}

	budget := cmp.Or(options.TokenBudget, defaultTokenBudget)
	ranked := c.ranked()
	fitting := c.withinBudget(ranked, budget*charsPerToken)
	var members, parts []string
	for _, i := range slices.Sorted(slices.Values(ranked[:fitting])) {
		members = append(members, c.members()[i])
	}
	if declarations := c.declarations(members); declarations != "" {
		fence := fenceFor(declarations)
		parts = append(parts, fence+"ts\n"+declarations+"\n"+fence)
	}
	if len(c.Providers()) > 0 {
		parts = append(parts, c.providerLine())
	}
	var named string
	if names := c.nameList(ranked[fitting:], len(c.Tools())-fitting, budget); names != "" {
		named = "\nNot declared: " + names + "."
	}
	switch hidden := len(c.Tools()) - fitting; {
	case hidden == 1:
		parts = append(parts, "1 more tool can be called but is"+howToFind+named)
	case hidden > 1:
		parts = append(parts, strconv.Itoa(hidden)+" more tools can be called but are"+howToFind+named)
	case len(c.Tools()) == 0:
		parts = append(parts, "`tools` is empty in this conversation.")
	}

	// The section may follow the tool's description, which some clients cut short.
	rest := head + "\n\n" + strings.Join(parts, "\n\n")
	if room := uncutChars - length(options.ToolDescription()+"\n\n"+lead); length(rest) > room {
		if names := c.groupedNames(ranked, room-listOverhead); names != "" {
			lead += "- In `tools`" + names + ".\n"
		}
	}
	return lead + rest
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

func (o Options) waits() string {
	if o.MaxWaitMS <= 0 {
		return ""
	}
	return "\n- `await fabric.sleep(ms)` pauses. `await fabric.waitFor(name, {timeoutMs})` gives the JSON of the next event of that name " +
		"that is sent to the run, and throws at the timeout. These waits do not count as the program's time, and may total " + spell.Duration(o.MaxWaitMS) + "."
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
