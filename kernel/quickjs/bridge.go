package quickjs

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals"
	"github.com/fabricfleet/fabric/section"
)

type hostArgs [3]value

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
	"callGlobals": (*guest).callGlobals,
}

// maxQueryBytes bounds a search, during which the guest cannot be stopped.
const maxQueryBytes = 4096

// maxArgumentDepth is far below the 10,000 levels at which encoding/json could not read a commit.
const maxArgumentDepth = 1000

func (g *guest) call(args hostArgs, action bool) value {
	call := events.Call{Name: g.m.text(args[0]), Action: action, Args: []byte(g.m.text(args[1]))}
	if nestsDeeperThan(call.Args, maxArgumentDepth) {
		return g.refuse(&kernel.Refusal{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
			"The arguments of %.128s are nested more than %d levels deep. Send a flatter value.", call.Name, maxArgumentDepth)})
	}
	for _, place := range g.frames(g.m.text(args[2])) {
		call.Line, call.Column = place.Line, place.Column
		break
	}
	number, err := g.world.Call(call)
	if err != nil {
		return g.refuse(err)
	}
	g.calls[number] = true
	return integer(number)
}

func nestsDeeperThan(json []byte, limit int) bool {
	depth, quoted := 0, false
	for at := 0; at < len(json) && depth <= limit; at++ {
		switch c := json[at]; {
		case c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > limit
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
		g.state.Value = new(g.m.text(args[0]))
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

func (g *guest) callGlobals(args hostArgs) value {
	result, err := globals.Call(g.m.text(args[0]), g.m.text(args[1]))
	if err != nil {
		return g.m.throwTypeError(err.Error())
	}
	return newString(g.m, result)
}
