package quickjs

import (
	"bytes"
	"container/list"
	"sync"
	"time"
)

const (
	// A guest is shelved once it has waited for shelveAfter, or when more than
	// maxResting guests wait with their memory.
	shelveAfter = 250 * time.Millisecond
	maxResting  = 512
	// maxShelvedBytes is the largest memory that is worth the copying.
	maxShelvedBytes = 4 << 20
	// blockBytes is the unit in which a memory is compared with the image.
	blockBytes = 64
)

// patch is how a memory differs from the image. A guest writes a few bytes to
// each of many pages, so this is several times smaller than those pages.
type patch struct {
	size    int
	offsets []uint32
	blocks  []byte
}

// diff leaves out the C stack, which is empty between steps.
func (m *memory) diff(image []byte) *patch {
	var offsets []uint32
	var zeros [osPageBytes]byte
	for page := cStackBytes; page < len(m.bytes); page += osPageBytes {
		now, was := m.bytes[page:][:osPageBytes], zeros[:]
		if page < len(image) {
			was = image[page:][:osPageBytes]
		}
		if bytes.Equal(now, was) {
			continue
		}
		for at := 0; at < osPageBytes; at += blockBytes {
			if !bytes.Equal(now[at:][:blockBytes], was[at:][:blockBytes]) {
				offsets = append(offsets, uint32(page+at))
			}
		}
	}
	blocks := make([]byte, 0, len(offsets)*blockBytes)
	for _, at := range offsets {
		blocks = append(blocks, m.bytes[at:][:blockBytes]...)
	}
	return &patch{len(m.bytes), offsets, blocks}
}

func (p *patch) apply(m *memory) {
	m.grow(p.size, p.size)
	for i, at := range p.offsets {
		copy(m.bytes[at:], p.blocks[i*blockBytes:][:blockBytes])
	}
}

// shelf swaps the memory of guests that wait for a patch. No program can tell.
type shelf struct {
	mu sync.Mutex
	// resting holds the guests that wait with their memory, longest first.
	resting list.List
	// sweep is set while a sweep is due.
	sweep *time.Timer
}

// lodging is where a guest's state is kept.
type lodging struct {
	// mu is held by whoever uses the guest. It is taken before the shelf's.
	mu sync.Mutex
	// At most one of memory and patch is set, and neither before the first step.
	memory *memory
	patch  *patch

	// The shelf's lock guards these.
	entry     *list.Element
	restingAt time.Time
}

// wake gives the guest a memory with its state. The caller holds its lock.
func (r *Runtime) wake(l *lodging) {
	r.shelf.remove(l)
	if l.memory == nil {
		l.memory = r.takeMemory()
	}
	if l.patch != nil {
		l.patch.apply(l.memory)
		l.patch = nil
	}
}

// rest notes that the guest waits. The caller holds its lock.
func (r *Runtime) rest(l *lodging) {
	if len(l.memory.bytes) > maxShelvedBytes {
		return
	}
	s := &r.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	l.entry, l.restingAt = s.resting.PushBack(l), time.Now()
	if s.sweep == nil {
		s.sweep = time.AfterFunc(shelveAfter, r.sweep)
	}
}

func (s *shelf) remove(l *lodging) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.entry != nil {
		s.resting.Remove(l.entry)
		l.entry = nil
	}
}

// shelveOne shelves the guest that has rested longest, if that is since before the
// given time or there are too many. The caller holds no guest's lock.
func (r *Runtime) shelveOne(before time.Time) bool {
	s := &r.shelf
	s.mu.Lock()
	var l *lodging
	if front := s.resting.Front(); front != nil {
		l = front.Value.(*lodging)
	}
	// A guest whose lock is taken is about to leave the list.
	due := l != nil && (l.restingAt.Before(before) || s.resting.Len() > maxResting) && l.mu.TryLock()
	s.mu.Unlock()
	if !due {
		return false
	}
	defer l.mu.Unlock()
	s.remove(l)
	l.patch = l.memory.diff(r.template.contents)
	r.putMemory(l.memory)
	l.memory = nil
	return true
}

// sweep shelves the guests that have waited long, and lets go of the memories that they leave.
func (r *Runtime) sweep() {
	for before := time.Now().Add(-shelveAfter); r.shelveOne(before); { //nolint:revive // The condition does the work.
	}
	r.freeIdleMemories(minIdleMemories)
	s := &r.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.resting.Len() > 0 {
		s.sweep.Reset(shelveAfter)
	} else {
		s.sweep = nil
	}
}
