package cluster

import (
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	longestSweepPause  = 10 * time.Minute
	shortestSweepPause = time.Second
	// tombstoneLife is how long a purged run's ID stays taken, so that a late
	// repeat of its submission does not run it again.
	tombstoneLife = 24 * time.Hour

	// forgetCatalogsSubject tells every node that a tenant's catalogs were purged.
	forgetCatalogsSubject = "fabric_catalogs.forget"
)

// retain removes the runs that ended too long ago. Any number of nodes may.
func (n *Node) retain() {
	pause := min(max(n.config.Retention/4, shortestSweepPause), longestSweepPause)
	wait := rand.N(pause)
	// A node inside a command may live for only a moment, so some sweep at once.
	if rand.N(16) == 0 {
		wait = 0
	}
	for ; n.sleep(wait); wait = pause/2 + rand.N(pause) {
		removed, err := n.store.Sweep(n.ctx, n.config.Retention, tombstoneLife)
		if err != nil && n.ctx.Err() == nil {
			n.config.Logger.Warn("could not remove old runs", "error", err)
		}
		if removed > 0 {
			n.config.Logger.Info("removed old runs", "runs", removed)
		}
	}
}

// sleep returns false if the node stopped first.
func (n *Node) sleep(wait time.Duration) bool {
	select {
	case <-n.ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

func (n *Node) forgetCatalogs(msg *nats.Msg) { n.catalogs.Forget(string(msg.Data)) }
