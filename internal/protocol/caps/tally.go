// Package caps decides whether a call fits within what a host allows a conversation.
// It does no I/O and reads no clock.
//
// A conversation has one tally in the store: a log to which every append is
// conditional, so two runs cannot both take the last of a cap. A call is charged there,
// under its key, before its first intent. So it is charged once, whichever node asks
// and however often.
//
// No run gives a charge back, since a crash could come between. Instead a run that
// finds a cap used up first checks the open charges against their runs' journals, and
// voids those of calls that never started and never will.
//
// Charges that have left every window are folded into totals, which each record
// repeats. So a run reads only the recent part of a tally, however old that is.
package caps

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/support/ordered"
	"github.com/fabricfleet/fabric/kernel"
)

// Charge is one call's entry in a tally.
type Charge struct {
	Key  string `json:"key"`
	Run  string `json:"run"`
	Call int    `json:"call"`
	Tool string `json:"tool"`
	// Amounts has the numbers that the tool's caps sum, by pointer.
	Amounts map[string]json.Number `json:"amounts,omitempty"`
	State   State                  `json:"state,omitempty"`
	// At is when the charge was made while it is Open, and afterwards a time by which
	// the call had started.
	At int64 `json:"at"`
	// After is the tally's sequence when the charge was made.
	After uint64 `json:"after,omitempty"`
}

// State is what is known of a charged call. It only rises.
type State int

// The states of a charge.
const (
	Open      State = iota // The call may yet start, so it counts in every window.
	Uncertain              // It may have run, and a person may yet say that it did not.
	Started
	Void
)

// Record is one append to a tally.
type Record struct {
	Sequence uint64   `json:"-"`
	Charges  []Charge `json:"charges"`
	Summary
}

// Name returns the name of a run's tally: its conversation's, or else its chain's.
// A conversation's starts with the hash of its ID, by which the store finds its runs.
func Name(header *events.Header) string {
	if header.Conversation != "" {
		return events.Hash([]byte(header.Conversation))[:32]
	}
	return "chain-" + events.Hash([]byte(header.Seed))[:32]
}

// Tally is the charges so far. The zero value has none.
type Tally struct {
	// Sequence is that of the last record, which the next append must name.
	Sequence uint64
	summary  Summary
	// charges are those that are not folded, oldest first.
	charges ordered.Map[string, *Charge]
}

// Apply takes the next records. It does not need those that the last has folded.
func (t *Tally) Apply(records ...Record) {
	if len(records) == 0 {
		return
	}
	last := records[len(records)-1]
	t.Sequence, t.summary = last.Sequence, last.Summary
	for charge := range t.charges.Values() {
		if charge.After >= last.Folded {
			break
		}
		t.charges.Delete(charge.Key)
	}
	for _, record := range records {
		for _, charge := range record.Charges {
			switch known := t.charges.Get(charge.Key); {
			case charge.After < last.Folded:
			case known == nil:
				t.charges.Put(charge.Key, &charge)
			case charge.State > known.State:
				*known = charge
			}
		}
	}
}

// Unchecked returns a run whose journal may show that a charge of the tool is void or
// old, and that has not been checked. It is empty if there is none.
func (t *Tally) Unchecked(tool string, checked map[string]bool) string {
	for charge := range t.charges.Values() {
		if charge.Tool == tool && charge.State < Started && !checked[charge.Run] {
			return charge.Run
		}
	}
	return ""
}

// Check brings a run's charges up to date with its journal, which is nil if it is no
// longer stored. It returns those that have changed.
func (t *Tally) Check(id string, run *repair.Run) (changed []Charge) {
	for charge := range t.charges.Values() {
		if charge.Run != id || charge.State >= Started {
			continue
		}
		was := charge.State
		if run == nil || run.Damage != nil || run.Ledger.Header.CallKey(charge.Call) != charge.Key {
			charge.State = Started // Nobody can say any more that it did not.
		} else if state, at := stateOf(run, charge.Call); state > was {
			charge.State, charge.At = state, at
		}
		if charge.State != was {
			changed = append(changed, *charge)
		}
	}
	return changed
}

func stateOf(run *repair.Run, call int) (_ State, at int64) {
	entry, ended := run.Ledger.Call(call), run.Tail.Last.Outcome != nil
	switch verdict := run.Verdict(call); {
	case entry != nil && entry.NeverStarted() && entry.State.Settled(),
		ended && (entry == nil || entry.NeverStarted()),
		verdict != nil && !verdict.Ran:
		return Void, 0
	case entry != nil && (entry.State == kernel.CallOK || entry.State == kernel.CallFailed):
		return Started, entry.SettledAt
	case verdict != nil, ended && !entry.Intent.Effect:
		return Started, run.Ledger.At
	case ended:
		return Uncertain, run.Ledger.At
	}
	return Open, 0
}
