// Package quickjs is the stock kernel.Runtime: QuickJS, compiled to WebAssembly,
// on wazero.
//
// The engine boots once, and an image is taken of its memory. A guest is only a
// private copy of that image. For each step it borrows a machine, which is an
// instance of the wasm module. A guest that waits long gives up its copy too,
// and keeps just the bytes that it has changed.
//
// TypeScript is compiled in child processes, which are the running executable
// started again. They never reach main, but they may run the init functions of
// packages that do not import this one. The memory that a pass of the compiler
// may allocate depends only on the heap limit and the code's size. Freed memory
// counts too, so a replay reaches the same verdict unless the program is within
// a few kilobytes of that limit.
//
// # What a program can notice
//
// The folder prelude defines the globals, and adds little to the language.
// Promises and strings inherit from objects that notice a missing await or
// JSON.parse. To give errors a place, numbers have a hidden setter, $thrown, and
// toString of a function shows "{}=NaN," before each destructuring declaration.
//
// The engine's identity digests the wasm, the prelude, the other globals, and
// the versions of esbuild and of the journal's format. Go code enters it through
// bridgeVersion, source.Version and section.SearchVersion. Raise one of those
// with any change that a program could notice.
//
// # Rebuilding
//
// The generated files are in the repository, so a build needs only Go. Tests
// fail if the prelude or the identity is stale. In this folder:
//
//	go generate .                      # fetches the pinned wasm with npm, checks and meters it, then does the next line
//	go generate -skip fetchwasm .      # bundles the prelude, and writes the identity into both SDKs
//	tsc -p prelude                     # checks the prelude's types
//	go test -run TestPrograms -update  # rewrites the expected results in testdata; read the diff
package quickjs

//go:generate go run ./internal/fetchwasm
//go:generate go test -run ^TestPreludeIsFresh$ -update
//go:generate go test -run ^TestStockIdentity$ -update

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"

	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/compiler"
	"github.com/fabricfleet/fabric/kernel/quickjs/internal/meter"
)

//go:embed wasm/quickjs.wasm
var stockWasm []byte

// These bound the restored memories that are kept for later guests. Each sweep
// of the compactor goes back to the lower one.
const (
	minIdleMemories = 8
	maxIdleMemories = 64
)

// There is a compiler for each core, within these bounds.
const (
	minCompilers = 2
	maxCompilers = 8
)

// Config sets up a Runtime. The zero value is the stock engine with no cache.
type Config struct {
	// Wasm is another build of quickjs-wasi to use. New meters its loops.
	Wasm []byte
	// CacheDir keeps the compiled module and the booted image, which saves about
	// a second at each start. Processes may share it. If it cannot be read or
	// written, New only takes longer. It holds machine code, so only its owner
	// should be able to write to it.
	CacheDir string
}

// Runtime runs programs in QuickJS. It is safe for concurrent use.
type Runtime struct {
	engine    string
	wazero    wazero.Runtime
	module    wazero.CompiledModule
	cache     cache
	image     *image
	template  *template
	compilers *compiler.Pool

	// The channels hold what is idle. Both are filled and emptied without waiting.
	machines  chan *machine
	memories  chan *memory
	compactor compactor

	mu     sync.Mutex
	closed bool
	guests int
}

var _ kernel.Runtime = (*Runtime)(nil)

var errClosed = errors.New("quickjs: the runtime is closed")

// New compiles and boots the engine, or loads both from the cache. It fails
// where it cannot run machine code that it has made.
func New(config Config) (*Runtime, error) {
	wasm := stockWasm
	if config.Wasm != nil {
		var err error
		if wasm, err = meter.Rewrite(config.Wasm); err != nil {
			return nil, fmt.Errorf("quickjs: the given wasm cannot be used: %w", err)
		}
	}
	r := &Runtime{
		engine:    identity(wasm),
		compilers: compiler.NewPool(min(max(min(runtime.GOMAXPROCS(0), runtime.NumCPU()), minCompilers), maxCompilers)),
		machines:  make(chan *machine, 4*runtime.GOMAXPROCS(0)),
		memories:  make(chan *memory, maxIdleMemories),
	}
	if err := r.start(wasm, config.CacheDir); err != nil {
		r.free()
		return nil, fmt.Errorf("quickjs: %w", err)
	}
	return r, nil
}

func (r *Runtime) start(wasm []byte, cacheDir string) error {
	r.cache = openCache(cacheDir, wasm)
	err := r.compile(wasm)
	if err != nil && r.cache.compiled != nil && !errors.Is(err, errNoMachineCode) {
		r.free()
		r.cache.discardCompiled()
		err = r.compile(wasm)
	}
	if err != nil {
		return fmt.Errorf("compile the engine: %w", err)
	}
	r.cache.sealCompiled()

	m, err := r.newMachine()
	if err != nil {
		return err
	}
	var contents []byte
	if r.image, contents = r.cache.readImage(r.engine); r.image == nil {
		if r.image, contents, err = r.boot(); err != nil {
			return fmt.Errorf("boot the engine: %w", err)
		}
		r.cache.writeImage(r.engine, r.image, contents)
	}
	r.template = newTemplate(contents)
	r.putMachine(m)
	return nil
}

// Engine identifies everything that can change what a program does.
func (r *Runtime) Engine() string { return r.engine }

// Load prepares a program. A syntax error is a failure of its first step.
func (r *Runtime) Load(program kernel.Program) (kernel.Guest, error) {
	if !r.admit() {
		return nil, errClosed
	}
	guest := newGuest(r, program)
	guest.compileAhead()
	return guest, nil
}

// admit counts a new guest, unless the runtime is closed.
func (r *Runtime) admit() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.guests++
	}
	return !r.closed
}

// Close refuses further programs. The runtime is freed once its guests are closed too.
func (r *Runtime) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed && r.guests == 0 {
		r.free()
	}
	r.closed = true
}

// retire notes that a guest was closed.
func (r *Runtime) retire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.guests--; r.closed && r.guests == 0 {
		r.free()
	}
}

func (r *Runtime) takeMemory() *memory {
	select {
	case mem := <-r.memories:
		return mem
	default:
		return r.template.newMemory()
	}
}

func (r *Runtime) putMemory(mem *memory) {
	if len(r.memories) < cap(r.memories) && mem.restore() {
		select {
		case r.memories <- mem:
			return
		default:
		}
	}
	mem.free()
}

func (r *Runtime) freeIdleMemories(keep int) {
	for len(r.memories) > keep {
		select {
		case mem := <-r.memories:
			mem.free()
		default:
		}
	}
}

func (r *Runtime) takeMachine() (*machine, error) {
	select {
	case m := <-r.machines:
		return m, nil
	default:
		return r.newMachine()
	}
}

// putMachine keeps a machine for later, unless it trapped: its stack pointer is then lost.
func (r *Runtime) putMachine(m *machine) {
	m.guest = nil
	if m.trap == nil && m.attach(m.idle) == nil {
		select {
		case r.machines <- m:
			return
		default:
		}
	}
	m.close()
}

func (r *Runtime) free() {
	r.compilers.Close()
	r.freeIdleMemories(0)
	if r.template != nil {
		r.template.close()
	}
	if r.wazero != nil {
		_ = r.wazero.Close(context.Background())
	}
	r.cache.close()
}
