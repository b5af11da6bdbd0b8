package scale

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var sleepingRuns = flag.Int("sleeping", 100_000, "how many runs BenchmarkSleeping holds; a tenth of them are due together")

// submitMany runs programs, 64 at a time, until each has the status.
func submitMany(b *testing.B, h *host.Host, count int, want events.Status, program func(i int) host.Program) {
	clients, ctx := errgroup.WithContext(b.Context())
	clients.SetLimit(64)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		clients.Go(func() error {
			if result := h.Run(ctx, program(i), host.ReturnWhenSleeping()); result.Status != want {
				return fmt.Errorf("a run is %s, not %s: %s", result.Status, want, result.Text)
			}
			return nil
		})
	}
	must(b, clients.Wait())
}

// sleepers is a host whose programs sleep until a time, and then make an effect.
type sleepers struct {
	*host.Host
	ended atomic.Int64

	mu sync.Mutex
	// late is the time from each run's due time to the start of its effect.
	late samples
}

func newSleepers(b *testing.B, url string) *sleepers {
	s := &sleepers{}
	s.Host = hostWith(b, url, host.Config{MaxWait: 48 * time.Hour, Tools: []host.Tool{host.Func("woke", "", func(_ context.Context, due number) (string, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.late.add(time.Since(time.UnixMilli(int64(due.I))))
		return "", nil
	})}})
	ended := map[string]bool{}                                 // An outcome may be announced twice.
	go s.WatchOutcomes(b.Context(), func(result host.Result) { //nolint:errcheck // It ends with the benchmark.
		if result.Text == "woke" && !ended[result.ID] {
			ended[result.ID] = true
			s.ended.Add(1)
		}
	})
	return s
}

func (s *sleepers) sleep(b *testing.B, count int, due func(i int) time.Time) {
	submitMany(b, s.Host, count, events.StatusSleeping, func(i int) host.Program {
		return host.Program{
			Code:     `const due = Number(π.due); await fabric.sleep(due - Date.now()); await tools.woke({ i: due }); return "woke"`,
			Payloads: map[string]string{"due": fmt.Sprint(due(i).UnixMilli())},
		}
	})
}

// await calls meanwhile until so many runs have ended, and returns how late they woke.
func (s *sleepers) await(b *testing.B, count int, meanwhile func()) (late samples) {
	for deadline := time.Now().Add(5 * time.Minute); s.ended.Load() < int64(count); meanwhile() {
		if time.Now().After(deadline) {
			b.Fatalf("only %d of %d runs woke and ended", s.ended.Load(), count)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	late, s.late = s.late, nil
	if s.ended.Store(0); len(late) != count || late.quantile(0) < 0 {
		b.Fatalf("%d runs made %d effects, the earliest %.1f ms after its time", count, len(late), late.quantile(0))
	}
	return late
}

// NATS is a process of its own here, so that the node's memory is the node's alone.
func BenchmarkSleeping(b *testing.B) {
	binary := build(b)
	store := startNode(b, binary, "--nats-only")
	node := startNode(b, binary, "--server", store.url)
	s, others := newSleepers(b, store.url), newHost(b, store.url, 0)
	tomorrow := func(int) time.Time { return time.Now().Add(24 * time.Hour) }
	pause := func() { time.Sleep(20 * time.Millisecond) }
	measure := func(when string) {
		time.Sleep(2 * time.Second)
		b.ReportMetric(node.residentMiB(b), "node-MiB-"+when)
		b.ReportMetric(node.gauge(b, "go_goroutines"), "node-goroutines-"+when)
		b.ReportMetric(store.residentMiB(b), "nats-MiB-"+when)
	}
	for b.Loop() {
		// The first tenth warms the node, so that any growth after it is the sleepers'.
		tenth := *sleepingRuns / 10
		s.sleep(b, tenth, tomorrow)
		measure("at-a-tenth")
		began := time.Now()
		s.sleep(b, 9*tenth, tomorrow)
		perTenth := time.Since(began) / 9
		b.ReportMetric(float64(tenth)/perTenth.Seconds(), "put-to-sleep/s")
		measure("at-all")

		const lone = 20
		first := time.Now().Add(5 * time.Second)
		s.sleep(b, lone, func(i int) time.Time { return first.Add(time.Duration(i) * 317 * time.Millisecond) })
		late := s.await(b, lone, pause)
		b.ReportMetric(late.quantile(0.5), "lone-late-p50-ms")
		b.ReportMetric(late.quantile(1), "lone-late-max-ms")

		together := time.Now().Add(2*perTenth + 5*time.Second)
		s.sleep(b, tenth, func(int) time.Time { return together })
		time.Sleep(time.Until(together))
		var served samples
		late = s.await(b, tenth, func() {
			served = append(served, latencies(b, others, 1, sequence(1))...)
			pause()
		})
		b.ReportMetric(late.quantile(1)/1000, "all-woke-s")
		b.ReportMetric(served.quantile(0.5), "new-run-p50-ms")
		b.ReportMetric(served.quantile(1), "new-run-max-ms")
	}
}

// BenchmarkGuard times a run of one effect, with the guard and without, in conversations
// whose earlier runs have all succeeded or all failed.
func BenchmarkGuard(b *testing.B) {
	url := startNode(b, build(b)).url
	tools := []host.Tool{host.Func("pay", "", func(context.Context, number) (string, error) { return "paid", nil })}
	plain, guarded := hostWith(b, url, host.Config{Tools: tools}), hostWith(b, url, host.Config{Tools: tools, Guard: true})
	conversations := 0
	measure := func(runs int, ending string, status events.Status) {
		took := map[*host.Host]*samples{plain: {}, guarded: {}}
		for range 5 {
			conversations++
			program := func(i int, ending string) host.Program {
				return host.Program{Conversation: fmt.Sprint(conversations), Code: fmt.Sprintf("await tools.pay({ i: %d }); %s", i, ending)}
			}
			submitMany(b, plain, runs, status, func(i int) host.Program { return program(i, ending) })
			for _, h := range []*host.Host{plain, guarded, guarded, plain} {
				began := time.Now()
				submitMany(b, h, 1, events.StatusOK, func(int) host.Program { return program(-1, "") })
				took[h].add(time.Since(began))
			}
		}
		b.ReportMetric(took[plain].quantile(0.5), fmt.Sprintf("plain-ms-%d-%s", runs, status))
		b.ReportMetric(took[guarded].quantile(0.5), fmt.Sprintf("guarded-ms-%d-%s", runs, status))
	}
	for b.Loop() {
		for _, runs := range []int{10, 200} {
			measure(runs, "", events.StatusOK)
			measure(runs, "throw 1", events.StatusError)
		}
	}
}
