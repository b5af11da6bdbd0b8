package cluster

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/internal/journal"
)

const (
	// queueWorkers deal with deliveries at once, and maxQueuedWork wait for them.
	// A delivery past that is dropped, and comes again.
	queueWorkers  = 256
	maxQueuedWork = 32_768
	// busyDelay is about how long a run waits for which this node had no room.
	busyDelay = 400 * time.Millisecond
)

// queues is the node's share of the runs that need an owner, and of the parked ones.
type queues struct {
	mu          sync.Mutex
	runs, parks *journal.Queue
	full        bool

	pending map[workKey]bool
	backlog []work
	workers int
}

type workKey struct {
	run      journal.Key
	sequence uint64
}

type work struct {
	key workKey
	do  func()
}

func (n *Node) joinQueues(ctx context.Context) error {
	var runs, parks *journal.Queue
	var group errgroup.Group
	group.Go(func() (err error) {
		runs, err = n.store.Queue(ctx, n.config.Lease, n.actors.Deliver)
		return err
	})
	group.Go(func() (err error) {
		parks, err = n.store.Parks(ctx, func(park journal.Delivery) {
			n.queues.work(park.Key, park.Sequence, func() { n.reviewPark(park) })
		})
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

// work has a worker deal with a delivery, unless an earlier copy is still waiting.
func (q *queues) work(run journal.Key, sequence uint64, do func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := workKey{run, sequence}
	if q.pending[key] || len(q.backlog) >= maxQueuedWork {
		return
	}
	if q.pending == nil {
		q.pending = map[workKey]bool{}
	}
	q.pending[key] = true
	q.backlog = append(q.backlog, work{key, do})
	if q.workers < queueWorkers {
		q.workers++
		go func() {
			for next, more := q.next(); more; next, more = q.next() {
				next.do()
			}
		}()
	}
}

func (q *queues) next() (next work, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.backlog) == 0 {
		q.workers--
		q.backlog, q.pending = nil, nil
		return work{}, false
	}
	next, q.backlog = q.backlog[0], q.backlog[1:]
	delete(q.pending, next.key)
	return next, true
}
