package core

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/journal"
	"github.com/fabricfleet/fabric/kernel"
)

// History is a whole journal, as a new owner finds it.
type History struct {
	Ledger  kernel.Ledger
	Commits []events.Commit
	Tail    Tail
	Bytes   int
	// Damage is the first fault in the journal. The ledger then has whatever
	// could still be read, so that the run's effects can be reported.
	Damage *events.DamageError
}

// ReadHistory reads and checks a run's journal. Besides the store's errors it
// returns a *events.FormatError.
func ReadHistory(ctx context.Context, store *journal.Store, key journal.Key) (*History, error) {
	var history History
	var chain events.Chain
	for record, err := range store.Read(ctx, key, 0) {
		if damage, ok := errors.AsType[*events.DamageError](err); ok {
			history.noteDamage(damage)
			return &history, history.findTail(ctx, store, key)
		}
		if err != nil {
			return nil, err
		}
		if err := history.add(&chain, record); err != nil {
			return nil, err
		}
	}
	if history.Tail.Sequence == 0 {
		return nil, journal.ErrNotFound
	}
	return &history, nil
}

func (h *History) add(chain *events.Chain, record journal.Record) error {
	h.Bytes += len(record.Data)
	if h.Damage == nil {
		commit, err := chain.Next(record.Data)
		if err == nil {
			err = h.Ledger.Apply(commit)
		}
		if err == nil {
			h.Commits = append(h.Commits, commit)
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
		h.Damage = damage
	}
	if h.Ledger.Header == nil {
		h.Ledger.Header = &events.Header{Content: events.Content{Settings: events.DefaultSettings()}}
	}
}

// findTail places the end of a journal that could not be read to its end.
func (h *History) findTail(ctx context.Context, store *journal.Store, key journal.Key) error {
	record, err := store.Tail(ctx, key)
	if _, damaged := errors.AsType[*events.DamageError](err); err != nil && (!damaged || record.Sequence == 0) {
		return err
	}
	number := h.Tail.Number + 1
	h.Tail = ReadTail(record)
	h.Tail.Number = max(h.Tail.Number, number)
	return nil
}
