package owner

import (
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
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
	Send   *wire.Send   `json:"send,omitempty"`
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
	Subject  string `json:"subject"`
	Sequence uint64 `json:"sequence"`
	// Repeats counts the times that some node may have been given it before.
	Repeats int `json:"repeats,omitempty"`
}

// Key names the request's run.
func (r Request) Key() stored.Key { return stored.Key{Tenant: r.Tenant, Run: r.Run} }

// Wakes reports whether the request, at a node with this engine, brings a parked
// run back into memory. A decision or a message may too, but only the ledger can tell.
func (r Request) Wakes(park *events.Park, engine string, now Time) bool {
	return r.Cancel != nil || r.endsWait(park, engine) || now.WallMS >= park.Expires
}

func (r Request) endsWait(park *events.Park, engine string) bool {
	return park.For == events.WaitEngine && park.Engine == engine || park.For == events.WaitHost && r.Attach != nil
}

// Rehosts reports whether the request gives a parked run another host.
func (r Request) Rehosts(park *events.Park) bool {
	return r.Attach != nil && !r.Attach.Again && r.Attach.Host.Instance != park.Host
}
