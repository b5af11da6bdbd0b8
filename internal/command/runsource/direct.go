package runsource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	// patience outlasts the election of a stream's leader.
	patience = 20 * time.Second
	// probeWait is how long JetStream has to show that this account has it.
	probeWait = 5 * time.Second
	// beforeStore is the cursor of a follower that came before the store did.
	beforeStore = "-"
)

var errNoAnswer = errors.New("the fleet did not answer")

// Open reads from JetStream if the connection's account holds the store and may
// use it, and else through the nodes, as the tenant.
func Open(ctx context.Context, conn *nats.Conn, tenant string) (*Source, error) {
	if hasJetStream(conn) {
		d := &direct{conn: conn}
		if _, err := d.open(ctx); !errors.Is(err, journal.ErrNoStore) {
			return &Source{backend: d}, err
		}
	}
	nodes, err := Dial(conn, tenant)
	if err != nil {
		return nil, err
	}
	return nodes.Source(), nil
}

// Direct reads every tenant's runs from JetStream, and needs no node. Until the
// store exists, it has no runs.
func Direct(conn *nats.Conn) *Source { return &Source{backend: &direct{conn: conn}} }

func hasJetStream(conn *nats.Conn) bool {
	// A refusal is an answer here, and nothing to log.
	defer conn.SetErrorHandler(conn.ErrorHandler())
	conn.SetErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return false
	}
	defer replies.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	// The server reports a forbidden subject before it answers the flush.
	if conn.PublishRequest("$JS.API.INFO", replies.Subject, nil) != nil || conn.FlushTimeout(probeWait) != nil || errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
		return false
	}
	reply, err := replies.NextMsg(probeWait)
	if err != nil {
		return errors.Is(err, nats.ErrTimeout) // A cluster without a leader is silent.
	}
	var info struct {
		Error struct {
			Code int `json:"err_code"`
		} `json:"error"`
	}
	const accountDisabled, serverDisabled = 10039, 10076
	return json.Unmarshal(reply.Data, &info) == nil && info.Error.Code != accountDisabled && info.Error.Code != serverDisabled
}

type direct struct {
	conn *nats.Conn

	mu    sync.Mutex
	store *journal.Store
}

func (d *direct) open(ctx context.Context) (*journal.Store, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.store != nil {
		return d.store, nil
	}
	err := patiently(ctx, func(ctx context.Context, _ func()) (err error) {
		d.store, err = journal.OpenExisting(ctx, d.conn)
		return err
	})
	return d.store, err
}

// patiently gives up on work that makes no progress, since the store itself
// retries for ever.
func patiently(ctx context.Context, work func(ctx context.Context, progress func()) error) error {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(patience, cancel)
	defer timer.Stop()
	err := work(bounded, func() { timer.Reset(patience) })
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%w for %v: its JetStream is down or has no leader", errNoAnswer, patience)
	}
	return err
}

func (d *direct) page(ctx context.Context, f journal.Filter, fetch func(*journal.Store, context.Context, journal.Filter) (journal.Page, error)) (page journal.Page, err error) {
	store, err := d.open(ctx)
	if err != nil {
		return page, err
	}
	err = patiently(ctx, func(ctx context.Context, _ func()) (err error) {
		page, err = fetch(store, ctx, f)
		return err
	})
	return page, err
}

func (d *direct) list(ctx context.Context, f journal.Filter) (journal.Page, error) {
	page, err := d.page(ctx, f, (*journal.Store).List)
	if errors.Is(err, journal.ErrNoStore) {
		err = nil
	}
	return page, err
}

func (d *direct) changes(ctx context.Context, f journal.Filter) (journal.Page, error) {
	early := f.Cursor == beforeStore
	if early {
		f.Cursor = ""
	}
	page, err := d.page(ctx, f, (*journal.Store).Changes)
	if errors.Is(err, journal.ErrNoStore) {
		return journal.Page{Next: beforeStore}, nil
	}
	if err != nil || !early {
		return page, err
	}
	f.Limit = journal.MaxPageRuns
	first, err := d.list(ctx, f)
	slices.Reverse(first.Runs)
	return journal.Page{Runs: first.Runs, Next: page.Next}, err
}

func (d *direct) read(ctx context.Context, key journal.Key) (j *forensics.Journal, err error) {
	store, err := d.open(ctx)
	if errors.Is(err, journal.ErrNoStore) {
		err = journal.ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	record, problem := forensics.Record{Tenant: key.Tenant, Run: key.Run}, ""
	err = patiently(ctx, func(ctx context.Context, progress func()) error {
		for commit, err := range store.Read(ctx, key, 0) {
			if err != nil {
				return err
			}
			record.Commits = append(record.Commits, commit.Data)
			progress()
		}
		if len(record.Commits) == 0 {
			return nil
		}
		notes, err := store.Notes(ctx, key, events.Hash(record.Commits[len(record.Commits)-1]))
		record.Successor, record.Verdicts = notes.Successor, notes.Verdicts
		return err
	})
	if damage, ok := errors.AsType[*events.DamageError](err); ok {
		problem = damage.Problem
	} else if err != nil {
		return nil, err
	}
	return complete(record, problem, func(digest string) (catalog []byte, err error) {
		err = patiently(ctx, func(ctx context.Context, _ func()) (err error) {
			catalog, err = store.Catalog(ctx, key.Tenant, digest)
			return err
		})
		return catalog, err
	})
}
