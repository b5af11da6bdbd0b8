package scale

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var (
	parkedRuns = flag.Int("parked", 100_000, "how many runs BenchmarkWaitingForApproval parks")
	settle     = flag.Duration("settle", 45*time.Second, "how long a node idles before its memory is read")
)

// wakes parks runs after that many calls, and times each from its approval to the
// start of the approved call. That spans reading and replaying the journal.
func wakes(b *testing.B, h *host.Host, count, calls int) (live, woken samples) {
	for range count {
		began := time.Now()
		waiting, err := run(b.Context(), h, sequence(calls)+"return tools.refund()", events.StatusWaiting)
		must(b, err)
		live.add(time.Since(began))

		began = time.Now()
		_, err = h.Approve(b.Context(), waiting.ID, host.Decision{Calls: waiting.PendingCalls(), By: "benchmark"})
		must(b, err)
		result, err := h.Attach(b.Context(), waiting.ID)
		must(b, err)
		started, err := time.Parse(time.RFC3339Nano, result.Text)
		must(b, err)
		woken.add(started.Sub(began))
	}
	return live, woken
}

func BenchmarkReplay(b *testing.B) {
	h := newHost(b, startNode(b, build(b)).url, 0)
	for b.Loop() {
		live, replayed := wakes(b, h, 7, 1000)
		b.ReportMetric(live.quantile(0.5), "live-ms")
		b.ReportMetric(replayed.quantile(0.5), "replay-ms")
	}
}

// NATS is a process of its own here, so that the node's memory is the node's alone.
func BenchmarkWaitingForApproval(b *testing.B) {
	binary := build(b)
	nats := startNode(b, binary, "--nats-only")
	node := startNode(b, binary, "--server", nats.url)
	h := newHost(b, nats.url, 0)
	measure := func(when string) {
		runMany(b, h, 2000, sequence(1), events.StatusOK)
		time.Sleep(*settle)
		b.ReportMetric(node.residentMiB(b), "node-MiB-"+when)
		b.ReportMetric(nats.residentMiB(b), "nats-MiB-"+when)
		b.ReportMetric(latencies(b, h, 300, sequence(10)).quantile(0.5), "seq10-ms-"+when)
		_, woken := wakes(b, h, 30, 100)
		b.ReportMetric(woken.quantile(0.5), "wake-ms-"+when)
		b.ReportMetric(woken.quantile(1), "wake-max-ms-"+when)
	}
	for b.Loop() {
		measure("fresh")
		// The same traffic with nothing parked shows what use alone leaves behind.
		runMany(b, h, *parkedRuns, sequence(1), events.StatusOK)
		measure("used")
		runMany(b, h, *parkedRuns, "return tools.refund()", events.StatusWaiting)
		measure("parked")
	}
}

func BenchmarkBesideSpinningPrograms(b *testing.B) {
	h := newHost(b, startNode(b, build(b)).url, 0)
	ctx, stop := context.WithCancel(b.Context())
	var spinners sync.WaitGroup
	for range 4 * runtime.NumCPU() {
		spinners.Go(func() {
			for ctx.Err() == nil {
				h.Run(ctx, host.Program{Code: "for (;;) {}"})
			}
		})
	}
	defer spinners.Wait()
	defer stop()
	for b.Loop() {
		took := latencies(b, h, 500, sequence(10))
		b.ReportMetric(took.quantile(0.5), "p50-ms")
		b.ReportMetric(took.quantile(0.99), "p99-ms")
	}
}

// BenchmarkGrowth reports a run's median time at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	binary := build(b)
	for _, c := range []struct {
		name string
		size int
		time func(b *testing.B, url string, size int) samples
	}{
		{"calls", 1000, func(b *testing.B, url string, size int) samples {
			return latencies(b, newHost(b, url, 0), 1, sequence(size))
		}},
		{"parallel-calls", 1000, func(b *testing.B, url string, size int) samples {
			return latencies(b, newHost(b, url, 0), 3, fmt.Sprintf("await Promise.all(Array.from({ length: %d }, (_, i) => tools.echo({ i })))", size))
		}},
		{"result-bytes", 1_000_000, func(b *testing.B, url string, size int) samples {
			return latencies(b, newHost(b, url, 0), 5, fmt.Sprintf("return (await tools.text({ i: %d })).length", size))
		}},
		{"catalog", 200, func(b *testing.B, url string, size int) samples {
			return latencies(b, newHost(b, url, size), 200, sequence(10))
		}},
		{"stored-runs", 3000, func(b *testing.B, url string, size int) samples {
			h := newHost(b, url, 0)
			runMany(b, h, size, "return 1", events.StatusOK)
			return latencies(b, h, 200, sequence(10))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for _, size := range []int{c.size, 10 * c.size} {
					b.ReportMetric(c.time(b, startNode(b, binary).url, size).quantile(0.5), fmt.Sprintf("ms-at-%d", size))
				}
			}
		})
	}
}
