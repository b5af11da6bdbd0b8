package quickjs

import (
	"errors"
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/compiler"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

const (
	// maxEagerCodeBytes and eagerWait keep long compilations within a step, where
	// they wait their turn and can be stopped.
	maxEagerCodeBytes = 8 << 10
	eagerWait         = 50 * time.Millisecond
	// A program that is still in line for a compiler is not known to be long, and gets more such waits.
	maxEagerWaits = 10
)

// compileAhead lets an ordinary program wait for its compiler before its first step,
// in which it would hold a wasm instance and a core that other runs could use.
func (g *guest) compileAhead() {
	if len(g.code) > maxEagerCodeBytes || !source.NeedsCompile(g.code) {
		return
	}
	g.compiling = g.runtime.compilers.Start(g.code, g.heapLimit)
	for waits := 0; waits < maxEagerWaits && g.compiling.Bytes() == 0; waits++ {
		select {
		case <-g.compiling.Done():
			return
		case <-time.After(eagerWait):
		}
	}
}

// compile returns the program as a function, or reports why it is none.
func (g *guest) compile() value {
	defer g.endCompiling()
	if g.script = source.Plain(g.code); g.script != nil {
		if program := g.evaluate(g.script.Text); !isException(program) {
			return g.checkWhole(program)
		}
		g.m.release(g.m.takeException())
	}
	var err error
	g.script, err = g.awaitScript()
	if wrong, ok := errors.AsType[*source.SyntaxError](err); ok {
		g.reported = &kernel.Failure{Reason: kernel.ReasonSyntax, Message: wrong.Message}
		return undefined
	} else if errors.Is(err, compiler.ErrOutOfMemory) {
		g.reported = &kernel.Failure{Reason: kernel.ReasonMemory, Message: fmt.Sprintf(
			"The program ran out of memory while it was compiled: its limit is %d bytes. Nothing ran. Write it more simply.", g.heapLimit)}
		return undefined
	} else if err != nil {
		g.m.stop(err)
	}
	program := g.evaluate(g.script.Text)
	if isException(program) {
		g.reportSyntaxError()
		return undefined
	}
	return g.checkWhole(program)
}

// checkWhole refuses a program that closed the function around it, in a way that
// the scanner did not see. The step then fails, so none of its calls starts.
func (g *guest) checkWhole(program value) value {
	text := g.m.invoke(jsCall, g.m.image.SourceOf, program)
	if isException(text) || g.m.text(text) != g.script.Function() {
		g.reported = &kernel.Failure{Reason: kernel.ReasonSyntax, Message: `The program has a "}" that closes nothing.`}
	}
	g.m.release(text)
	return program
}

// awaitScript polls while the compiler works, so the World bounds that as it bounds the program.
func (g *guest) awaitScript() (*source.Script, error) {
	if g.compiling == nil {
		g.compiling = g.runtime.compilers.Start(g.code, g.heapLimit)
	}
	ticks := time.NewTicker(pollEvery)
	defer ticks.Stop()
	for {
		select {
		case <-g.compiling.Done():
			return g.compiling.Result()
		case <-ticks.C:
			g.poll()
		}
	}
}

func (g *guest) endCompiling() {
	if g.compiling != nil {
		g.compiling.Cancel()
	}
	g.code, g.compiling = "", nil
}

func (g *guest) evaluate(script string) value {
	g.allowInput(len(script))
	at := put(g.m, script)
	program := g.m.call(jsEval, g.m.image.Context, at, uint64(len(script)), g.m.image.ProgramName, 0)
	g.m.call(free, at)
	return program
}
