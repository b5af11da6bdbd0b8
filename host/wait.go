package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// An announcement that does not fit is made up for by attaching again.
	maxQueuedAnnouncements = 32
	maxQueuedProgress      = 256
	cancelReason           = "the caller gave up"
)

// waiter is one caller's interest in a run. While it exists, the host serves the run.
type waiter struct {
	runOptions
	host    *Host
	id      string
	program *Program // Its conversation and scope. Nil for Attach.
	stage   stage    // Guarded by servedRuns.
	// roused marks a waiter that took over from a stand-in, and so has not attached.
	roused bool
	// rest is set if this only stands in for a caller that has stopped waiting.
	rest *rest

	subscription  *nats.Subscription
	announcements chan *nats.Msg
	state         wire.State
	effects       effectList

	progress          chan Progress
	started, finished atomic.Int64
	told              map[int]bool
	notices           chan Result
}

// newWaiter subscribes before anything is sent, so that no announcement is missed.
func (h *Host) newWaiter(id string, program *Program, options []RunOption) (*waiter, error) {
	w := &waiter{host: h, id: id, program: program, announcements: make(chan *nats.Msg, maxQueuedAnnouncements)}
	for _, option := range options {
		option(&w.runOptions)
	}
	if w.tools != nil && w.tools.config != h.config {
		return nil, errForeignToolset
	}
	if w.onProgress != nil {
		w.progress = make(chan Progress, maxQueuedProgress)
	}
	var err error
	if w.subscription, err = h.conn.ChanSubscribe(wire.RunSubject(h.config.Tenant, id), w.announcements); err != nil {
		return nil, err
	}
	h.runs.add(w)
	return w, nil
}

func (w *waiter) acknowledge(state wire.State) {
	w.state = state
	w.host.runs.set(w, stageAcknowledged)
}

func (w *waiter) leave() {
	if w.state.Status == events.StatusRunning {
		w.host.lastLeft.Store(w.host.memory.clock())
	}
	w.host.runs.remove(w)
	_ = w.subscription.Unsubscribe() // It fails only on a closed connection.
}

func (w *waiter) toolset() *Toolset {
	if w == nil {
		return nil
	}
	return w.tools
}

func (w *waiter) info() ErrorInfo {
	return ErrorInfo{Conversation: cmp.Or(w.program, &Program{}).Conversation, Run: w.id}
}

// wait returns the outcome, or the last state if the caller stops waiting.
func (w *waiter) wait(ctx context.Context) Result {
	defer w.leave()
	w.follow(ctx, w.returnsAt)
	if ctx.Err() != nil && !w.state.Status.Ended() && !w.leaveRunning {
		return w.withdraw(ctx, true)
	}
	if canRest(w.state.Status) {
		w.host.letRest(w)
	}
	return w.conclude()
}

func (w *waiter) conclude() Result {
	h := w.host
	for len(w.progress) > 0 {
		w.tell(<-w.progress)
	}
	switch cause := context.Cause(h.open); {
	case w.state.Status.Ended():
		h.runs.forget(w.id, nil)
		if w.state.Hash != "" {
			h.memory.endRun(w.id)
		} else {
			h.memory.leaveRun(w.id)
		}
		if w.state.Status == events.StatusInternal {
			h.report(errors.New(cmp.Or(w.state.Fault, "the node gave no cause")), w.info())
		}
	case cause != nil && !errors.Is(cause, ErrClosed):
		h.report(cause, w.info())
	}
	result := h.result(w.id, w.state)
	if rewound := w.rewoundText(); rewound != "" {
		result.Text += rewound + w.effects.String()
	} else if result.Hash == "" && !canRest(result.Status) {
		result = w.withEffects(result)
	}
	return result
}

// withEffects adds what the model must know to a result that no journal holds.
func (w *waiter) withEffects(result Result) Result {
	if !result.Status.Ended() {
		result.Text += " Calls that it had started may have run, and it may yet go on. Do not send the program again."
	}
	result.Text += w.effects.String()
	return result
}

// rewoundText warns that a run's outcome leaves effects out, if its journal went back.
func (w *waiter) rewoundText() string {
	var effects int
	var rewound bool
	var fault error
	w.host.memory.use(func(calls *hostcalls.Memory) { effects, rewound, fault = calls.Rewound(w.id, w.state.Status) })
	if fault != nil {
		w.host.report(fault, w.info())
	}
	if !rewound {
		return ""
	}
	return fmt.Sprintf("\nThe fleet has lost part of this run's journal, so effects may have run that are not listed above. "+
		"This host has started %d under the run's ID. Check them before you repeat any.", effects)
}

// withdraw deals with a caller whose context has ended. The run exists, or may.
func (w *waiter) withdraw(ctx context.Context, mayExist bool) Result {
	h := w.host
	cancelled := Result{ID: w.id, Status: events.StatusCancelled, Text: h.config.ToolName + " was cancelled before a node acknowledged it."}
	if !mayExist {
		return cancelled
	}
	if w.leaveRunning {
		return w.withEffects(h.result(w.id, wire.State{Status: events.StatusRunning}))
	}

	h.runs.set(w, stageCancelling)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.timing.cancel)
	defer cancel()
	state, err := h.request(ctx, w.id, wire.OpCancel, func() any { return wire.Cancel{ID: w.id, Reason: cancelReason} })
	if err == nil {
		w.take(state)
		w.follow(ctx, events.Status.Ended)
	}
	if w.state.Status.Ended() {
		return w.conclude()
	}

	h.runs.abandon(w.id)
	h.memory.leaveRun(w.id)
	if errors.Is(err, ErrNotFound) && w.state.Status == "" {
		return cancelled
	}
	if err != nil {
		h.report(fmt.Errorf("cancelling the run: %w", err), w.info())
	}
	cancelled.Text = h.config.ToolName + " was cancelled, and its outcome is not known yet. Calls that it had started may have run."
	return w.withEffects(cancelled)
}

// follow keeps w.state current until the run ends, ctx ends or the host closes.
func (w *waiter) follow(ctx context.Context, returnsAt func(events.Status) bool) {
	h := w.host
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	states := make(chan wire.State)
	interval := h.timing.firstAttach
	again := time.NewTimer(interval)
	defer again.Stop()
	if w.state.Status == events.StatusParked && w.roused {
		again.Reset(0)
	}
	reconnected := h.link.Load().Done()

	for !w.state.Status.Ended() && !returnsAt(w.state.Status) {
		w.notify(ctx)
		select {
		case msg := <-w.announcements:
			var state wire.State
			// Unpacking fails if another listener has taken the parcel.
			err := h.courier.Unpack(ctx, h.config.Tenant, msg, &state)
			if err == nil {
				w.take(state)
			}
			if err != nil || state.Status == events.StatusParked {
				again.Reset(0)
			}
		case state := <-states:
			w.take(state)
		case progress := <-w.progress:
			w.tell(progress)
		case <-reconnected:
			reconnected = h.link.Load().Done()
			interval = h.timing.firstAttach / 2
			again.Reset(0)
		case <-again.C:
			interval = min(2*interval, h.timing.lastAttach)
			again.Reset(interval - rand.N(interval/4))
			go w.attachAgain(ctx, interval+h.timing.try, states)
		case <-ctx.Done():
			return
		case <-h.open.Done():
			return
		}
	}
}

// attachAgain wakes a run that parked just after the last attach, and fetches an
// outcome whose announcement was lost.
func (w *waiter) attachAgain(ctx context.Context, timeout time.Duration, states chan<- wire.State) {
	h := w.host
	state, err := h.try(ctx, timeout, wire.OpAttach, wire.Attach{ID: w.id, Host: h.identity(), Again: true})
	switch code := codeOf(err); {
	case code == wire.CodePurged:
		state = wire.State{Status: events.StatusCancelled, Text: h.config.ToolName + " was cancelled and its record was purged. Calls that it had started may have run."}
	case code == wire.CodeNotFound:
		state = wire.State{Status: events.StatusInternal, Text: h.config.ToolName + " failed with an internal error: the fleet no longer has its journal. Calls that it had started may have run.", Fault: "the fleet no longer has the run that it acknowledged"}
	case err != nil:
		return
	}
	select {
	case states <- state:
	case <-ctx.Done():
	}
}

// take keeps the later of two states.
func (w *waiter) take(state wire.State) {
	if state.Status.Ended() || state.Status != "" && state.Commit >= w.state.Commit {
		w.state = state
	}
}

// notify tells OnWaiting of the state if it lists a call that is news.
func (w *waiter) notify(ctx context.Context) {
	if w.onWaiting == nil || len(w.state.Pending) == 0 || w.stage == stageCancelling {
		return
	}
	if w.notices == nil {
		w.told, w.notices = map[int]bool{}, make(chan Result, 1)
		go w.deliverNotices(ctx)
	}
	known := len(w.told)
	for _, pending := range w.state.Pending {
		w.told[pending.Number] = true
	}
	if len(w.told) == known {
		return
	}
	select {
	case <-w.notices: // The newer state lists all that is still pending.
	default:
	}
	w.notices <- w.host.result(w.id, w.state)
}

func (w *waiter) deliverNotices(ctx context.Context) {
	for {
		select {
		case result := <-w.notices:
			w.callBack("OnWaiting", func() { w.onWaiting(ctx, result) })
		case <-ctx.Done():
			return
		}
	}
}

// report queues progress without waiting. A pool's run may have no waiter here.
func (w *waiter) report(progress Progress) {
	if w == nil || w.progress == nil {
		return
	}
	if progress.Done {
		w.finished.Add(1)
	} else {
		w.started.Add(1)
	}
	select {
	case w.progress <- progress:
	default:
	}
}

func (w *waiter) tell(progress Progress) {
	progress.Finished = int(w.finished.Load())
	progress.Started = int(w.started.Load())
	w.callBack("OnProgress", func() { w.onProgress(progress) })
}

func (w *waiter) callBack(name string, callback func()) {
	if err := guarded(func() error { callback(); return nil }); err != nil {
		w.host.report(fmt.Errorf("%s: %w", name, err), w.info())
	}
}
