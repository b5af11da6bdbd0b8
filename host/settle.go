package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// Verdict is a person's word on an effect that may have run.
type Verdict = events.Verdict

// Settle records whether an effect of an ended run took place, and with what
// result, so that the run can be continued. The fleet sets At. The first verdict on
// a call wins, and Settle returns the one that stands.
//
// It fails while a living host reports the call as running, and otherwise as Status does.
func (h *Host) Settle(ctx context.Context, id string, verdict Verdict) (Verdict, error) {
	switch {
	case verdict.By == "":
		return Verdict{}, errors.New("a verdict must say who gave it")
	case len(verdict.Value) > 0 && !verdict.Ran:
		return Verdict{}, errors.New("a call that did not run has no result")
	case len(verdict.Value) > 0 && !carriable(verdict.Value):
		return Verdict{}, errors.New("the call's result is not JSON")
	case len(verdict.Value) == 0 && verdict.Ran:
		verdict.Value = json.RawMessage("null")
	}
	decide := wire.Decide{ID: id, By: verdict.By, Reason: verdict.Reason, Settle: &wire.Settle{Call: verdict.Call, Ran: verdict.Ran, Value: verdict.Value}}
	state, err := h.request(ctx, id, wire.OpDecide, func() any { return decide })
	if err != nil {
		return Verdict{}, err
	}
	if len(state.Verdicts) == 0 {
		return Verdict{}, fmt.Errorf("%w: the reply has no verdict", natswire.ErrMalformed)
	}
	return state.Verdicts[0], nil
}
