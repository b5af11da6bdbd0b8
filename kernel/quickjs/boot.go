package quickjs

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals"
)

// prelude is the bundle of the TypeScript in prelude/. It leaves its exports in $prelude.
//
//go:embed prelude/dist/prelude.js
var prelude string

const (
	// cStackBytes is the start of memory, where the C stack is. The engine's own
	// check keeps to half of it, which leaves room for code that makes no check.
	cStackBytes   = 1 << 20
	maxStackBytes = cStackBytes / 2

	stripSource = 1 << 4
	stripDebug  = 1 << 5
)

// image says where things are in the booted memory. Its fields are stored in the cache.
type image struct {
	Runtime, Context uint64
	// Scratch has room for a call's arguments or a returned length.
	Scratch uint64
	// ProgramName is programName as a C string.
	ProgramName uint64
	// Allocated is how much of the heap the engine and the prelude use.
	Allocated uint64

	// The prelude's exports.
	Start, GrantProvider, ResolveCall, RejectCall, FireTimer, Report, Here, ParseExactly, SourceOf value
}

// bootScript evaluates to a function from the host's functions to the prelude's
// exports. The modules of package globals are compiled with it, and none is run.
func bootScript() string {
	var modules strings.Builder
	for _, module := range globals.Modules() {
		fmt.Fprintf(&modules, "{ name: %q, globals: %s ?? [], methods: %s ?? [], run: (\n%s\n) },\n", module.Name,
			plainjson.MustMarshal(module.Globals), plainjson.MustMarshal(module.Methods), strings.TrimRight(module.Source, "; \r\n"))
	}
	return "(($modules) => ($host) => {\n'use strict';\n" + prelude + "\nreturn $prelude;\n})([" + modules.String() + "])"
}

// boot returns the image and its memory. Nothing in it depends on the time or the
// place, so every node boots the same bytes. The script is compiled on another
// machine, which keeps the compiler's litter out of the image.
func (r *Runtime) boot() (img *image, contents []byte, err error) {
	var bytecode []byte
	if err := r.withFreshEngine(func(m *machine) { bytecode = m.compileScript(bootScript()) }); err != nil {
		return nil, nil, err
	}
	err = r.withFreshEngine(func(m *machine) {
		m.runPrelude(bytecode)
		m.prepareForGuests()
		img, contents = m.image, slices.Clone(m.memory.bytes)
		clear(contents[:cStackBytes])
	})
	return img, contents, err
}

func (r *Runtime) withFreshEngine(work func(*machine)) error {
	m, err := r.newMachine()
	if err != nil {
		return err
	}
	defer m.memory.free()
	defer m.close()
	if pointer := m.instance.ExportedGlobal("__stack_pointer"); pointer == nil || pointer.Get() != cStackBytes {
		return errors.New("the wasm's stack is not the first MiB of its memory")
	}
	return m.run(func() {
		m.call(initialize)
		if m.call32(qjsInit) != 0 {
			m.stop(errors.New("qjs_init failed"))
		}
		m.image = &image{Runtime: m.call32(qjsRuntime), Context: m.call32(qjsContext), Scratch: m.allocate(32)}
		m.image.ProgramName = put(m, programName)
		m.call(qjsSetMaxStackSize, maxStackBytes)
		work(m)
	})
}

func (m *machine) compileScript(script string) []byte {
	at := m.call32(qjsCompile, put(m, script), uint64(len(script)), put(m, "prelude"), 0, stripSource|stripDebug, m.image.Scratch)
	if at == 0 {
		m.mustSucceed(exception)
	}
	return slices.Clone(m.view(at, m.read32(m.image.Scratch)))
}

func (m *machine) runPrelude(bytecode []byte) {
	img := m.image
	host := m.call(jsNewObject, img.Context)
	for _, name := range slices.Sorted(maps.Keys(hostFunctions)) {
		at := put(m, name)
		m.call(jsSetProperty, img.Context, host, at, m.unbox(m.call32(qjsNewHostFunction, at, uint64(len(name)), 0)))
		m.call(free, at)
	}
	at := put(m, bytecode)
	function := m.mustSucceed(m.unbox(m.call32(qjsEvalBytecode, at, uint64(len(bytecode)))))
	m.call(free, at)
	entries := m.mustSucceed(m.invoke(jsCall, function, host))
	img.Start = m.property(entries, "start")
	img.GrantProvider = m.property(entries, "grantProvider")
	img.ResolveCall = m.property(entries, "resolveCall")
	img.RejectCall = m.property(entries, "rejectCall")
	img.FireTimer = m.property(entries, "fireTimer")
	img.Report = m.property(entries, "report")
	img.Here = m.property(entries, "here")
	img.ParseExactly = m.property(entries, "parseExactly")
	img.SourceOf = m.property(entries, "sourceOf")
}

func (m *machine) prepareForGuests() {
	m.call(qjsSetInterruptHandler, 1)
	m.call(qjsSetRejectionHandler, 1)
	m.call(qjsSetModuleLoader, 1)
	m.call(jsRunGC, m.image.Runtime)
	m.image.Allocated = m.call32(qjsAllocatedSize)
}

func (m *machine) mustSucceed(v value) value {
	if isException(v) {
		m.stop(errors.New(m.text(m.takeException())))
	}
	return v
}
