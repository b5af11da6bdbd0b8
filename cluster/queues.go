package cluster

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// queues is the node's share of the runs that need an owner, and of the parked ones.
type queues struct {
	mu          sync.Mutex
	runs, parks *journal.Queue
	full        bool

	// Reviews have their own workers, since one may wait a second for a pool.
	leases, reviews backlog
}

func (n *Node) joinQueues(ctx context.Context) error {
	var runs, parks *journal.Queue
	var group errgroup.Group
	group.Go(func() (err error) {
		runs, err = n.store.Queue(ctx, n.config.Lease, n.takeLease)
		return err
	})
	group.Go(func() (err error) {
		parks, err = n.store.Parks(ctx, n.takePark)
		return err
	})
	err := group.Wait()
	q := &n.queues
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.runs, q.parks = runs, parks; q.full && runs != nil {
		runs.Pause()
	}
	return err
}

func (q *queues) setFull(full bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch q.full = full; {
	case q.runs == nil:
	case full:
		q.runs.Pause()
	default:
		q.runs.Resume()
	}
}

func (q *queues) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, queue := range []*journal.Queue{q.runs, q.parks} {
		if queue != nil {
			queue.Close()
		}
	}
}
