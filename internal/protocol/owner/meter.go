package owner

import "time"

// stallThreshold is the time from which a wait for the store is not charged.
const stallThreshold = 200 * time.Millisecond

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

// runIf starts or stops the meter, unless it is in that state already.
func (m *meter) runIf(run bool, now time.Duration) {
	if !run {
		m.stop(now)
	} else if !m.running {
		m.start(now)
	}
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
		return Never
	}
	return m.since + total - m.charged
}
