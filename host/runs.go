package host

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// runsPerPage is few enough for a node to read within one try.
const runsPerPage = 250

// RunFilter selects runs of the host's tenant. A field that is left empty selects all.
type RunFilter struct {
	Conversation string
	// Tool is the exact name of a tool or action that the run has called, or waits to.
	Tool string
	// Status "waiting" selects every run with a call that awaits a decision, and
	// "unsettled" the ended runs with an effect for Settle.
	Status events.Status
	// Unfinished leaves out the runs that have ended.
	Unfinished bool
	// Since and Until bound a run's start. Since is included, and Until is not.
	Since, Until time.Time
}

// RunSummary says where a run stands. Status gives its text.
type RunSummary struct {
	ID           string        `json:"id"`
	Conversation string        `json:"conversation,omitempty"`
	Status       events.Status `json:"status"`
	Started      time.Time     `json:"started"`
	Ended        time.Time     `json:"ended,omitzero"`
	// Called names the tools and actions that it called, once it has ended.
	Called []string `json:"called,omitempty"`
	// Pending lists the calls that await a decision.
	Pending []events.Pending `json:"pending,omitempty"`
}

// Runs yields the runs that the filter selects, whichever host submitted them,
// roughly newest first. A run whose status changes meanwhile can be missed, unless
// the filter has a conversation, or neither a status, a tool nor Unfinished. An error
// ends the loop: a node's refusal of the filter, ErrUnavailable, ErrClosed or the context's.
func (h *Host) Runs(ctx context.Context, filter RunFilter) iter.Seq2[RunSummary, error] {
	return func(yield func(RunSummary, error) bool) {
		for request := filter.request(); ; {
			page, err := h.pageOfRuns(ctx, request)
			if err != nil {
				yield(RunSummary{}, err)
				return
			}
			for _, run := range page.Runs {
				if !yield(run, nil) {
					return
				}
			}
			if request.Cursor = page.Next; request.Cursor == "" {
				return
			}
		}
	}
}

func (f RunFilter) request() wire.Runs {
	return wire.Runs{
		Status: f.Status, Conversation: f.Conversation, Tool: f.Tool, Unfinished: f.Unfinished,
		Since: f.Since, Until: f.Until, Limit: runsPerPage,
	}
}

func (h *Host) pageOfRuns(ctx context.Context, request wire.Runs) (page wire.RunsPage[RunSummary], err error) {
	_, err = h.retry(ctx, func(ctx context.Context, timeout time.Duration) (wire.State, error) {
		page = wire.RunsPage[RunSummary]{}
		err := h.exchange(ctx, timeout, wire.OpRuns, request, &page)
		if page.Error != nil {
			err = page.Error
		}
		return wire.State{}, err
	})
	if request.Unfinished { // A node of the first release does not know that field.
		page.Runs = slices.DeleteFunc(page.Runs, func(run RunSummary) bool { return run.Status.Ended() })
	}
	return page, err
}
