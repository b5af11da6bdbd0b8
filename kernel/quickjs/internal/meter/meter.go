// Package meter rewrites a quickjs-wasi build so that its host can stop it.
//
// Go cannot preempt compiled wasm, and QuickJS polls its interrupt handler only
// once in 10,000 jumps and calls, however long the work between them. So every
// loop, the interpreter's too, and every bulk copy spends fuel, and calls the
// host_interrupt import when the fuel runs out. The fuel is outside linear
// memory, and takes no part in what a program computes.
package meter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	header = "\x00asm\x01\x00\x00\x00"
	// mark is the custom section that ends a metered module.
	mark = "\x00\x0f\x0efabric.metered"

	sectionImport = 2
	sectionGlobal = 6
	sectionExport = 7
	sectionCode   = 10

	kindFunction = 0
)

// module is what the rewriting needs to know of the sections before the code.
type module struct {
	imports     uint32
	interrupt   *uint32
	outOfMemory *uint32
	// fuel is the first of two new globals. The second holds a copy's length.
	fuel *uint32
}

// Rewrite returns the metered module. One that is metered already is returned as it is.
func Rewrite(wasm []byte) ([]byte, error) {
	if !bytes.HasPrefix(wasm, []byte(header)) {
		return nil, errors.New("it is not a WebAssembly module")
	}
	if bytes.HasSuffix(wasm, []byte(mark)) {
		return wasm, nil
	}
	var m module
	out := []byte(header)
	for in := (&reader{data: wasm[len(header):]}); in.more(); {
		id := in.byte()
		section := &reader{data: in.sized()}
		body := section.data
		switch id {
		case sectionImport:
			m.readImports(section)
		case sectionGlobal:
			body = m.addGlobals(section)
		case sectionExport:
			m.readExports(section)
		case sectionCode:
			body = m.rewriteCode(section)
		}
		if err := errors.Join(in.err, section.err); err != nil {
			return nil, fmt.Errorf("section %d: %w", id, err)
		}
		out = appendSized(append(out, id), body)
	}
	return append(out, mark...), nil
}

func (m *module) readImports(in *reader) {
	m.imports = in.uint()
	for i := uint32(0); i < m.imports && in.err == nil; i++ {
		from, name := string(in.sized()), string(in.sized())
		if in.byte() != kindFunction {
			in.fail(fmt.Errorf("the import %q is not a function", name))
		}
		in.uint()
		if from == "env" && name == "host_interrupt" {
			m.interrupt = new(i)
		}
	}
}

func (m *module) addGlobals(in *reader) []byte {
	m.fuel = new(in.uint())
	out := append(appendUint(nil, *m.fuel+2), in.data[in.at:]...)
	mutableI32 := []byte{0x7f, 1, opI32Const, 0, opEnd}
	return append(append(out, mutableI32...), mutableI32...)
}

func (m *module) readExports(in *reader) {
	for n := in.uint(); n > 0 && in.err == nil; n-- {
		name, kind, index := string(in.sized()), in.byte(), in.uint()
		if kind == kindFunction && name == "JS_ThrowOutOfMemory" {
			m.outOfMemory = &index
		}
	}
}

func (m *module) rewriteCode(in *reader) []byte {
	if m.interrupt == nil || m.outOfMemory == nil || m.fuel == nil {
		in.fail(errors.New("it is not a build of quickjs-wasi, which imports host_interrupt and exports JS_ThrowOutOfMemory"))
		return nil
	}
	count := in.uint()
	out := appendUint(nil, count)
	for i := uint32(0); i < count && in.err == nil; i++ {
		function := &reader{data: in.sized()}
		body := exhaustMemory
		if m.imports+i != *m.outOfMemory {
			body = m.rewriteFunction(function)
		}
		in.fail(function.err)
		out = appendSized(out, body)
	}
	return out
}

// reader decodes wasm's binary format. Its first error sticks, and later reads give zero.
type reader struct {
	data []byte
	at   int
	err  error
}

var errTruncated = errors.New("the module is cut short")

func (r *reader) more() bool { return r.err == nil && r.at < len(r.data) }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) take(n uint32) []byte {
	if r.err != nil || uint64(n) > uint64(len(r.data)-r.at) {
		r.fail(errTruncated)
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

// uint reads an LEB128 number. It also skips a signed one.
func (r *reader) uint() (n uint32) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		n |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) sized() []byte { return r.take(r.uint()) }

func appendUint(out []byte, n uint32) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendSized(out, body []byte) []byte {
	return append(appendUint(out, uint32(len(body))), body...)
}
