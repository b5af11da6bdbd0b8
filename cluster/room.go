package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const storeCheckEvery = 2 * time.Second

// room is what the node last saw of the store.
type room struct {
	mu        sync.Mutex
	last      journal.Room
	oldServer bool
}

func (r *room) ratio() float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last.Fullest.Ratio()
}

func (n *Node) watchRoom() {
	for n.sleep(storeCheckEvery) {
		ctx, cancel := context.WithTimeout(n.ctx, storeCheckEvery)
		_ = n.checkStore(ctx) // It logs what has changed.
		cancel()
	}
}

// checkStore returns nil if the store takes commits and new runs.
func (n *Node) checkStore(ctx context.Context) error {
	latest, unanswered := n.store.Room(ctx)
	failing, r := n.store.Health(), &n.room
	r.mu.Lock()
	defer r.mu.Unlock()
	old := errors.Is(failing, journal.ErrOldServer)
	if old && !r.oldServer {
		n.config.Logger.Error("storing nothing until NATS is upgraded", "error", failing)
	}
	if r.oldServer = old; old {
		return failing
	}
	if unanswered != nil {
		return fmt.Errorf("the journal store does not answer: %w", unanswered)
	}
	if latest.Fullest.Closed() && !r.last.Fullest.Closed() {
		n.config.Logger.Error("the journal store is nearly full, so new runs are refused",
			"used", latest.Fullest.Used, "limit", latest.Fullest.Limit, "everyShard", latest.Closed)
	}
	if r.last = latest; latest.Closed {
		return journal.ErrFull
	}
	return failing
}
