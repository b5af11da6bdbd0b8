package cluster

import (
	"context"
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	journalPageBytes = 8 << 20
	// readingCost is what a page or a catalog counts towards its tenant's requests
	// in hand, since a small request makes a node hold a large reply.
	readingCost = 4 * journalPageBytes
)

func (n *Node) listRuns(ctx context.Context, c call) error {
	var request wire.Runs
	if err := n.decode(ctx, c, &request); err != nil {
		return err
	}
	filter := journal.Filter{
		Tenant: c.tenant, Status: request.Status, Conversation: request.Conversation, Tool: request.Tool, Unfinished: request.Unfinished,
		Since: request.Since, Until: request.Until, Limit: request.Limit, Cursor: request.Cursor,
	}
	if err := filter.Check(); err != nil {
		return invalid(err)
	}
	fetch := n.store.List
	if request.Changes {
		fetch = n.store.Changes
	}
	page, err := fetch(ctx, filter)
	if errors.Is(err, journal.ErrBadCursor) {
		return invalid(err)
	}
	if err != nil {
		return err
	}
	return n.courier.Respond(c.tenant, c.msg, wire.RunsPage[journal.Summary]{Runs: page.Runs, Next: page.Next, More: page.More})
}

// costly limits how many of an operation's requests a tenant may have in hand.
func costly(serve operation) operation {
	return func(n *Node, ctx context.Context, c call) error {
		if !n.traffic.enter(c.tenant, readingCost) {
			return errTooManyReads
		}
		defer n.traffic.exit(c.tenant, readingCost)
		return serve(n, ctx, c)
	}
}

var errTooManyReads = &wire.Error{Code: wire.CodeBusy, Message: "the node has too many reads in hand"}

// readLedger reads a whole journal, at the same cost, without keeping its commits.
func (n *Node) readLedger(ctx context.Context, key journal.Key) (*stored.History, error) {
	if !n.traffic.enter(key.Tenant, readingCost) {
		return nil, errTooManyReads
	}
	defer n.traffic.exit(key.Tenant, readingCost)
	return n.store.History(ctx, key, nil)
}

func (n *Node) readJournal(ctx context.Context, c call) error {
	var request wire.Journal
	if err := n.decode(ctx, c, &request); err != nil {
		return err
	}
	if err := wire.CheckID("run ID", request.ID); err != nil {
		return invalid(err)
	}
	page, err := n.journalPage(ctx, journal.Key{Tenant: c.tenant, Run: request.ID}, request.From)
	if err != nil {
		return err
	}
	return n.courier.Respond(c.tenant, c.msg, page)
}

func (n *Node) journalPage(ctx context.Context, key journal.Key, from wire.Bookmark) (wire.JournalPage, error) {
	page, room := wire.JournalPage{Commits: [][]byte{}}, journalPageBytes
	var last []byte
	for record, err := range n.store.Read(ctx, key, from.After) {
		if damage, ok := errors.AsType[*events.DamageError](err); ok {
			page.Damage = damage.Problem
			break
		}
		if err != nil {
			return page, err
		}
		if from.Offset < 0 || from.Offset > len(record.Data) {
			return page, invalid(errors.New(`"from" is not the "next" of one of this run's pages`))
		}
		rest := record.Data[from.Offset:]
		if len(rest) > room {
			// Only a commit that no page could hold is split.
			if len(page.Commits) == 0 {
				page.Commits, from.Offset = [][]byte{rest[:room]}, from.Offset+room
			}
			page.Next = &from
			break
		}
		page.Commits, room, from = append(page.Commits, rest), room-len(rest), wire.Bookmark{After: record.Sequence}
		last = record.Data
	}
	if page.Next != nil || last == nil {
		return page, nil
	}
	notes, err := n.store.Notes(ctx, key, events.Hash(last))
	page.Successor, page.Verdicts = notes.Successor, notes.Verdicts
	return page, err
}

func (n *Node) readCatalog(ctx context.Context, c call) error {
	var request wire.Catalog
	if err := n.decode(ctx, c, &request); err != nil {
		return err
	}
	data, err := n.store.Catalog(ctx, c.tenant, request.Digest)
	if errors.Is(err, journal.ErrNotFound) {
		return &wire.Error{Code: wire.CodeNotFound, Message: "there is no such catalog"}
	}
	if err != nil {
		return err
	}
	return n.courier.Respond(c.tenant, c.msg, wire.CatalogBytes{Bytes: data})
}
