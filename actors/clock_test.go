package actors

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheMeterChargesNeitherAStallNorTheTimeSinceItStopped(t *testing.T) {
	const s = time.Second
	var m meter
	m.start(10 * s)
	m.excuse(11*s, 11*s+stallThreshold)
	m.excuse(12*s, 20*s)
	if got := m.read(21 * s); got != 3*s || m.reaches(5*s) != 23*s {
		t.Fatalf("it reads %s, and reaches 5s at %s", got, m.reaches(5*s))
	}
	m.stop(5 * s) // What was charged before the last start is final.
	m.excuse(30*s, 40*s)
	if got := m.read(50 * s); got != 2*s || m.reaches(5*s) != never {
		t.Errorf("stopped, it reads %s", got)
	}
}

func TestTheSteadyClockSkipsAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := newSteadyClock()
		time.Sleep(pauseThreshold)
		clock.now()
		time.Sleep(time.Hour)
		if got := clock.now(); got != pauseThreshold+clockBeat {
			t.Errorf("it reads %s", got)
		}
	})
}
