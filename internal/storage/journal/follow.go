package journal

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// Changes returns the runs that have started or changed since the call whose Next
// is the filter's Cursor, oldest first, if the filter now selects them. Without a
// Cursor it returns no runs, and a Next that stands for now. Polling it holds
// nothing on the server, so there is nothing to lose in an outage.
func (s *Store) Changes(ctx context.Context, f Filter) (Page, error) {
	if err := f.Check(); err != nil {
		return Page{}, err
	}
	seen, err := decodeCursor(f.Cursor, len(s.shards))
	if err != nil {
		return Page{}, err
	}
	ends := make([]uint64, len(s.shards))
	var more atomic.Bool
	changes := make([][]Summary, len(s.shards))
	err = inParallel(len(s.shards), func(i int) error {
		info, err := s.shards[i].info(ctx)
		if ends[i] = info.State.LastSeq; err == nil && f.Cursor != "" {
			changes[i], ends[i], err = s.changes(ctx, f, s.shards[i], seen[i], ends[i])
		}
		if ends[i] < info.State.LastSeq {
			more.Store(true)
		}
		return err
	})
	if err != nil {
		return Page{}, err
	}
	page := Page{Runs: append([]Summary{}, slices.Concat(changes...)...), Next: encodeCursor(ends), More: more.Load()}
	slices.SortFunc(page.Runs, func(a, b Summary) int { return a.Started.Compare(b.Started) })
	return page, nil
}

// changes summarizes up to MaxPageRuns runs that have a commit between two
// sequences, and returns how far it got.
func (s *Store) changes(ctx context.Context, f Filter, sh *shard, after, through uint64) ([]Summary, uint64, error) {
	changed := map[Key]bool{}
	for m, err := range sh.scan(ctx, span{filter: f.runs(sh) + anyCommit, from: after + 1, to: through, subjectsOnly: true, broad: true}) {
		if err != nil {
			return nil, after, err
		}
		if found, ok := parseSubject(m.Subject); ok && f.admits(found) {
			changed[found.key] = true
		}
		if len(changed) == MaxPageRuns {
			through = m.Sequence
			break
		}
	}
	var summaries []Summary
	for key := range changed {
		run, err := s.locate(key)
		if err != nil {
			return nil, after, err
		}
		var summary Summary
		last, err := run.tail(ctx)
		if err == nil {
			summary, err = run.summarize(ctx, f, last)
		}
		if err == nil {
			summaries = append(summaries, summary)
		} else if !errors.Is(err, errNoMatch) && !gone(err) {
			return nil, after, err
		}
	}
	return summaries, max(after, through), nil
}
