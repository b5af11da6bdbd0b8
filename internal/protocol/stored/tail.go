package stored

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// Tail is a journal's last commit, which is enough to say where its run stands.
type Tail struct {
	Sequence uint64
	Hash     string
	Number   int
	Writer   string
	// Last is the commit's last event. It is empty if the commit is damaged.
	Last events.Event
}

// Commit decodes as much of the record as can be read. The run's owner finds any
// damage, and ends the run for it.
func (r Record) Commit() (commit events.Commit) {
	_ = json.Unmarshal(r.Data, &commit)
	return commit
}

// Header returns the header that a journal's first record holds, or nil.
func (r Record) Header() *events.Header {
	if first := r.Commit().Events; len(first) > 0 {
		return first[0].Header
	}
	return nil
}

// Tail describes a journal that ends in this record.
func (r Record) Tail() Tail { return TailOf(r.Commit(), r.Sequence, events.Hash(r.Data)) }

// TailOf describes a commit that is stored.
func TailOf(commit events.Commit, sequence uint64, hash string) Tail {
	tail := Tail{Sequence: sequence, Hash: hash, Number: commit.Number, Writer: commit.Writer}
	if len(commit.Events) > 0 {
		tail.Last = commit.Events[len(commit.Events)-1]
	}
	return tail
}

// AtRest reports whether the run has ended or is parked, and so needs no owner.
func (t Tail) AtRest() bool { return t.Last.Outcome != nil || t.Last.Park != nil }

// State describes the run to its host.
func (t Tail) State(run string) wire.State {
	state := wire.State{ID: run, Status: events.StatusRunning, Commit: t.Number}
	if outcome := t.Last.Outcome; outcome != nil {
		state.Status, state.Text, state.Images, state.Fault, state.Hash = outcome.Status, outcome.Text, outcome.Images, outcome.Fault, t.Hash
		state.OutcomeData = outcome.OutcomeData
		state.InDoubt = outcome.InDoubt
	}
	if park := t.Last.Park; park != nil {
		state.Status, state.Pending, state.Waits = park.Status(), park.Pending, park.Waits
	}
	return state
}
