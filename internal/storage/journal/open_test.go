package journal

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestRacingOpensAgree(t *testing.T) {
	t.Parallel()
	for _, replicas := range []int{1, 3} {
		servers := []*server.Server{natstest.Server(t)}
		if replicas > 1 {
			servers = natstest.Cluster(t, replicas)
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		_, err := OpenExisting(ctx, natstest.Connect(t, servers[0]))
		wantError(t, err, ErrNoStore)

		stores := make([]*Store, 4)
		var racers sync.WaitGroup
		for i := range stores {
			conn := natstest.Connect(t, servers[i%replicas])
			racers.Go(func() {
				var err error
				if stores[i], err = Open(ctx, conn, Config{Replicas: replicas, Shards: i + 1}); err != nil {
					t.Error(err)
				}
			})
		}
		if racers.Wait(); t.Failed() {
			return
		}
		w := (&fixture{Store: stores[0], t: t, ctx: ctx}).run("r", header(""))
		for _, w.f.Store = range stores {
			if got, want := len(w.f.shards), len(stores[0].shards); got != want {
				t.Errorf("one store has %d shards, and another %d", got, want)
			}
			w.verify()
		}
	}
}

func TestOpenFinishesAStoreLeftHalfMade(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 3})
	check(t, f.client.call(f.ctx, apiRequest("STREAM.DELETE."+f.shards[2].name, nil, slowTry), &response{}))
	_, err := OpenExisting(f.ctx, f.conn)
	wantError(t, err, ErrNoStore)
	f = openFixture(t, f.servers, Config{})
	if missing, err := f.missingShards(f.ctx); len(f.shards) != 3 || len(missing) > 0 || err != nil {
		t.Errorf("got %d shards, %d missing, %v", len(f.shards), len(missing), err)
	}
}

func TestChangingTheSizeLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	w := f.run("r", header(""), largeResult(100_000))
	for _, c := range []struct{ maxBytes, want int64 }{{0, 0}, {16 << 20, 15 << 20}, {0, 15 << 20}, {32 << 20, 30 << 20}} {
		room, err := openFixture(t, f.servers, Config{MaxBytes: c.maxBytes}).Room(f.ctx)
		if err != nil || room.Fullest.Limit != c.want || room.Fullest.Used < 100_000 {
			t.Errorf("with %d: got %+v, %v; want a limit of %d", c.maxBytes, room, err, c.want)
		}
	}
	if _, err := Open(f.ctx, f.conn, Config{MaxBytes: 64 << 10}); err == nil || !strings.Contains(err.Error(), "higher limit") {
		t.Errorf("got %v", err)
	}
	w.verify()
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn := natstest.Connect(t, natstest.Server(t))
	for config, want := range map[Config]string{
		{Replicas: -1}:      "replicas must be",
		{Shards: 1000}:      "shards must be",
		{MaxBytes: -1}:      "size limit must be",
		{Replicas: 3}:       "non-clustered",
		{MaxBytes: 1 << 60}: "insufficient storage",
	} {
		if _, err := Open(ctx, conn, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
	plain := natstest.Server(t, func(opts *server.Options) { opts.JetStream = false })
	if _, err := Open(ctx, natstest.Connect(t, plain), Config{}); err == nil || !strings.Contains(err.Error(), "no JetStream") {
		t.Errorf("got %v", err)
	}
}

func TestAStoreThatWasInUseIsNotMendedInSilence(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"FABRIC_JOURNAL_2", catalogStream} {
		f := newFixture(t, Config{Shards: 3})
		check(t, f.PutCatalog(f.ctx, "acme", []byte("{}")))
		check(t, f.client.call(f.ctx, apiRequest("STREAM.DELETE."+name, nil, slowTry), &response{}))
		_, err := Open(f.ctx, f.conn, Config{})
		if wantError(t, err, ErrLost); !strings.Contains(err.Error(), "nats stream add "+name) {
			t.Errorf("got %v", err)
		}
		check(t, Mend(f.ctx, f.conn))
		if shards := openFixture(t, f.servers, Config{}).shards; len(shards) != 3 {
			t.Errorf("without %s, the store came back with %d shards", name, len(shards))
		}
	}
}

func TestAnAccountsLimitsLeaveNoStoreThatCannotBeFinished(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		refused, retried Config
		says             string
		shards           int
	}{
		{Config{Shards: 32}, Config{Shards: 4}, "needs 33 streams", 4},
		{Config{Shards: 10}, Config{}, "allows 10 more", 9},
		{Config{Shards: 4, MaxBytes: 32 << 20}, Config{MaxBytes: 8 << 20}, "insufficient storage", 4},
	} {
		srv := natstest.Server(t)
		limits := server.JetStreamAccountLimits{MaxStreams: 10, MaxStore: 16 << 20, MaxMemory: -1, MaxConsumers: -1}
		check(t, srv.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": limits}))
		if _, err := Open(t.Context(), natstest.Connect(t, srv), c.refused); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v, want %q", c.refused, err, c.says)
		}
		f := openFixture(t, []*server.Server{srv}, c.retried)
		if f.run("r", header("")).verify(); len(f.shards) != c.shards {
			t.Errorf("%+v: got %d shards, want %d", c.retried, len(f.shards), c.shards)
		}
	}
}
