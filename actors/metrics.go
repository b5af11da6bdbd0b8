package actors

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
)

// metrics has no label that a tenant can choose, so its size is fixed.
type metrics struct {
	started, fenced, crashes, evicted, resent prometheus.Counter
	ended, resumed, parked, calls             *prometheus.CounterVec
	commitSeconds, chargedSeconds             prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, load func() (runs int, bytes int64)) (*metrics, error) {
	var all []prometheus.Collector
	// Every series starts at zero, or a rate over it would miss the first count.
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vector.WithLabelValues(value)
		}
		all = append(all, vector)
		return vector
	}
	counter := func(name, help string) prometheus.Counter {
		c := prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
		all = append(all, c)
		return c
	}
	histogram := func(name, help string, smallest float64) prometheus.Histogram {
		h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(smallest, 3, 11)})
		all = append(all, h)
		return h
	}
	gauge := func(name, help string, read func() int64) {
		all = append(all, prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) }))
	}

	m := &metrics{
		started:        counter("fabric_runs_started_total", "Runs that this node accepted and started."),
		ended:          counters("fabric_runs_ended_total", "Outcomes that this node stored.", "status", "ok", "error", "interrupted", "refused", "cancelled", "internal"),
		resumed:        counters("fabric_runs_resumed_total", "Runs that this node took over or woke.", "cause", "takeover", "handover", "crash", "wake"),
		parked:         counters("fabric_runs_parked_total", "Runs that this node parked.", "for", "host", "approval", "engine", "sleep"),
		fenced:         counter("fabric_runs_fenced_total", "Runs that this node lost to another."),
		crashes:        counter("fabric_runs_crashed_total", "Panics of run actors."),
		evicted:        counter("fabric_runs_shed_total", "Times that a run dropped its guest to wait for memory."),
		calls:          counters("fabric_calls_total", "Attempts at calls that this node began.", "kind", "effect", "repeatable"),
		resent:         counter("fabric_calls_resent_total", "Calls sent again for lack of an answer."),
		commitSeconds:  histogram("fabric_commit_seconds", "Time to store one commit.", 0.0002),
		chargedSeconds: histogram("fabric_run_charged_seconds", "Time charged to each run that ended.", 0.001),
	}
	gauge("fabric_runs_live", "Runs in this node's memory.", func() int64 { runs, _ := load(); return int64(runs) })
	gauge("fabric_guest_memory_bytes", "Memory that the live runs occupy.", func() int64 { _, bytes := load(); return bytes })
	if registerer == nil {
		return m, nil
	}
	for _, collector := range all {
		if err := registerer.Register(collector); err != nil {
			return nil, fmt.Errorf("registering the node's metrics: %w", err)
		}
	}
	return m, nil
}
