//go:build !linux

package quickjs

// template is the booted image, from which each guest's memory is copied.
type template struct{ contents []byte }

func newTemplate(contents []byte) *template { return &template{contents} }

func (t *template) newMemory() *memory { return copyOf(t) }

func (t *template) close() {}

func reserve(room int) *memory { return &memory{bytes: make([]byte, 0, room)} }

func dropWrites([]byte) bool { return false }

func (m *memory) free() { m.bytes = nil }
