package quickjs

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals"
	"github.com/fabricfleet/fabric/section"
)

type hostArgs [4]value

// hostFunctions is the Host of prelude/host.ts.
var hostFunctions = map[string]func(*guest, hostArgs) value{
	"callTool":    func(g *guest, args hostArgs) value { return g.call(args, false) },
	"callAction":  func(g *guest, args hostArgs) value { return g.call(args, true) },
	"setTimer":    (*guest).setTimer,
	"clearTimer":  (*guest).clearTimer,
	"log":         (*guest).log,
	"warn":        (*guest).warn,
	"returned":    (*guest).returned,
	"fail":        (*guest).fail,
	"hasTool":     (*guest).hasTool,
	"hasAction":   (*guest).hasAction,
	"toolNames":   (*guest).toolNames,
	"actionNames": (*guest).actionNames,
	"payloadKeys": (*guest).payloadKeys,
	"payload":     (*guest).payload,
	"search":      (*guest).search,
	"describe":    (*guest).describe,
	"random":      (*guest).randomBytes,
	"mapStack":    (*guest).mapStack,
	"noteParsed":  (*guest).noteParsed,
	"checkNumber": (*guest).checkNumber,
	"callGlobals": (*guest).callGlobals,
}

// maxQueryBytes bounds a search, during which the guest cannot be stopped.
const maxQueryBytes = 4096

func (g *guest) call(args hostArgs, action bool) value {
	call := events.Call{Name: g.m.text(args[0]), Action: action, Args: []byte(g.m.text(args[1]))}
	if digits, found := g.roundings.spelledIn(call.Args); found {
		return g.refuse(&kernel.Refusal{Reason: kernel.ReasonRuntime, Message: roundedRefusal(call.Name, digits)})
	}
	for _, place := range g.frames(g.m.text(args[2])) {
		call.Line, call.Column = place.Line, place.Column
		break
	}
	number, err := g.world.Call(call)
	if err != nil {
		return g.refuse(err)
	}
	options := g.m.int(args[3])
	g.calls[number] = openCall{name: call.Name, exact: options&optionExact != 0, whole: options&optionWhole != 0}
	return integer(number)
}

// refuse passes a refusal on to the prelude, and stops the guest for any other error.
func (g *guest) refuse(err error) value {
	refusal, ok := errors.AsType[*kernel.Refusal](err)
	if !ok {
		g.m.stop(worldError{err})
	}
	return newString(g.m, string(refusal.Reason)+":"+refusal.Message)
}

func (g *guest) setTimer(args hostArgs) value {
	id, err := g.world.SetTimer(int64(g.m.int(args[0])))
	if err != nil {
		return g.refuse(err)
	}
	g.timers[id] = true
	if g.state.Returned && g.firstLateTimer == 0 {
		g.firstLateTimer = id
	}
	return integer(id)
}

func (g *guest) clearTimer(args hostArgs) value {
	id := g.m.int(args[0])
	delete(g.timers, id)
	g.world.ClearTimer(id)
	return undefined
}

func (g *guest) log(args hostArgs) value {
	g.world.Log(g.m.text(args[0]))
	return undefined
}

func (g *guest) warn(args hostArgs) value {
	g.world.Log("Warning: " + g.m.text(args[0]) + g.quote(g.m.text(args[1]), 1))
	return undefined
}

func (g *guest) returned(args hostArgs) value {
	g.state.Returned = true
	if args[0] != undefined {
		g.state.Value, g.state.ValueIsJSON = new(g.m.text(args[0])), g.m.int(args[1]) == 1
	}
	return undefined
}

func (g *guest) fail(args hostArgs) value {
	message, stack := g.m.text(args[1]), g.m.text(args[2])
	if message == notAFunction {
		message, stack = g.nameCallee(stack)
	}
	g.reported = g.failureAt(kernel.Reason(g.m.text(args[0])), g.withAdvice(message), stack)
	return undefined
}

func (g *guest) hasTool(args hostArgs) value {
	_, ok := g.catalog.Tool(g.m.text(args[0]))
	return boolean(ok)
}

func (g *guest) hasAction(args hostArgs) value {
	_, ok := g.catalog.Action(g.m.text(args[0]))
	return boolean(ok)
}

func (g *guest) toolNames(hostArgs) value { return g.names(g.catalog.Tools()) }

func (g *guest) actionNames(args hostArgs) value {
	name := g.m.text(args[0])
	for _, provider := range g.catalog.Providers() {
		if provider.Name == name {
			return g.names(provider.Actions)
		}
	}
	return g.names(nil)
}

func (g *guest) names(tools []section.Tool) value {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return g.json(names)
}

func (g *guest) json(v any) value { return newString(g.m, plainjson.MustMarshal(v)) }

func (g *guest) payloadKeys(hostArgs) value {
	return g.json(append([]string{}, slices.Sorted(maps.Keys(g.payloads))...))
}

func (g *guest) payload(args hostArgs) value {
	text, ok := g.payloads[g.m.text(args[0])]
	if !ok {
		return undefined
	}
	g.allowInput(len(text))
	noteInput(g, text, false)
	return newString(g.m, text)
}

func (g *guest) search(args hostArgs) value {
	query := g.m.text(args[0])
	return g.json(g.catalog.Search(query[:min(len(query), maxQueryBytes)], g.m.int(args[1])))
}

func (g *guest) describe(args hostArgs) value {
	if text, ok := g.catalog.Describe(g.m.text(args[0])); ok {
		return newString(g.m, text)
	}
	return undefined
}

func (g *guest) randomBytes(args hostArgs) value {
	size := g.m.int(args[0])
	at := g.m.allocate(size + 1)
	_, _ = g.randomStream().Read(g.m.view(at, uint64(size)))
	buffer := g.m.call(jsNewArrayBuffer, g.m.image.Context, at, uint64(size))
	g.m.call(free, at)
	return buffer
}

func (g *guest) mapStack(args hostArgs) value { return newString(g.m, g.trace(g.m.text(args[0]))) }

func (g *guest) noteParsed(args hostArgs) value {
	if warning := noteIntegers(g, g.m.text(args[0]), true); warning != "" {
		return newString(g.m, warning)
	}
	return undefined
}

func (g *guest) checkNumber(args hostArgs) value {
	text := g.m.text(args[1])
	if number, _ := strconv.ParseFloat(text, 64); g.roundings.suspects(number) {
		return newString(g.m, roundedRefusal(g.m.text(args[0]), text))
	}
	return undefined
}

func (g *guest) callGlobals(args hostArgs) value {
	result, err := globals.Call(g.m.text(args[0]), g.m.text(args[1]))
	if err != nil {
		return g.m.throwTypeError(err.Error())
	}
	return newString(g.m, result)
}
