package quickjs

import "bytes"

const (
	// pageSize is wasm's. It is a multiple of any system's.
	pageSize    = 64 << 10
	osPageBytes = 4 << 10
)

// memory is one guest's linear memory, which is all of its state.
type memory struct {
	template *template
	// bytes is what the guest has. Its capacity is the room to grow in place.
	bytes []byte
	// mapped is set if bytes lies outside Go's heap.
	mapped bool
}

// copyOf returns a memory that is a plain copy of the template.
func copyOf(t *template) *memory {
	return &memory{template: t, bytes: append(make([]byte, 0, len(t.contents)), t.contents...)}
}

// grow extends the memory with zeros. The guest will not ask for more than limit.
func (m *memory) grow(size, limit int) {
	if size > cap(m.bytes) {
		roomier := reserve(min(4*size, limit))
		roomier.bytes = append(roomier.bytes, m.bytes...)
		m.free()
		m.bytes, m.mapped = roomier.bytes, roomier.mapped
		m.template = nil
	}
	m.bytes = m.bytes[:size]
}

// restore makes the memory a fresh copy of its template, and reports whether it could.
func (m *memory) restore() bool {
	if m.template == nil {
		return false
	}
	image, from := m.template.contents, 0
	if m.mapped {
		// Every run writes to the top of the stack and to much the same pages of the
		// heap. Copying those back costs far less than faulting them in again.
		from = cStackBytes - pageSize
		if !dropWrites(m.bytes[:from]) || !dropWrites(m.bytes[len(image):]) {
			return false
		}
	}
	m.bytes = m.bytes[:len(image)]
	for at := from; at < len(image); at += osPageBytes {
		if page, original := m.bytes[at:][:osPageBytes], image[at:][:osPageBytes]; !bytes.Equal(page, original) {
			copy(page, original)
		}
	}
	return true
}
