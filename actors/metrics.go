package actors

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
)

// metrics has no label that a tenant can choose, so its size is fixed.
type metrics struct {
	started, fenced, crashes, shed, resent prometheus.Counter
	ended, resumed, parked, calls          *prometheus.CounterVec
	commitSeconds, chargedSeconds          prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, capacity *capacity) (*metrics, error) {
	var all []prometheus.Collector
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		all = append(all, vector)
		return vector
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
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
		ended:          counters("fabric_runs_ended_total", "Outcomes that this node stored.", "status"),
		resumed:        counters("fabric_runs_resumed_total", "Runs that this node took over or woke.", "cause"),
		parked:         counters("fabric_runs_parked_total", "Runs that this node parked.", "for"),
		fenced:         counter("fabric_runs_fenced_total", "Runs that this node lost to another."),
		crashes:        counter("fabric_runs_crashed_total", "Panics of run actors."),
		shed:           counter("fabric_runs_shed_total", "Runs given back to the queue for lack of memory."),
		calls:          counters("fabric_calls_total", "Attempts at calls that this node began.", "kind"),
		resent:         counter("fabric_calls_resent_total", "Calls sent again for lack of an answer."),
		commitSeconds:  histogram("fabric_commit_seconds", "Time to store one commit.", 0.0002),
		chargedSeconds: histogram("fabric_run_charged_seconds", "Time charged to each run that ended.", 0.001),
	}
	gauge("fabric_runs_live", "Runs in this node's memory.", capacity.runs.Load)
	gauge("fabric_guest_memory_bytes", "Memory that the live runs occupy.", capacity.memory.Load)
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
