//go:build external && unix

package upgrade_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const loadClients = 6

// load keeps runs under way until finish. Every other one needs an approval.
type load struct {
	*shop
	stopping       atomic.Bool
	clients        sync.WaitGroup
	started, ended atomic.Int64
	// repeats counts the submissions and decisions that had to be made again.
	repeats atomic.Int64
}

func startLoad(s *shop) *load {
	l := &load{shop: s}
	for range loadClients {
		l.clients.Go(func() {
			for !l.stopping.Load() && s.ctx.Err() == nil {
				l.runOne(l.started.Add(1))
				l.ended.Add(1)
			}
		})
	}
	s.t.Cleanup(l.clients.Wait)
	return l
}

func loadID(number int64) string { return fmt.Sprint("load", number) }

func (l *load) runOne(number int64) {
	id := loadID(number)
	program := host.Program{ID: id, Code: paysAround([]string{"pay", "refund"}[number%2], id)}
	approve := host.OnWaiting(func(ctx context.Context, waiting host.Result) {
		for ctx.Err() == nil {
			if _, err := l.Approve(ctx, id, host.Decision{Calls: waiting.PendingCalls(), By: "ann"}); err == nil || ctx.Err() != nil {
				return
			}
			l.repeats.Add(1)
		}
	})
	result := l.Run(l.ctx, program, approve)
	for result.Hash == "" && l.ctx.Err() == nil { // An election outlasted the wait for an acknowledgement.
		l.repeats.Add(1)
		result = l.Run(l.ctx, program, approve)
	}
	if result.Status != events.StatusOK {
		l.t.Errorf("%s ended as %s: %s", id, result.Status, result.Text)
	}
}

// awaitProgress waits for enough runs that every node has had some.
func (l *load) awaitProgress() {
	l.t.Helper()
	goal := l.ended.Load() + 4*loadClients
	eventually(l.t, "runs to end", func() bool { return l.ended.Load() >= goal })
}

// finish checks that every payment was made once and every journal verifies.
func (l *load) finish(url string, others ...string) {
	l.t.Helper()
	l.stopping.Store(true)
	l.clients.Wait()
	var ids []string
	formats, changed := map[int]int{}, 0
	for number := range l.started.Load() {
		ids = append(ids, loadID(number+1))
		j := l.journal(loadID(number + 1))
		formats[j.Header.Format]++
		changed += len(changesOfEngine(j))
	}
	l.wantEffects(paymentsOf(append(ids, others...)...)...)
	run(current, "replay", "--all", "--server", url).want(l.t, 0)
	l.t.Logf("runs by format: %v; changes of engine: %d; repeated requests: %d", formats, changed, l.repeats.Load())
	if formats[1] == 0 || formats[events.Format] == 0 {
		l.t.Error("both releases should have started runs")
	}
}

// roll replaces three released nodes in turn, with one run in a payment and one waiting
// throughout. Settled waits until the next node may go.
func roll(t *testing.T, url string, argsOf func(node int) []string, settled func(*shop)) {
	var nodes []*node
	for i := range 3 {
		nodes = append(nodes, spawnNode(t, released, argsOf(i)...))
	}
	for _, n := range nodes {
		n.ready()
	}
	s := openShop(t, url)
	paying := s.startPaying("paying", paysAround("slowPay", "paying"))
	waiting := s.startWaiting("waiting", paysAround("refund", "waiting"))
	l := startLoad(s)
	for i, old := range nodes {
		settled(s)
		l.awaitProgress()
		old.drain()
		startNode(t, current, argsOf(i)...)
	}
	l.awaitProgress()
	s.release()
	run(current, "approve", "waiting", "--server", url).want(t, 0)
	s.want(paying, events.StatusOK)
	s.want(waiting, events.StatusOK)
	l.finish(url, "paying", "waiting")
}

func TestARollingUpgradeOfNodesBesideOneServerLosesNothing(t *testing.T) {
	url := startNATS(t)
	roll(t, url, func(int) []string { return []string{"--server", url, "--shards", "2"} }, func(*shop) {})
}

func TestARollingUpgradeOfAClusterLosesNothing(t *testing.T) {
	t.Parallel()
	addresses, data := freeAddresses(t, 6), []string{t.TempDir(), t.TempDir(), t.TempDir()}
	clients, routes := addresses[:3], addresses[3:]
	roll(t, "nats://"+strings.Join(clients, ",nats://"), func(i int) []string {
		return []string{
			"--name", fmt.Sprint("n", i), "--data", data[i], "--listen", clients[i],
			"--cluster", routes[i], "--routes", strings.Join(routes, ","), "--cluster-secret", "a secret of this test",
		}
	}, (*shop).awaitThreeCopies)
}

func (s *shop) awaitThreeCopies() {
	s.t.Helper()
	js, err := jetstream.New(s.conn, jetstream.WithDefaultTimeout(time.Second))
	must(s.t, err)
	for _, name := range []string{"FABRIC_CATALOGS", "FABRIC_JOURNAL_0"} {
		eventually(s.t, "three current copies of "+name, func() bool {
			stream, err := js.Stream(context.Background(), name)
			if err != nil {
				return false
			}
			followers := stream.CachedInfo().Cluster.Replicas
			return len(followers) == 2 && followers[0].Current && followers[1].Current
		})
	}
}
