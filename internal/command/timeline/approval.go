package timeline

import "github.com/fabricfleet/fabric/events"

// ApprovalState is what became of a request for a decision.
type ApprovalState string

// The states of an approval. Only the first can change.
const (
	ApprovalWaiting   ApprovalState = "waiting"
	ApprovalApproved  ApprovalState = "approved"
	ApprovalDenied    ApprovalState = "denied"
	ApprovalExpired   ApprovalState = "expired"   // Nobody decided in time.
	ApprovalWithdrawn ApprovalState = "withdrawn" // The run stopped or returned first.
)

// Approval is a request for a decision, with its place.
type Approval struct {
	Event int           `json:"event"`
	At    int64         `json:"at"`
	State ApprovalState `json:"state"`
	events.Approval
}

// Decision is its answer.
type Decision struct {
	Event int   `json:"event"`
	At    int64 `json:"at"`
	events.Decision
}

// StateAfter tells a person's denial from the one that a node records at the expiry.
func StateAfter(decision events.Decision) ApprovalState {
	switch {
	case decision.Approved:
		return ApprovalApproved
	case decision.By == "fabric" && decision.Reason == "nobody decided in time":
		return ApprovalExpired
	}
	return ApprovalDenied
}

func (c *Call) withdraw() {
	if c.State == Awaiting {
		c.State, c.Approval.State = NotStarted, ApprovalWithdrawn
	}
}

// Pending returns the calls that await a decision.
func (t *Timeline) Pending() (pending []events.Pending) {
	for _, call := range t.Calls {
		if call.State == Awaiting {
			pending = append(pending, events.Pending{Call: call.Call, Reason: call.Approval.Reason, Expires: call.Approval.Expires})
		}
	}
	return pending
}
