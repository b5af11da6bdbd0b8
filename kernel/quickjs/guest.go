package quickjs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/compiler"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
	"github.com/fabricfleet/fabric/section"
)

const (
	// maxMemoryBytes keeps every address of a guest a positive 32-bit number.
	maxMemoryBytes = 1<<31 - pageSize
	// maxClockReads is how often a step may read the clock before it counts as a busy wait.
	maxClockReads = 1_000_000
	// collectAfterBytes puts off the first collection of cycles, which writes to
	// every object and so would copy most of the image.
	collectAfterBytes = 2 << 20
	// typicalWritesBytes stands for the part of the image that a guest has changed.
	typicalWritesBytes = 64 << 10
	pollEvery          = time.Millisecond
)

var emptyCatalog = sync.OnceValue(func() *section.Catalog {
	catalog, _ := section.NewCatalog(nil, nil)
	return catalog
})

// guest is one program: its memory, and what the host must remember about it.
type guest struct {
	runtime *Runtime
	guestMemory

	code, seed string
	payloads   map[string]string
	catalog    *section.Catalog
	heapLimit  int64

	compiling *compiler.Job
	script    *source.Script
	// located remembers the places of the frames that have been seen.
	located map[frame]source.Place
	random  *rand.ChaCha8
	// largestInput is the size of the largest text that was copied in.
	largestInput   int
	startedAt, now int64
	calls          map[int]openCall
	timers         map[int]bool
	roundings      roundings
	// mentioned names the tools of whose results' rest the model has been told.
	mentioned []string
	// firstLateTimer is the first that was set after the program returned.
	firstLateTimer int
	rejections     rejections
	state          kernel.State
	// reported is what the prelude last gave to fail.
	reported        *kernel.Failure
	started, ended  bool
	trapped, closed bool

	// These hold during a step.
	m          *machine
	world      kernel.World
	polledAt   time.Time
	clockReads int
}

// worldError is the error with which a World stopped the guest.
type worldError struct{ error }

func newGuest(r *Runtime, program kernel.Program) *guest {
	g := &guest{
		runtime: r,
		code:    program.Code, seed: program.Seed, payloads: program.Payloads, catalog: program.Catalog,
		heapLimit: program.Settings.MemoryLimitBytes,
		calls:     map[int]openCall{}, timers: map[int]bool{},
	}
	if g.catalog == nil {
		g.catalog = emptyCatalog()
	}
	return g
}

// Step implements kernel.Guest.
func (g *guest) Step(input kernel.Input, world kernel.World) (kernel.State, error) {
	defer g.runtime.compactOne(time.Time{})
	g.mu.Lock()
	defer g.mu.Unlock()
	call := g.calls[input.Call]
	if err := g.accept(input); err != nil {
		return kernel.State{}, err
	}
	g.runtime.wake(&g.guestMemory)
	m, err := g.runtime.takeMachine()
	if err != nil {
		return kernel.State{}, err
	}
	defer g.runtime.putMachine(m)
	if err := m.attach(g.memory); err != nil {
		return kernel.State{}, err
	}
	m.guest, m.image = g, g.runtime.image
	g.m, g.world, g.now = m, world, input.Now
	defer func() { g.m, g.world, g.trapped = nil, nil, m.trap != nil }()
	g.polledAt, g.clockReads = time.Now(), 0
	g.state = kernel.State{Returned: g.state.Returned}
	g.allowInput(0)

	g.ended = true // Unless the step says otherwise, even by a panic.
	if trap := m.run(func() { g.step(input, call) }); trap != nil {
		if g.state.Failure, err = g.explainTrap(trap); err != nil {
			return kernel.State{}, err
		}
	}
	if g.ended = g.state.Failure != nil; !g.ended {
		g.runtime.rest(&g.guestMemory)
	}
	return g.state, nil
}

// accept checks that the program waits for the input.
func (g *guest) accept(input kernel.Input) error {
	_, open := g.calls[input.Call]
	switch {
	case g.ended:
		return errors.New("quickjs: the guest has ended")
	case open:
		delete(g.calls, input.Call)
	case input.Call == 0 && g.timers[input.Timer]:
		delete(g.timers, input.Timer)
	case input.Call == 0 && input.Timer == 0 && !g.started:
		g.started, g.startedAt = true, input.Now
	default:
		return fmt.Errorf("quickjs: the guest does not wait for this input (call %d, timer %d)", input.Call, input.Timer)
	}
	return nil
}

func (g *guest) step(input kernel.Input, call openCall) {
	switch {
	case input.Call != 0:
		g.answer(input, call)
	case input.Timer != 0:
		g.enter(g.m.image.FireTimer, integer(input.Timer))
	default:
		g.start()
	}
	for g.reported == nil {
		ran := int32(g.m.call(jsExecutePendingJob, g.m.image.Runtime, g.m.image.Scratch))
		if ran == 0 {
			break
		} else if ran < 0 {
			g.reportException()
		}
	}
	g.state.Failure = g.reported
	if g.reported == nil && (g.state.Returned || len(g.calls)+len(g.timers) == 0) {
		g.state.Unhandled = g.earliestUnhandled()
	}
	if g.reported == nil && len(g.calls) == 0 && g.hasLateTimer() {
		g.world.Log(lateTimerWarning)
	}
	g.poll()
}

// hasLateTimer reports whether code that went on after the return waits for a timer.
func (g *guest) hasLateTimer() bool {
	return g.firstLateTimer != 0 && slices.ContainsFunc(slices.Collect(maps.Keys(g.timers)), func(id int) bool { return id >= g.firstLateTimer })
}

func (g *guest) start() {
	g.m.call(qjsSetGCThreshold, g.m.image.Allocated+uint64(min(collectAfterBytes, max(g.heapLimit/4, 0))))
	noteInput(g, g.code, false)
	program := g.compile()
	if g.reported != nil {
		return
	}
	for _, provider := range g.catalog.Providers() {
		g.enter(g.m.image.GrantProvider, newString(g.m, provider.Name))
	}
	g.enter(g.m.image.Start, program)
}

// enter calls an export of the prelude, and releases the arguments.
func (g *guest) enter(function value, args ...value) {
	result := g.m.invoke(jsCall, function, args...)
	if isException(result) {
		g.reportException()
	}
	g.m.release(result)
	for _, arg := range args {
		g.m.release(arg)
	}
}

// allowInput sets how far the memory may grow. The program is not charged for
// the image, nor for the buffer through which its inputs are copied.
func (g *guest) allowInput(size int) {
	g.largestInput = max(g.largestInput, size)
	own := int64(len(g.runtime.template.contents) + g.largestInput)
	g.m.limit = int(own + min(max(g.heapLimit, 0), maxMemoryBytes-own))
}

func (g *guest) pollIfDue() {
	if time.Since(g.polledAt) >= pollEvery {
		g.poll()
	}
}

func (g *guest) poll() {
	occupied := int64(len(g.memory.bytes) - len(g.runtime.template.contents) + typicalWritesBytes + roundingBytes*(len(g.roundings.byNumber)+len(g.roundings.given)))
	if g.compiling != nil {
		occupied += g.compiling.Bytes()
	}
	if err := g.world.Poll(occupied); err != nil {
		g.m.stop(worldError{err})
	}
	g.polledAt = time.Now()
}

func (g *guest) readClock() int64 {
	if g.clockReads++; g.clockReads > maxClockReads {
		g.m.stop(g.failureAt(kernel.ReasonRuntime, busyWaitAdvice, g.here()))
	}
	return g.now
}

func (g *guest) randomStream() *rand.ChaCha8 {
	if g.random == nil {
		g.random = rand.NewChaCha8(sha256.Sum256([]byte(g.seed)))
	}
	return g.random
}

// Close implements kernel.Guest.
func (g *guest) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	g.endCompiling()
	g.runtime.compactor.remove(&g.guestMemory)
	if g.trapped {
		g.memory.free()
	} else if g.memory != nil {
		g.runtime.putMemory(g.memory)
	}
	g.memory, g.patch, g.ended, g.closed = nil, nil, true, true
	g.runtime.retire()
}
