package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// Conversation labels the runs, so that they can be purged together.
const Conversation = "fabric-bench"

// Options describe one measurement.
type Options struct {
	Tenant      string
	Concurrency int
	// Duration is measured after a warm-up of two fifths of it.
	Duration time.Duration
	// The tools are repeatable, unless they are made effects or marked for reading ahead.
	Effects, ReadAhead bool
	// MetricsURL is a node's /metrics, where "parked" reads its memory.
	MetricsURL string
}

// Report is the result of one measurement.
type Report struct {
	Workload    string  `json:"workload"`
	Concurrency int     `json:"concurrency"`
	Effects     bool    `json:"effects"`
	ReadAhead   bool    `json:"read_ahead,omitempty"`
	Runs        int     `json:"runs"`
	P50MS       float64 `json:"p50_ms"`
	P99MS       float64 `json:"p99_ms"`
	RunsPerS    float64 `json:"runs_per_s"`
	// FloorMS is what one such run alone must spend in NATS.
	FloorMS float64 `json:"floor_ms,omitempty"`
	// KiBPerRun is the node's growth for each waiting run of "parked".
	KiBPerRun float64 `json:"rss_kib_per_run,omitempty"`
}

type number struct {
	I int `json:"i"`
}

type bench struct {
	Options
	workload Workload
	host     *host.Host
	// held gets a value for each call that waits, and closing release lets them go.
	held, release chan struct{}

	mu        sync.Mutex
	latencies []time.Duration
}

// Measure runs a workload in a closed loop: each client starts its next run when
// its last one ends. It fails at the first wrong result.
func Measure(ctx context.Context, conn *nats.Conn, workload Workload, options Options) (Report, error) {
	b := &bench{Options: options, workload: workload, held: make(chan struct{}, options.Concurrency), release: make(chan struct{})}
	tools := []host.Tool{
		host.Func("echo", "", func(_ context.Context, in number) (number, error) { return in, nil }),
		host.Func("hold", "", b.hold),
	}
	for i := range tools {
		tools[i].Repeatable, tools[i].ReadAhead = !options.Effects, options.ReadAhead
	}
	limits := host.DefaultLimits()
	limits.Timeout = 10 * time.Minute
	var err error
	if b.host, err = host.New(conn, host.Config{Tenant: options.Tenant, Tools: tools, Limits: limits}); err != nil {
		return Report{}, err
	}
	defer b.host.Close()

	if workload.Name == parked {
		return b.measureParked(ctx)
	}
	if err := b.loop(ctx, options.Duration*2/5); err != nil {
		return Report{}, err
	}
	b.latencies = nil
	began := time.Now()
	if err := b.loop(ctx, options.Duration); err != nil {
		return Report{}, err
	}
	return b.report(time.Since(began)), nil
}

func (b *bench) loop(ctx context.Context, duration time.Duration) error {
	end := time.Now().Add(duration)
	clients, ctx := errgroup.WithContext(ctx)
	for range b.Concurrency {
		clients.Go(func() error {
			for {
				if err := b.run(ctx, b.workload); err != nil || time.Now().After(end) {
					return err
				}
			}
		})
	}
	return clients.Wait()
}

func (b *bench) run(ctx context.Context, workload Workload) error {
	id := "bench-" + rand.Text()
	began := time.Now()
	result := b.host.Run(ctx, host.Program{ID: id, Code: workload.source(id), Conversation: Conversation})
	took := time.Since(began)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if result.Status != events.StatusOK || result.Text != workload.want {
		return fmt.Errorf("run %s should give %s, but ended as %s with %.300q", id, workload.want, result.Status, result.Text)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.latencies = append(b.latencies, took)
	return nil
}

func (b *bench) report(elapsed time.Duration) Report {
	return Report{
		Workload: b.workload.Name, Concurrency: b.Concurrency, Effects: b.Effects, ReadAhead: b.ReadAhead, Runs: len(b.latencies),
		P50MS: milliseconds(quantile(b.latencies, 0.5)), P99MS: milliseconds(quantile(b.latencies, 0.99)),
		RunsPerS: math.Round(float64(len(b.latencies))/elapsed.Seconds()*10) / 10,
	}
}

func quantile(samples []time.Duration, q float64) time.Duration {
	slices.Sort(samples)
	return samples[int(math.Ceil(q*float64(len(samples))))-1]
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
