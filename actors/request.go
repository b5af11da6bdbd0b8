package actors

import (
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/journal"
	"github.com/fabricfleet/fabric/internal/wire"
)

// Request is something that only a run's owner can do. Nodes forward it to one
// another as JSON.
type Request struct {
	Tenant string `json:"tenant"`
	Run    string `json:"run"`

	// At most one of these is set. With none, the request is to look at a parked
	// run again, and to wake it if its wait is over.
	Attach *wire.Attach `json:"attach,omitempty"`
	Cancel *wire.Cancel `json:"cancel,omitempty"`
	Decide *wire.Decide `json:"decide,omitempty"`
	Lease  *Lease       `json:"lease,omitempty"`

	// ReplyTo is the subject that gets the resulting State, if any.
	ReplyTo string `json:"replyTo,omitempty"`
	// Seen is the journal's last sequence when its owner was found silent.
	Seen uint64 `json:"-"`
	// Tries counts the times that the request has been routed.
	Tries int `json:"tries,omitempty"`
}

// Lease is a message of the queue, which stands for the duty to finish a run.
type Lease struct {
	Subject     journal.Lease `json:"subject"`
	Sequence    uint64        `json:"sequence"`
	Redelivered bool          `json:"redelivered,omitempty"`
}

// Key names the request's run.
func (r Request) Key() journal.Key { return journal.Key{Tenant: r.Tenant, Run: r.Run} }

// Reply sends the request's sender a state. If it is lost, the sender asks again.
func (r Request) Reply(courier *wire.Courier, state wire.State) {
	state.ID = r.Run
	_ = courier.Respond(r.Tenant, &nats.Msg{Reply: r.ReplyTo}, state)
}

// Refuse sends the request's sender an error.
func (r Request) Refuse(courier *wire.Courier, code wire.Code, message string) {
	r.Reply(courier, wire.State{Error: &wire.Error{Code: code, Message: message}})
}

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
	return tailOf(commit, record.Sequence, events.Hash(record.Data))
}

func tailOf(commit events.Commit, sequence uint64, hash string) Tail {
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
func Announce(courier *wire.Courier, tenant string, state wire.State) {
	_ = courier.Send(tenant, wire.RunSubject(tenant, state.ID), "", state)
}
