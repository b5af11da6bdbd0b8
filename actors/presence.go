package actors

import "time"

// presence is what a node knows of whether an instance is alive.
type presence struct {
	state presenceState
	// since is when the state began. For away, that is the last sign of life.
	since time.Duration
	heard time.Duration
}

type presenceState int

const (
	unmet   presenceState = iota // It has not been asked for long enough to tell.
	present                      // It answers, and its clock is known.
	away
	left // It said goodbye.
)

// sampleLife is how long a reading of an instance's clock is preferred to a
// newer one that was longer on its way.
const sampleLife = time.Second

func (l *link) presence() presence {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// clockAt returns a time that the instance's clock has reached by now. It is
// never ahead, so a start-by has passed once its window has passed here.
func (l *link) clockAt(now time.Duration) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return now.Milliseconds() + l.offsetMS
}

// sample takes a reading of the instance's clock, which is also a sign of life.
// It reports whether that changed the instance's state.
func (l *link) sample(clockMS int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.system.clock.now()
	if offset := clockMS - now.Milliseconds() - 1; l.sampledAt == 0 || offset > l.offsetMS || now-l.sampledAt > sampleLife {
		l.offsetMS, l.sampledAt = offset, now
	}
	return l.markHeard(now)
}

// greet is sample for a reading that came to a run instead of the tool actor.
func (l *link) greet(clockMS int64) {
	if l.sample(clockMS) {
		l.post(greeted{})
	}
}

// hear notes a sign of life that carried no clock.
func (l *link) hear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sampledAt != 0 {
		l.markHeard(l.system.clock.now())
	}
}

func (l *link) markHeard(now time.Duration) (changed bool) {
	l.current.heard = now
	if changed = l.current.state == unmet || l.current.state == away; changed {
		l.current.state, l.current.since = present, now
	}
	return changed
}

// doubt forgets a state that nobody has kept up to date.
func (l *link) doubt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.system.clock.now()
	if l.current.state == away || l.current.state == unmet || l.current.state == present && now-l.current.heard > awayAfter/2 {
		l.current, l.sampledAt = presence{state: unmet, since: now}, 0
	}
}

// lose marks the instance as away if it has been silent for that long.
func (l *link) lose(silence time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := max(l.current.heard, l.current.since)
	if (l.current.state == present || l.current.state == unmet) && l.system.clock.now()-last >= silence {
		l.current.state, l.current.since = away, last
	}
}

func (l *link) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current.state, l.current.since = left, l.system.clock.now()
}
