package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// concurrentCancels overlaps the waits for the store. As many failures in a row
	// mean that the fleet is at fault, and no single run.
	concurrentCancels = 64
	lastCancelPause   = 200 * time.Millisecond
)

var errNotEnded = errors.New("it has not ended in time, though its cancel was accepted")

// RunSelection names the runs to cancel: those that have not ended, and match every
// field that is set. To list them first, give Runs the same fields and Unfinished.
type RunSelection struct {
	Conversation string
	Tool         string
	Status       events.Status
	// All must be set if no other field is, so that an empty string cannot stop a whole tenant.
	All bool
}

func (s RunSelection) filter() (RunFilter, error) {
	if s == (RunSelection{}) {
		return RunFilter{}, errors.New("select the runs to cancel by conversation, tool or status, or ask for all")
	}
	return RunFilter{Conversation: s.Conversation, Tool: s.Tool, Status: s.Status, Unfinished: true}, wire.CheckUnfinished(s.Status)
}

// Cancellation says what became of each run that CancelRuns found.
type Cancellation struct {
	// Cancelled lists the runs that ended as cancelled, and Ended those that came
	// to another end first. None of either starts another effect.
	Cancelled, Ended []string
	// Failed has the cause for each run that may still be going.
	Failed map[string]error
}

// CancelRuns cancels the selected runs, whichever hosts serve them, and waits for
// their outcomes. It also cancels those that start, or come to match, while it works.
// It keeps no host from submitting more afterwards.
//
// If the error is nil, then at a moment just before it returned no selected run was
// left. Otherwise the Cancellation says how far it got, and it is safe to call again.
// Once it has caught up, it waits 15 seconds at most for outcomes and for new runs to stop coming.
func (h *Host) CancelRuns(ctx context.Context, selection RunSelection, reason string) (Cancellation, error) {
	filter, err := selection.filter()
	if err != nil {
		return Cancellation{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &canceller{host: h, reason: reason, stop: stop, seen: map[string]bool{}, result: Cancellation{Failed: map[string]error{}}}
	c.requests.SetLimit(concurrentCancels)
	err = c.cancelAll(ctx, filter)
	_ = c.requests.Wait() // Failures are in the result.
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	slices.Sort(c.result.Cancelled)
	slices.Sort(c.result.Ended)
	if failed := slices.Sorted(maps.Keys(c.result.Failed)); err == nil && len(failed) > 0 {
		err = fmt.Errorf("%d of %d runs may still be going, such as %q: %w", len(failed), len(c.seen), failed[0], c.result.Failed[failed[0]])
	}
	return c.result, err
}

// canceller is one call of CancelRuns.
type canceller struct {
	host     *Host
	reason   string
	stop     context.CancelCauseFunc
	requests errgroup.Group
	seen     map[string]bool

	mu             sync.Mutex
	result         Cancellation
	failuresInARow int
}

// cancelAll marks the present before it lists. So a run that the listing misses has
// changed since the mark, and is among the changes.
func (c *canceller) cancelAll(ctx context.Context, filter RunFilter) error {
	changes := filter.request()
	changes.Changes = true
	mark, err := c.host.pageOfRuns(ctx, changes)
	if err != nil {
		return err
	}
	changes.Cursor = mark.Next
	for run, err := range c.host.Runs(ctx, filter) {
		if err != nil {
			return err
		}
		c.cancel(ctx, run.ID)
	}
	var deadline time.Time
	for pause := firstBackoff; ; pause = min(2*pause, lastCancelPause) {
		unended := c.checkUnended(ctx)
		known := len(c.seen)
		if err := c.catchUp(ctx, &changes); err != nil {
			return err
		}
		found := len(c.seen) > known
		switch {
		case !found && unended == 0:
			return nil
		case deadline.IsZero():
			deadline = time.Now().Add(c.host.timing.acknowledge)
		case time.Now().After(deadline) && found:
			return errors.New("new runs keep matching; stop the host that submits them, and cancel again")
		case time.Now().After(deadline):
			return nil
		}
		if !found {
			sleep(ctx, pause)
		}
	}
}

// catchUp cancels the selected runs that have changed, and moves the cursor past them.
func (c *canceller) catchUp(ctx context.Context, changes *wire.Runs) error {
	for {
		page, err := c.host.pageOfRuns(ctx, *changes)
		if err != nil {
			return err
		}
		for _, run := range page.Runs {
			c.cancel(ctx, run.ID)
		}
		if changes.Cursor = page.Next; !page.More {
			return nil
		}
	}
}

func (c *canceller) cancel(ctx context.Context, id string) {
	if !c.seen[id] {
		c.seen[id] = true
		c.ask(id, func() (Result, error) { return c.host.Cancel(ctx, id, c.reason) })
	}
}

// checkUnended asks after the runs that owe an outcome, and returns how many still do.
func (c *canceller) checkUnended(ctx context.Context) int {
	for _, id := range c.unended() {
		c.ask(id, func() (Result, error) { return c.host.Status(ctx, id) })
	}
	return len(c.unended())
}

func (c *canceller) unended() (ids []string) {
	_ = c.requests.Wait() // Failures are in the result.
	for id, err := range c.result.Failed {
		if errors.Is(err, errNotEnded) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *canceller) ask(id string, request func() (Result, error)) {
	c.requests.Go(func() error {
		state, err := request()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.result.Failed, id)
		switch {
		case err != nil && !errors.Is(err, ErrNotFound):
			c.result.Failed[id] = err
			if c.failuresInARow++; c.failuresInARow == concurrentCancels {
				c.stop(fmt.Errorf("gave up after %d failures in a row: %w", concurrentCancels, err))
			}
			return nil
		case state.Status == events.StatusCancelled:
			c.result.Cancelled = append(c.result.Cancelled, id)
		case state.Status.Ended() || err != nil: // A run that is gone has been purged.
			c.result.Ended = append(c.result.Ended, id)
		default:
			c.result.Failed[id] = errNotEnded
		}
		c.failuresInARow = 0
		return nil
	})
}
