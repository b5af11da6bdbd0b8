package journal

import (
	"context"
	"errors"
	"iter"
)

// Tail returns a run's last commit, or ErrNotFound or ErrPurged. If its parts are
// not whole, Tail returns its sequence and an *events.DamageError.
func (s *Store) Tail(ctx context.Context, key Key) (Record, error) {
	run, err := s.locate(key)
	if err != nil {
		return Record{}, err
	}
	last, err := run.tail(ctx)
	if err != nil {
		return Record{}, err
	}
	return run.record(ctx, last)
}

// TailSequence is Tail without the commit, whose parts it does not fetch.
func (s *Store) TailSequence(ctx context.Context, key Key) (uint64, error) {
	run, err := s.locate(key)
	if err != nil {
		return 0, err
	}
	last, err := run.tail(ctx)
	return last.Sequence, err
}

func (p place) tail(ctx context.Context) (message, error) {
	last, err := p.last(ctx, p.prefix+anyCommit)
	if err == nil && p.isTombstone(last) {
		return message{}, ErrPurged
	}
	return last, err
}

// First returns a run's first commit, or ErrNotFound or ErrPurged.
func (s *Store) First(ctx context.Context, key Key) (Record, error) {
	run, err := s.locate(key)
	if err != nil {
		return Record{}, err
	}
	first, err := run.next(ctx, run.prefix+anyCommit, 0)
	if err == nil && !run.isHeader(first) {
		_, err = run.tail(ctx) // A purge may be under way.
	}
	if err != nil {
		return Record{}, err
	}
	return run.record(ctx, first)
}

// Read yields a run's commits that follow the sequence after, up to the one that
// was last when the loop began. An error ends the loop: ErrNotFound, ErrPurged,
// or an *events.DamageError with the sequence of a commit whose parts are not
// whole. Read does not check the chain; events.Chain does.
func (s *Store) Read(ctx context.Context, key Key, after uint64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var broken Record
		run, err := s.locate(key)
		if err == nil {
			broken.Sequence, err = run.read(ctx, after, func(record Record) bool { return yield(record, nil) })
		}
		if err != nil {
			yield(broken, err)
		}
	}
}

// read returns the sequence of the last commit that it came to.
func (p place) read(ctx context.Context, after uint64, yield func(Record) bool) (reached uint64, _ error) {
	last, err := p.tail(ctx)
	if err != nil || last.Sequence <= after {
		return 0, err
	}
	// The number of the commit that is due next, or 0 if that is unknown.
	due, lastNumber := 0, commitNumber(last.Data)
	earlier := span{filter: p.prefix + anyCommit, from: after + 1, to: last.Sequence - 1}
	if after == 0 {
		due, earlier.expected = 1, lastNumber-1
	}
	deliver := func(m message) (more bool, err error) {
		number := commitNumber(m.Data)
		if due != 0 && number != due {
			// A run that is being removed must not pass for a damaged one.
			if _, err := p.tail(ctx); err != nil {
				return false, err
			}
		}
		due = number + 1
		record, err := p.record(ctx, m)
		return err == nil && yield(record), err
	}
	if p.isHeader(last) {
		earlier.from = endOfStream
	}
	for m, err := range p.scan(ctx, earlier) {
		if err != nil {
			return 0, err
		}
		if more, err := deliver(m); !more {
			return m.Sequence, err
		}
	}
	_, err = deliver(last)
	return last.Sequence, err
}

// gone reports whether an error says that a run is no longer stored.
func gone(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrPurged)
}
