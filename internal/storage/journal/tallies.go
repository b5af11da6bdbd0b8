package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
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

// ReadTally returns the records of a tally that follow a sequence.
func (s *Store) ReadTally(ctx context.Context, tenant, name string, after uint64) (records []caps.Record, _ error) {
	sh, subject := s.locateTally(tenant, name)
	last, err := sh.last(ctx, subject)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for m, err := range sh.scan(ctx, span{filter: subject, from: after + 1, to: last.Sequence}) {
		if err != nil {
			return nil, err
		}
		record := caps.Record{Sequence: m.Sequence}
		if err := json.Unmarshal(m.Data, &record); err != nil {
			return nil, fmt.Errorf("read message %d of the tally %s: %w", m.Sequence, subject, err)
		}
		records = append(records, record)
	}
	return records, nil
}

// AppendTally stores a record if the tally's last one has the sequence after. It
// returns ErrFenced if another follows that, even if it is this one from an earlier try.
func (s *Store) AppendTally(ctx context.Context, tenant, name string, after uint64, record caps.Record) (uint64, error) {
	sh, subject := s.locateTally(tenant, name)
	sequence, err := sh.publish(ctx, subject, plainjson.MustMarshal(record), subject, after)
	if hasCode(err, codeWrongSequence) {
		err = ErrFenced
	}
	return sequence, err
}

// tallies removes each tally whose last record is older than a time.
func (w sweeper) tallies(ctx context.Context, before time.Time) error {
	through, err := w.shard.lastBefore(ctx, w.state, before)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for m, err := range w.shard.scan(ctx, span{filter: w.shard.prefix + anyRun + tallyEnding, from: w.state.FirstSeq, to: through, subjectsOnly: true, broad: true}) {
		if err == nil && !seen[m.Subject] {
			seen[m.Subject] = true
			if m, err = w.shard.last(ctx, m.Subject); err == nil && m.Time.Before(before) {
				_, err = w.shard.remove(ctx, m.Subject, m.Sequence)
			}
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}
