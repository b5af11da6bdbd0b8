package core

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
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

// ReadTail decodes a journal's last record.
func ReadTail(record journal.Record) Tail {
	var commit events.Commit
	_ = json.Unmarshal(record.Data, &commit) // The owner finds damage, and ends the run for it.
	return TailOf(commit, record.Sequence, events.Hash(record.Data))
}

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
	}
	if park := t.Last.Park; park != nil {
		state.Status, state.Pending = events.StatusParked, park.Pending
		if park.For == events.WaitApproval {
			state.Status = events.StatusWaiting
		}
	}
	return state
}

// Announce publishes a run's state. A host that misses it learns it when it
// next attaches.
func Announce(courier *natswire.Courier, tenant string, state wire.State) {
	_ = courier.Send(tenant, wire.RunSubject(tenant, state.ID), "", state)
}
