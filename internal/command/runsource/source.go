// Package runsource finds and reads runs for the commands and the web page: from
// JetStream, through the nodes, or from an export.
package runsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const followPause = 250 * time.Millisecond

// The errors that callers act on. Test for them with errors.Is.
var (
	// ErrNotFound is also the error for a purged run.
	ErrNotFound = errors.New("no such run")
	// ErrInvalid marks a bad filter, cursor, tenant or run ID.
	ErrInvalid = errors.New("bad request")
)

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

// Source is where runs are read from. It is safe for concurrent use.
type Source struct {
	backend backend
	tenant  string
}

// backend's errors are those of journal.Store.
type backend interface {
	list(ctx context.Context, f journal.Filter) (journal.Page, error)
	changes(ctx context.Context, f journal.Filter) (journal.Page, error)
	read(ctx context.Context, key journal.Key) (*forensics.Journal, error)
}

// Tenant is the one tenant that the source can see, or "" if it sees them all.
// A filter with no tenant selects all that the source can see.
func (s *Source) Tenant() string { return s.tenant }

func (s *Source) checkTenant(tenant string) error {
	if s.tenant != "" && tenant != s.tenant {
		return invalidError{fmt.Errorf("only the runs of tenant %s can be read here", s.tenant)}
	}
	return nil
}

func (s *Source) page(ctx context.Context, f journal.Filter, fetch func(context.Context, journal.Filter) (journal.Page, error)) (journal.Page, error) {
	f.Tenant = cmp.Or(f.Tenant, s.tenant)
	if err := errors.Join(f.Check(), s.checkTenant(f.Tenant)); err != nil {
		return journal.Page{}, invalidError{err}
	}
	page, err := fetch(ctx, f)
	if errors.Is(err, journal.ErrBadCursor) {
		err = invalidError{err}
	}
	if page.Runs == nil {
		page.Runs = []journal.Summary{}
	}
	return page, err
}

// List returns a page of runs, newest first. A page can be short or empty and
// still have a Next.
func (s *Source) List(ctx context.Context, f journal.Filter) (journal.Page, error) {
	return s.page(ctx, f, s.backend.list)
}

// All yields each run that the filter selects. An error ends the loop.
func (s *Source) All(ctx context.Context, f journal.Filter) iter.Seq2[journal.Summary, error] {
	return func(yield func(journal.Summary, error) bool) {
		for f.Limit = journal.MaxPageRuns; ; {
			page, err := s.List(ctx, f)
			if err != nil {
				yield(journal.Summary{}, err)
				return
			}
			for _, run := range page.Runs {
				if !yield(run, nil) {
					return
				}
			}
			if f.Cursor = page.Next; f.Cursor == "" {
				return
			}
		}
	}
}

// Follower holds the callbacks of Follow, which run in its caller's goroutine.
type Follower struct {
	// Started, if set, comes first. A List from there leaves no gap.
	Started func() error
	// Changed gets each run that starts or changes, if the filter then selects it.
	Changed func(journal.Summary) error
	// Outage, if set, gets the error that begins an outage, and nil at its end.
	Outage func(error)
}

// Follow goes on until ctx ends or a callback fails.
func (s *Source) Follow(ctx context.Context, f journal.Filter, to Follower) error {
	wasDown := false
	for f.Cursor = ""; ; to.Started = nil {
		page, err := s.page(ctx, f, s.backend.changes)
		down := errors.Is(err, errNoAnswer) && f.Cursor != ""
		if down != wasDown && (down || err == nil) && to.Outage != nil {
			to.Outage(err)
		}
		if wasDown = down; down {
			page, err = journal.Page{Next: f.Cursor}, nil // The cursor outlasts an outage.
		}
		if err == nil && to.Started != nil {
			err = to.Started()
		}
		for i := 0; err == nil && i < len(page.Runs); i++ {
			err = to.Changed(page.Runs[i])
		}
		if err == nil {
			f.Cursor, err = page.Next, pause(ctx, followPause)
		}
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// Read returns a run's journal so far, with its catalog. Damage is no error.
func (s *Source) Read(ctx context.Context, tenant, run string) (*forensics.Journal, error) {
	if err := errors.Join(wire.CheckName("tenant", tenant), wire.CheckID("run ID", run), s.checkTenant(tenant)); err != nil {
		return nil, invalidError{err}
	}
	j, err := s.backend.read(ctx, journal.Key{Tenant: tenant, Run: run})
	return j, missing(err, run)
}

func missing(err error, run string) error {
	switch {
	case errors.Is(err, journal.ErrPurged):
		return fmt.Errorf("%w: %q was purged", ErrNotFound, run)
	case errors.Is(err, journal.ErrNotFound):
		return fmt.Errorf("%w: %q", ErrNotFound, run)
	}
	return err
}

// complete checks a record's commits, and fetches the catalog that they name.
func complete(record forensics.Record, damage string, catalog func(digest string) ([]byte, error)) (*forensics.Journal, error) {
	if damage != "" {
		record.Damage = &events.DamageError{Commit: len(record.Commits) + 1, Problem: damage}
	}
	j, err := forensics.Check(record)
	if err != nil || j.Header == nil {
		return j, err
	}
	if j.Record.Catalog, err = catalog(j.Header.Catalog); err != nil && !errors.Is(err, journal.ErrNotFound) {
		return nil, err
	}
	return j, nil
}
