package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	// censusLife is how long a count serves, and censusWait how long a scrape waits
	// for a new one before it takes the last.
	censusLife = 10 * time.Second
	censusWait = 2 * time.Second
	// censusRest is how many times as long as a page took the count rests before the next.
	censusRest     = 10
	censusPageRuns = 200
	censusPageWait = 30 * time.Second
)

var (
	waitingRuns      = prometheus.NewDesc("fabric_waiting_runs", "Runs in the whole store that have a call to decide.", nil, nil)
	oldestWait       = prometheus.NewDesc("fabric_oldest_wait_seconds", "How long the oldest undecided call in the whole store has waited, or 0.", nil, nil)
	unsettledEffects = prometheus.NewDesc("fabric_unsettled_effects", "Effects in the whole store that may have run, and have no verdict.", nil, nil)
)

// census has the gauges of what needs a person. It counts only when it is scraped,
// one count at a time, and no run waits for it.
type census struct {
	node *Node

	mu sync.Mutex
	// counted is closed when the count under way ends, and nil if another is due.
	counted chan struct{}
	// latest is nil until a count has succeeded, and after one has failed.
	latest *tally
}

type tally struct {
	waiting, unsettled int
	firstAsked         time.Time
}

func (c *census) Describe(to chan<- *prometheus.Desc) {
	to <- waitingRuns
	to <- oldestWait
	to <- unsettledEffects
}

func (c *census) Collect(to chan<- prometheus.Metric) {
	c.mu.Lock()
	if c.counted == nil {
		c.counted = make(chan struct{})
		go c.refresh(c.counted)
	}
	counted := c.counted
	c.mu.Unlock()
	select {
	case <-counted:
	case <-time.After(censusWait):
	}

	c.mu.Lock()
	latest := c.latest
	c.mu.Unlock()
	if latest == nil {
		return
	}
	oldest := 0.0
	if latest.waiting > 0 {
		oldest = max(time.Since(latest.firstAsked).Seconds(), 0)
	}
	to <- prometheus.MustNewConstMetric(waitingRuns, prometheus.GaugeValue, float64(latest.waiting))
	to <- prometheus.MustNewConstMetric(oldestWait, prometheus.GaugeValue, oldest)
	to <- prometheus.MustNewConstMetric(unsettledEffects, prometheus.GaugeValue, float64(latest.unsettled))
}

func (c *census) refresh(counted chan struct{}) {
	latest, err := c.count()
	if err != nil && c.node.ctx.Err() == nil {
		c.node.config.Logger.Warn("could not count the runs that need a person", "error", err)
	}
	c.mu.Lock()
	c.latest = latest
	c.mu.Unlock()
	close(counted)

	c.node.sleep(censusLife)
	c.mu.Lock()
	c.counted = nil
	c.mu.Unlock()
}

func (c *census) count() (*tally, error) {
	n, sum := c.node, &tally{firstAsked: time.Now()}
	for _, status := range []events.Status{events.StatusWaiting, journal.Unsettled} {
		for filter := (journal.Filter{Status: status, Limit: censusPageRuns}); ; {
			began := time.Now()
			ctx, cancel := context.WithTimeout(n.ctx, censusPageWait)
			page, err := n.store.List(ctx, filter)
			cancel()
			if err != nil {
				return nil, err
			}
			for _, run := range page.Runs {
				sum.add(run, n.config.ApprovalWait)
			}
			if filter.Cursor = page.Next; page.Next == "" {
				break
			}
			n.sleep(censusRest * time.Since(began))
		}
	}
	return sum, nil
}

// add works a wait's start out from its expiry, which is all that a listing has.
func (t *tally) add(run journal.Summary, approvalWait time.Duration) {
	t.unsettled += len(run.Unsettled)
	t.waiting += min(len(run.Pending), 1)
	for _, call := range run.Pending {
		asked := time.UnixMilli(max(call.Expires-approvalWait.Milliseconds(), run.Started.UnixMilli()))
		if asked.Before(t.firstAsked) {
			t.firstAsked = asked
		}
	}
}
