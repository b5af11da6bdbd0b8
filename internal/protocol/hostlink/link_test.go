package hostlink

import (
	"fmt"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func TestPresenceFollowsSignsOfLife(t *testing.T) {
	l, now := New[int]("host", 0), time.Duration(0)
	answer := func() { l.Answer(now, wire.Answer{}, false) }
	newRun := func() { l.FromRun(now, 1, Unwatch{}); l.FromRun(now, 1, Watch{}) }
	for _, step := range []struct {
		what string
		do   func()
		want State
	}{
		{"a first run", newRun, Unknown},
		{"an answer without a clock", answer, Unknown},
		{"a pong", func() { l.Pong(now, wire.Pong{}, 1) }, Present},
		{"a short silence", func() { l.Tick(now, 0) }, Present},
		{"a long silence", func() { now += awayAfter; l.Tick(now, 0) }, Away},
		{"an answer", answer, Present},
		{"a new run", newRun, Present},
		{"no responders", func() { l.Unreachable(now) }, Away},
		{"a new run", newRun, Unknown},
		{"a goodbye", func() { l.Goodbye(now) }, Left},
		{"a late pong", func() { l.Pong(now, wire.Pong{}, 2) }, Left},
	} {
		now += TickEvery
		if step.do(); l.presence.State != step.want {
			t.Fatalf("after %s the state is %d, want %d", step.what, l.presence.State, step.want)
		}
	}
}

func TestASlowReadingOfAHostsClockIsPassedOver(t *testing.T) {
	var p Presence
	p.Read(100*time.Millisecond, 5000)
	p.Read(400*time.Millisecond, 5100)
	if got := p.ClockAt(400 * time.Millisecond); got != 5299 {
		t.Errorf("its clock is taken to be %d, want just short of 5300", got)
	}
}

func TestOnlyAWindowOfBytesIsOnItsWayEvenWhileCallsAreSentAgain(t *testing.T) {
	const calls, size = 400, 240_000
	l := New[int]("host", 0)
	var onItsWay, sent int
	var lastPing uint64
	take := func(work Work[int]) {
		if onItsWay, sent = onItsWay+size*len(work.Calls), sent+len(work.Calls); onItsWay > windowBytes+size {
			t.Fatalf("%d bytes are on their way", onItsWay)
		}
		for _, ping := range work.Pings {
			lastPing = ping.Number
		}
	}
	args := make([]byte, size)
	take(l.FromRun(0, 0, Greet{}))
	for i := range calls {
		take(l.FromRun(0, i%10, Send{wire.Call{Key: fmt.Sprint(i), Call: events.Call{Args: args}}}))
	}
	for now := time.Duration(0); sent < 3*calls; now += pingEvery {
		if now > time.Hour {
			t.Fatalf("only %d calls were sent", sent)
		}
		take(l.Tick(now, 0))
		onItsWay = 0
		take(l.Pong(now, wire.Pong{}, lastPing))
	}
}
