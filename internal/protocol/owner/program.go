package owner

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

const (
	// firstReservation is enough for most programs, so that few are evicted twice.
	firstReservation = 64 << 20
	// heapOverhead is about what a run occupies besides its guest's heap.
	heapOverhead = 8 << 20
)

// program is the run's guest, or the way to getting it back.
type program struct {
	// run is nil once the run has stopped, and while it is evicted.
	run     *kernel.Run
	catalog *section.Catalog
	// replay has the commits that are being replayed.
	replay []events.Commit
	// An evicted program is replayed once memory is reserved for it.
	evicted, reserved bool
	// computing is set during a step, which began then. storeErr is that of an append
	// that failed meanwhile.
	computing bool
	began     time.Duration
	storeErr  error
}

func (r *Run) timeout() time.Duration {
	return time.Duration(r.settings().TimeoutMS) * time.Millisecond
}

func (r *Run) replay(commits []events.Commit) {
	r.program.replay = commits
	r.work.Task = Load{r.ledger.Header}
}

func (r *Run) takeProgram(loaded Loaded) {
	p := &r.program
	switch {
	case errors.Is(loaded.Err, stored.ErrNotFound):
		p.replay = nil
		r.halt(kernel.Refused(r.settings(), "its catalog of tools is missing or damaged"))
		r.decideNext()
	case loaded.Err != nil:
		r.fail(loaded.Err)
	case p.replay != nil:
		r.install(loaded)
		// What was computed within the timeout once may be slower on a crowded node.
		r.work.Task = Compute{CutAt: r.now.Steady + 10*r.timeout() + time.Minute, StoreAt: Never, program: p.run, replay: p.replay}
	default:
		r.install(loaded)
		_ = p.run.Apply(events.Commit{Events: r.writer.outbox}) // It holds only the header, which no program can contradict.
		r.advance()
	}
}

func (r *Run) install(loaded Loaded) {
	r.program.run, r.program.catalog = loaded.Program, loaded.Catalog
	if r.ledger.Header.Inheritance != nil {
		r.chain.matcher = repair.NewMatcher(&r.ledger)
	}
}

func (r *Run) toolOf(call events.Call) section.Tool {
	find := r.program.catalog.Tool
	if call.Action {
		find = r.program.catalog.Action
	}
	tool, _ := find(call.Name)
	return tool
}

// compute has the program given its inputs, and reports whether it has any.
func (r *Run) compute() bool {
	p := &r.program
	if p.run == nil || !p.run.Ready() || r.ledger.Unknown || r.ending.cancel != nil {
		return false
	}
	w, storeAt := &r.writer, Never
	if w.holdsInput && !r.stepsEarly() {
		r.append()
		return true
	}
	if len(w.outbox) > 0 {
		storeAt = w.since + inputDelay
	}
	r.meter.start(r.now.Steady)
	p.computing, p.began = true, r.now.Steady
	r.work.Task = Compute{CutAt: r.meter.reaches(r.timeout()), StoreAt: storeAt, program: p.run}
	return true
}

// stepsEarly reports whether the program may see an input before that is stored. It
// can reach nothing, so nobody can tell, and a result then shares its commit with the
// intents that it leads to. A suspect does not: an input that kills its node must be
// in the journal, for the replays that it kills to be counted.
func (r *Run) stepsEarly() bool { return r.ledger.Header.Format > 1 && !r.start.suspect }

func (r *Run) computed(err error) {
	p, replayed := &r.program, r.program.replay != nil
	if p.replay, p.computing = nil, false; p.storeErr != nil {
		r.fail(p.storeErr)
		return
	}
	noMemory, evicted := errors.AsType[NoMemoryError](err)
	if !replayed && !evicted {
		r.meter.start(r.now.Steady)
		r.writer.steps = p.run.Steps()
	}
	// Nothing may be recorded of a step that the next commit will not count.
	if err == nil || !replayed && !evicted {
		r.collect(replayed)
	}

	cancel, cancelled := errors.AsType[CancelledError](err)
	switch divergence, diverged := errors.AsType[*kernel.DivergenceError](err); {
	case err == nil && replayed:
		if r.ledger.Engine != r.config.Engine {
			r.record(events.Event{Steady: &events.Steady{Engine: r.config.Engine}})
		}
		r.tickAt(r.now.Steady) // News of its hosts comes first.
		return
	case err == nil:
	case diverged && r.ledger.Engine != r.config.Engine:
		r.parkForEngine()
		return
	case diverged:
		r.halt(kernel.Refused(r.settings(), divergence.Error()))
	case evicted:
		r.meter.stop(p.began) // The step is taken again, and charged then.
		r.evict(noMemory.Bytes)
	case cancelled:
		if r.ending.cancel == nil {
			r.ending.cancel = &events.Cancel{Reason: cancel.Reason}
		}
	case errors.Is(err, ErrDeadline) && !replayed:
		r.halt(p.run.Cut(events.CutDeadline))
	default:
		r.fail(err)
		return
	}
	r.decideNext()
}

// collect takes the calls and timers that the program has asked for.
func (r *Run) collect(replayed bool) {
	calls := slices.DeleteFunc(r.program.run.TakeCalls(), func(call events.Call) bool { return r.ledger.Call(call.Number) != nil })
	r.armTimers(replayed)
	if r.chain.matcher != nil {
		r.chain.matcher.Add(calls)
		return
	}
	for _, call := range calls {
		r.ending.repeat = cmp.Or(r.ending.repeat, r.guard(call))
	}
	for _, call := range calls {
		if r.ending.repeat == nil {
			r.enqueue(&flight{call: call})
		}
	}
}

// evict drops the guest of a run that has outgrown the node's memory. The run stays
// here and takes its answers, but is not charged until its program is back.
func (r *Run) evict(bytes int64) {
	r.unload()
	r.program.evicted, r.timers = true, nil
	// The replay finds these again.
	r.calls.queue = slices.DeleteFunc(r.calls.queue, func(f *flight) bool { return f.attempt == 0 })
	most := max(r.settings().MemoryLimitBytes+heapOverhead, bytes+bytes/4)
	r.work.ReserveBytes = min(max(2*bytes, firstReservation), most)
}

// restoreProgram goes on towards the replay of an evicted program, if it can.
func (r *Run) restoreProgram() bool {
	switch p := &r.program; {
	case !p.evicted || !p.reserved || r.ending.cancel != nil || r.ledger.Unknown:
		return false
	case len(r.writer.outbox) > 0:
		r.append()
	default:
		r.work.Task = ReadJournal{Keep: true}
	}
	return true
}

func (r *Run) reload(history *stored.History) {
	r.program.evicted, r.program.reserved = false, false
	switch ours := r.writer.tail.Sequence; {
	case history.Tail.Sequence > ours:
		r.fail(stored.ErrFenced)
	case history.Tail.Sequence < ours, history.Damage != nil: // The next owner reads twice, and judges.
		r.fail(ErrOutage)
	case history.Commits == nil:
		r.evict(int64(history.Bytes))
	default:
		r.replay(history.Commits)
	}
}

func (r *Run) unload() {
	if r.program.run != nil {
		r.work.Unload = r.program.run
	}
	r.program, r.chain.matcher = program{}, nil
}

func (r *Run) logs() string {
	if r.program.run == nil {
		return ""
	}
	return r.program.run.Logs()
}
