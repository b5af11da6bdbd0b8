package bench

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
)

// startingAtOnce keeps the runs of "parked" from arriving as one flood.
const startingAtOnce = 64

func (b *bench) hold(ctx context.Context, in number) (number, error) {
	select {
	case b.held <- struct{}{}:
	default: // Sent again after a takeover.
	}
	select {
	case <-b.release:
		return in, nil
	case <-ctx.Done():
		return in, ctx.Err()
	}
}

// measureParked starts Concurrency runs that wait in a tool, holds them all for
// Duration, and lets them finish.
func (b *bench) measureParked(ctx context.Context) (Report, error) {
	if err := b.run(ctx, sequence(10)); err != nil {
		return Report{}, err
	}
	b.latencies = nil
	before, err := b.nodeMemory(ctx)
	if err != nil {
		return Report{}, err
	}

	began := time.Now()
	runs, ctx := errgroup.WithContext(ctx)
	for started, held := 0, 0; held < b.Concurrency && ctx.Err() == nil; {
		if started < b.Concurrency && started-held < startingAtOnce {
			started++
			runs.Go(func() error { return b.run(ctx, b.workload) })
			continue
		}
		select {
		case <-b.held:
			held++
		case <-ctx.Done():
		}
	}
	select {
	case <-time.After(b.Duration):
	case <-ctx.Done():
	}
	during, memoryErr := b.nodeMemory(ctx)
	close(b.release)
	if err := runs.Wait(); err != nil {
		return Report{}, err
	}
	report := b.report(time.Since(began))
	report.KiBPerRun = math.Round((during - before) / 1024 / float64(b.Concurrency))
	return report, memoryErr
}

// nodeMemory returns the resident bytes of the node at MetricsURL, or 0 if that is empty.
func (b *bench) nodeMemory(ctx context.Context) (float64, error) {
	if b.MetricsURL == "" {
		return 0, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.MetricsURL, nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	resident := families["process_resident_memory_bytes"].GetMetric()
	if err != nil || len(resident) == 0 {
		return 0, fmt.Errorf("%s does not report process_resident_memory_bytes; give a node's /metrics", b.MetricsURL)
	}
	return resident[0].GetGauge().GetValue(), nil
}
