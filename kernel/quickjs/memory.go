package quickjs

const pageSize = 64 << 10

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
	if m.mapped {
		return m.dropWrites()
	}
	copy(m.bytes, m.template.contents)
	return true
}
