package host

import (
	"fmt"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

var asleep = wire.State{Status: events.StatusSleeping, Commit: 3}

func restingFleet(t *testing.T) *fleet {
	f := newFleet(t, Config{Tools: []Tool{says("pay", "paid")}}, func(timing *timing) { timing.sweep = 10 * time.Millisecond })
	go f.host.Submit(f.ctx, Program{ID: "r"})
	f.reply(wire.OpSubmit, asleep)
	f.until(func() bool { return f.host.Stats() == Stats{RestingRuns: 1} })
	return f
}

func TestARestingRunIsServedOnlyInItsOwnScope(t *testing.T) {
	f := restingFleet(t)
	stranger := f.effect("pay", "{}")
	stranger.Scope = map[string]string{"customer": "other"}
	same(t, f.ask(stranger), "unserved")
	same(t, f.call("pay", "{}"), `"paid"`)
	f.announce(done)
	f.until(func() bool { stats := f.host.Stats(); return stats.Runs+stats.RestingRuns == 0 })
}

func TestARestingRunThatEndsWithoutACallIsForgotten(t *testing.T) {
	f := restingFleet(t)
	f.skipped.Add(firstCheck.Milliseconds())
	f.reply(wire.OpStatus, done)
	f.until(func() bool { return f.host.Stats() == Stats{} })
}

func TestARunThatWokeWhileItsHostWasCutOffIsTakenUp(t *testing.T) {
	f := restingFleet(t)
	must(t, f.host.conn.ForceReconnect())
	f.reply(wire.OpStatus, wire.State{Status: events.StatusParked, Commit: 5})
	attach, _ := next[wire.Attach](f, wire.OpAttach)
	same(t, attach.Host.Instance, f.host.Instance())
}

func TestRestingRunsAreBounded(t *testing.T) {
	f := newFleet(t, Config{})
	for i := range maxRestingRuns + 1 {
		f.host.letRest(&waiter{id: fmt.Sprint(i)})
	}
	same(t, receive(f, f.errors), reported{errTooManyResting, ErrorInfo{Run: "0"}})
	same(t, f.host.Stats().RestingRuns, maxRestingRuns)
}
