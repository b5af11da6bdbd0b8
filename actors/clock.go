package actors

import (
	"math"
	"sync"
	"time"
)

const (
	// clockBeat is how often the steady clock is read at least.
	clockBeat = 100 * time.Millisecond
	// pauseThreshold is the gap between readings that shows a paused process.
	pauseThreshold = 4 * clockBeat
	// stallThreshold is the time from which a wait for the store is not charged.
	stallThreshold = 200 * time.Millisecond

	never = time.Duration(math.MaxInt64)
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

// meter adds up the time that counts against a run's timeout. Its arguments are
// readings of the steady clock.
type meter struct {
	charged time.Duration
	running bool
	// since is when the running stretch began.
	since time.Duration
}

func (m *meter) read(now time.Duration) time.Duration {
	if m.running {
		return m.charged + now - m.since
	}
	return m.charged
}

// start runs the meter, and makes what it has charged so far final.
func (m *meter) start(now time.Duration) {
	m.charged, m.running, m.since = m.read(now), true, now
}

// stop halts the meter as of a time that may be past.
func (m *meter) stop(asOf time.Duration) {
	m.charged, m.running = m.read(max(asOf, m.since)), false
}

// excuse gives back a wait for the store, if that had stalled.
func (m *meter) excuse(began, now time.Duration) {
	if m.running && now-began > stallThreshold {
		m.stop(began)
		m.start(now)
	}
}

// reaches returns when the meter will read total.
func (m *meter) reaches(total time.Duration) time.Duration {
	if !m.running {
		return never
	}
	return m.since + total - m.charged
}
