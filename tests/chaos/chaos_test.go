//go:build unix

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/internal/support/faults"
	"github.com/fabricfleet/fabric/internal/testkit/smalldisk"
)

var (
	seed     = flag.Uint64("seed", 1, "decides the programs and the faults")
	minRuns  = flag.Int("runs", 200, "the least number of runs in each test")
	rounds   = flag.Int("rounds", 1, "how many times each test deals out its faults")
	width    = flag.Int("width", 24, "how many runs are under way at once")
	gap      = flag.Duration("gap", time.Second, "the mean time from one fault's healing to the next fault")
	patience = flag.Duration("patience", 5*time.Minute, "how long each test may take")
)

// storm deals out faults under load. The lanes go on at the same time, each with
// its faults in a random order.
func (w *world) storm(lanes ...[]fault) {
	nodes, hosts := w.nodeSizes(), w.hostSizes()
	var dealing sync.WaitGroup
	var mu sync.Mutex
	dealt := map[string]int{}
	for i, lane := range lanes {
		dealing.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(i)+2))
			for range *rounds {
				for _, next := range random.Perm(len(lane)) {
					w.pause(*gap/2 + time.Duration(random.Int64N(int64(*gap))))
					pick := random.IntN(6)
					w.log.Printf("FAULT %s (%d)", lane[next].name, pick)
					lane[next].harm(w, pick)
					mu.Lock()
					dealt[lane[next].name]++
					mu.Unlock()
				}
			}
		})
	}
	var calm atomic.Bool
	go func() { dealing.Wait(); calm.Store(true) }()
	began := time.Now()
	ended := w.load.feed(func(runs int) bool { return runs >= *minRuns && calm.Load() })
	dealing.Wait()
	w.t.Logf("seed %d: faults %v in %s", *seed, dealt, time.Since(began).Round(time.Second))

	hostsDied := dealt[killHost.name]+dealt[killEverything.name] > 0
	audit := w.audit(hostsDied)
	takeovers := 0
	for _, resumes := range audit.resumes {
		takeovers += len(resumes)
	}
	w.t.Logf("runs %v, %d effects, %d changes of owner, %d recoveries", audit.statuses, audit.effects, takeovers, audit.recoveries)
	if hostsDied && audit.recoveries == 0 {
		audit.problem("hosts died, and no effect was recovered")
	}
	if !ended || takeovers == 0 || len(audit.problems) > 0 {
		w.t.Fatalf("every run ended: %v; %d problems:\n%s", ended, len(audit.problems), strings.Join(audit.problems[:min(len(audit.problems), 20)], "\n"))
	}
	w.awaitIdle(nodes, hosts)
}

var nodeFaults = []fault{killNode, killNode, pauseNode, cutNode, drainNode}

func TestNodesAndLeadersFail(t *testing.T) {
	t.Parallel()
	newWorld(t, "").storm(nodeFaults, []fault{killLeader})
}

func TestHostsAndEverythingFail(t *testing.T) {
	t.Parallel()
	newWorld(t, "").storm([]fault{killHost, killNode, pauseNode, killEverything})
}

func TestDisksFill(t *testing.T) {
	t.Parallel()
	// A server keeps half of a small disk free, and a run takes less than this with its Raft log.
	const spare, perRun = 96 << 20, 64 << 10
	var disks []smalldisk.Disk
	for range 3 {
		disks = append(disks, smalldisk.Mount(t, spare+max(*minRuns, 500**rounds)*perRun))
	}
	newWorld(t, "", disks...).storm([]fault{fillOneDisk, fillEveryDisk}, []fault{killNode})
}

// The test is worth something only if it fails when a guard is off.
func TestTheAuditCatchesAMissingGuard(t *testing.T) {
	t.Parallel()
	for guard, c := range map[string]struct {
		fault fault
		finds string
	}{
		faults.Fencing:    {pauseNode, "the journal is damaged"},
		faults.HostMemory: {drainNode, "ran 2 times"},
	} {
		t.Run(guard, func(t *testing.T) {
			w := newWorld(t, guard)
			var caught atomic.Bool
			go w.load.feed(func(int) bool { return caught.Load() })
			defer caught.Store(true)
			for pick := 0; w.ctx.Err() == nil; pick++ {
				w.pause(time.Second)
				c.fault.harm(w, pick)
				w.pause(time.Second)
				problems := w.audit(false).problems
				if found := slices.IndexFunc(problems, func(problem string) bool { return strings.Contains(problem, c.finds) }); found >= 0 {
					t.Logf("after %d faults: %s", pick+1, problems[found])
					return
				}
			}
			t.Error("the audit found nothing")
		})
	}
}

// BenchmarkRecovery reports how long after a fault the node's runs have a new
// owner. Give it a number of faults, as in -benchtime 20x.
func BenchmarkRecovery(b *testing.B) {
	for _, fault := range []fault{killNode, pauseNode, drainNode} {
		b.Run(fault.name, func(b *testing.B) {
			w := newWorld(b, "")
			var calm atomic.Bool
			fed := make(chan bool)
			go func() { fed <- w.load.feed(func(int) bool { return calm.Load() }) }()
			var struck []time.Time
			for b.Loop() {
				w.pause(pastLease)
				struck = append(struck, time.Now().Truncate(time.Millisecond))
				fault.harm(w, 0)
			}
			calm.Store(true)
			<-fed
			var waits []time.Duration
			for _, at := range w.audit(false).resumes[w.nodes[0].name] {
				if after, _ := slices.BinarySearchFunc(struck, at.Add(time.Microsecond), time.Time.Compare); after > 0 {
					waits = append(waits, at.Sub(struck[after-1]))
				}
			}
			slices.Sort(waits)
			b.ReportMetric(float64(len(waits)), "runs")
			b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "max-ms")
		})
	}
}
