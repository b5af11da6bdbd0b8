package cluster

import (
	"context"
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

	roomCheckEvery = 2 * time.Second
	// reservePercent of the store is kept for the runs that have started.
	reservePercent = 10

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

func (n *Node) watchRoom() {
	for wait := roomCheckEvery / 10; n.sleep(wait); wait = roomCheckEvery {
		ctx, cancel := context.WithTimeout(n.ctx, roomCheckEvery)
		_ = n.checkRoom(ctx) // The last answer stands.
		cancel()
	}
}

func (n *Node) checkRoom(ctx context.Context) error {
	used, limit, err := n.store.Room(ctx)
	if err != nil {
		return err
	}
	full := limit > 0 && used > limit/100*(100-reservePercent)
	if was := n.storeFull.Swap(full); full && !was {
		n.config.Logger.Error("the journal store is nearly full, so new runs are refused", "used", used, "limit", limit)
	}
	return nil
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
