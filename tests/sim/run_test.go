package sim

import (
	"errors"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// run is a run's actor: a mailbox that is not read while a task is under way.
type run struct {
	n       *node
	slot    *placement.Slot[*run]
	machine *owner.Run

	open     *owner.Open
	opened   func(owner.Opened)
	takeOver owner.TakeOver
	cancel   *wire.Cancel

	mailbox    []owner.Input
	busy, gone bool
	alarmAt    time.Duration

	// These describe the Compute in hand.
	cutAt, spent time.Duration
	killed       bool
	// computed goes on after an append in the middle of it.
	computed func()
}

func (n *node) spawn(slot *placement.Slot[*run]) *run {
	slot.Run = &run{n: n, slot: slot}
	n.perform(placement.Work[*run]{})
	return slot.Run
}

func (r *run) start() {
	r.machine, r.alarmAt, r.busy = owner.New(&r.n.config.Config, r.slot.Key), owner.Never, true
	r.n.after(0, func() {
		if r.open != nil {
			r.give(*r.open)
			return
		}
		takeOver := r.takeOver
		r.takeOver.Request = owner.Request{}
		r.give(takeOver)
	})
}

func (r *run) post(input owner.Input) {
	if r.mailbox = append(r.mailbox, input); !r.busy {
		r.busy = true
		r.n.after(r.n.w.between(0, ms/2), r.readMail)
	}
}

func (r *run) readMail() {
	if r.busy = len(r.mailbox) > 0; !r.busy {
		return
	}
	input := r.mailbox[0]
	r.mailbox = r.mailbox[1:]
	if !r.gone {
		r.give(input)
		return
	}
	if request, ok := input.(owner.Request); ok {
		r.n.route(request, wire.CodeUnavailable)
	}
	r.readMail()
}

func (r *run) give(input owner.Input) {
	n := r.n
	work := r.machine.Step(n.now(), input)
	r.send(work)
	if work.Unload != nil || work.ReserveBytes > 0 {
		n.perform(n.slots.Unload(r.slot, 0, work.ReserveBytes))
	}
	if work.ReserveBytes > 0 {
		n.w.logf("%s: %s waits for %d MiB", n.name, r.slot.Key.Run, work.ReserveBytes>>20)
	}
	if r.gone = work.Departure != nil; r.gone {
		n.perform(n.slots.Depart(r.slot, *work.Departure))
	}
	for _, request := range work.Reroute {
		n.route(request, wire.CodeUnavailable)
	}
	r.tickAt(work.TickAt)

	switch computed := r.computed; {
	case work.Fault != nil:
		n.w.logf("%s: %s faults: %v", n.name, r.slot.Key.Run, work.Fault)
		r.takeOver.Faults++
		if r.takeOver.LastFault = work.Fault.Error(); r.open != nil {
			r.open.Fault = work.Fault
		}
		r.start()
	case work.Task != nil:
		r.do(work.Task)
	case computed != nil:
		r.computed = nil
		computed()
	default:
		n.after(0, r.readMail)
	}
}

func (r *run) send(work owner.Work) {
	n := r.n
	for _, to := range work.ToHosts {
		l := n.link(to.Instance)
		l.perform(l.machine.FromRun(n.steady(), r, to.Message))
		_, unwatch := to.Message.(hostlink.Unwatch)
		l.use(r, !unwatch)
	}
	if work.Opened != nil {
		r.open = nil
		r.opened(*work.Opened)
	}
	if work.Announce != nil {
		n.announce(*work.Announce)
	}
	for _, reply := range work.Replies {
		n.reply(reply)
	}
	if work.AskPool != "" {
		n.askPool(work.AskPool, func(host *wire.Host) { r.post(owner.PoolAnswered{Host: host}) })
	}
}

func (r *run) tickAt(at time.Duration) {
	if at >= r.alarmAt {
		return
	}
	r.alarmAt = at
	// The extra keeps a slow clock from being asked again and again.
	wait := at - r.n.steady()
	r.n.after(wait+wait/1000, func() {
		if r.alarmAt == at {
			r.alarmAt = owner.Never
			r.post(owner.Tick{})
		}
	})
}

func (r *run) do(task owner.Task) {
	n, store, key := r.n, r.n.w.store, r.slot.Key
	ask := func(do func() owner.Input) {
		store.ask(&n.process, func() func() {
			result := do()
			return func() { r.give(result) }
		})
	}
	switch task := task.(type) {
	case owner.ReadJournal:
		ask(func() owner.Input {
			history, err := store.history(key, task.Keep)
			if tail, tailErr := store.tail(key); task.OnlyTail {
				history, err = stored.Unread(tail), tailErr
			}
			if err == nil && n.config.Engine == oldEngine && history.Ledger.Header.Format > 1 {
				err = &events.FormatError{Format: history.Ledger.Header.Format}
			}
			return owner.JournalRead{History: history, Err: err}
		})
	case owner.ReadTail:
		ask(func() owner.Input {
			tail, err := store.tail(key)
			return owner.TailRead{Sequence: tail.Sequence, Err: err}
		})
	case owner.Append:
		if n.w.off.earlyCalls {
			r.sendEarly(task)
		}
		ask(func() owner.Input {
			position, err := store.append(key, task)
			if err == nil && n.w.chance(n.w.loss/4) {
				err = owner.ErrOutage // The acknowledgement is lost.
			}
			return owner.Appended{Position: position, Err: err}
		})
	case owner.BecomeSuccessor:
		ask(func() owner.Input {
			rival, err := store.becomeSuccessor(task.Header)
			return owner.SuccessorStored{Rival: rival, Err: err}
		})
	case owner.ReadTally:
		ask(func() owner.Input { return owner.TallyRead{Records: store.readTally(task)} })
	case owner.AppendTally:
		ask(func() owner.Input {
			sequence, err := store.appendTally(task)
			return owner.TallyAppended{Sequence: sequence, Err: err}
		})
	case owner.ReadRun:
		ask(func() owner.Input {
			run, err := store.run(task.Run)
			return owner.RunRead{Run: run, Err: err}
		})
	case owner.Load:
		program, err := kernel.Load(engine{n.config.Engine, r}, task.Header, catalog, r.poll)
		r.give(owner.Loaded{Program: program, Catalog: catalog, Err: err})
	case owner.Compute:
		r.compute(task)
	}
}

// sendEarly sends a commit's calls without waiting for it to be stored.
func (r *run) sendEarly(task owner.Append) {
	for _, event := range task.Commit.Events {
		if intent := event.Intent; intent != nil && intent.Host != "" {
			call := wire.Call{Key: r.machine.Header().CallKey(intent.Number), Run: r.slot.Key.Run, Call: intent.Call, Attempt: intent.Attempt, StartBy: intent.StartBy}
			r.send(owner.Work{ToHosts: []owner.ToHost{{Instance: intent.Host, Message: hostlink.Send{Call: call}}}})
		}
	}
}

// compute runs the guest at once, and then lets the time pass that it would take.
func (r *run) compute(task owner.Compute) {
	n, began := r.n, r.n.steady()
	r.cutAt, r.spent = task.CutAt, n.w.between(0, ms/4)
	err := task.Do()
	finish := func() {
		n.after(began+r.spent-n.steady(), func() {
			if r.killed {
				n.w.faults++
				n.kill()
				n.w.after(time.Second, func() { n.w.startNode(n.role, n.config.Engine) })
				return
			}
			if r.cancel != nil && errors.Is(err, owner.ErrDeadline) {
				err = owner.CancelledError{Reason: r.cancel.Reason}
			}
			r.give(owner.Computed{Err: err})
		})
	}
	if began+r.spent < task.StoreAt {
		finish()
		return
	}
	r.computed = finish
	n.after(task.StoreAt-began, func() { r.give(owner.StillComputing{}) })
}

func (r *run) spend(span time.Duration) { r.spent = min(r.spent+span, r.cutAt-r.n.steady()) }
func (r *run) kill()                    { r.killed = true }

func (r *run) poll(memory int64) error {
	fits := r.n.slots.Resize(r.slot, memory)
	r.n.perform(placement.Work[*run]{})
	switch {
	case r.n.steady()+r.spent >= r.cutAt:
		return owner.ErrDeadline
	case !fits:
		return owner.NoMemoryError{Bytes: memory}
	}
	return nil
}
