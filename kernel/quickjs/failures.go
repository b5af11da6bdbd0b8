package quickjs

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

const (
	// programName is the script's file name in the engine's traces.
	programName = "<program>"
	// maxQuotedLines bounds the source lines under an error.
	maxQuotedLines = 4
)

// frame is a place in the script, as the engine counts, and the function that is known to be called there.
type frame struct {
	line, column int
	callee       string
}

// frames yields the name and the place of each of a trace's functions that the program wrote.
// The trace of a call starts with the name that was called, and a NUL.
func (g *guest) frames(stack string) iter.Seq2[string, source.Place] {
	return func(yield func(string, source.Place) bool) {
		callee, stack, ok := strings.Cut(stack, "\x00")
		if !ok {
			callee, stack = "", callee
		}
		for text := range strings.Lines(stack) {
			name, position, ok := strings.Cut(text, programName+":")
			if !ok {
				continue
			}
			at := frameAt(position)
			at.callee, callee = callee, ""
			name = strings.TrimSuffix(strings.TrimPrefix(name, "    at "), " (")
			if place := g.locate(at); place.Line > 0 && !yield(name, place) {
				return
			}
		}
	}
}

// frameAt reads the "line:column)" that ends a line of a trace.
func frameAt(position string) (at frame) {
	line, column, _ := strings.Cut(strings.TrimRight(position, ")\n"), ":")
	at.line, _ = strconv.Atoi(line)
	at.column, _ = strconv.Atoi(column)
	return at
}

func (g *guest) locate(at frame) source.Place {
	place, ok := g.located[at]
	if !ok {
		if g.located == nil {
			g.located = map[frame]source.Place{}
		}
		if at.callee == "" {
			place = g.script.Locate(at.line, at.column)
		} else {
			place = g.script.LocateCall(at.callee, at.line, at.column)
		}
		g.located[at] = place
	}
	return place
}

// trace rewrites the engine's trace as the program sees it in an error's stack.
func (g *guest) trace(stack string) string {
	var out strings.Builder
	for name, place := range g.frames(stack) {
		fmt.Fprintf(&out, "\n    at %s (program:%d:%d)", name, place.Line, place.Column)
	}
	return out.String()
}

func (g *guest) failureAt(reason kernel.Reason, message, stack string) *kernel.Failure {
	return &kernel.Failure{Reason: reason, Message: message + g.quote(stack, maxQuotedLines)}
}

// quote gives the first source lines of a trace, each after a line break.
func (g *guest) quote(stack string, limit int) (text string) {
	var quoted []int
	lead := "at"
	for _, place := range g.frames(stack) {
		if len(quoted) < limit && !slices.Contains(quoted, place.Line) {
			text += "\n  " + lead + " " + g.script.Quote(place)
			quoted, lead = append(quoted, place.Line), "called from"
		}
	}
	return text
}

// here returns the engine's trace from within an import.
func (g *guest) here() string {
	if stack := g.m.invoke(jsCallNested, g.m.image.Here); !isException(stack) {
		return g.m.text(stack)
	}
	return ""
}

// describeThrown has the prelude put a thrown value into words.
func (g *guest) describeThrown(thrown value) *kernel.Failure {
	earlier := g.reported
	g.reported = &kernel.Failure{Reason: kernel.ReasonRuntime, Message: "The program threw a value that cannot be shown."}
	if isException(g.m.invoke(jsCall, g.m.image.Report, thrown)) {
		g.m.release(g.m.takeException())
	}
	described := g.reported
	g.reported = earlier
	return described
}

// reportException ends the program with the exception that the engine holds.
func (g *guest) reportException() { g.reported = g.describeThrown(g.m.takeException()) }

// reportSyntaxError is for what esbuild let through and the engine refused.
func (g *guest) reportSyntaxError() {
	message := strings.TrimPrefix(g.describeThrown(g.m.takeException()).Message, "SyntaxError: ")
	// The engine does not say where a bad regular expression is.
	for literal, place := range g.script.RegExps() {
		if strings.Contains(message, "\n") {
			break
		}
		compiled := g.evaluate(literal)
		if isException(compiled) && place().Line > 0 {
			message = "Invalid regular expression: " + message + "\n  at " + g.script.Quote(place())
		}
		g.m.release(compiled)
	}
	g.reported = &kernel.Failure{Reason: kernel.ReasonSyntax, Message: message}
}

// explainTrap tells the program's own failures from the World's errors and the runtime's faults.
func (g *guest) explainTrap(trap error) (*kernel.Failure, error) {
	switch cause := trap.(type) { //nolint:errorlint // The outermost error says who stopped the guest.
	case worldError:
		return nil, cause.error
	case *kernel.Failure:
		return cause, nil
	}
	switch {
	case errors.Is(trap, errOutOfMemory):
		message := fmt.Sprintf("The program ran out of memory: its limit is %d bytes. Hold less data at once.", g.heapLimit)
		return &kernel.Failure{Reason: kernel.ReasonMemory, Message: message}, nil
	// wazero exports no types for its traps. They follow from the program, so another node would meet them too.
	case trap.Error() == "stack overflow", strings.HasPrefix(trap.Error(), "wasm error: ") && g.m.overranStack():
		return &kernel.Failure{Reason: kernel.ReasonRuntime, Message: "RangeError: Maximum call stack size exceeded"}, nil
	case strings.HasPrefix(trap.Error(), "wasm error: "):
		return &kernel.Failure{Reason: kernel.ReasonRuntime, Message: "The JavaScript engine could not go on with this program. Write it another way."}, nil
	}
	return nil, fmt.Errorf("quickjs: %w", trap)
}

// overranStack reports whether the C stack, which grows down, has passed address zero.
func (m *machine) overranStack() bool {
	return uint32(m.instance.ExportedGlobal("__stack_pointer").Get()) > cStackBytes
}
