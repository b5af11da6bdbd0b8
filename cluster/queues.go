package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/actors"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/journal"
	"github.com/fabricfleet/fabric/internal/plainjson"
	"github.com/fabricfleet/fabric/internal/wire"
)

const (
	// queueWorkers deal with deliveries at once, and maxQueuedWork wait for them.
	// A delivery past that is dropped, and comes again.
	queueWorkers  = 256
	maxQueuedWork = 32_768
	// busyDelay is about how long a run waits for which this node had no room.
	busyDelay = 400 * time.Millisecond

	// A parked run that waits for a pool or an engine is looked at again after a
	// quarter of its wait so far, within these bounds.
	firstReview = 500 * time.Millisecond
	lastReview  = 30 * time.Second
	// parkReview lets the queue forget the park of a run that has moved on.
	parkReview = 6 * time.Hour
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

// routeLease finds the owner of a run from the queue, or becomes it.
func (n *Node) routeLease(request actors.Request) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	switch err := n.route(ctx, request); {
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrPurged):
		n.store.Ack(request.Lease.Subject)
	case errors.Is(err, actors.ErrBusy):
		n.store.Delay(request.Lease.Subject, busyDelay/2+rand.N(busyDelay))
	case errors.Is(err, actors.ErrClosed):
		n.store.Release(request.Lease.Subject)
	}
}

// reviewPark wakes a parked run whose wait is over, and else says when to look again.
func (n *Node) reviewPark(delivery journal.Delivery) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	tail, err := n.tail(ctx, delivery.Key)
	if err != nil && !errors.Is(err, journal.ErrNotFound) && !errors.Is(err, journal.ErrPurged) {
		n.store.Delay(delivery.Lease, firstReview)
		return
	}
	park := tail.Last.Park
	if park == nil || tail.Sequence != delivery.Sequence {
		n.store.Ack(delivery.Lease)
		return
	}

	request := actors.Request{Tenant: delivery.Key.Tenant, Run: delivery.Key.Run}
	left := time.Until(time.UnixMilli(park.Expires))
	again := min(max(time.Since(time.UnixMilli(tail.Last.At))/4, firstReview), lastReview)
	// The next review makes up for a request that fails.
	switch {
	case left <= 0:
		_ = n.route(ctx, request)
		left = firstReview
	case park.For == events.WaitEngine:
		_ = n.config.Conn.Publish(engineSubject(park.Engine), plainjson.MustMarshal(request))
	case park.For == events.WaitHost && park.Pool != "":
		if host := actors.AskPool(ctx, n.courier, request.Tenant, park.Pool); host != nil {
			request.Attach = &wire.Attach{ID: request.Run, Host: *host}
			_ = n.route(ctx, request)
		}
	default:
		again = parkReview
	}
	n.store.Delay(delivery.Lease, min(left, again))
}

// engineSubject reaches one of the nodes that have an engine.
func engineSubject(engine string) string { return "fabric_engine." + events.Hash([]byte(engine)) }

func (n *Node) takeEngineOffer(msg *nats.Msg) {
	var request actors.Request
	if json.Unmarshal(msg.Data, &request) == nil {
		n.reroute(request)
	}
}
