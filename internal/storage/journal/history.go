package journal

import (
	"context"
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

// History reads and checks a run's journal. It keeps the commits only if keep, which
// may be nil, allows their size each time that it grows. Besides the errors of Read,
// it returns a *events.FormatError.
func (s *Store) History(ctx context.Context, key Key, keep func(bytes int) bool) (*stored.History, error) {
	var history stored.History
	keeping := keep != nil
	for more := true; more; {
		more = false
		for record, err := range s.Read(ctx, key, history.Tail.Sequence) {
			if damage, ok := errors.AsType[*events.DamageError](err); ok {
				history.NoteDamage(damage)
				more, err = true, nil // Later commits may name further effects.
			}
			if err == nil {
				keeping = keeping && keep(history.Bytes+len(record.Data))
				err = history.Add(record, keeping)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if history.Tail.Sequence == 0 {
		return nil, ErrNotFound
	}
	return &history, nil
}

// Run is History, with the notes beside the journal of a run that has ended.
func (s *Store) Run(ctx context.Context, key Key, keep func(bytes int) bool) (run repair.Run, err error) {
	if run.History, err = s.History(ctx, key, keep); err != nil || run.Tail.Last.Outcome == nil {
		return run, err
	}
	notes, err := s.Notes(ctx, key, run.Tail.Hash)
	run.Successor, run.Verdicts = notes.Successor, notes.Verdicts
	return run, err
}
