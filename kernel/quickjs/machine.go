package quickjs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/cpu"
)

// export is a function of the wasm module that the host calls.
type export int

const (
	initialize export = iota
	malloc
	free
	qjsInit
	qjsContext
	qjsRuntime
	qjsCompile
	qjsEvalBytecode
	qjsNewHostFunction
	qjsSetMaxStackSize
	qjsSetInterruptHandler
	qjsSetRejectionHandler
	qjsSetModuleLoader
	qjsSetGCThreshold
	qjsAllocatedSize
	qjsFreeValue
	jsRunGC
	jsCall
	jsCallNested
	jsEval
	jsExecutePendingJob
	jsFreeCString
	jsFreeValue
	jsGetException
	jsGetProperty
	jsSetProperty
	jsNewArrayBuffer
	jsNewObject
	jsNewString
	jsParseJSON
	jsThrowTypeError
	jsToCString
	jsToInt32
	exportCount
)

// exports gives each one's name and its number of parameters.
var exports = [exportCount]struct {
	name   string
	params int
}{
	initialize:             {"_initialize", 0},
	malloc:                 {"malloc", 1},
	free:                   {"free", 1},
	qjsInit:                {"qjs_init", 0},
	qjsContext:             {"qjs_get_context_ptr", 0},
	qjsRuntime:             {"qjs_get_runtime_ptr", 0},
	qjsCompile:             {"qjs_compile", 6},
	qjsEvalBytecode:        {"qjs_eval_bytecode", 2},
	qjsNewHostFunction:     {"qjs_new_host_function", 3},
	qjsSetMaxStackSize:     {"qjs_set_max_stack_size", 1},
	qjsSetInterruptHandler: {"qjs_set_interrupt_handler", 1},
	qjsSetRejectionHandler: {"qjs_set_promise_rejection_handler", 1},
	qjsSetModuleLoader:     {"qjs_set_module_loader", 1},
	qjsSetGCThreshold:      {"qjs_set_gc_threshold", 1},
	qjsAllocatedSize:       {"qjs_get_allocated_size", 0},
	qjsFreeValue:           {"qjs_free_value", 1},
	jsRunGC:                {"JS_RunGC", 1},
	jsCall:                 {"JS_Call", 5},
	jsCallNested:           {"JS_Call", 5}, // A wazero function cannot be called while it runs.
	jsEval:                 {"JS_Eval", 5},
	jsExecutePendingJob:    {"JS_ExecutePendingJob", 2},
	jsFreeCString:          {"JS_FreeCString", 2},
	jsFreeValue:            {"JS_FreeValue", 2},
	jsGetException:         {"JS_GetException", 1},
	jsGetProperty:          {"JS_GetPropertyStr", 3},
	jsSetProperty:          {"JS_SetPropertyStr", 4},
	jsNewArrayBuffer:       {"JS_NewArrayBufferCopy", 3},
	jsNewObject:            {"JS_NewObject", 1},
	jsNewString:            {"JS_NewStringLen", 3},
	jsParseJSON:            {"JS_ParseJSON", 4},
	jsThrowTypeError:       {"JS_ThrowTypeError", 3},
	jsToCString:            {"JS_ToCStringLen2", 4},
	jsToInt32:              {"JS_ToInt32", 3},
}

// machine is an instance of the wasm module. It holds no state between steps,
// and runs whichever memory is attached to it.
type machine struct {
	ctx       context.Context
	instance  api.Module
	functions [exportCount]struct {
		api.Function
		stack [6]uint64
	}

	// idle is a page to stand on while no guest is attached.
	idle, memory *memory
	attaching    bool
	// limit is the size past which the memory may not grow.
	limit int

	image *image
	// guest is nil while the engine boots.
	guest *guest
	// trap is why the wasm was left in the middle of a call.
	trap error
}

type machineKey struct{}

// trapped unwinds the Go and the wasm frames of a machine whose trap is set.
type trapped struct{}

func (trapped) Error() string { return "the machine trapped" }

var (
	errOutOfMemory   = errors.New("out of memory")
	errNoMachineCode = errors.New("this process cannot run the machine code that it makes")
)

func (r *Runtime) compile(wasm []byte) error {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	config := wazero.NewRuntimeConfigCompiler().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExtendedConst).
		WithDebugInfoEnabled(false)
	if r.cache.compiled != nil {
		config = config.WithCompilationCache(r.cache.compiled)
	}
	var err error
	if r.wazero, err = newWazero(ctx, config); err != nil {
		return err
	}
	if err := instantiateImports(ctx, r.wazero); err != nil {
		return err
	}
	r.module, err = r.wazero.CompileModule(ctx, wasm)
	return err
}

// newWazero fails where wazero would by default interpret the wasm. That is about
// ninety times slower, and its stack ends elsewhere, so runs would diverge.
func newWazero(ctx context.Context, config wazero.RuntimeConfig) (_ wazero.Runtime, err error) {
	if runtime.GOARCH != "arm64" && (runtime.GOARCH != "amd64" || !cpu.X86.HasSSE41) {
		return nil, fmt.Errorf("%w: it needs an arm64 processor, or amd64 with SSE4.1", errNoMachineCode)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: executable memory is denied (%v); allow it in systemd's MemoryDenyWriteExecute, or in the SELinux or seccomp policy", errNoMachineCode, cause)
		}
	}()
	return wazero.NewRuntimeWithConfig(ctx, config), nil
}

// newMachine returns a machine whose memory is as the module defines it.
func (r *Runtime) newMachine() (*machine, error) {
	m := &machine{memory: &memory{}, idle: &memory{bytes: make([]byte, pageSize)}, limit: maxMemoryBytes}
	m.ctx = context.WithValue(context.Background(), machineKey{}, m)
	allocator := experimental.MemoryAllocatorFunc(func(size, _ uint64) experimental.LinearMemory {
		m.memory.bytes = make([]byte, size)
		return m
	})
	var err error
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
	if m.instance, err = r.wazero.InstantiateModule(experimental.WithMemoryAllocator(m.ctx, allocator), r.module, config); err != nil {
		return nil, fmt.Errorf("instantiate the engine: %w", err)
	}
	defined := r.module.ExportedFunctions()
	for _, e := range exports {
		if f := defined[e.name]; f == nil || len(f.ParamTypes()) != e.params {
			m.close()
			return nil, fmt.Errorf("the wasm does not export %s as quickjs-wasi 3.7 does", e.name)
		}
	}
	return m, nil
}

func (m *machine) close() { _ = m.instance.Close(context.Background()) }

// attach makes the machine run another memory. wazero takes whichever buffer the
// allocator returns when memory grows, so growing by a page swaps the memory.
func (m *machine) attach(mem *memory) error {
	m.memory, m.attaching = mem, true
	m.instance.Memory().Grow(1)
	m.attaching = false
	if int(m.instance.Memory().Size()) != len(mem.bytes) {
		return errors.New("quickjs: wazero did not take the guest's memory")
	}
	return nil
}

// Reallocate is called by wazero when the memory grows.
func (m *machine) Reallocate(size uint64) []byte {
	if !m.attaching {
		if size > uint64(m.limit) {
			m.stop(errOutOfMemory)
		}
		m.memory.grow(int(size), m.limit)
	}
	return m.memory.bytes
}

// Free is called by wazero. The memory is its guest's to free.
func (m *machine) Free() {}

// stop leaves the wasm at once, in a way that no program can catch.
func (m *machine) stop(cause error) {
	if m.trap == nil {
		m.trap = cause
	}
	panic(trapped{})
}

// run does some work on the machine, and returns its trap if it has one.
func (m *machine) run(work func()) (err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case trapped{}:
			err = m.trap
		default:
			m.trap = trapped{}
			panic(cause)
		}
	}()
	work()
	return nil
}

// call calls into the wasm. It must be called under run.
func (m *machine) call(e export, args ...uint64) uint64 {
	f := &m.functions[e]
	if f.Function == nil {
		f.Function = m.instance.ExportedFunction(exports[e].name)
	}
	copy(f.stack[:], args)
	if err := f.CallWithStack(m.ctx, f.stack[:]); err != nil {
		m.stop(err)
	}
	return f.stack[0]
}

// call32 is call for a function that returns a pointer or another 32-bit number.
func (m *machine) call32(e export, args ...uint64) uint64 { return uint64(uint32(m.call(e, args...))) }

// view returns part of the memory. It is valid until the next call.
func (m *machine) view(at, size uint64) []byte {
	return m.memory.bytes[at : at+size : len(m.memory.bytes)]
}

func (m *machine) read32(at uint64) uint64 { return uint64(binary.LittleEndian.Uint32(m.view(at, 4))) }
func (m *machine) read64(at uint64) uint64 { return binary.LittleEndian.Uint64(m.view(at, 8)) }
func (m *machine) write64(at, n uint64)    { binary.LittleEndian.PutUint64(m.view(at, 8), n) }
