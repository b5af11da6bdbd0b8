package quickjs

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reservedBytes is the address space that a guest can grow into without moving.
// It has room for the default memory limit.
const reservedBytes = 96 << 20

// mappedMemories counts those of the whole process, since the kernel's limit does.
var mappedMemories atomic.Int64

// maxMappedMemories leaves a quarter of vm.max_map_count to Go, which dies without
// it. A memory takes two mappings. Further guests get plain copies.
var maxMappedMemories = sync.OnceValue(func() int64 {
	text, _ := os.ReadFile("/proc/sys/vm/max_map_count")
	count, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		count = 65530
	}
	return count * 3 / 8
})

// template is the booted image. Guests map it privately, and so share each page until they write to it.
type template struct {
	contents []byte
	// file is nil if the system gives no memfd.
	file *os.File
}

func newTemplate(contents []byte) *template {
	t := &template{contents: contents}
	if fd, err := unix.MemfdCreate("fabric-guest", unix.MFD_CLOEXEC); err == nil {
		t.file = os.NewFile(uintptr(fd), "fabric-guest")
		if _, err := t.file.Write(contents); err != nil {
			t.close()
		}
	}
	return t
}

func (t *template) close() {
	if t.file != nil {
		_ = t.file.Close()
		t.file = nil
	}
}

func (t *template) newMemory() *memory {
	if t.file == nil {
		return copyOf(t)
	}
	m := mapZeros(max(reservedBytes, len(t.contents)))
	if m == nil {
		return copyOf(t)
	}
	start := unsafe.Pointer(unsafe.SliceData(m.bytes))
	if _, err := unix.MmapPtr(int(t.file.Fd()), 0, start, uintptr(len(t.contents)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED); err != nil {
		m.free()
		return copyOf(t)
	}
	m.template, m.bytes = t, m.bytes[:len(t.contents)]
	return m
}

// reserve returns an empty memory with room to grow.
func reserve(room int) *memory {
	if m := mapZeros(room); m != nil {
		return m
	}
	return &memory{bytes: make([]byte, 0, room)}
}

func mapZeros(room int) *memory {
	if mappedMemories.Add(1) <= maxMappedMemories() {
		start, err := unix.MmapPtr(-1, 0, nil, uintptr(room), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
		if err == nil {
			return &memory{bytes: unsafe.Slice((*byte)(start), room)[:0], mapped: true}
		}
	}
	mappedMemories.Add(-1)
	return nil
}

// dropWrites gives back a mapping's own pages. Those of the image then read as
// the image again, and the rest as zeros.
func dropWrites(part []byte) bool {
	return len(part) == 0 || unix.Madvise(part, unix.MADV_DONTNEED) == nil
}

func (m *memory) free() {
	if m.mapped {
		_ = unix.MunmapPtr(unsafe.Pointer(unsafe.SliceData(m.bytes)), uintptr(cap(m.bytes)))
		mappedMemories.Add(-1)
	}
	m.bytes, m.mapped = nil, false
}
