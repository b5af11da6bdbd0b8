package actors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// A run that panics is tried crashesPerNode times on one node, and ends with
	// an internal error after maxCrashes in all.
	crashesPerNode = 3
	maxCrashes     = 6
)

var errCrashing = errors.New("the run keeps crashing on this node")

func (r *run) start() error {
	h := r.handle
	if opening := h.opening; opening != nil {
		h.opening = nil
		return r.open(opening)
	}
	if h.crashes > 0 {
		h.cause = events.ResumeCrash
	}
	if h.crashes > crashesPerNode {
		return errCrashing // Even claiming it crashes.
	}
	request := h.first
	h.first = core.Request{}
	err := r.resume(request)
	if r.footprint.history = 0; !h.gone {
		r.charge()
	}
	if err != nil && !r.claimed && request.Run != "" && request.Lease == nil {
		r.replies = append(r.replies[:0], request)
	}
	return err
}

// open stores a new run's header, and meanwhile compiles its program.
func (r *run) open(opening *opening) (err error) {
	defer func() {
		select {
		case opening.stored <- errCrashing: // Only after a panic is anyone still waiting.
		default:
		}
	}()
	type loaded struct {
		program *kernel.Run
		err     error
	}
	compiled := make(chan loaded, 1)
	go func() {
		var result loaded
		defer func() {
			if reason := recover(); reason != nil {
				result.err = fmt.Errorf("loading the program panicked with a value of type %T", reason)
			}
			compiled <- result
		}()
		result.program, result.err = kernel.Load(r.system.config.Runtime, opening.header, opening.catalog, r.poll)
	}()

	r.record(events.Event{Header: opening.header})
	r.compute.allowance = firstAllowance(opening.header.Code)
	r.charge()
	ctx, cancel := context.WithDeadline(r.system.ctx, opening.deadline)
	commit, err := r.commitWithin(ctx)
	cancel()
	if errors.Is(err, journal.ErrFenced) {
		err = core.ErrExists
	}
	opening.stored <- err
	result := <-compiled
	r.program = result.program
	if err != nil {
		return err
	}
	r.system.metrics.started.Inc()
	if result.err != nil {
		panic(runtimeFault{result.err})
	}
	r.startSpan()
	r.meet(opening.host)
	return r.program.Apply(commit)
}

// resume claims a run that has a journal, and rebuilds it from there.
func (r *run) resume(request core.Request) error {
	history, err := r.readHistory()
	if err == nil && history.Damage != nil {
		time.Sleep(core.RereadPause)
		history, err = r.readHistory()
	}
	if err != nil {
		return err
	}
	r.ledger = history.Ledger
	r.writer = writer{tail: history.Tail, bytes: history.Bytes, steps: history.Steps}
	r.meter.charged = time.Duration(history.ChargedMS) * time.Millisecond
	if history.Tail.AtRest() && !r.wakes(request) {
		return r.serveAtRest(request)
	}
	if !history.Tail.AtRest() && r.handle.crashes == 0 && history.Tail.Sequence != request.Seen {
		return errOutrun
	}

	if err := r.stagger(); err != nil {
		return err
	}
	commit, err := r.claim(request)
	if errors.Is(err, journal.ErrFenced) {
		return errOutrun
	}
	if err != nil {
		return err
	}
	r.claimed = true
	r.report()
	r.startSpan()
	return r.rebuild(append(history.Commits, commit), history.Damage)
}

func (r *run) readHistory() (*core.History, error) {
	keep := func(bytes int) error {
		if r.footprint.history = int64(bytes); !r.charge() {
			return errShed
		}
		return nil
	}
	if r.handle.cancel.Load() != nil {
		keep = nil // A cancelled run is not replayed.
	}
	return core.ReadHistory(r.system.ctx, r.system.config.Store, r.handle.key, keep)
}

// claim stores the event that fences the old owner, with those of the request.
func (r *run) claim(request core.Request) (events.Commit, error) {
	park := r.writer.tail.Last.Park
	expired := park != nil && core.Expired(park) && !request.EndsWait(park, r.system.config.Runtime.Engine()) && !r.decides(request)
	if park != nil {
		r.record(events.Event{Wake: &events.Wake{Expired: expired}})
	} else {
		r.record(events.Event{Resume: &events.Resume{Cause: r.handle.cause}})
	}
	r.adoptCalls()
	r.expireApprovals(r.system.clock.now())
	if err := r.serve(request); err != nil {
		return events.Commit{}, err
	}
	r.recordCancel()
	if expired && r.ledger.Cancel == nil && park.For != events.WaitApproval {
		r.record(events.Event{Stop: r.expiry(park)})
	}
	return r.commit()
}

// rebuild replays the program, or else settles how the run ends without it.
func (r *run) rebuild(commits []events.Commit, damage *events.DamageError) error {
	ledger, config := &r.ledger, &r.system.config
	switch {
	case ledger.Stop != nil:
		r.halt(ledger.Stop)
	case damage != nil:
		r.halt(kernel.Refused(r.settings(), damage.Error()))
	case ledger.Unknown, ledger.Cancel != nil: // checkEnd stops the run.
	case ledger.Crashes >= maxCrashes:
		r.halt(kernel.Faulted(r.settings(), fmt.Sprintf("the run crashed %d times; last: %s", ledger.Crashes, r.handle.fault)))
	case ledger.Takeovers >= maxTakeovers:
		r.halt(kernel.Faulted(r.settings(), fmt.Sprintf("the run lost %d owners without making progress", ledger.Takeovers)))
	case r.handle.crashes >= crashesPerNode:
		r.leave(departure{})
	case ledger.Header.Engine != config.Runtime.Engine():
		r.park(events.WaitEngine, time.Now().Add(config.EngineWait).UnixMilli())
		_, err := r.commit()
		if err == nil {
			r.report()
		}
		return err
	default:
		return r.replay(commits)
	}
	return nil
}

func (r *run) replay(commits []events.Commit) error {
	config, header := &r.system.config, r.ledger.Header
	catalog, err := config.Catalogs.Load(r.system.ctx, header.Tenant, header.Catalog)
	if _, damaged := errors.AsType[*events.DamageError](err); damaged || errors.Is(err, journal.ErrNotFound) {
		r.halt(kernel.Refused(r.settings(), "its catalog of tools is missing or damaged"))
		return nil
	}
	if err != nil {
		return err
	}
	if r.program, err = kernel.Load(config.Runtime, header, catalog, r.poll); err != nil {
		panic(runtimeFault{err})
	}

	// What was computed within the timeout once may be slower on a crowded node.
	now := r.system.clock.now()
	r.compute.allowance = firstAllowance(header.Code)
	err = r.beginCompute(now, now+10*r.timeout()+time.Minute)
	for ; err == nil && len(commits) > 0; commits = commits[1:] {
		err = r.program.Apply(commits[0])
	}
	r.endCompute(r.system.clock.now())
	switch divergence, diverged := errors.AsType[*kernel.DivergenceError](err); {
	case diverged:
		r.halt(kernel.Refused(r.settings(), divergence.Error()))
	case errors.Is(err, errCancelled):
		r.closeProgram()
	case err != nil:
		return r.computeError(err)
	default:
		r.collect(true)
	}
	return nil
}
