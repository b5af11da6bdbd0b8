package runsource

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	// firstTry is short, since a node may die holding a request. Later tries double.
	firstTry   = 2 * time.Second
	retryPause = 100 * time.Millisecond
	// noNodeWait covers a restart of the only node.
	noNodeWait = 2 * time.Second
	// purgePatience covers the revoking of effects, and a journal of many commits.
	purgePatience = 10 * time.Minute
)

// Nodes asks a fleet's nodes about one tenant's runs. It lasts as long as its
// connection.
type Nodes struct {
	conn    *nats.Conn
	courier *natswire.Courier
	tenant  string
}

// Dial sends nothing yet.
func Dial(conn *nats.Conn, tenant string) (*Nodes, error) {
	if err := wire.CheckName("tenant", tenant); err != nil {
		return nil, invalidError{err}
	}
	box := wire.HostBox(tenant, "reader-"+strings.ToLower(rand.Text()))
	courier := natswire.NewCourier(conn, func(string) string { return box })
	if _, err := conn.Subscribe(box+".>", func(msg *nats.Msg) { courier.Sort(msg) }); err != nil {
		return nil, err
	}
	return &Nodes{conn, courier, tenant}, nil
}

// Source reads the tenant's runs.
func (n *Nodes) Source() *Source { return &Source{backend: n, tenant: n.tenant} }

// standing is the part of a wire.State that a purge needs.
type standing struct {
	Status events.Status `json:"status"`
	wire.Refusal
}

// Purge erases a run, and reports whether it had to be cancelled first.
func (n *Nodes) Purge(ctx context.Context, run string) (cancelled bool, err error) {
	// A slow purge is asked for again, and the repeat finds nothing left to cancel.
	// What is wrong with the run or the fleet, the purge itself reports.
	before, _ := ask[standing](ctx, n, wire.OpStatus, wire.Status{ID: run}, firstTry)
	purged, err := ask[wire.Purged](ctx, n, wire.OpPurge, wire.Purge{ID: run}, purgePatience)
	wasLive := before.Status != "" && !before.Status.Ended()
	return purged.Cancelled || wasLive && err == nil, missing(err, run)
}

// PurgeCatalogs erases the catalogs of a tenant that has no runs left.
func (n *Nodes) PurgeCatalogs(ctx context.Context) error {
	_, err := ask[wire.Purged](ctx, n, wire.OpPurge, wire.Purge{Catalogs: true}, purgePatience)
	return err
}

// ask repeats a request until a node serves it, or refuses it for good.
func ask[Reply interface{ Refused() *wire.Error }](ctx context.Context, n *Nodes, op string, request any, limit time.Duration) (none Reply, _ error) {
	subject, heard, began := wire.API(n.tenant, op), time.Now(), time.Now()
	for wait := firstTry; ; {
		var reply Reply
		try, cancel := context.WithTimeout(ctx, wait)
		err := n.courier.Request(try, n.tenant, subject, request, &reply)
		cancel()
		refusal := reply.Refused()
		switch {
		case err == nil && refusal == nil:
			return reply, nil
		case err == nil && refusal.Code != wire.CodeBusy && refusal.Code != wire.CodeUnavailable:
			return none, storeError(refusal)
		case err == nil:
			err, heard = refusal, time.Now()
		case ctx.Err() != nil, errors.Is(err, natswire.ErrMalformed), errors.Is(err, nats.ErrConnectionClosed):
			return none, err
		case n.forbidden(subject):
			return none, fmt.Errorf("these NATS credentials may not ask for %q as tenant %s: %w", op, n.tenant, nats.ErrPermissionViolation)
		case errors.Is(err, nats.ErrNoResponders) && time.Since(heard) > noNodeWait:
			return none, fmt.Errorf("%w: no node serves tenant %s; start one, or check --tenant", errNoAnswer, n.tenant)
		case errors.Is(err, context.DeadlineExceeded):
			wait = min(2*wait, patience)
		}
		if time.Since(began) > limit || time.Since(heard) > 3*patience {
			return none, fmt.Errorf("%w in %v: %s", errNoAnswer, time.Since(began).Round(time.Second), err.Error())
		}
		if err := pause(ctx, retryPause); err != nil {
			return none, err
		}
	}
}

// forbidden looks on the connection, which is the only place where NATS says so.
func (n *Nodes) forbidden(subject string) bool {
	denial := n.conn.LastError()
	return errors.Is(denial, nats.ErrPermissionViolation) && strings.Contains(denial.Error(), strconv.Quote(subject))
}

func storeError(refusal *wire.Error) error {
	switch refusal.Code {
	case wire.CodeNotFound:
		return journal.ErrNotFound
	case wire.CodePurged:
		return journal.ErrPurged
	case wire.CodeInvalid:
		return invalidError{refusal}
	}
	return refusal
}

func (n *Nodes) page(ctx context.Context, f journal.Filter, changes bool) (journal.Page, error) {
	page, err := ask[wire.RunsPage[journal.Summary]](ctx, n, wire.OpRuns, wire.Runs{
		Status: f.Status, Conversation: f.Conversation, Tool: f.Tool, Since: f.Since, Until: f.Until,
		Limit: f.Limit, Cursor: f.Cursor, Changes: changes,
	}, patience)
	// The request has no field for the ID.
	runs := slices.DeleteFunc(page.Runs, func(run journal.Summary) bool { return !f.MatchesID(run.Run) })
	return journal.Page{Runs: runs, Next: page.Next}, err
}

func (n *Nodes) list(ctx context.Context, f journal.Filter) (journal.Page, error) {
	return n.page(ctx, f, false)
}

func (n *Nodes) changes(ctx context.Context, f journal.Filter) (journal.Page, error) {
	return n.page(ctx, f, true)
}

func (n *Nodes) read(ctx context.Context, key journal.Key) (*forensics.Journal, error) {
	record := forensics.Record{Tenant: key.Tenant, Run: key.Run}
	for request := (wire.Journal{ID: key.Run}); ; {
		page, err := ask[wire.JournalPage](ctx, n, wire.OpJournal, request, patience)
		if err != nil {
			return nil, err
		}
		if last := len(record.Commits) - 1; request.From.Offset > 0 && last >= 0 && len(page.Commits) > 0 {
			record.Commits[last], page.Commits = append(record.Commits[last], page.Commits[0]...), page.Commits[1:]
		}
		record.Commits = append(record.Commits, page.Commits...)
		if page.Next == nil {
			record.Successor, record.Verdicts = page.Successor, page.Verdicts
			return complete(record, page.Damage, func(digest string) ([]byte, error) {
				catalog, err := ask[wire.CatalogBytes](ctx, n, wire.OpCatalog, wire.Catalog{Digest: digest}, patience)
				return catalog.Bytes, err
			})
		}
		request.From = *page.Next
	}
}
