package core

import (
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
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
	Subject  journal.Lease `json:"subject"`
	Sequence uint64        `json:"sequence"`
	Repeats  int           `json:"repeats,omitempty"`
}

// LeaseRequest is the request to see to a delivery's run.
func LeaseRequest(delivery journal.Delivery) Request {
	return Request{Tenant: delivery.Key.Tenant, Run: delivery.Key.Run, Lease: &Lease{delivery.Lease, delivery.Sequence, delivery.Repeats}}
}

// longestBackoff bounds how long a run stays in the queue between two offers.
const longestBackoff = 30 * time.Second

// Backoff returns a delay that doubles with every second repeat.
func (l Lease) Backoff(first time.Duration) time.Duration {
	return min(first<<min(l.Repeats/2, 10), longestBackoff)
}

// Key names the request's run.
func (r Request) Key() journal.Key { return journal.Key{Tenant: r.Tenant, Run: r.Run} }

// Reply sends the request's sender a state. If it is lost, the sender asks again.
func (r Request) Reply(courier *natswire.Courier, state wire.State) {
	state.ID = r.Run
	_ = courier.Respond(r.Tenant, &nats.Msg{Reply: r.ReplyTo}, state)
}

// Refuse sends the request's sender an error.
func (r Request) Refuse(courier *natswire.Courier, code wire.Code, message string) {
	r.Reply(courier, wire.State{Error: &wire.Error{Code: code, Message: message}})
}
