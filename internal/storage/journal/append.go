package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
)

// maxCommitBytes bounds one encoded commit.
const maxCommitBytes = 1 << 30

// Append stores a commit if the run's last one has the sequence after, which is
// 0 for a header. It returns ErrFenced if another commit took that place, and
// ErrFull if there is no room; the last of it is kept for commits that end a run.
// For a purged run it returns ErrPurged, which past the header is an ErrFenced too.
//
// If ctx ends first, the commit may yet be stored. Appending it again settles
// that: a commit that is found in its place, byte for byte, is a success.
func (s *Store) Append(ctx context.Context, key Key, after uint64, commit events.Commit) (Position, error) {
	run, err := s.locate(key)
	if err != nil {
		return Position{}, err
	}
	data, err := commit.Encode()
	if err != nil {
		return Position{}, fmt.Errorf("encode commit %d: %w", commit.Number, err)
	}
	position := Position{Hash: events.Hash(data), Bytes: len(data)}
	if !mayUseReserve(commit, len(data)) {
		done, full := s.claim(ctx, run.shard, int64(len(data)+messageOverhead), ceilingForStartedRuns)
		if full != nil {
			// A commit that is stored already, or fenced, needs no room.
			stored, err := run.successor(ctx, after, position.Hash)
			if errors.Is(err, ErrNotFound) {
				run.fail(full)
				err = full
			}
			if err != nil {
				return Position{}, err
			}
			position.Sequence = stored.Sequence
			return position, nil
		}
		defer done()
	}
	if len(data) > s.partBytes {
		position.Sequence, err = s.appendInParts(ctx, run, after, commit, data, position.Hash)
	} else {
		var stored message
		stored, err = run.append(ctx, run.commitSubject(commit), data, after, position.Hash)
		position.Sequence = stored.Sequence
	}
	if err != nil {
		return Position{}, err
	}
	return position, nil
}

// append publishes a commit or its stub, and returns the message that holds the
// commit with this hash.
func (p place) append(ctx context.Context, subject string, data []byte, after uint64, hash string) (message, error) {
	for {
		sequence, refusal := p.publish(ctx, subject, data, p.prefix+anyCommit, after)
		if refusal == nil {
			return message{Sequence: sequence, Data: data}, nil
		}
		full := errors.Is(refusal, ErrFull)
		if !full && !hasCode(refusal, codeWrongSequence) {
			return message{}, refusal
		}
		// The refusal may be of a second try, after the first was stored.
		stored, err := p.successor(ctx, after, hash)
		switch {
		case !errors.Is(err, ErrNotFound):
			return stored, err
		case full:
			return message{}, refusal
		case after > 0:
			return message{}, ErrFenced
		}
		// The run that had this ID has just been removed.
	}
}

// successor returns the commit that follows a sequence, if it has this hash. It
// returns ErrNotFound if none follows, and ErrFenced or ErrPurged if another does.
func (p place) successor(ctx context.Context, after uint64, hash string) (message, error) {
	next, err := p.next(ctx, p.prefix+anyCommit, after+1)
	if err != nil || commitHash(next.Data) == hash {
		return next, err
	}
	if after > 0 && p.isTombstone(next) {
		return message{}, fmt.Errorf("%w: %w", ErrFenced, ErrPurged)
	}
	if after == 0 && !p.isHeader(next) {
		if _, err := p.tail(ctx); err != nil {
			return message{}, err
		}
	}
	return message{}, ErrFenced
}

// commitHash returns the hash of the commit that a message holds or stands for.
func commitHash(data []byte) string {
	if stub, ok := parseStub(data); ok {
		return stub.Parts.Hash
	}
	return events.Hash(data)
}

// commitNumber reads the number that opens a commit or a stub, or returns 0.
func commitNumber(data []byte) (number int) {
	digits, _ := bytes.CutPrefix(data, []byte(`{"commit":`))
	for i := 0; i < min(len(digits), 9) && '0' <= digits[i] && digits[i] <= '9'; i++ {
		number = 10*number + int(digits[i]-'0')
	}
	return number
}
