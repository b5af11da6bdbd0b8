package owner

import (
	"testing"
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
	if got := m.read(50 * s); got != 2*s || m.reaches(5*s) != Never {
		t.Errorf("stopped, it reads %s", got)
	}
}
