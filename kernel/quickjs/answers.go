package quickjs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/kernel"
)

// openCall is what the guest remembers of a call until its answer.
type openCall struct {
	// name is as the program would write it.
	name string
	// exact and whole are the program's options.
	exact, whole bool
}

// The bits in which prelude/calls.ts passes a call's options.
const (
	optionExact = 1 << iota
	optionWhole
)

func (g *guest) answer(input kernel.Input, call openCall) {
	number := integer(input.Call)
	if input.Error != nil {
		g.allowInput(len(*input.Error))
		noteInput(g, *input.Error, false)
		g.enter(g.m.image.RejectCall, number, newString(g.m, *input.Error), g.restOfError(input.Rest, call))
		return
	}
	text := []byte(input.Value)
	if len(text) == 0 {
		text = []byte("null")
	}
	if call.whole {
		text = wholeResult(text, input.Rest)
	} else {
		g.mentionRest(call.name, input.Rest)
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	g.allowInput(len(text))
	if warning := noteInput(g, text, !call.exact); warning != "" {
		g.world.Log(fmt.Sprintf("Warning: In the result of %s: %s", call.name, warning))
	}
	if result := g.parse(text, call.exact); !isException(result) {
		g.enter(g.m.image.ResolveCall, number, result)
	} else {
		thrown := g.m.takeException()
		problem := g.m.text(thrown)
		g.m.release(thrown)
		g.enter(g.m.image.RejectCall, number, newString(g.m, "The call succeeded, but its result cannot be read: "+problem))
	}
}

// restOfError gives undefined if there is no rest, or none that can be read.
func (g *guest) restOfError(text []byte, call openCall) value {
	if len(text) == 0 {
		return undefined
	}
	g.allowInput(len(text))
	noteInput(g, text, !call.exact)
	rest := g.parse(text, call.exact)
	if isException(rest) {
		g.m.release(g.m.takeException())
		return undefined
	}
	return rest
}

func (g *guest) parse(text []byte, exact bool) value {
	if exact {
		source := newString(g.m, text)
		result := g.m.invoke(jsCall, g.m.image.ParseExactly, source)
		g.m.release(source)
		return result
	}
	at := put(g.m, text)
	result := g.m.call(jsParseJSON, g.m.image.Context, at, uint64(len(text)), g.m.image.ProgramName)
	g.m.call(free, at)
	return result
}

// wholeResult is an object with the value as "value", and the rest as "rest".
func wholeResult(value, rest []byte) []byte {
	if len(rest) == 0 {
		rest = []byte("{}")
	}
	return slices.Concat([]byte(`{"value":`), value, []byte(`,"rest":`), rest, []byte("}"))
}

// maxMentions bounds the notes in one run's log, and the names in each.
const maxMentions = 4

// mentionRest tells the model, once for each tool, of the part of a result that the program was not given.
func (g *guest) mentionRest(name string, rest []byte) {
	if len(rest) == 0 || len(g.mentioned) == maxMentions || slices.Contains(g.mentioned, name) {
		return
	}
	g.mentioned = append(g.mentioned, name)
	var members map[string]json.RawMessage
	_ = json.Unmarshal(rest, &members) // Another kind of value has no names to list.
	parts := []string{"rest"}
	if names := slices.Sorted(maps.Keys(members)); len(names) > 0 {
		parts = nil
		for _, member := range names[:min(len(names), maxMentions)] {
			parts = append(parts, fmt.Sprintf("rest.%.40s", member))
		}
	}
	g.world.Log(fmt.Sprintf("Note: %s also gave %s. To get { value, rest }, pass { whole: true } after its arguments.", name, strings.Join(parts, ", ")))
}
