package quickjs

import (
	"bytes"
	"container/list"
	"sync"
	"time"
)

const (
	// A guest is compacted once it has waited for compactAfter, or when more than
	// maxResting guests wait with their memory.
	compactAfter = 250 * time.Millisecond
	maxResting   = 512
	// maxCompactedBytes is the largest memory that is worth the copying.
	maxCompactedBytes = 4 << 20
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

// compactor swaps the memory of guests that wait for a patch. No program can tell.
type compactor struct {
	mu sync.Mutex
	// resting holds the guests that wait with their memory, longest first.
	resting list.List
	// sweep is set while a sweep is due.
	sweep *time.Timer
}

// guestMemory is where a guest's state is kept.
type guestMemory struct {
	// mu is held by whoever uses the guest. It is taken before the compactor's.
	mu sync.Mutex
	// At most one of memory and patch is set, and neither before the first step.
	memory *memory
	patch  *patch

	// The compactor's lock guards these.
	entry     *list.Element
	restingAt time.Time
}

// wake gives the guest a memory with its state. The caller holds its lock.
func (r *Runtime) wake(g *guestMemory) {
	r.compactor.remove(g)
	if g.memory == nil {
		g.memory = r.takeMemory()
	}
	if g.patch != nil {
		g.patch.apply(g.memory)
		g.patch = nil
	}
}

// rest notes that the guest waits. The caller holds its lock.
func (r *Runtime) rest(g *guestMemory) {
	if len(g.memory.bytes) > maxCompactedBytes {
		return
	}
	c := &r.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	g.entry, g.restingAt = c.resting.PushBack(g), time.Now()
	if c.sweep == nil {
		c.sweep = time.AfterFunc(compactAfter, r.sweep)
	}
}

func (c *compactor) remove(g *guestMemory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.entry != nil {
		c.resting.Remove(g.entry)
		g.entry = nil
	}
}

// compactOne compacts the guest that has rested longest, if that is since before the
// given time or there are too many. The caller holds no guest's lock.
func (r *Runtime) compactOne(before time.Time) bool {
	c := &r.compactor
	c.mu.Lock()
	var g *guestMemory
	if front := c.resting.Front(); front != nil {
		g = front.Value.(*guestMemory)
	}
	// A guest whose lock is taken is about to leave the list.
	due := g != nil && (g.restingAt.Before(before) || c.resting.Len() > maxResting) && g.mu.TryLock()
	c.mu.Unlock()
	if !due {
		return false
	}
	defer g.mu.Unlock()
	c.remove(g)
	g.patch = g.memory.diff(r.template.contents)
	r.putMemory(g.memory)
	g.memory = nil
	return true
}

// sweep compacts the guests that have waited long, and lets go of the memories that they leave.
func (r *Runtime) sweep() {
	for before := time.Now().Add(-compactAfter); r.compactOne(before); { //nolint:revive // The condition does the work.
	}
	r.freeIdleMemories(minIdleMemories)
	c := &r.compactor
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.resting.Len() > 0 {
		c.sweep.Reset(compactAfter)
	} else {
		c.sweep = nil
	}
}
