package journal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestAppendAndRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 2})
	w := f.run("r", header(""))
	opening := w.last
	w.verify()
	w.add(intent("pay")).add(result("<paid> & é"), outcome(events.StatusOK)).verify()

	first, err := f.First(f.ctx, w.key)
	check(t, err)
	last, err := f.Tail(f.ctx, w.key)
	check(t, err)
	for _, c := range []struct {
		record Record
		want   Position
	}{{first, opening}, {last, w.last}} {
		if got := (Position{Sequence: c.record.Sequence, Hash: events.Hash(c.record.Data), Bytes: len(c.record.Data)}); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
	for after, want := range map[uint64]int{opening.Sequence: 2, w.last.Sequence: 0} {
		count := 0
		for _, err := range f.Read(f.ctx, w.key, after) {
			check(t, err)
			count++
		}
		if count != want {
			t.Errorf("read %d commits after %d, want %d", count, after, want)
		}
	}

	absent := f.runOf(Key{Tenant: "other", Run: "r"})
	wantError(t, absent.readError(), ErrNotFound)
	_, err = f.Tail(f.ctx, absent.key)
	wantError(t, err, ErrNotFound)
	_, err = f.First(f.ctx, absent.key)
	wantError(t, err, ErrNotFound)
}

func TestRunIDsStayText(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	ids := []string{"a", "A", "a.c", "*", ">", "a b", "%2E", ".", "c.purged", strings.Repeat("é", wire.MaxIDBytes/2)}
	for _, id := range ids {
		f.runOf(Key{Tenant: strings.Repeat("t", 64), Run: id}, header(id), largeResult(9000)).verify()
	}
	if got := f.listAll(Filter{}); len(got) != len(ids) || got[0] != ids[len(ids)-1] {
		t.Errorf("listed %q", got)
	}
	for _, key := range []Key{{Tenant: "*", Run: "r"}, {Tenant: "a.b", Run: "r"}, {Tenant: "", Run: "r"}, {Tenant: "acme", Run: ""}, {Tenant: "acme", Run: "a\r\nb"}, {Tenant: "acme", Run: strings.Repeat("x", 5000)}} {
		if err := f.runOf(key).try(header("")); err == nil || !strings.Contains(err.Error(), "must be") {
			t.Errorf("%.40q: got %v", key, err)
		}
	}
}

func TestOneWriter(t *testing.T) {
	t.Parallel()
	testOneWriter(t, newFixture(t, Config{Shards: 2}, smallPayload))
}

func testOneWriter(t *testing.T, f *fixture) {
	stores := make([]*Store, 6)
	for i := range stores {
		var err error
		stores[i], err = OpenExisting(f.ctx, natstest.Connect(t, f.servers[i%len(f.servers)]))
		check(t, err)
	}
	w := f.run("raced")
	for round := range 30 {
		var racers sync.WaitGroup
		winners := make(chan Position, len(stores))
		for i, store := range stores {
			// The racers differ in subject, and some write parts.
			commit := w.next([]events.Event{intent("pay"), wake(), park(events.WaitHost), largeResult(5000)}[(i+round)%4])
			if round == 0 {
				commit = w.next(header(fmt.Sprint(i)))
			}
			commit.Writer = fmt.Sprint(i)
			racers.Go(func() {
				if position, err := store.Append(f.ctx, w.key, w.last.Sequence, commit); err == nil {
					winners <- position
				} else if !errors.Is(err, ErrFenced) {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		if len(winners) != 1 {
			t.Fatalf("round %d had %d winners", round, len(winners))
		}
		w.last, w.number = <-winners, w.number+1
	}
	w.verify()
	named := 0
	for _, m := range w.stored(anyCommit) {
		head, _ := parseStub(m.Data)
		named += head.Parts.Count
	}
	if parts := len(w.stored(anyPart)); parts != named {
		t.Errorf("%d parts are stored, and the winners name %d", parts, named)
	}
}

func TestAppendingAgainFindsTheSameCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	w := f.run("r")
	for _, event := range []events.Event{header(""), result("small"), largeResult(20_000)} {
		after, commit := w.last.Sequence, w.next(event)
		want := w.add(event).last
		w.add(intent("later"))
		got, err := f.Append(f.ctx, w.key, after, commit)
		if err != nil || got != want {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		commit.Writer = "b"
		_, err = f.Append(f.ctx, w.key, after, commit)
		wantError(t, err, ErrFenced)
	}
	w.verify()
}

// lossyLink cuts the connection in place of delivering the next acknowledgement.
type lossyLink struct {
	net.Conn
	armed *atomic.Bool
}

func (l lossyLink) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return lossyLink{conn, l.armed}, err
}

func (l lossyLink) Read(buffer []byte) (int, error) {
	n, err := l.Conn.Read(buffer)
	if text := string(buffer[:n]); strings.Contains(text, `"stream":"FABRIC`) && !strings.Contains(text, "error") && l.armed.CompareAndSwap(true, false) {
		_ = l.Close()
		return 0, net.ErrClosed
	}
	return n, err
}

func TestLostAcknowledgement(t *testing.T) {
	t.Parallel()
	testLostAcknowledgement(t, newFixture(t, Config{Shards: 1}, smallPayload))
}

func testLostAcknowledgement(t *testing.T, f *fixture) {
	var armed atomic.Bool
	store, err := OpenExisting(f.ctx, natstest.Connect(t, f.servers[0], nats.SetCustomDialer(lossyLink{armed: &armed})))
	check(t, err)
	w := (&fixture{Store: store, t: t, ctx: f.ctx}).run("lossy")
	for _, event := range []events.Event{header(""), intent("pay"), largeResult(9000)} {
		armed.Store(true)
		if w.add(event); armed.Load() {
			t.Fatal("no acknowledgement was lost")
		}
	}
	w.verify()
}

func TestAppendEndsWithItsContext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	w := f.run("r", header(""))
	f.servers[0].Shutdown()
	ctx, cancel := context.WithTimeout(f.ctx, 50*time.Millisecond)
	defer cancel()
	_, err := f.Append(ctx, w.key, w.last.Sequence, w.next(intent("pay")))
	wantError(t, err, context.DeadlineExceeded)
	f.conn.Close()
	wantError(t, w.try(intent("pay")), nats.ErrConnectionClosed)
}

func TestLargestResultWithStockPayload(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	f.run("r", header(""), largeResult(events.MaxResultBytes), outcome(events.StatusOK)).verify()
}

func TestCommitsAroundThePartSize(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	w := f.run("r", header(""))
	for _, size := range []int{f.partBytes - 1, f.partBytes, f.partBytes + 1, 2 * f.partBytes, 40 * f.partBytes} {
		empty, err := w.next(largeResult(0)).Encode()
		check(t, err)
		if w.add(largeResult(size - len(empty))); w.last.Bytes != size {
			t.Fatalf("the commit has %d bytes, want %d", w.last.Bytes, size)
		}
	}
	w.verify()
}

func TestMissingPartIsDamage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	for lost := range 3 {
		w := f.run(fmt.Sprint(lost), header(""), largeResult(2*f.partBytes))
		check(t, w.place().erase(f.ctx, w.stored(anyPart)[lost].Sequence))
		damage, _ := errors.AsType[*events.DamageError](w.readError())
		if want := (events.DamageError{Commit: 2, Problem: fmt.Sprintf("part %d of its 3 is missing", lost+1)}); damage == nil || *damage != want {
			t.Errorf("got %v, want %v", damage, want)
		}
	}
}

func TestLongRead(t *testing.T) {
	t.Parallel()
	testLongRead(t, newFixture(t, Config{Shards: 1}))
}

func testLongRead(t *testing.T, f *fixture) {
	w, neighbour := f.run("long", header("")), f.run("long2", header(""))
	for i := range 150 {
		w.add(result("r"))
		if i%10 == 0 {
			neighbour.add(result("n"))
			w.verify() // At once, while a replica may lag.
		}
	}
	run := w.place()
	eventually(t, "one consumer reads several batches", func() bool {
		burst, _ := run.burst(f.ctx, span{filter: run.prefix + anyCommit, to: endOfStream})
		return len(burst) == w.number
	})
	for range 10 { // More than one burst holds.
		w.add(largeResult(f.partBytes - 300))
	}
	w.verify()

	// Readers hold no consumer while they are in the loop's body.
	var nest func(depth int)
	nest = func(depth int) {
		for _, err := range f.Read(f.ctx, neighbour.key, 0) {
			check(t, err)
			if depth > 0 {
				nest(depth - 1)
			}
			break
		}
	}
	nest(maxReadConsumers + 1)
	ctx, cancel := context.WithTimeout(f.ctx, 8*time.Second) // Before they would expire.
	defer cancel()
	eventually(t, "the consumers are deleted", func() bool {
		info, err := w.place().info(ctx)
		check(t, err)
		return info.State.Consumers == 0
	})
}

func TestFullStoreRefusesAndDamagesNothing(t *testing.T) {
	t.Parallel()
	testFullStore(t, newFixture(t, Config{MaxBytes: 256 << 10}))
}

func testFullStore(t *testing.T, f *fixture) {
	old, w := f.run("old", header(""), largeResult(2000), outcome(events.StatusOK)), f.run("filler", header(""))
	for _, size := range []int{30_000, 2000, 0} {
		var err error
		for err == nil {
			err = w.try(largeResult(size))
		}
		wantError(t, err, ErrFull)
	}
	wantError(t, f.run("new").try(header(strings.Repeat("c", 200))), ErrFull)
	old.verify()
	w.verify()
	room, err := f.Room(f.ctx)
	if used, limit := room.Fullest.Used, room.Fullest.Limit; err != nil || !room.Closed || limit != 240<<10 || used > limit || used < limit-1000 {
		t.Errorf("got %+v, %v", room, err)
	}
	check(t, f.Purge(f.ctx, old.key))
	wantError(t, old.readError(), ErrPurged)
	w.add(outcome(events.StatusOK)).verify()
}

func FuzzStoredText(f *testing.F) {
	f.Add("fabric_store.0.acme.r%2E1.c.step._.outcome.ok", []byte(`{"commit":12,"writer":"a"}`))
	f.Add("fabric_store.0.acme.%.c.purged", []byte(`{"commit":2,"parts":{"id":"A","count":2}}`))
	f.Add("AQI", []byte(`{"commit":99999999999999999999,"parts":`))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		if found, ok := parseSubject(text); ok && found.key.Check() != nil {
			t.Errorf("accepted the key %q", found.key)
		}
		if positions, err := decodeCursor(text, 2); err == nil && len(positions) != 2 {
			t.Errorf("decoded %v", positions)
		}
		if _, ok := parseStub(data); commitNumber(data) < 0 || !ok && commitHash(data) != events.Hash(data) {
			t.Errorf("misread %q", data)
		}
	})
}
