package stored

import (
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// History is a whole journal, as a new owner finds it. The zero value expects
// the first record.
type History struct {
	Ledger kernel.Ledger
	// Commits is nil unless the reader kept them all.
	Commits []events.Commit
	Tail    Tail
	Bytes   int
	// Steps and ChargedMS are those of the last commit before any damage.
	Steps     int
	ChargedMS int64
	// Damage is the first fault in the journal. The ledger then has whatever
	// could still be read, so that the run's effects can be reported.
	Damage *events.DamageError

	chain events.Chain
}

// Add checks the journal's next record. Once keep is false, it must stay so. The
// one error is a *events.FormatError.
func (h *History) Add(record Record, keep bool) error {
	h.Bytes += len(record.Data)
	if !keep {
		h.Commits = nil
	}
	if h.Damage == nil {
		commit, err := h.chain.Next(record.Data)
		if err == nil {
			err = h.Ledger.Apply(commit)
		}
		if err == nil {
			if keep {
				h.Commits = append(h.Commits, commit)
			}
			h.Steps, h.ChargedMS = commit.Steps, commit.ChargedMS
			h.Tail = TailOf(commit, record.Sequence, h.chain.Hash)
			return nil
		}
		damage, ok := errors.AsType[*events.DamageError](err)
		if !ok {
			return err
		}
		h.NoteDamage(damage)
	}
	commit := record.Commit() // Past the damage, whatever can be read helps.
	for i := range commit.Events {
		_ = h.Ledger.Apply(events.Commit{Events: commit.Events[i : i+1]})
	}
	commit.Number = max(commit.Number, h.Tail.Number+1)
	h.Tail = TailOf(commit, record.Sequence, events.Hash(record.Data))
	return nil
}

// Unread returns the history of a journal of which only the tail could be read.
func Unread(tail Tail) *History {
	h := &History{Tail: tail, Ledger: kernel.Ledger{At: tail.Last.At}}
	h.NoteDamage(&events.DamageError{Commit: 1, Problem: "it cannot be read"})
	return h
}

// NoteDamage marks the journal as not whole.
func (h *History) NoteDamage(damage *events.DamageError) {
	if h.Damage == nil {
		h.Damage, h.Ledger.Damaged = damage, true
	}
	if h.Ledger.Header == nil {
		h.Ledger.Header = &events.Header{Content: events.Content{Settings: events.DefaultSettings()}}
	}
}
