package journal

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const storedRuns = 100_000

func BenchmarkOpen(b *testing.B) {
	f := newFixture(b, Config{})
	for b.Loop() {
		_, err := Open(f.ctx, f.conn, Config{})
		check(b, err)
	}
}

func BenchmarkAppend(b *testing.B) {
	w := newFixture(b, Config{}).run("r", header(""))
	for event := largeResult(100); b.Loop(); {
		w.add(event)
	}
}

func BenchmarkRead(b *testing.B) {
	f := newFixture(b, Config{})
	for _, commits := range []int{3, 12, 1000, 10_000} {
		w := f.run(fmt.Sprint(commits), header(""))
		for w.number < commits {
			w.add(largeResult(100))
		}
		b.Run(fmt.Sprint(commits), func(b *testing.B) {
			for b.Loop() {
				check(b, w.readError())
			}
		})
	}
}

// fill stores many runs quickly, without waiting for each commit.
func (f *fixture) fill(count int, script func(i int) []events.Event) {
	for i := range count {
		w := &writer{f: f, key: Key{Tenant: "acme", Run: fmt.Sprintf("run-%026d", i)}}
		for _, event := range script(i) {
			commit := w.next(event)
			data, err := commit.Encode()
			check(f.t, err)
			check(f.t, f.conn.Publish(w.place().commitSubject(commit), data))
			w.number++
		}
		if i%200 == 199 {
			for _, sh := range f.shards { // An acknowledgement shows that all before it is stored.
				_, err := sh.publish(f.ctx, sh.prefix+"pace", nil, "", 0)
				check(f.t, err)
			}
		}
	}
}

func BenchmarkManyRuns(b *testing.B) {
	for _, shards := range []int{32, 1} {
		b.Run(fmt.Sprint("shards=", shards), func(b *testing.B) { benchmarkManyRuns(b, newFixture(b, Config{Shards: shards})) })
	}
}

func benchmarkManyRuns(b *testing.B, f *fixture) {
	var acknowledged atomic.Int64
	_, err := f.Queue(f.ctx, patience, func(d Delivery) { f.Ack(d.Lease); acknowledged.Add(1) })
	check(b, err)
	var middle time.Time
	f.fill(storedRuns, func(i int) []events.Event {
		eventually(b, "the queue keeps up", func() bool { return acknowledged.Load() > int64(i-200) })
		if i == storedRuns/2 {
			middle = time.Now()
		}
		end := outcome(events.StatusOK, "pay")
		if i%10_000 == 0 {
			end = outcome(events.StatusError, "refund")
		}
		return slices.Concat([]events.Event{header(fmt.Sprint(i / 10))}, slices.Repeat([]events.Event{largeResult(100)}, 10), []events.Event{end})
	})
	eventually(b, "the queue is empty", func() bool { return acknowledged.Load() >= storedRuns })
	// What "fabric runs" does: connect, find the store, and list one tenant's runs.
	firstPage := func(b *testing.B, srv *server.Server) {
		store, err := OpenExisting(f.ctx, natstest.Connect(b, srv))
		check(b, err)
		page, err := store.List(f.ctx, Filter{Tenant: "acme"})
		if check(b, err); len(page.Runs) != DefaultPageRuns {
			b.Fatalf("the page has %d runs", len(page.Runs))
		}
	}
	b.Run("first page", func(b *testing.B) {
		for b.Loop() {
			firstPage(b, f.servers[0])
		}
	})
	for _, c := range []struct {
		name   string
		filter Filter
	}{
		{"all", Filter{}},
		{"absent tenant", Filter{Tenant: "nobody"}},
		{"rare status", Filter{Status: events.StatusError}},
		{"running", Filter{Status: events.StatusRunning}},
		{"waiting", Filter{Status: events.StatusWaiting}},
		{"conversation", Filter{Conversation: "7"}},
		{"common tool", Filter{Tool: "pay"}},
		{"rare tool", Filter{Tool: "refund"}},
		{"until", Filter{Until: middle}},
		{"until and rare status", Filter{Until: middle, Status: events.StatusError}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var page Page
			for b.Loop() {
				page, err = f.List(f.ctx, c.filter)
				check(b, err)
			}
			b.ReportMetric(float64(len(page.Runs)), "runs")
		})
	}
	b.Run("idle sweep", func(b *testing.B) {
		for b.Loop() {
			f.sweep(time.Hour, time.Hour, 0)
		}
	})
	b.Run("purge", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			check(b, f.Purge(f.ctx, Key{Tenant: "acme", Run: fmt.Sprintf("run-%026d", i)}))
		}
	})
	// In a data directory that nothing else holds, the command starts NATS first.
	b.Run("first page from a stopped server", func(b *testing.B) {
		srv := f.servers[0]
		dir := filepath.Dir(srv.StoreDir())
		for b.Loop() {
			b.StopTimer()
			srv.Shutdown()
			srv.WaitForShutdown()
			b.StartTimer()
			srv = natstest.Server(b, func(opts *server.Options) { opts.StoreDir = dir })
			firstPage(b, srv)
		}
	})
}

// BenchmarkParked times a run that parks, beside many that are parked already.
func BenchmarkParked(b *testing.B) {
	for _, c := range []struct{ shards, parked int }{{32, 0}, {32, storedRuns}, {1, 0}, {1, storedRuns}} {
		b.Run(fmt.Sprintf("shards=%d/parked=%d", c.shards, c.parked), func(b *testing.B) {
			f := newFixture(b, Config{Shards: c.shards})
			var delayed atomic.Int64
			_, err := f.Parks(f.ctx, func(d Delivery) { f.Delay(d.Lease, 7*24*time.Hour); delayed.Add(1) })
			check(b, err)
			before := heapBytes()
			f.fill(c.parked, func(int) []events.Event { return []events.Event{header(""), park(events.WaitApproval, "refund")} })
			eventually(b, "every park is delayed", func() bool { return delayed.Load() >= int64(c.parked) })
			time.Sleep(12 * time.Second) // The server drops its caches of messages.
			held := heapBytes() - before
			runs, _ := f.queue(patience)
			for range c.parked {
				f.Ack(receive(b, runs).Lease)
			}
			for i := 0; b.Loop(); i++ {
				w := f.run(fmt.Sprint(i), header(""))
				lease := receive(b, runs).Lease
				w.add(park(events.WaitApproval))
				f.Ack(lease)
			}
			if c.parked > 0 {
				b.ReportMetric(float64(held)/float64(c.parked), "heap-B/parked")
			}
		})
	}
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
