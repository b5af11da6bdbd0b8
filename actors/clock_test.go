package actors

import (
	"testing"
	"testing/synctest"
	"time"
)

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
