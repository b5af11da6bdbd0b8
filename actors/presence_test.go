package actors

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPresenceFollowsSignsOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &link{system: &System{clock: newSteadyClock()}}
		for _, step := range []struct {
			what string
			do   func()
			want presenceState
		}{
			{"an answer without a clock", l.hear, unmet},
			{"a pong", func() { l.sample(1000) }, present},
			{"a short silence", func() { l.lose(awayAfter) }, present},
			{"a long silence", func() { l.lose(clockBeat) }, away},
			{"an answer", l.hear, present},
			{"a new run", l.doubt, present},
			{"no responders", func() { l.lose(0) }, away},
			{"a new run", l.doubt, unmet},
			{"a goodbye", l.leave, left},
			{"a late pong", func() { l.sample(2000) }, left},
		} {
			time.Sleep(clockBeat)
			if step.do(); l.presence().state != step.want {
				t.Fatalf("after %s the state is %d, want %d", step.what, l.presence().state, step.want)
			}
		}
	})
}

func TestASlowReadingOfAHostsClockIsPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &link{system: &System{clock: newSteadyClock()}}
		time.Sleep(clockBeat)
		l.sample(5000)
		time.Sleep(300 * time.Millisecond)
		l.sample(5100)
		if got := l.clockAt(l.system.clock.now()); got != 5299 {
			t.Errorf("its clock is taken to be %d, want just short of 5300", got)
		}
	})
}
