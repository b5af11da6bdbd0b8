package quickjs

import (
	"context"
	"errors"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

const (
	wasi = "wasi_snapshot_preview1"
	// badDescriptor is WASI's EBADF. The guest has no files, not even standard output.
	badDescriptor = 8
)

// wasmImport is a function that the wasm module calls.
type wasmImport struct {
	module, name string
	// params has an i for each 32-bit parameter and an l for each 64-bit one.
	params string
	void   bool
	run    func(m *machine, args []uint64) uint64
}

func wasmImports() []wasmImport {
	constant := func(n uint64) func(*machine, []uint64) uint64 { return func(*machine, []uint64) uint64 { return n } }
	return []wasmImport{
		{"env", "host_call", "iiiii", false, (*machine).hostCall},
		{"env", "host_interrupt", "", false, (*machine).interrupt},
		{"env", "host_promise_rejection", "iii", true, (*machine).promiseRejection},
		{"env", "host_module_normalize", "ii", false, (*machine).refuseModule},
		{"env", "host_module_load", "ii", false, (*machine).refuseModule},
		{"env", "host_get_timezone_offset", "ii", false, constant(0)},
		{wasi, "clock_time_get", "ili", false, (*machine).readClock},
		{wasi, "random_get", "ii", false, (*machine).zeroRandom},
		{wasi, "fd_write", "iiii", false, constant(badDescriptor)},
		{wasi, "fd_close", "i", false, constant(badDescriptor)},
		{wasi, "fd_seek", "ilii", false, constant(badDescriptor)},
		{wasi, "fd_fdstat_get", "ii", false, constant(badDescriptor)},
	}
}

func instantiateImports(ctx context.Context, runtime wazero.Runtime) error {
	builders := map[string]wazero.HostModuleBuilder{"env": runtime.NewHostModuleBuilder("env"), wasi: runtime.NewHostModuleBuilder(wasi)}
	types := map[rune]api.ValueType{'i': api.ValueTypeI32, 'l': api.ValueTypeI64}
	for _, imported := range wasmImports() {
		var params, results []api.ValueType
		for _, letter := range imported.params {
			params = append(params, types[letter])
		}
		if !imported.void {
			results = append(results, api.ValueTypeI32)
		}
		function := api.GoFunc(func(ctx context.Context, stack []uint64) {
			for i, param := range params {
				if param == api.ValueTypeI32 {
					stack[i] = uint64(uint32(stack[i]))
				}
			}
			stack[0] = imported.run(ctx.Value(machineKey{}).(*machine), stack)
		})
		builders[imported.module].NewFunctionBuilder().WithGoFunction(function, params, results).Export(imported.name)
	}
	_, envErr := builders["env"].Instantiate(ctx)
	_, wasiErr := builders[wasi].Instantiate(ctx)
	return errors.Join(envErr, wasiErr)
}

// hostCall serves a function of the prelude's Host, and returns its boxed result.
func (m *machine) hostCall(args []uint64) uint64 {
	function := hostFunctions[string(m.view(args[0], args[1]))]
	if m.guest == nil {
		m.stop(errors.New("the prelude called the host while it booted"))
	}
	values := hostArgs{undefined, undefined, undefined, undefined}
	for i := range min(args[3], uint64(len(values))) {
		values[i] = m.read64(m.read32(args[4] + 4*i))
	}
	result := function(m.guest, values)
	m.guest.pollIfDue()
	if isException(result) {
		return 0
	}
	return m.box(result)
}

// interrupt never asks QuickJS to stop, since its way of stopping runs more of the engine.
func (m *machine) interrupt([]uint64) uint64 {
	if m.guest != nil {
		m.guest.pollIfDue()
	}
	return 0
}

func (m *machine) promiseRejection(args []uint64) uint64 {
	m.guest.rejections.track(m, m.unbox(args[0]), m.unbox(args[1]), args[2] != 0)
	return 0
}

func (m *machine) refuseModule([]uint64) uint64 {
	m.throwTypeError(source.ImportAdvice)
	return 0
}

func (m *machine) readClock(args []uint64) uint64 {
	const realTime = 0
	var ms int64
	if m.guest != nil {
		if ms = m.guest.readClock(); args[0] != realTime {
			ms -= m.guest.startedAt
		}
	}
	m.write64(args[2], uint64(ms*int64(time.Millisecond)))
	return 0
}

// zeroRandom serves the C library's stack guard. A program's random values come from its seed.
func (m *machine) zeroRandom(args []uint64) uint64 {
	clear(m.view(args[0], args[1]))
	return 0
}
