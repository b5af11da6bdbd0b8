package journal

import (
	"fmt"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

func (f *fixture) queue(lease time.Duration) (<-chan Delivery, *Queue) {
	f.t.Helper()
	deliveries := make(chan Delivery, storedRuns)
	queue, err := f.Queue(f.ctx, lease, func(d Delivery) { deliveries <- d })
	check(f.t, err)
	f.t.Cleanup(queue.Close)
	check(f.t, f.conn.Flush())
	return deliveries, queue
}

func (w *writer) wantDelivery(from <-chan Delivery, redelivered bool) Lease {
	w.f.t.Helper()
	got := receive(w.f.t, from)
	if got.Key != w.key || got.Sequence != w.last.Sequence || (got.Repeats > 0) != redelivered {
		w.f.t.Fatalf("got %v, want %v at %d, redelivered: %t", got, w.key, w.last.Sequence, redelivered)
	}
	return got.Lease
}

func TestQueuesDeliverHeadersWakesAndParks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 4})
	w := f.run("early.run", header("c"))
	runs, _ := f.queue(patience)
	parks := make(chan Delivery, 8)
	_, err := f.Parks(f.ctx, func(d Delivery) { parks <- d })
	check(t, err)

	f.Release(w.wantDelivery(runs, true)) // An earlier queue may have delivered it.
	f.Ack(w.wantDelivery(runs, true))
	w.add(intent("pay")).add(park(events.WaitApproval))
	f.Delay(w.wantDelivery(parks, false), 20*time.Millisecond)
	f.Ack(w.wantDelivery(parks, true))
	w.add(wake(), park(events.WaitHost))
	f.Ack(w.wantDelivery(runs, false))
	f.Ack(w.wantDelivery(parks, false))
	f.Ack(w.add(wake(), outcome(events.StatusCancelled)).wantDelivery(runs, false))
	eventually(t, "the run has left the queue", func() bool {
		info, err := w.place().consumerInfo(f.ctx, recentQueue)
		return err == nil && info.AckFloor.Stream == w.last.Sequence
	})
}

func TestLeaseRunsOutUnlessRenewed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	_, first := f.queue(time.Hour)
	first.Close()
	runs, _ := f.queue(time.Second)
	held := f.run("held", header("")).wantDelivery(runs, false)
	dropped := f.run("dropped", header(""))
	dropped.wantDelivery(runs, false)
	for len(runs) == 0 && f.ctx.Err() == nil {
		f.Renew(held)
		time.Sleep(10 * time.Millisecond)
	}
	dropped.wantDelivery(runs, true)
}

func TestPausedQueueLeavesRunsToOthers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	runs, queue := f.queue(patience)
	queue.Pause()
	queue.Pause()
	others, other := f.queue(patience)
	// More than JetStream's default allows to be unacknowledged on a shard.
	for i := range 1100 {
		f.run(fmt.Sprint(i), header("")).wantDelivery(others, false)
	}
	other.Close()
	other.Resume()
	check(t, f.conn.Flush())
	w := f.run("later", header(""))
	queue.Resume()
	queue.Resume()
	if got := receive(t, runs); got.Key != w.key || len(others) > 0 {
		t.Errorf("got %v, and the closed queue %d more", got, len(others))
	}
}

func TestALeaseRunsOutAmidASteadyFlowOfDelays(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	runs, _ := f.queue(500 * time.Millisecond)
	delayed := f.run("delayed", header("")).wantDelivery(runs, false)
	f.Delay(delayed, time.Hour)
	dropped := f.run("dropped", header(""))
	dropped.wantDelivery(runs, false)
	sent := f.conn.Stats().OutMsgs
	delays := uint64(0)
	for ; len(runs) == 0 && f.ctx.Err() == nil; delays++ {
		f.Delay(delayed, time.Hour)
		time.Sleep(time.Millisecond)
	}
	dropped.wantDelivery(runs, true)
	if sent = f.conn.Stats().OutMsgs - sent; sent >= delays {
		t.Errorf("%d delays left one by one", delays)
	}
}
