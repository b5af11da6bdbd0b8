package journal

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A durable consumer syncs a file for nearly every delivery and acknowledgement,
// which on a single server costs as much as the journal does. So there, nodes take
// runs from a second consumer, in memory, and the durable one is its checkpoint:
//
//   - The one in memory starts after what the durable one has delivered, so the two
//     always cover every unfinished run. A node makes it again after NATS restarts.
//   - The durable one has no subscriber, and so writes nothing. Now and then it is
//     moved past what has been acknowledged.
//   - Nodes also subscribe to the durable one while it holds runs from before that
//     start, and to let it catch up past a long run, which it can remember alone.
//
// Earlier releases know only the durable one, which is a whole queue by itself.
const (
	recentQueue = "fabric_recent"
	tendEvery   = 5 * time.Second
	// tendAgain follows a failure, such as on a server that is still starting.
	tendAgain = 100 * time.Millisecond
	// leaveTimeout bounds the checkpoint of a node that is leaving.
	leaveTimeout = 250 * time.Millisecond
	// The checkpoint moves once it is checkpointStep messages behind. With longestLag,
	// that bounds how many runs a restart delivers again on a shard.
	checkpointStep = 32
	longestLag     = 2048
)

// recent is a Queue's care of the consumers in memory.
type recent struct {
	// floors has each shard's acknowledgements at the last look.
	floors []atomic.Uint64
	// created is when the youngest of them was made, in Unix nanoseconds.
	// What was stored earlier may have been delivered before.
	created atomic.Int64
	stop    context.CancelFunc
}

// startTending takes the connection's notices first, so that it misses no restart.
func (q *Queue) startTending(ctx context.Context) error {
	conn := q.store.client.conn
	reconnected := conn.StatusChanged(nats.CONNECTED)
	tending, stop := context.WithCancel(context.Background())
	q.recent = &recent{floors: make([]atomic.Uint64, len(q.store.shards)), stop: stop}
	if err := q.tend(ctx); err != nil {
		stop()
		conn.RemoveStatusListener(reconnected)
		return err
	}
	go func() {
		defer conn.RemoveStatusListener(reconnected)
		for wait := tendEvery; !conn.IsClosed(); {
			select {
			case <-reconnected:
			case <-time.After(wait):
			case <-tending.Done():
				return
			}
			ctx, cancel := context.WithTimeout(tending, tendEvery)
			if wait = tendEvery; q.tend(ctx) != nil {
				wait = tendAgain
			}
			cancel()
		}
	}()
	return nil
}

// stopTending leaves a checkpoint, since a command's node may not live to its next.
func (q *Queue) stopTending() {
	q.recent.stop()
	if q.store.client.conn.IsConnected() {
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		_ = q.tend(ctx) // A stale checkpoint only means more deliveries.
	}
}

func (q *Queue) tend(ctx context.Context) error {
	var durable atomic.Bool
	err := inParallel(len(q.store.shards), func(i int) error {
		needed, err := q.tendShard(ctx, i)
		if needed {
			durable.Store(true)
		}
		return err
	})
	// If in doubt, the durable queue is enough.
	return cmp.Or(q.want(runQueue, durable.Load() || err != nil), err)
}

// tendShard reports whether the shard's durable consumer needs subscribers.
func (q *Queue) tendShard(ctx context.Context, i int) (needed bool, err error) {
	shard := q.store.shards[i]
	memory, memoryErr := shard.consumerInfo(ctx, recentQueue)
	if memoryErr != nil && !hasCode(memoryErr, codeNoConsumer) {
		return false, memoryErr
	}
	durable, err := shard.consumerInfo(ctx, runQueue)
	if hasCode(err, codeNoConsumer) { // It goes when a store is repaired.
		if err = shard.putConsumer(ctx, shard.queueConfig(runQueue, q.lease, anyHeader, anyWake)); err == nil {
			durable, err = shard.consumerInfo(ctx, runQueue)
		}
	}
	if err != nil {
		return false, err
	}
	if memoryErr != nil || memory.Config.AckWait != durable.Config.AckWait {
		config := shard.queueConfig(recentQueue, durable.Config.AckWait, anyHeader, anyWake)
		config.MemoryStorage, config.DeliverPolicy = true, jetstream.DeliverByStartSequencePolicy
		config.OptStartSeq = cmp.Or(memory.Config.OptStartSeq, durable.Delivered.Stream+1)
		refusal := shard.putConsumer(ctx, config) // Another node may have made it, with another start.
		if memory, err = shard.consumerInfo(ctx, recentQueue); err != nil {
			return false, cmp.Or(refusal, err)
		}
	}
	if created := memory.Created.UnixNano(); created > q.recent.created.Load() {
		q.recent.created.Store(created)
	}

	done, saved := memory.floor(), durable.Delivered.Stream
	stuck := q.recent.floors[i].Swap(done) == done
	switch {
	case durable.floor()+1 < memory.Config.OptStartSeq && durable.NumAckPending+durable.NumPending > 0:
		return true, nil
	case done >= saved+checkpointStep:
		reset := apiRequest("CONSUMER.RESET."+shard.name+"."+runQueue, map[string]uint64{"seq": done + 1}, slowTry)
		return false, shard.client.call(ctx, reset, &response{})
	}
	return stuck && memory.Delivered.Stream > saved+longestLag, nil
}

// floor is the sequence up to which the consumer has nothing left to deliver.
func (c consumerInfo) floor() uint64 {
	if c.NumAckPending == 0 {
		return c.Delivered.Stream
	}
	return c.AckFloor.Stream
}
