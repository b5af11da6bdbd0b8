package actors

import (
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
)

const (
	// clockBeat is how often the steady clock is read at least.
	clockBeat = hostlink.TickEvery
	// pauseThreshold is the gap between readings that shows a paused process.
	pauseThreshold = 4 * clockBeat
)

// steadyClock is monotonic time less the pauses of this process, so that a node
// that was suspended neither times runs out nor takes its hosts for dead. It
// never runs faster than real time, which the wait for a start-by relies on.
type steadyClock struct {
	start time.Time

	mu            sync.Mutex
	last, skipped time.Duration
}

func newSteadyClock() *steadyClock { return &steadyClock{start: time.Now()} }

func (c *steadyClock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	elapsed := time.Since(c.start)
	if gap := elapsed - c.last; gap > pauseThreshold {
		c.skipped += gap - clockBeat
	}
	c.last = elapsed
	return elapsed - c.skipped
}
