package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// A tally's records all have the subject
//
//	fabric_store.<shard>.<tenant>.~<name>.t.charges
//
// No run's token starts with "~".
const tallyEnding = "t.charges"

func (s *Store) locateTally(tenant, name string) (*shard, string) {
	tally := tenant + ".~" + name
	sh := s.shards[crc32.ChecksumIEEE([]byte(tally))%uint32(len(s.shards))]
	return sh, sh.prefix + tally + "." + tallyEnding
}

// ReadTally returns the records of a tally that follow a sequence, less those that
// are folded.
func (s *Store) ReadTally(ctx context.Context, tenant, name string, after uint64) (records []caps.Record, _ error) {
	sh, subject := s.locateTally(tenant, name)
	last, err := sh.last(ctx, subject)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	final, err := decodeRecord(last)
	if err != nil || last.Sequence <= after {
		return nil, err
	}
	for m, err := range sh.scan(ctx, span{filter: subject, from: max(after, final.Folded) + 1, to: last.Sequence - 1}) {
		if err != nil {
			return nil, err
		}
		record, err := decodeRecord(m)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return append(records, final), nil
}

func decodeRecord(m message) (caps.Record, error) {
	record := caps.Record{Sequence: m.Sequence}
	if err := json.Unmarshal(m.Data, &record); err != nil {
		return record, fmt.Errorf("read message %d of the tally %s: %w", m.Sequence, m.Subject, err)
	}
	return record, nil
}

// AppendTally stores a record if the tally's last one has the sequence after. It
// returns ErrFenced if another follows that, even if it is this one from an earlier try.
func (s *Store) AppendTally(ctx context.Context, tenant, name string, after uint64, record caps.Record) (uint64, error) {
	sh, subject := s.locateTally(tenant, name)
	data := plainjson.MustMarshal(record)
	// A charge leads to an intent, so it may not take the room that is kept for endings.
	done, err := s.claim(ctx, sh, int64(len(data))+messageOverhead, ceilingForStartedRuns)
	if err != nil {
		return 0, err
	}
	defer done()
	sequence, err := sh.publish(ctx, subject, data, subject, after)
	if hasCode(err, codeWrongSequence) {
		err = ErrFenced
	}
	return sequence, err
}

// tallies trims each tally that has a record older than a time.
func (w sweeper) tallies(ctx context.Context, before time.Time) error {
	through, err := w.shard.lastBefore(ctx, w.state, before)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for m, err := range w.shard.scan(ctx, span{filter: w.shard.prefix + anyRun + tallyEnding, from: w.state.FirstSeq, to: through, subjectsOnly: true, broad: true}) {
		if err == nil && !seen[m.Subject] {
			seen[m.Subject] = true
			err = w.trimTally(ctx, m, before)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// trimTally removes a tally that nothing has needed since a time, or else its folded records.
func (w sweeper) trimTally(ctx context.Context, first message, before time.Time) error {
	last, err := w.shard.last(ctx, first.Subject)
	if err != nil {
		return err
	}
	record, _ := decodeRecord(last) // One that is damaged must not stop the sweep.
	through := record.Folded
	if last.Time.Before(before) && record.KeepUntil < before.UnixMilli() {
		if inUse, err := w.store.hasRuns(ctx, first.Subject); err != nil {
			return err
		} else if !inUse {
			through = last.Sequence
		}
	}
	if through >= first.Sequence {
		_, err = w.shard.remove(ctx, first.Subject, through)
	}
	return err
}

// hasRuns reports whether any run of a tally's conversation is stored.
func (s *Store) hasRuns(ctx context.Context, tally string) (bool, error) {
	tokens := strings.Split(tally, ".")
	headers := fmt.Sprintf("%s.*.c.%s.%.16s.>", tokens[2], kindHeader, strings.TrimPrefix(tokens[3], "~"))
	for _, sh := range s.shards {
		if _, err := sh.next(ctx, sh.prefix+headers, 0); !errors.Is(err, ErrNotFound) {
			return err == nil, err
		}
	}
	return false, nil
}
