package journal

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const patience = time.Minute

// fixture is a store on real servers, whose helpers fail the test on any error.
type fixture struct {
	*Store
	t       testing.TB
	ctx     context.Context
	servers []*server.Server
	conn    *nats.Conn
}

func newFixture(t testing.TB, config Config, changes ...func(*server.Options)) *fixture {
	t.Helper()
	if config.Replicas > 1 {
		return openFixture(t, natstest.Cluster(t, config.Replicas, changes...), config)
	}
	return openFixture(t, []*server.Server{natstest.Server(t, changes...)}, config)
}

func openFixture(t testing.TB, servers []*server.Server, config Config) *fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
	t.Cleanup(cancel)
	conn := natstest.Connect(t, servers[0])
	store, err := Open(ctx, conn, config)
	check(t, err)
	return &fixture{store, t, ctx, servers, conn}
}

func smallPayload(opts *server.Options) { opts.MaxPayload = 4 << 10 }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return value
}

// eventually is for changes on the server, which gives no signal of them.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never held that %s", what)
		}
	}
}

func header(conversation string) events.Event {
	return events.Event{Header: &events.Header{Format: events.Format, Content: events.Content{Code: "return 1", Conversation: conversation}}}
}

func intent(tool string) events.Event {
	return events.Event{Intent: &events.Intent{Call: events.Call{Number: 1, Name: tool, Args: json.RawMessage(`{}`)}}}
}

func result(text string) events.Event {
	return events.Event{Result: &events.Result{Call: 1, Value: json.RawMessage(`"` + text + `"`)}}
}

func largeResult(size int) events.Event { return result(strings.Repeat("x", size)) }

func park(wait events.Wait, tools ...string) events.Event {
	parked := &events.Park{For: wait}
	for _, tool := range tools {
		parked.Pending = append(parked.Pending, events.Pending{Call: intent(tool).Intent.Call})
	}
	return events.Event{Park: parked}
}

func wake() events.Event { return events.Event{Wake: &events.Wake{}} }

func outcome(status events.Status, called ...string) events.Event {
	return events.Event{Outcome: &events.Outcome{Status: status, Called: called}}
}

// writer appends one run's chain.
type writer struct {
	f      *fixture
	key    Key
	last   Position
	number int
}

// run stores each event as a commit of the tenant "acme".
func (f *fixture) run(id string, list ...events.Event) *writer {
	f.t.Helper()
	return f.runOf(Key{Tenant: "acme", Run: id}, list...)
}

func (f *fixture) runOf(key Key, list ...events.Event) *writer {
	f.t.Helper()
	w := &writer{f: f, key: key}
	for _, event := range list {
		w.add(event)
	}
	return w
}

func (w *writer) next(list ...events.Event) events.Commit {
	return events.Commit{Number: w.number + 1, Writer: "a", ChargedMS: int64(w.number), Previous: w.last.Hash, Events: list}
}

func (w *writer) try(list ...events.Event) error {
	position, err := w.f.Append(w.f.ctx, w.key, w.last.Sequence, w.next(list...))
	if err == nil {
		w.last, w.number = position, w.number+1
	}
	return err
}

func (w *writer) add(list ...events.Event) *writer {
	w.f.t.Helper()
	check(w.f.t, w.try(list...))
	return w
}

// verify checks that the store holds exactly the chain that was written.
func (w *writer) verify() {
	w.f.t.Helper()
	var chain events.Chain
	for record, err := range w.f.Read(w.f.ctx, w.key, 0) {
		check(w.f.t, err)
		_, err = chain.Next(record.Data)
		check(w.f.t, err)
	}
	if chain.Length != w.number || chain.Hash != w.last.Hash {
		w.f.t.Fatalf("read %d commits ending in %s, want %d ending in %s", chain.Length, chain.Hash, w.number, w.last.Hash)
	}
}

func (w *writer) readError() error {
	for _, err := range w.f.Read(w.f.ctx, w.key, 0) {
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) place() place {
	run, err := w.f.locate(w.key)
	check(w.f.t, err)
	return run
}

// stored returns the run's messages that have this ending.
func (w *writer) stored(ending string) (found []message) {
	w.f.t.Helper()
	run := w.place()
	for m, err := range run.scan(w.f.ctx, span{filter: run.prefix + ending, to: endOfStream}) {
		check(w.f.t, err)
		found = append(found, m)
	}
	return found
}

// listAll follows the cursor to the end, and returns the runs' IDs.
func (f *fixture) listAll(filter Filter) (ids []string) {
	f.t.Helper()
	for {
		page, err := f.List(f.ctx, filter)
		check(f.t, err)
		for _, run := range page.Runs {
			ids = append(ids, run.Run)
		}
		if filter.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func wantIDs(t testing.TB, got []string, want string) {
	t.Helper()
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got the runs %q, want %q", got, want)
	}
}
