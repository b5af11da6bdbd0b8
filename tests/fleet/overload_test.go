package fleet

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// flood submits programs all at once, each of which pays under its run's ID. It
// checks that every one either paid and finished, or was told of the overload
// and paid nothing. It returns how many finished and how many certainly did not run.
func (f *fleet) flood(count int, pause string, payloads map[string]string) (finished, refused int) {
	f.t.Helper()
	h := f.host()
	results := make([]host.Result, count)
	var group sync.WaitGroup
	for i := range results {
		id := fmt.Sprint("run", i)
		group.Go(func() {
			results[i] = h.Run(f.ctx, host.Program{ID: id, Payloads: payloads, Code: fmt.Sprintf(`%s; await tools.pay({id: %q})`, pause, id)})
		})
	}
	group.Wait()

	var paid []string
	for _, result := range results {
		switch {
		case result.Status == events.StatusOK:
			paid = append(paid, result.ID)
		case !strings.Contains(result.Text, "the fleet is overloaded"):
			f.t.Fatalf("got %s: %s", result.Status, result.Text)
		case result.Status == events.StatusRefused:
			refused++
			if _, err := f.store.First(f.ctx, key(result.ID)); err == nil {
				f.t.Fatalf("%s has a journal, and read: %s", result.ID, result.Text)
			}
		case strings.Contains(result.Text, "pay("): // Its call overtook a reply that came too late.
			paid = append(paid, result.ID)
		}
	}
	f.wantEffects(paid...)
	f.t.Logf("of %d, %d finished and %d certainly did not run", count, len(paid), refused)
	return len(paid), refused
}

func patient(config *cluster.Config) { config.Lease, config.HostGrace = time.Minute, time.Minute }

func TestAFloodOfSubmissionsFinishesOrIsToldOfTheOverload(t *testing.T) {
	f := newFleet(t)
	f.node(patient, func(config *cluster.Config) { config.MaxRuns = 100 })
	finished, refused := f.flood(3000, `await new Promise(r => setTimeout(r, 1000))`, nil)
	if finished < 75 || refused == 0 {
		t.Error("the node should have taken some, and turned others away for certain")
	}
}

func TestLargePayloadsAreServedInTurn(t *testing.T) {
	f := newFleet(t)
	f.node(patient)
	if finished, _ := f.flood(20, "", map[string]string{"text": strings.Repeat("x", 8_000_000)}); finished == 0 {
		t.Error("none was served")
	}
}
