package journal

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// restart replaces the fixture's server with one on the same port and directory.
func (f *fixture) restart() {
	old := f.servers[0]
	port, dir := old.Addr().(*net.TCPAddr).Port, filepath.Dir(old.StoreDir())
	old.Shutdown()
	old.WaitForShutdown()
	f.servers[0] = natstest.Server(f.t, func(o *server.Options) { o.Port, o.StoreDir = port, dir })
}

// finishRuns stores runs of two commits, and acknowledges each one's delivery.
func (f *fixture) finishRuns(name string, count int, deliveries <-chan Delivery) {
	for i := range count {
		w := f.run(fmt.Sprint(name, i), header(""), outcome(events.StatusOK))
		for got := (Delivery{}); got.Key != w.key; {
			got = receive(f.t, deliveries)
			if got.Key.Run != "long" {
				f.Ack(got.Lease)
			}
		}
	}
}

func (f *fixture) consumer(name string) consumerInfo {
	info, err := f.shards[0].consumerInfo(f.ctx, name)
	check(f.t, err)
	return info
}

// awaitRuns returns how many other deliveries came before the last of the runs.
func (f *fixture) awaitRuns(deliveries <-chan Delivery, ids ...string) (others int) {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	for len(wanted) > 0 {
		got := receive(f.t, deliveries)
		if !wanted[got.Key.Run] {
			others++
		}
		delete(wanted, got.Key.Run)
	}
	return others
}

func TestQuickRunsLeaveTheDurableQueueUnwritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	runs, _ := f.queue(patience)
	f.finishRuns("quick", 10, runs)
	if durable := f.consumer(runQueue); durable.Delivered.Consumer != 0 {
		t.Errorf("it made %d deliveries", durable.Delivered.Consumer)
	}
}

func TestARestartDeliversUnfinishedRunsAndFewOthers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	runs, queue := f.queue(patience)
	f.finishRuns("early", 200, runs)
	eventually(t, "the runs are acknowledged", func() bool { return f.consumer(recentQueue).NumAckPending == 0 })
	check(t, queue.tend(f.ctx))
	f.finishRuns("late", 3, runs)
	f.run("unfinished", header("")).wantDelivery(runs, false)
	f.run("woken", header(""), park(events.WaitHost), wake())
	f.awaitRuns(runs, "woken")
	f.awaitRuns(runs, "woken")

	f.restart()
	if others := f.awaitRuns(runs, "unfinished", "woken"); others > 3 {
		t.Errorf("%d finished runs were delivered again", others)
	}
}

func TestALongRunDoesNotHoldTheCheckpointBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	_, first := f.queue(time.Second)
	first.Close()
	finish := func(d Delivery) {
		if d.Key.Run != "long" {
			f.Ack(d.Lease)
		}
	}
	queue, err := f.Queue(f.ctx, time.Second, finish)
	check(t, err)
	f.run("long", header(""))
	const finished = longestLag/2 + 10
	for i := range finished {
		f.run(fmt.Sprint(i), header(""), outcome(events.StatusOK))
	}
	eventually(t, "the checkpoint is past the long run, and near the end", func() bool {
		check(t, queue.tend(f.ctx))
		durable := f.consumer(runQueue)
		return durable.Delivered.Stream+longestLag > 2*finished && durable.AckFloor.Stream == 0
	})
	queue.Close()

	f.restart()
	runs, _ := f.queue(time.Second)
	f.awaitRuns(runs, "long")
}

func TestAnEarlierReleaseSharesTheQueue(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	earlier := openFixture(t, f.servers, Config{})
	earlier.singleServer = false // It knows only the durable queue.
	theirs, theirQueue := earlier.queue(time.Second)
	f.run("theirs", header("")).wantDelivery(theirs, false)
	theirQueue.Close()

	ours, ourQueue := f.queue(time.Second)
	f.Ack(receive(t, ours).Lease) // What they left.
	eventually(t, "the durable queue is empty", func() bool { return f.consumer(runQueue).NumAckPending == 0 })
	check(t, ourQueue.tend(f.ctx))
	f.finishRuns("quick", 100, ours)
	eventually(t, "the runs are acknowledged", func() bool { return f.consumer(recentQueue).NumAckPending == 0 })
	w := f.run("ours", header(""))
	f.awaitRuns(ours, "ours")
	ourQueue.Close()

	theirs, _ = earlier.queue(time.Second)
	if got := receive(t, theirs); got.Key != w.key {
		t.Errorf("after going back, the first delivery is %v", got)
	}
}
