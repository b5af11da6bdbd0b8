package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/kernel"
)

// History is a whole journal, as a new owner finds it.
type History struct {
	Ledger  kernel.Ledger
	Commits []events.Commit
	Tail    Tail
	Bytes   int
	// Steps and ChargedMS are those of the last commit before any damage.
	Steps     int
	ChargedMS int64
	// Damage is the first fault in the journal. The ledger then has whatever
	// could still be read, so that the run's effects can be reported.
	Damage *events.DamageError
}

// ReadHistory reads and checks a run's journal. It keeps Commits only if keep is
// set, which is told their size as it grows and may refuse it. Besides the errors
// of keep and the store, it returns a *events.FormatError.
func ReadHistory(ctx context.Context, store *journal.Store, key journal.Key, keep func(bytes int) error) (*History, error) {
	var history History
	var chain events.Chain
	for more := true; more; {
		more = false
		for record, err := range store.Read(ctx, key, history.Tail.Sequence) {
			if damage, ok := errors.AsType[*events.DamageError](err); ok {
				history.noteDamage(damage)
				more, err = true, nil // Later commits may name further effects.
			}
			if err == nil {
				err = history.add(&chain, record, keep != nil)
			}
			if err == nil && keep != nil {
				err = keep(history.Bytes)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if history.Tail.Sequence == 0 {
		return nil, journal.ErrNotFound
	}
	return &history, nil
}

func (h *History) add(chain *events.Chain, record journal.Record, keep bool) error {
	h.Bytes += len(record.Data)
	if h.Damage == nil {
		commit, err := chain.Next(record.Data)
		if err == nil {
			err = h.Ledger.Apply(commit)
		}
		if err == nil {
			if keep {
				h.Commits = append(h.Commits, commit)
			}
			h.Steps, h.ChargedMS = commit.Steps, commit.ChargedMS
			h.Tail = TailOf(commit, record.Sequence, chain.Hash)
			return nil
		}
		damage, ok := errors.AsType[*events.DamageError](err)
		if !ok {
			return err
		}
		h.noteDamage(damage)
	}
	var commit events.Commit
	_ = json.Unmarshal(record.Data, &commit) // Past the damage, whatever can be read helps.
	for i := range commit.Events {
		_ = h.Ledger.Apply(events.Commit{Events: commit.Events[i : i+1]})
	}
	commit.Number = max(commit.Number, h.Tail.Number+1)
	h.Tail = TailOf(commit, record.Sequence, events.Hash(record.Data))
	return nil
}

func (h *History) noteDamage(damage *events.DamageError) {
	if h.Damage == nil {
		h.Damage, h.Ledger.Damaged = damage, true
	}
	if h.Ledger.Header == nil {
		h.Ledger.Header = &events.Header{Content: events.Content{Settings: events.DefaultSettings()}}
	}
}
