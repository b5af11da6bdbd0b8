package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// engine runs programs of stages, separated by "|". A stage starts all its words,
// and waits for them all, or after the word "race" for the first. A word is one of
//
//	<tool>:<id>  a call, whose failure the program catches
//	timer:<ms>   a timer
//	sleep:<ms>   fabric.sleep
//	wait:<name>  fabric.waitFor, for up to 25 seconds
//	slow:<ms>    computing for that long
//	grow:<MiB>   growing the heap
//	late:<MiB>   growing it in the next step
//	throw, spin  an error, and an endless loop
//	crash, kill  a fault of the engine, and the death of the node
type engine struct {
	name string
	// machine is nil in a replay that only verifies.
	machine machine
}

// machine is what a guest can do to the node that it runs on.
type machine interface {
	spend(time.Duration)
	kill()
}

func (e engine) Engine() string { return e.name }

func (e engine) Load(program kernel.Program) (kernel.Guest, error) {
	return &guest{machine: e.machine, stages: strings.Split(program.Code, "|"), seed: program.Seed}, nil
}

type guest struct {
	machine machine
	stages  []string
	seed    string
	// waiting has the current stage's words by call number, or by negated timer ID.
	waiting map[int]string
	racing  bool
	// winners goes into every call's arguments, so a replay in which a race goes
	// another way diverges.
	winners             string
	steps, digest       int
	memory, growth, now int64
	returned            bool
}

type arguments struct {
	ID    string `json:"id"`
	After string `json:"after,omitempty"`
	// Made has the clock and the seed, which a continuation must therefore get back.
	// An ID that ends in "!" leaves it out.
	Made  string `json:"made,omitempty"`
	Cents int    `json:"cents,omitempty"`
}

func argumentsOf(call events.Call) (args arguments) {
	_ = json.Unmarshal(call.Args, &args) // A revoke has none.
	return args
}

func centsOf(id string) int { return 1 + int(crc32.ChecksumIEEE([]byte(id))%40) }

// addInput extends a digest of all that a program has been given.
func addInput(digest, call, timer int, value []byte) int {
	if string(value) == "null" {
		value = nil
	}
	return int(crc32.Update(uint32(digest+31*call+977*timer), crc32.IEEETable, value))
}

func (g *guest) Step(input kernel.Input, world kernel.World) (kernel.State, error) {
	g.steps, g.now = g.steps+1, input.Now
	g.memory, g.growth = g.memory+g.growth, 0
	g.digest = addInput(g.digest, input.Call, input.Timer, input.Value)
	awaited := cmp.Or(input.Call, -input.Timer)
	if word, ok := g.waiting[awaited]; ok && g.racing {
		g.winners, g.waiting = g.winners+word+";", nil
	}
	delete(g.waiting, awaited)

	for len(g.waiting) == 0 && len(g.stages) > 0 {
		words := strings.Fields(g.stages[0])
		g.stages, g.waiting, g.racing = g.stages[1:], map[int]string{}, false
		if crc32.ChecksumIEEE([]byte(g.winners))%2 == 1 {
			slices.Reverse(words) // After another race, the same number is another call's.
		}
		for _, word := range words {
			if failure, err := g.start(word, world); failure != nil || err != nil {
				return kernel.State{Failure: failure}, err
			}
		}
	}
	state := kernel.State{Returned: len(g.waiting) == 0}
	if state.Returned && !g.returned {
		g.returned, state.Value = true, new("done "+g.winners)
	}
	return state, world.Poll(g.memory)
}

func (g *guest) start(word string, world kernel.World) (*kernel.Failure, error) {
	verb, operand, _ := strings.Cut(word, ":")
	number, _ := strconv.ParseInt(operand, 10, 64)
	switch verb {
	case "race":
		g.racing = true
	case "timer":
		id, err := world.SetTimer(number)
		g.waiting[-id] = word
		return nil, err
	case "slow":
		return nil, g.spend(time.Duration(number)*ms, world)
	case "spin":
		return nil, g.spend(time.Hour, world)
	case "grow":
		g.memory += number << 20
		return nil, world.Poll(g.memory)
	case "late":
		g.growth += number << 20
	case "throw":
		return &kernel.Failure{Reason: kernel.ReasonRuntime, Message: "thrown"}, nil
	case "crash":
		return nil, errors.New("the engine crashed")
	case "kill":
		if g.machine != nil {
			g.machine.kill()
		}
		return nil, errors.New("the node died")
	default:
		// The place of a call says which inputs led to it.
		made := events.Call{Name: verb, Line: g.steps, Column: g.digest}
		args := arguments{ID: operand, After: g.winners, Cents: centsOf(operand)}
		if !strings.HasSuffix(operand, "!") {
			args.Made = fmt.Sprint(g.seed, "@", g.now)
		}
		made.Args, _ = json.Marshal(args)
		switch verb {
		case "sleep":
			made.Name, made.Action, made.Args = events.ActionSleep, true, fmt.Appendf(nil, `{"ms":%d}`, number)
		case "wait":
			made.Name, made.Action, made.Args = events.ActionWaitFor, true, fmt.Appendf(nil, `{"name":%q,"timeoutMs":25000}`, operand)
		}
		call, err := world.Call(made)
		g.waiting[call] = word
		return nil, err
	}
	return nil, nil
}

func (g *guest) spend(span time.Duration, world kernel.World) error {
	if g.machine != nil {
		g.machine.spend(span)
	}
	return world.Poll(g.memory)
}

func (g *guest) Close() {}
