package ui

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxDecisionBytes has room for a hundred thousand calls.
const maxDecisionBytes = 8 << 20

// pendingCall carries its arguments as text, since a browser that parsed them
// would round large numbers, reorder keys and drop repeated ones.
type pendingCall struct {
	Call    int    `json:"call"`
	Name    string `json:"name"`
	Args    string `json:"args"`
	Reason  string `json:"reason,omitempty"`
	Expires int64  `json:"expires"`
	Digest  string `json:"digest"`
}

func pendingCalls(pending []events.Pending) []pendingCall {
	calls := make([]pendingCall, len(pending))
	for i, call := range pending {
		calls[i] = pendingCall{call.Number, call.Name, string(call.Args), call.Reason, call.Expires, digest(call)}
	}
	return calls
}

// digest ties a decision to the call that was shown. Its number would not do: a
// purged run's ID can be used again while the page stands open.
func digest(call events.Pending) string {
	return events.Hash(fmt.Appendf(nil, "%q %d %s", call.Name, call.Expires, call.Args))
}

type decision struct {
	Tenant string `json:"tenant"`
	Run    string `json:"run"`
	// Calls has the digest of each call, by its number.
	Calls   map[int]string `json:"calls"`
	Approve *bool          `json:"approve"`
	Reason  string         `json:"reason"`
}

func (s *server) readDecision(r *http.Request) (d decision, err error) {
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxDecisionBytes)).Decode(&d); err != nil {
		return d, refusal{http.StatusBadRequest, "the decision cannot be read: " + err.Error()}
	}
	if d.Approve == nil || len(d.Calls) == 0 {
		return d, refusal{http.StatusBadRequest, "a decision must name its calls, and approve or deny them"}
	}
	if d.Tenant, err = s.tenant(d.Tenant); err != nil {
		return d, err
	}
	if err := wire.CheckName("tenant", d.Tenant); err != nil {
		return d, refusal{http.StatusBadRequest, err.Error()}
	}
	return d, nil
}

// decide returns the decisions that stand, which may be someone else's.
func (s *server) decide(r *http.Request) (any, error) {
	if s.Host == nil {
		return nil, refusal{http.StatusForbidden, "an export cannot be decided on"}
	}
	d, err := s.readDecision(r)
	if err != nil {
		return nil, err
	}
	h, err := s.Host(d.Tenant)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	before, err := h.Status(r.Context(), d.Run)
	if err != nil {
		return nil, err
	}
	if err := d.checkSeen(before.Pending); err != nil {
		return nil, err
	}
	send := h.Deny
	if *d.Approve {
		send = h.Approve
	}
	after, err := send(r.Context(), d.Run, host.Decision{Calls: slices.Sorted(maps.Keys(d.Calls)), By: s.By, Reason: d.Reason})
	return append([]events.Decision{}, after.Decisions...), err
}

func (d decision) checkSeen(pending []events.Pending) error {
	waiting := map[int]string{}
	for _, call := range pending {
		waiting[call.Number] = digest(call)
	}
	for _, number := range slices.Sorted(maps.Keys(d.Calls)) {
		if found, ok := waiting[number]; !ok || found != d.Calls[number] {
			return refusal{http.StatusConflict, fmt.Sprintf("nothing was decided, because call %d is no longer waiting as it was shown; see the run for what became of it", number)}
		}
	}
	return nil
}
