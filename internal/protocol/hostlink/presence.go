package hostlink

import "time"

const (
	// awayAfter is the silence after which an instance counts as away.
	awayAfter = 2 * time.Second
	// readingLife is how long a reading of an instance's clock is preferred to a
	// newer one that was longer on its way.
	readingLife = time.Second
)

// State says whether an instance is alive.
type State int

// The states of an instance.
const (
	Unknown State = iota // It has not been asked for long enough to tell.
	Present              // It answers, and its clock is known.
	Away
	Left // It said goodbye.
)

// Presence is what a node knows of an instance.
type Presence struct {
	State State
	// Since is when the state began. For Away, that is the last sign of life.
	Since   time.Duration
	HeardAt time.Duration
	// OffsetMS relates the instance's clock to the node's, as read at ReadAt.
	OffsetMS int64
	ReadAt   time.Duration
	hasClock bool
}

// ClockAt returns a time that the instance's clock has reached by now. It is
// never ahead, so a start-by time has passed there once its window has passed here.
func (p Presence) ClockAt(now time.Duration) int64 { return now.Milliseconds() + p.OffsetMS }

// Read takes a reading of the instance's clock, which is also a sign of life.
func (p *Presence) Read(now time.Duration, clockMS int64) {
	if offset := clockMS - now.Milliseconds() - 1; !p.hasClock || offset > p.OffsetMS || now-p.ReadAt > readingLife {
		p.OffsetMS, p.ReadAt, p.hasClock = offset, now, true
	}
	p.hear(now)
}

// hear notes a sign of life. Until the clock is known, it is of no use.
func (p *Presence) hear(now time.Duration) {
	if !p.hasClock {
		return
	}
	p.HeardAt = now
	if p.State == Unknown || p.State == Away {
		p.State, p.Since = Present, now
	}
}

// doubt forgets a state that nobody has kept up to date.
func (p *Presence) doubt(now time.Duration) {
	if p.State != Left && (p.State != Present || now-p.HeardAt > awayAfter/2) {
		*p = Presence{Since: now}
	}
}

// lose marks the instance as away if it has been silent for that long.
func (p *Presence) lose(now, silence time.Duration) {
	if last := max(p.HeardAt, p.Since); (p.State == Present || p.State == Unknown) && now-last >= silence {
		p.State, p.Since = Away, last
	}
}
