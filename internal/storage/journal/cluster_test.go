package journal

import (
	"slices"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/events"
)

func TestThreeReplicas(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Replicas: 3}, smallPayload)
	if len(f.shards) != 1 {
		t.Errorf("got %d shards, want 1", len(f.shards))
	}
	for _, c := range []struct {
		name string
		test func(*testing.T, *fixture)
	}{
		{"listing", testListing},
		{"one writer", testOneWriter},
		{"lost acknowledgement", testLostAcknowledgement},
		{"long read", testLongRead},
		{"purge", testPurge},
		{"leader lost", testLeaderLost},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, &fixture{f.Store, t, f.ctx, f.servers, f.conn}) })
	}
}

func testLeaderLost(t *testing.T, f *fixture) {
	deliveries, _ := f.queue(patience)
	w := f.run("survivor", header(""))
	leader := slices.IndexFunc(f.servers, func(s *server.Server) bool {
		return s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, w.place().name)
	})
	stopped := make(chan struct{})
	go func() {
		f.servers[leader].Shutdown()
		close(stopped)
	}()
	for going := true; going; w.add(result("r")) {
		select {
		case <-stopped:
			going = false
		default:
		}
	}
	w.add(park(events.WaitHost)).add(wake()).verify()
	for delivery := (Delivery{}); delivery.Sequence != w.last.Sequence; {
		delivery = receive(t, deliveries)
	}
}

func TestThreeReplicasWithStockPayload(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Replicas: 3, MaxBytes: 256 << 10})
	testFullStore(t, f)
	f = openFixture(t, f.servers, Config{Replicas: 3, MaxBytes: 64 << 20})
	f.run("large", header(""), largeResult(3<<20)).verify()
}
