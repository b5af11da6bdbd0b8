package cluster

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	roomCheckEvery = 2 * time.Second
	// reservePercent of the store is kept for the runs that have started.
	reservePercent = 10
	// firstAllowance spares a node's first small runs a look at the store.
	firstAllowance = 64 << 10
	// runOverhead is about what a run stores beyond its program and payloads.
	runOverhead = 2 << 10
)

// room keeps new runs from taking the space that started ones need.
type room struct {
	full atomic.Bool
	// allowance is how much more may be admitted before the store is asked again.
	// It is a fraction of what is free, since other nodes admit runs too.
	allowance atomic.Int64
	// unstored is what has been admitted and may not show in the store yet.
	unstored atomic.Int64
	asking   sync.Mutex
}

// reserveRoom admits a new run of that size, or returns journal.ErrFull. Call
// stored once its header is, or never will be.
func (n *Node) reserveRoom(ctx context.Context, size int64) (stored func(), err error) {
	size += runOverhead
	if n.room.full.Load() {
		return nil, journal.ErrFull
	}
	if n.room.allowance.Add(-size) < 0 {
		n.room.asking.Lock()
		defer n.room.asking.Unlock()
		free, err := n.checkRoom(ctx)
		if err != nil {
			return nil, err
		}
		if size > free {
			return nil, journal.ErrFull
		}
		n.room.allowance.Add(-size)
	}
	n.room.unstored.Add(size)
	return func() { n.room.unstored.Add(-size) }, nil
}

func (n *Node) watchRoom() {
	for n.sleep(roomCheckEvery) {
		ctx, cancel := context.WithTimeout(n.ctx, roomCheckEvery)
		_, _ = n.checkRoom(ctx) // The last answer stands.
		cancel()
	}
}

// checkRoom returns how many bytes are left for new runs.
func (n *Node) checkRoom(ctx context.Context) (free int64, err error) {
	unstored := n.room.unstored.Load()
	used, limit, err := n.store.Room(ctx)
	if err != nil {
		return 0, err
	}
	free = math.MaxInt64
	if limit > 0 {
		free = limit/100*(100-reservePercent) - used
	}
	if was := n.room.full.Swap(free <= 0); free <= 0 && !was {
		n.config.Logger.Error("the journal store is nearly full, so new runs are refused", "used", used, "limit", limit)
	}
	free -= unstored
	n.room.allowance.Store(free / 4)
	return free, nil
}
