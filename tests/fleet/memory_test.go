package fleet

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var fullWaves = flag.Bool("full-waves", false, "run 200 programs of 55 MB on a node with 1 GiB")

func memory(bytes int64) func(*cluster.Config) {
	return func(config *cluster.Config) { config.MaxMemoryBytes = bytes }
}

func TestALargeRunEndsBesideOneThatHoldsMemory(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node(patient, memory(48<<20))
	h := f.host(timeout(patience))
	holding := f.start(h, "holding", `const held = new Uint8Array(5 << 20).fill(1); await tools.wait({id: "x"}); return held.length`)
	await(f, f.entered)
	began := time.Now()
	large := await(f, f.start(h, "large", `const big = new Uint8Array(40 << 20).fill(1); return await tools.pay({id: "a"}) + big.length`))
	t.Logf("it took %v, with %v evictions", time.Since(began), n.metric("fabric_runs_shed_total"))
	f.want(large, events.StatusOK)
	close(f.gate)
	f.want(await(f, holding), events.StatusOK)
	f.wantEffects("a")
	if resumed := n.metric("fabric_runs_resumed_total"); resumed > 0 {
		t.Errorf("runs were given back %v times", resumed)
	}
}

// Every program is let in while it is small, and then all of them grow at once.
func TestProgramsThatNeedTenTimesTheNodesMemoryFinishInWaves(t *testing.T) {
	programs, size, limit := 50, 13_000_000, int64(64<<20)
	if *fullWaves {
		programs, size, limit = 200, 55_000_000, 1<<30
	}
	f := newFleet(t)
	n := f.node(patient, memory(limit))
	h := f.host(timeout(patience))
	var results []<-chan host.Result
	var ids []string
	for i := range programs {
		ids = append(ids, fmt.Sprint("run", i))
		results = append(results, f.start(h, ids[i], fmt.Sprintf(`
			await tools.wait({id: "x"});
			const big = new Uint8Array(%d).fill(1);
			await new Promise(r => setTimeout(r, 50));
			return await tools.pay({id: %q}) + " " + big.length`, size, ids[i])))
		await(f, f.entered)
	}
	began, peak := time.Now(), 0.0
	close(f.gate)
	f.until("every run has ended", func() bool {
		peak = max(peak, n.metric("fabric_guest_memory_bytes"))
		return n.metric("fabric_runs_ended_total") == float64(programs)
	})
	evictions := n.metric("fabric_runs_shed_total")
	t.Logf("%d programs took %v, with %v evictions and at most %.0f MiB", programs, time.Since(began), evictions, peak/(1<<20))
	for _, running := range results {
		if result := await(f, running); result.Status != events.StatusOK || !strings.HasSuffix(result.Text, fmt.Sprint(" ", size)) {
			t.Errorf("%s ended as %s: %s", result.ID, result.Status, result.Text)
		}
	}
	f.wantEffects(ids...)
	f.replay(ids[programs-1])
	if evictions == 0 || evictions > float64(2*programs) {
		t.Error("each program should wait for memory about once")
	}
}
