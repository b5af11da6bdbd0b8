package ui

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

type decision struct {
	click
	// Calls has the digest of each call, by its number.
	Calls   map[int]string `json:"calls"`
	Approve *bool          `json:"approve"`
}

// decide returns the decisions that stand, which may be someone else's.
func (s *server) decide(r *http.Request) (any, error) {
	var d decision
	if err := s.readClick(r, &d, &d.click); err != nil {
		return nil, err
	}
	if d.Approve == nil || len(d.Calls) == 0 {
		return nil, refusal{http.StatusBadRequest, "a decision must name its calls, and approve or deny them"}
	}
	return s.carryOut(r, d.click, d.checkSeen, d.record)
}

func (d decision) record(ctx context.Context, h *host.Host) (any, error) {
	send := h.Deny
	if *d.Approve {
		send = h.Approve
	}
	after, err := send(ctx, d.Run, host.Decision{Calls: slices.Sorted(maps.Keys(d.Calls)), By: d.By, Reason: d.Reason})
	standing := make([]standingDecision, len(after.Decisions))
	for i, decision := range after.Decisions {
		standing[i] = standingDecision{decision, timeline.StateAfter(decision)}
	}
	return standing, err
}

type standingDecision struct {
	events.Decision
	State timeline.ApprovalState `json:"state"`
}

func (d decision) checkSeen(run host.Result) error {
	waiting := map[int]string{}
	for _, call := range run.Pending {
		waiting[call.Number] = digest(call.Call, call.Expires)
	}
	for _, number := range slices.Sorted(maps.Keys(d.Calls)) {
		if found, ok := waiting[number]; !ok || found != d.Calls[number] {
			return refusal{http.StatusConflict, fmt.Sprintf("call %d is no longer waiting as it was shown", number)}
		}
	}
	return nil
}
