package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func (f *fleet) throughNodes(tenant string) *runsource.Nodes {
	nodes, err := runsource.Dial(natstest.Connect(f.t, f.server), tenant)
	f.must(err)
	return nodes
}

func TestNodesServeAJournalByteForByte(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	dump := host.Func("dump", "", func(context.Context, struct{}) (string, error) { return strings.Repeat("é", 9<<19), nil }, host.Repeatable())
	h := f.host(func(config *host.Config) { config.Tools = append(config.Tools, dump) })
	// The result fills more than a page, and has commits on both sides.
	result := await(f, f.start(h, "run", `await tools.pay({id: "a"}); const text = await tools.dump({}); await tools.pay({id: "b"}); return text.length`))

	got, err := f.throughNodes(host.DefaultTenant).Source().Read(f.ctx, host.DefaultTenant, "run")
	f.must(err)
	if got.Damage != nil || got.Hash != result.Hash || !reflect.DeepEqual(got.Record, f.journal("run").Record) {
		t.Errorf("the nodes gave %d commits, with the damage %v", len(got.Commits), got.Damage)
	}
	if _, err := f.throughNodes("other").Source().Read(f.ctx, "other", "run"); !errors.Is(err, runsource.ErrNotFound) {
		t.Errorf("another tenant's read: %v", err)
	}
}

func TestNodesListAndFollowOneTenantsRuns(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h, source := f.host(), f.throughNodes(host.DefaultTenant).Source()
	await(f, f.start(f.host(func(config *host.Config) { config.Tenant = "other" }), "foreign", `return 1`))
	for _, id := range []string{"a", "b"} {
		await(f, f.start(h, id, `return 1`))
	}
	first, err := source.List(f.ctx, journal.Filter{Limit: 1})
	f.must(err)
	rest, err := source.List(f.ctx, journal.Filter{Cursor: first.Next})
	f.must(err)
	if all := slices.Concat(first.Runs, rest.Runs); len(all) != 2 || all[0].Run != "b" || all[1].Run != "a" || rest.Next != "" {
		t.Errorf("got %+v, then %+v", first, rest)
	}

	h.Run(f.ctx, host.Program{ID: "talk", Conversation: "c-1", Code: `return 1`})
	talk, err := source.List(f.ctx, journal.Filter{Conversation: "c-1"})
	if err != nil || len(talk.Runs) != 1 || talk.Runs[0].Run != "talk" {
		t.Errorf("the conversation has %+v: %v", talk, err)
	}

	seen := errors.New("seen")
	err = source.Follow(f.ctx, journal.Filter{Status: events.StatusWaiting}, runsource.Follower{
		Started: func() error { f.start(h, "c", `return tools.refund({id: "c"})`); return nil },
		Changed: func(run journal.Summary) error {
			if run.Run != "c" || len(run.Pending) != 1 {
				t.Errorf("got %+v", run)
			}
			return seen
		},
	})
	if !errors.Is(err, seen) {
		t.Error(err)
	}
}

func TestNodesRefuseBadReadsAndPurges(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	await(f, f.start(f.host(), "run", `return 1`))
	conn := natstest.Connect(t, f.server)
	f.must(conn.Publish(wire.API(host.DefaultTenant, wire.OpPurge), []byte(`{"id":"run"}`))) // As a misdirected reply would.
	for _, c := range []struct {
		op, request string
		want        wire.Code
	}{
		{wire.OpRuns, `{"status":"done"}`, wire.CodeInvalid},
		{wire.OpRuns, `{"cursor":"?"}`, wire.CodeInvalid},
		{wire.OpRuns, `{"limit":-1}`, wire.CodeInvalid},
		{wire.OpJournal, `{}`, wire.CodeInvalid},
		{wire.OpJournal, `{"id":"run","from":{"offset":-1}}`, wire.CodeInvalid},
		{wire.OpJournal, `{"id":"run","from":{"offset":99999}}`, wire.CodeInvalid},
		{wire.OpJournal, `{"id":">"}`, wire.CodeNotFound},
		{wire.OpCatalog, `{"digest":">"}`, wire.CodeNotFound},
		{wire.OpPurge, `{}`, wire.CodeInvalid},
		{wire.OpPurge, `{"id":"*"}`, wire.CodeNotFound},
		{wire.OpPurge, `{"id":"run","catalogs":true}`, wire.CodeInvalid},
		{wire.OpPurge, `{"catalogs":true}`, wire.CodeInvalid},
	} {
		msg, err := conn.RequestWithContext(f.ctx, wire.API(host.DefaultTenant, c.op), []byte(c.request))
		f.must(err)
		var reply wire.Refusal
		if json.Unmarshal(msg.Data, &reply) != nil || reply.Error == nil || reply.Error.Code != c.want {
			t.Errorf("%s %s: got %s, want %s", c.op, c.request, msg.Data, c.want)
		}
	}
	f.replay("run")
}

func (f *fleet) onDisk(text string) (found bool) {
	f.must(filepath.WalkDir(f.server.StoreDir(), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // A directory, or a file that NATS has just replaced.
		found = found || bytes.Contains(data, []byte(text))
		return nil
	}))
	return found
}

func TestAPurgeCancelsFirstAndLeavesNothingOnDisk(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	h, nodes := f.host(), f.throughNodes(host.DefaultTenant)
	other := f.host(func(config *host.Config) { config.Tenant, config.Tools = "other", nil })
	await(f, f.start(other, "live", `return "kept-text"`))
	h.Run(f.ctx, host.Program{ID: "large", Code: `return 1`, Payloads: map[string]string{"text": strings.Repeat("secret-", 200_000)}})
	h.Run(f.ctx, host.Program{ID: "waiting", Code: `return tools.refund({id: "secret-refund"})`}, host.ReturnWhenWaiting())
	running := f.start(h, "live", `await tools.slowPay({id: "secret-pay"}).catch(() => {}); await tools.pay({id: "later"})`)
	await(f, f.entered)
	if !f.onDisk("secret-") || !f.onDisk("safePay") {
		t.Fatal("the runs and their catalog are not on disk")
	}

	for id, want := range map[string]bool{"large": false, "waiting": true, "live": true} {
		if cancelled, err := nodes.Purge(f.ctx, id); err != nil || cancelled != want {
			t.Errorf("purging %s: cancelled %v, error %v", id, cancelled, err)
		}
		if cancelled, err := nodes.Purge(f.ctx, id); err != nil || cancelled {
			t.Errorf("purging %s again: cancelled %v, error %v", id, cancelled, err)
		}
	}
	if result := await(f, running); result.Status != events.StatusCancelled {
		t.Errorf("the host got %+v", result)
	}
	f.must(nodes.PurgeCatalogs(f.ctx))
	if f.onDisk("secret-") || f.onDisk("safePay") || !f.onDisk("kept-text") {
		t.Errorf("on disk: runs %v, catalog %v, the other tenant's run %v", f.onDisk("secret-"), f.onDisk("safePay"), f.onDisk("kept-text"))
	}
	if late := await(f, f.start(h, "live", `return tools.pay({id: "again"})`)); late.Status != events.StatusRefused {
		t.Errorf("a purged ID ran again: %+v", late)
	}
	f.wantEffects("secret-pay")
	f.want(await(f, f.start(h, "new", `return 1`)), events.StatusOK)
}

func TestEveryNodeStoresACatalogAgainAfterItsPurge(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	h, nodes, purger := f.host(), f.throughNodes(host.DefaultTenant), make(chan *node, 100)
	for _, n := range []*node{f.node(), f.node()} {
		n.setRule(func(m message) verdict {
			if m.subject == "fabric_catalogs.forget" {
				purger <- n
			}
			return pass
		})
	}
	for cachedBy := map[string]bool{}; len(cachedBy) < 2; {
		id := h.Run(f.ctx, host.Program{Code: `return 1`}).ID
		cachedBy[f.history(id).Commits[0].Writer] = true
		_, err := nodes.Purge(f.ctx, id)
		f.must(err)
	}
	f.must(nodes.PurgeCatalogs(f.ctx))
	await(f, purger).drain()
	f.want(await(f, f.start(h, "new", `return 1`)), events.StatusOK)
}
