package quickjs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

const (
	pauseAdvice    = "To pause, write: await new Promise((resolve) => setTimeout(resolve, ms))"
	busyWaitAdvice = "The program read the clock a million times without waiting. Date.now() and performance.now() " +
		"stand still until it awaits a call or a timer. " + pauseAdvice
	lateTimerWarning = "Warning: Code that the program did not await was still waiting for a timer, and did not go on. " +
		"Await it before returning."

	// notAFunction is the engine's message, which names nothing.
	notAFunction = "TypeError: not a function"
)

// everydayFunctions often stand around a failed call, and are not worth suspecting.
var everydayFunctions = strings.Fields("print console.log console.error String Number Error JSON.parse JSON.stringify " +
	"Promise.all Promise.allSettled Object.keys Object.values Object.entries Array.from")

// nameCallee says which call found no function, and gives the trace of that call.
func (g *guest) nameCallee(stack string) (message, trace string) {
	// If a built-in is on top, the fault lies in one of its arguments.
	top, _, _ := strings.Cut(stack, "\n")
	_, position, ok := strings.Cut(top, programName+":")
	if !ok {
		return notAFunction, stack
	}
	at := frameAt(position)
	names := slices.DeleteFunc(g.script.Callees(at.line, at.column), func(name string) bool {
		tool, isTool := strings.CutPrefix(name, "tools.")
		return isTool && !strings.Contains(tool, ".") || slices.Contains(everydayFunctions, name)
	})
	if len(names) == 0 {
		return notAFunction, stack
	}
	message = "TypeError: " + strings.Join(names, " or ") + " is not a function"
	if path, ok := strings.CutPrefix(names[0], "tools."); ok {
		message += g.toolAdvice(strings.ReplaceAll(path, ".", "_"))
	}
	return message, names[0][strings.LastIndexByte(names[0], '.')+1:] + "\x00" + stack
}

var undefinedName = regexp.MustCompile(`^ReferenceError: (\S+) is not defined$`)

// withAdvice adds what to change, where the engine's message leaves that unclear.
func (g *guest) withAdvice(message string) string {
	switch message {
	case "SyntaxError: unexpected token: 'object'":
		return message + ". JSON.parse was probably given an object, which needs no parsing."
	case "TypeError: cannot read property 'Symbol.iterator' of undefined":
		return "TypeError: undefined is not iterable"
	case "TypeError: cannot read property 'Symbol.iterator' of null":
		return "TypeError: null is not iterable"
	}
	found := undefinedName.FindStringSubmatch(message)
	if found == nil {
		return message
	}
	switch found[1] {
	case "require", "module", "exports":
		return message + ". " + source.ImportAdvice
	case "fetch", "XMLHttpRequest", "WebSocket", "process", "Deno", "Bun", "fs", "path", "window", "document", "__dirname":
		return message + ". A program reaches files, processes and the network only through tools.<name>(args); searchTools(query) finds a tool."
	case "sleep", "delay":
		return message + ". " + pauseAdvice
	case "payloads", "payload":
		return message + ". Read a payload as π.<key>."
	case "global", "self":
		return message + ". The global object is globalThis."
	case "True", "False", "None", "len":
		return message + ". The program must be TypeScript or JavaScript."
	}
	return message + g.toolAdvice(found[1])
}

var identifier = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)

// toolAdvice is for a tool's name, or a server's, that was used in another way than tools.<name>.
func (g *guest) toolAdvice(name string) string {
	if _, ok := g.catalog.Tool(name); ok {
		return fmt.Sprintf(". Call the tool as tools.%s(args).", name)
	}
	for _, tool := range g.catalog.Tools() {
		if strings.HasPrefix(tool.Name, name+"_") && identifier.MatchString(tool.Name) {
			return fmt.Sprintf(". If a tool was meant, call it by its whole name, as in tools.%s(args).", tool.Name)
		}
	}
	return ""
}
