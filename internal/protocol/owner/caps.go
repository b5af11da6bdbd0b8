package owner

import (
	"errors"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

// foldingReads bounds the journals that calls wait for so that old charges can be
// folded. It is more than one, so that a backlog shrinks.
const foldingReads = 3

// capping is a run's view of its conversation's tally. Package caps has the argument.
type capping struct {
	tally caps.Tally
	// current is set while the tally is not known to have further records.
	current bool
	// checked has the runs whose journals were read for the calls in hand, and unsaved
	// what that changed. Saving it spares later runs the reads.
	checked   map[string]bool
	checking  string
	unsaved   []caps.Charge
	appending caps.Record
}

// applyCaps admits, rejects or holds each queued call that has a cap. It reports
// whether it needs a task or another step first, and until then no call may be dispatched.
func (r *Run) applyCaps() bool {
	c, header := &r.capping, r.ledger.Header
	if len(header.Policy.Caps) == 0 {
		return false
	}
	var flights []*flight
	counts := false
	for _, f := range r.calls.queue {
		if !f.admitted && caps.Applies(header.Policy.Caps, f.call) {
			flights, counts = append(flights, f), counts || caps.Counts(header.Policy.Caps, f.call)
		}
	}
	switch {
	case len(flights) == 0:
		return false
	case counts && len(r.writer.outbox) > 0: // A charge leaves the node, so what led to it is stored first.
		r.append()
		return true
	case counts && !c.current:
		r.work.Task = ReadTally{caps.Name(header), c.tally.Sequence}
		return true
	}

	judge, excesses := caps.NewJudge(header, &c.tally, r.now.WallMS), make([]*caps.Excess, len(flights))
	for i, f := range flights {
		if excesses[i] = judge.Admit(f.call, f.approved != nil); excesses[i] != nil && excesses[i].Counted {
			if c.checking = c.tally.Unchecked(f.call.Name, c.checked); c.checking != "" {
				r.work.Task = ReadRun{c.checking}
				return true
			}
		}
	}
	if len(judge.Charges) > 0 && len(c.checked) < foldingReads {
		if c.checking = c.tally.Overdue(header, r.now.WallMS, c.checked); c.checking != "" {
			r.work.Task = ReadRun{c.checking}
			return true
		}
	}
	if charges := slices.Concat(c.unsaved, judge.Charges); len(charges) > 0 {
		c.appending = c.tally.Next(header, r.now.WallMS, charges)
		r.work.Task = AppendTally{caps.Name(header), c.tally.Sequence, c.appending}
		return true
	}

	c.checked = nil
	stopped := false
	for i, f := range flights {
		if f.admitted = excesses[i] == nil; !f.admitted {
			r.stopAtCap(f, excesses[i])
			stopped = true
		}
	}
	r.calls.queue = slices.DeleteFunc(r.calls.queue, func(f *flight) bool { return !f.admitted && caps.Applies(header.Policy.Caps, f.call) })
	if stopped { // A program that has returned must withdraw a held call, not park for it.
		r.tickAt(r.now.Steady)
	}
	return stopped
}

func (r *Run) stopAtCap(f *flight, excess *caps.Excess) {
	asks := excess.Over == events.OverApprove
	if f.attempt == 0 || asks {
		f.attempt++
		r.record(events.Event{Intent: &events.Intent{Call: f.call, Attempt: f.attempt, Key: f.idempotencyKey, Retries: f.retries}})
	}
	if asks {
		r.askApproval(f, "Over a cap: "+excess.Reason+".")
		return
	}
	message := f.call.Name + " was not called: " + excess.Reason + "."
	r.record(events.Event{Result: &events.Result{Call: f.call.Number, Error: &message, Unstarted: true}})
}

// tallied takes the result of a task that applyCaps gave out.
func (r *Run) tallied(input Input) {
	c := &r.capping
	var err error
	switch input := input.(type) {
	case TallyRead:
		if c.current, err = true, input.Err; len(input.Records) == 0 && c.tally.Sequence != 0 {
			*c = capping{} // Retention has removed it, or the read was stale.
		}
		c.tally.Apply(input.Records...)
	case RunRead:
		if err = input.Err; errors.Is(err, stored.ErrNotFound) || errors.Is(err, stored.ErrPurged) {
			input.Run, err = nil, nil
		}
		if err == nil {
			if c.checked == nil {
				c.checked = map[string]bool{}
			}
			c.checked[c.checking], c.unsaved = true, append(c.unsaved, c.tally.Check(c.checking, input.Run)...)
		}
	case TallyAppended:
		if err = input.Err; errors.Is(err, stored.ErrFenced) {
			c.current, err = false, nil
		} else if err == nil {
			c.appending.Sequence, c.unsaved = input.Sequence, c.unsaved[min(len(c.unsaved), len(c.appending.Charges)):]
			c.tally.Apply(c.appending)
		}
	}
	if err != nil {
		r.fail(err)
		return
	}
	r.meter.excuse(r.taskBegan, r.now.Steady)
	r.tickAt(r.now.Steady)
}
