package meter

import (
	"fmt"
	"slices"
)

const (
	opUnreachable = 0x00
	opBlock       = 0x02
	opLoop        = 0x03
	opIf          = 0x04
	opEnd         = 0x0b
	opBrTable     = 0x0e
	opCall        = 0x10
	opDrop        = 0x1a
	opGlobalGet   = 0x23
	opGlobalSet   = 0x24
	opMemorySize  = 0x3f
	opMemoryGrow  = 0x40
	opI32Const    = 0x41
	opI32LtS      = 0x48
	opI32Sub      = 0x6b
	opI32ShrU     = 0x76
	opPrefixed    = 0xfc

	prefixedCopy = 10
	prefixedFill = 11
	emptyBlock   = 0x40
)

const (
	// fullTank is how many loop passes there are between calls to the host.
	fullTank = 20_000
	// bytesPerPassLog2 makes 32 copied bytes cost as much as one pass.
	bytesPerPassLog2 = 5
)

// exhaustMemory replaces JS_ThrowOutOfMemory, whose error a program could catch.
// It asks for all the memory there is, and the host stops a guest that does so.
var exhaustMemory = slices.Concat(
	[]byte{0}, constant(1<<16), []byte{opMemorySize, 0, opI32Sub, opMemoryGrow, 0, opUnreachable, opEnd})

// edit inserts code into a function.
type edit struct {
	at   int
	code []byte
}

func (m *module) rewriteFunction(in *reader) []byte {
	for n := in.uint(); n > 0 && in.err == nil; n-- {
		in.uint()
		in.byte()
	}
	var edits []edit
	for in.more() {
		start := in.at
		switch op := in.byte(); op {
		case opLoop:
			in.uint()
			edits = append(edits, edit{in.at, m.spend(constant(1))})
		case opPrefixed:
			if sub := skipPrefixed(in); sub == prefixedCopy || sub == prefixedFill {
				edits = append(edits, edit{start, m.spendOnLength()})
			}
		default:
			skipImmediates(in, op)
		}
	}
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(append(out, in.data[done:e.at]...), e.code...)
		done = e.at
	}
	return append(out, in.data[done:]...)
}

// spend takes the amount from the fuel, and calls the host if none is left.
func (m *module) spend(amount []byte) []byte {
	get, set := indexed(opGlobalGet, *m.fuel), indexed(opGlobalSet, *m.fuel)
	return slices.Concat(
		get, amount, []byte{opI32Sub}, set,
		get, constant(0), []byte{opI32LtS, opIf, emptyBlock},
		constant(fullTank), set, indexed(opCall, *m.interrupt), []byte{opDrop, opEnd})
}

// spendOnLength spends by the length on top of the stack, and leaves it there.
func (m *module) spendOnLength() []byte {
	length := indexed(opGlobalGet, *m.fuel+1)
	amount := slices.Concat(length, constant(bytesPerPassLog2), []byte{opI32ShrU})
	return slices.Concat(indexed(opGlobalSet, *m.fuel+1), length, m.spend(amount))
}

func indexed(op byte, index uint32) []byte { return appendUint([]byte{op}, index) }

// constant encodes a positive i32.const, whose operand is signed.
func constant(n uint32) []byte {
	code := indexed(opI32Const, n)
	if last := len(code) - 1; code[last]&0x40 != 0 {
		code[last] |= 0x80
		code = append(code, 0)
	}
	return code
}

func skipImmediates(in *reader, op byte) {
	switch {
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == 0x1a, op == 0x1b, op >= 0x45 && op <= 0xc4, op == 0xd1:
	case op == opBlock, op == opIf, op == 0x0c, op == 0x0d, op == 0x10, op >= 0x20 && op <= 0x26, op >= 0x3f && op <= 0x42, op == 0xd0, op == 0xd2:
		in.uint()
	case op == 0x11, op >= 0x28 && op <= 0x3e:
		in.uint()
		in.uint()
	case op == opBrTable:
		for targets, i := in.uint(), uint32(0); i <= targets && in.err == nil; i++ {
			in.uint()
		}
	case op == 0x1c:
		in.sized()
	case op == 0x43:
		in.take(4)
	case op == 0x44:
		in.take(8)
	default:
		in.fail(fmt.Errorf("the instruction %#x is not supported; build without SIMD, threads, tail calls and exceptions", op))
	}
}

func skipPrefixed(in *reader) (sub uint32) {
	switch sub = in.uint(); sub {
	case 8, 10, 12, 14:
		in.uint()
		in.uint()
	case 9, 11, 13, 15, 16, 17:
		in.uint()
	}
	return sub
}
