package journal

import (
	"context"
	"errors"
)

// Purge erases a run's commits and parts, overwriting them in the stream's files.
// It leaves a tombstone, so that the ID cannot be used until Sweep removes that.
// The caller should end the run first, since its calls in flight are not revoked.
//
// Purge returns ErrNotFound for a run that is not stored. Purging again is
// harmless, and finishes a purge that was cut short; so does Sweep.
func (s *Store) Purge(ctx context.Context, key Key) error {
	run, err := s.locate(key)
	if err != nil {
		return err
	}
	grave, err := run.bury(ctx)
	if err != nil {
		return err
	}
	return run.eraseBehind(ctx, grave)
}

// bury makes a tombstone the run's last commit, and returns its sequence.
func (p place) bury(ctx context.Context) (uint64, error) {
	for {
		last, err := p.last(ctx, p.prefix+anyCommit)
		if err != nil || p.isTombstone(last) {
			return last.Sequence, err
		}
		sequence, refusal := p.publish(ctx, p.prefix+tombstone, nil, p.prefix+anyCommit, last.Sequence)
		if hasCode(refusal, codeWrongSequence) {
			continue
		}
		if !errors.Is(refusal, ErrFull) {
			return sequence, refusal
		}
		// Purging must work in a full store. The last commit holds the fence meanwhile.
		oldest, err := p.next(ctx, p.prefix+">", 0)
		if err != nil {
			return 0, err
		}
		if oldest.Sequence >= last.Sequence {
			return 0, refusal
		}
		if err := p.erase(ctx, oldest.Sequence); err != nil {
			return 0, err
		}
	}
}

// eraseBehind erases all that is older than a tombstone. Bounding it by sequence
// keeps a slow caller off a later run with the same ID.
func (p place) eraseBehind(ctx context.Context, grave uint64) error {
	// Commits go first, for once the header is gone every reader sees the purge.
	if err := p.eraseAll(ctx, p.prefix+anyCommit, grave-1); err != nil {
		return err
	}
	// The name of its successor stays, or a second one that is just starting could take its place.
	return errors.Join(p.eraseAll(ctx, p.prefix+anyPart, grave-1), p.eraseAll(ctx, p.prefix+anyVerdict, grave-1))
}
