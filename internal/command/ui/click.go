package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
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

// click is what a decision and a verdict have in common.
type click struct {
	Tenant string `json:"tenant"`
	Run    string `json:"run"`
	Reason string `json:"reason"`
	// By is the name that the card showed.
	By string `json:"by"`
}

// readClick decodes a request into body, of which c is a part.
func (s *server) readClick(r *http.Request, body any, c *click) (err error) {
	if s.Host == nil {
		return refusal{http.StatusForbidden, "an export cannot be decided on"}
	}
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxDecisionBytes)).Decode(body); err != nil {
		return refusal{http.StatusBadRequest, "the decision cannot be read: " + err.Error()}
	}
	if c.By != s.By {
		return refusal{http.StatusConflict, fmt.Sprintf("this page now decides as %s, not as %.100s", s.By, c.By)}
	}
	if c.Tenant, err = s.tenant(c.Tenant); err != nil {
		return err
	}
	if err := wire.CheckName("tenant", c.Tenant); err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	return nil
}

// carryOut records a click, if its run is still as it was seen. After the status 504
// it may have been recorded, and after any other it was not.
func (s *server) carryOut(r *http.Request, c click, checkSeen func(host.Result) error, record func(context.Context, *host.Host) (any, error)) (any, error) {
	h, err := s.Host(c.Tenant)
	if err != nil {
		return nil, refusal{http.StatusServiceUnavailable, err.Error()}
	}
	defer h.Close()
	// A click is carried out even if its tab is closed.
	ctx := context.WithoutCancel(r.Context())
	before, err := probe(ctx, h, c.Run)
	if err == nil {
		err = checkSeen(before)
	}
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, recordWait)
	defer cancel()
	standing, err := record(ctx, h)
	refused, _ := errors.AsType[*wire.Error](err)
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return nil, refusal{http.StatusForbidden, err.Error()}
	case refused != nil && refused.Code == wire.CodeInvalid:
		return nil, refusal{http.StatusBadRequest, err.Error()}
	case err != nil:
		return nil, refusal{http.StatusGatewayTimeout, "no node confirmed the decision: " + err.Error()}
	}
	return standing, nil
}

func probe(ctx context.Context, h *host.Host, run string) (host.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	state, err := h.Status(ctx, run)
	switch {
	case err == nil, errors.Is(err, host.ErrNotFound):
		return state, err
	case ctx.Err() != nil:
		return state, refusal{http.StatusServiceUnavailable, "no node answers, and a decision needs one"}
	}
	return state, refusal{http.StatusServiceUnavailable, err.Error()}
}
