package host

import (
	"errors"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// A run rests while it waits or sleeps and no caller here waits for it. All that the
// host keeps of it is a stand-in with its tools, until a call shows that it woke.
const (
	maxRestingRuns = 100_000
	// A run may end without a call, or wake while this host is cut off. So its status
	// is read after its first wait is over, and at doubling intervals.
	firstCheck, lastCheck = 30 * time.Second, time.Hour
	checkAfterWake        = 10 * time.Second
	maxChecksPerRound     = 64
)

var errTooManyResting = errors.New("the host no longer serves this run, since 100,000 newer ones wait or sleep; attach to it, or use a pool")

// rest says when a stand-in's run is next asked about. It is guarded by servedRuns.
type rest struct {
	checkAt  int64
	interval time.Duration
}

func canRest(status events.Status) bool {
	return status == events.StatusWaiting || status == events.StatusSleeping
}

// letRest must come before the waiter leaves, so that no call finds the run unserved.
func (h *Host) letRest(w *waiter) {
	if h.config.Pool != "" && w.tools == nil && w.program != nil {
		return // The pool serves what it submitted, and needs no reminder.
	}
	standIn := &waiter{
		runOptions: runOptions{tools: w.tools}, host: h, id: w.id, program: w.program,
		state: wire.State{Commit: w.state.Commit}, rest: &rest{interval: firstCheck},
	}
	standIn.rest.plan(h.memory.clock(), w.state.Waits)
	if dropped := h.runs.addStandIn(standIn); dropped != nil {
		h.report(errTooManyResting, dropped.info())
	}
}

func (r *rest) plan(now int64, waits []events.Call) {
	pause := r.interval
	if len(waits) > 0 {
		pause = min(pause, max(time.Until(time.UnixMilli(waits[0].Until)), 0)+checkAfterWake)
	}
	r.checkAt, r.interval = now+pause.Milliseconds(), min(2*r.interval, lastCheck)
}

// rouse follows a run that woke, until it ends or rests again.
func (h *Host) rouse(standIn *waiter, state wire.State) {
	w, err := h.newWaiter(standIn.id, standIn.program, []RunOption{WithTools(standIn.tools), ReturnWhenWaiting(), ReturnWhenSleeping(), LeaveRunning()})
	if err != nil {
		return // The connection is closed.
	}
	w.roused = true
	w.acknowledge(state)
	go w.wait(h.alive)
}

func (h *Host) checkRestingRuns() {
	for _, standIn := range h.runs.dueStandIns(h.memory.clock()) {
		state, err := h.try(h.open, h.timing.try, wire.OpStatus, wire.Status{ID: standIn.id})
		switch code := codeOf(err); {
		case state.Status.Ended(), code == wire.CodeNotFound, code == wire.CodePurged:
			h.runs.forget(standIn.id, standIn)
		case err != nil && code == "":
			return // The fleet is away, and all are still due in the next round.
		case state.Status == events.StatusParked:
			h.rouse(standIn, state)
		default:
			h.runs.postpone(standIn, h.memory.clock(), state.Waits)
		}
	}
}

// addStandIn returns the oldest one if that had to make room.
func (s *servedRuns) addStandIn(w *waiter) (dropped *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropStandIn(w.id)
	if len(s.resting) == maxRestingRuns {
		dropped = s.restList.Front().Value.(*waiter)
		s.dropStandIn(dropped.id)
	}
	s.resting[w.id] = s.restList.PushBack(w)
	return dropped
}

// forget drops a run's stand-in. If one is given, a later one stays.
func (s *servedRuns) forget(id string, only *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if only == nil || s.standIn(id) == only {
		s.dropStandIn(id)
	}
}

func (s *servedRuns) postpone(w *waiter, now int64, waits []events.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.rest.plan(now, waits)
}

func (s *servedRuns) dueStandIns(now int64) (due []*waiter) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for e := s.restList.Front(); e != nil && len(due) < maxChecksPerRound; e = e.Next() {
		if w := e.Value.(*waiter); w.rest.checkAt <= now {
			due = append(due, w)
		}
	}
	return due
}

// checkAllSoon follows a reconnection, before which any run may have missed this host.
func (s *servedRuns) checkAllSoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.restList.Front(); e != nil; e = e.Next() {
		*e.Value.(*waiter).rest = rest{interval: firstCheck}
	}
}

// standIn needs the lock, as dropStandIn does.
func (s *servedRuns) standIn(id string) *waiter {
	if e := s.resting[id]; e != nil {
		return e.Value.(*waiter)
	}
	return nil
}

func (s *servedRuns) dropStandIn(id string) {
	if e := s.resting[id]; e != nil {
		s.restList.Remove(e)
		delete(s.resting, id)
	}
}
