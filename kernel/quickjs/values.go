package quickjs

import (
	"strings"
	"unicode/utf8"
)

// value is a JSValue. On wasm32 it has a tag in its upper half.
type value = uint64

const (
	tagInt       = 0
	tagBool      = 1
	tagUndefined = 3
	tagException = 6

	undefined value = tagUndefined << 32
	exception value = tagException << 32
)

func integer(n int) value { return value(uint32(n)) }

func boolean(b bool) value {
	if b {
		return tagBool<<32 | 1
	}
	return tagBool << 32
}

func isException(v value) bool { return v>>32 == tagException }

func (m *machine) allocate(size int) uint64 {
	at := m.call32(malloc, uint64(size))
	if at == 0 {
		m.stop(errOutOfMemory)
	}
	return at
}

// put copies text into the guest, with a NUL after it. The caller frees it.
func put[Text string | []byte](m *machine, text Text) uint64 {
	at := m.allocate(len(text) + 1)
	room := m.view(at, uint64(len(text)+1))
	room[copy(room, text)] = 0
	return at
}

func newString[Text string | []byte](m *machine, text Text) value {
	at := put(m, text)
	v := m.call(jsNewString, m.image.Context, at, uint64(len(text)))
	m.call(free, at)
	return v
}

// text returns a string in UTF-8, where a lone surrogate can only be U+FFFD.
func (m *machine) text(v value) string {
	at := m.call32(jsToCString, m.image.Context, m.image.Scratch, v, 0)
	if at == 0 {
		m.stop(errOutOfMemory)
	}
	text := string(m.view(at, m.read32(m.image.Scratch)))
	m.call(jsFreeCString, m.image.Context, at)
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (m *machine) int(v value) int {
	if v>>32 != tagInt {
		m.call(jsToInt32, m.image.Context, m.image.Scratch, v)
		v = m.read32(m.image.Scratch)
	}
	return int(int32(v))
}

func (m *machine) release(v value) {
	// Only a negative tag marks a counted reference.
	if int64(v) < 0 {
		m.call(jsFreeValue, m.image.Context, v)
	}
}

// invoke calls a function of the prelude. The caller keeps the arguments, and owns the result.
func (m *machine) invoke(through export, function value, args ...value) value {
	for i, arg := range args {
		m.write64(m.image.Scratch+uint64(8*i), arg)
	}
	return m.call(through, m.image.Context, function, undefined, uint64(len(args)), m.image.Scratch)
}

func (m *machine) takeException() value { return m.call(jsGetException, m.image.Context) }

// property returns a property of an object, which the caller then owns.
func (m *machine) property(object value, name string) value {
	at := put(m, name)
	v := m.call(jsGetProperty, m.image.Context, object, at)
	m.call(free, at)
	return v
}

// throwTypeError leaves an exception for the guest, when the import that calls it returns.
func (m *machine) throwTypeError(message string) value {
	at := put(m, strings.ReplaceAll(message, "%", "%%"))
	m.call(jsThrowTypeError, m.image.Context, at, 0)
	m.call(free, at)
	return exception
}

// box moves a value to the heap, as quickjs-wasi's own functions take and give them.
func (m *machine) box(v value) uint64 {
	at := m.allocate(8)
	m.write64(at, v)
	return at
}

func (m *machine) unbox(at uint64) value {
	v := m.read64(at)
	m.call(free, at)
	return v
}
