package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxDecisionBytes has room for a hundred thousand calls.
const maxDecisionBytes = 8 << 20

// A person is watching, so a decision waits less than the host would: probeWait
// for a node to show itself, and then recordWait for its answer.
const (
	probeWait  = 4 * time.Second
	recordWait = 8 * time.Second
)

type decision struct {
	Tenant string `json:"tenant"`
	Run    string `json:"run"`
	// Calls has the digest of each call, by its number.
	Calls   map[int]string `json:"calls"`
	Approve *bool          `json:"approve"`
	Reason  string         `json:"reason"`
	// By is the name that the card showed.
	By string `json:"by"`
}

func (s *server) readDecision(r *http.Request) (d decision, err error) {
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxDecisionBytes)).Decode(&d); err != nil {
		return d, refusal{http.StatusBadRequest, "the decision cannot be read: " + err.Error()}
	}
	if d.Approve == nil || len(d.Calls) == 0 {
		return d, refusal{http.StatusBadRequest, "a decision must name its calls, and approve or deny them"}
	}
	if d.By != s.By {
		return d, refusal{http.StatusConflict, fmt.Sprintf("this page now decides as %s, not as %.100s", s.By, d.By)}
	}
	if d.Tenant, err = s.tenant(d.Tenant); err != nil {
		return d, err
	}
	if err := wire.CheckName("tenant", d.Tenant); err != nil {
		return d, refusal{http.StatusBadRequest, err.Error()}
	}
	return d, nil
}

// decide returns the decisions that stand, which may be someone else's. After the
// status 504 the decision may have been recorded, and after any other it was not.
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
		return nil, refusal{http.StatusServiceUnavailable, err.Error()}
	}
	defer h.Close()
	// A click is carried out even if its tab is closed.
	ctx := context.WithoutCancel(r.Context())
	if err := d.check(ctx, h); err != nil {
		return nil, err
	}
	return d.record(ctx, h)
}

func (d decision) check(ctx context.Context, h *host.Host) error {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	before, err := h.Status(ctx, d.Run)
	switch {
	case err == nil:
		return d.checkSeen(before.Pending)
	case errors.Is(err, host.ErrNotFound):
		return err
	case ctx.Err() != nil:
		return refusal{http.StatusServiceUnavailable, "no node answers, and a decision needs one"}
	}
	return refusal{http.StatusServiceUnavailable, err.Error()}
}

func (d decision) record(ctx context.Context, h *host.Host) ([]standingDecision, error) {
	ctx, cancel := context.WithTimeout(ctx, recordWait)
	defer cancel()
	send := h.Deny
	if *d.Approve {
		send = h.Approve
	}
	after, err := send(ctx, d.Run, host.Decision{Calls: slices.Sorted(maps.Keys(d.Calls)), By: d.By, Reason: d.Reason})
	refused, _ := errors.AsType[*wire.Error](err)
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return nil, refusal{http.StatusForbidden, err.Error()}
	case refused != nil && refused.Code == wire.CodeInvalid:
		return nil, refusal{http.StatusBadRequest, err.Error()}
	case err != nil:
		return nil, refusal{http.StatusGatewayTimeout, "no node confirmed the decision: " + err.Error()}
	}
	standing := make([]standingDecision, len(after.Decisions))
	for i, decision := range after.Decisions {
		standing[i] = standingDecision{decision, timeline.StateAfter(decision)}
	}
	return standing, nil
}

type standingDecision struct {
	events.Decision
	State timeline.ApprovalState `json:"state"`
}

func (d decision) checkSeen(pending []events.Pending) error {
	waiting := map[int]string{}
	for _, call := range pending {
		waiting[call.Number] = digest(call.Call, call.Expires)
	}
	for _, number := range slices.Sorted(maps.Keys(d.Calls)) {
		if found, ok := waiting[number]; !ok || found != d.Calls[number] {
			return refusal{http.StatusConflict, fmt.Sprintf("call %d is no longer waiting as it was shown", number)}
		}
	}
	return nil
}
