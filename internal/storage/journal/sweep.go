package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// orphanAge is how long parts may wait for the commit that names them.
	orphanAge = time.Hour
	// catalogMargin is how long before a run's start its catalog may have been put.
	catalogMargin = 6 * time.Hour
)

// Sweep applies retention, and returns how many runs it removed. It removes the
// runs that ended more than keep ago, the tombstones older than keepTombstones,
// the parts and notes that have no run, and the catalogs that no stored run can
// refer to. It never touches a run that has not ended. Any number of nodes may
// sweep at once, and a sweep may stop anywhere.
func (s *Store) Sweep(ctx context.Context, keep, keepTombstones time.Duration) (removed int, err error) {
	if keep < 0 || keepTombstones < 0 {
		return 0, fmt.Errorf("retention must not be negative, and is %v for runs and %v for tombstones", keep, keepTombstones)
	}
	now := s.now()
	// One shard at a time, since live runs need the disk more.
	for _, sh := range s.shards {
		info, err := sh.info(ctx)
		if err != nil {
			return removed, err
		}
		sweep := sweeper{s, sh, info.State}
		if err := sweep.tombstones(ctx, now.Add(-keepTombstones)); err != nil {
			return removed, err
		}
		runs, err := sweep.runs(ctx, now.Add(-keep))
		if removed += runs; err != nil {
			return removed, err
		}
		if err := sweep.tallies(ctx, now.Add(-keep)); err != nil {
			return removed, err
		}
		// Waiting out keep as well means that few of the parts met belong to a run.
		for _, ending := range []string{anyPart, anyNote} {
			if err := sweep.orphans(ctx, ending, now.Add(-max(keep, orphanAge))); err != nil {
				return removed, err
			}
		}
	}
	return removed, s.sweepCatalogs(ctx, now)
}

// sweeper sweeps one shard. It removes only up to a sequence that it has seen,
// so however late it acts, it cannot harm a new run with an old ID.
type sweeper struct {
	store *Store
	shard *shard
	state jetstream.StreamState
}

// visit calls do for each message with this ending that follows a sequence and
// was stored before a time.
func (w sweeper) visit(ctx context.Context, ending string, after uint64, before time.Time, do func(place, message) error) error {
	through, err := w.shard.lastBefore(ctx, w.state, before)
	if err != nil {
		return err
	}
	old := span{filter: w.shard.prefix + anyRun + ending, from: max(after+1, w.state.FirstSeq), to: through, subjectsOnly: true, broad: true}
	for m, err := range w.shard.scan(ctx, old) {
		if err != nil {
			return err
		}
		// A clock that stepped back can leave a young message among old ones.
		found, ok := parseSubject(m.Subject)
		if !ok || !m.Time.Before(before) {
			continue
		}
		run, err := w.store.locate(found.key)
		if err == nil && run.stream == w.shard.stream {
			err = do(run, m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w sweeper) runs(ctx context.Context, before time.Time) (removed int, err error) {
	err = w.visit(ctx, anyOutcome, 0, before, func(run place, outcome message) error {
		found, err := run.remove(ctx, run.prefix+">", outcome.Sequence)
		if found {
			removed++
		}
		return err
	})
	return removed, err
}

// tombstones finishes the purges that were cut short, and removes old tombstones.
func (w sweeper) tombstones(ctx context.Context, before time.Time) error {
	err := w.visit(ctx, tombstone, w.shard.erasedTo.Load(), w.state.LastTime.Add(time.Hour), func(run place, grave message) error {
		return run.eraseBehind(ctx, grave.Sequence)
	})
	if err != nil {
		return err
	}
	w.shard.erasedTo.Store(w.state.LastSeq)
	return w.visit(ctx, tombstone, 0, before, func(run place, grave message) error {
		_, err := run.remove(ctx, run.prefix+">", grave.Sequence)
		return err
	})
}

// orphans erases old parts that have no run. Those that a run's fenced writer
// left go with the run.
func (w sweeper) orphans(ctx context.Context, ending string, before time.Time) error {
	var alive string
	return w.visit(ctx, ending, 0, before, func(run place, part message) error {
		if run.prefix == alive {
			return nil
		}
		_, err := run.tail(ctx)
		if gone(err) {
			return run.erase(ctx, part.Sequence)
		}
		alive = run.prefix
		return err
	})
}

// sweepCatalogs erases by sequence, so a catalog that is put again meanwhile stays.
func (s *Store) sweepCatalogs(ctx context.Context, now time.Time) error {
	info, err := s.catalogs.info(ctx)
	if err != nil {
		return err
	}
	through, err := s.catalogs.lastBefore(ctx, info.State, now.Add(-catalogMargin))
	if err != nil {
		return err
	}
	oldestRun := map[string]time.Time{}
	for piece, err := range s.catalogs.scan(ctx, span{filter: catalogRoot + ".*.*.*", from: 1, to: through, subjectsOnly: true}) {
		if err != nil {
			return err
		}
		tenant := strings.Split(piece.Subject, ".")[1]
		if _, known := oldestRun[tenant]; !known {
			if oldestRun[tenant], err = s.oldestRun(ctx, tenant, now); err != nil {
				return err
			}
		}
		if piece.Time.Before(oldestRun[tenant].Add(-catalogMargin)) {
			if err := s.catalogs.erase(ctx, piece.Sequence); err != nil {
				return err
			}
		}
	}
	return nil
}

// oldestRun returns when the tenant's oldest stored run started, or now.
func (s *Store) oldestRun(ctx context.Context, tenant string, now time.Time) (time.Time, error) {
	oldest := now
	for _, sh := range s.shards {
		header, err := sh.next(ctx, sh.prefix+tenant+".*."+anyHeader, 0)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return time.Time{}, err
		}
		if err == nil && header.Time.Before(oldest) {
			oldest = header.Time
		}
	}
	return oldest, nil
}
