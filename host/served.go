package host

import (
	"container/list"
	"maps"
	"slices"
	"sync"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxAbandonedRuns bounds the runs that a pool's instance remembers refusing.
const maxAbandonedRuns = 10_000

// servedRuns knows which runs' calls this instance takes.
type servedRuns struct {
	pool string

	mu      sync.RWMutex
	waiters map[string][]*waiter
	// resting has a stand-in for each run that this instance serves when it wakes.
	// The list holds the same, oldest first.
	resting  map[string]*list.Element
	restList list.List
	// abandoned holds runs whose submitter was told of a failure. Only a pool
	// needs it: any other instance serves a run only while it has a waiter or a stand-in.
	abandoned map[string]bool
	oldest    []string
}

// stage is how far a waiter has come, which decides whether it takes its run's calls.
type stage int

const (
	// stageOffered awaits a node's reply, which the first call can overtake.
	stageOffered stage = iota
	stageAcknowledged
	stageCancelling
)

func newServedRuns(pool string) *servedRuns {
	return &servedRuns{pool: pool, waiters: map[string][]*waiter{}, resting: map[string]*list.Element{}, abandoned: map[string]bool{}}
}

func (s *servedRuns) add(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters[w.id] = append(s.waiters[w.id], w)
}

func (s *servedRuns) remove(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters[w.id] = slices.DeleteFunc(s.waiters[w.id], func(other *waiter) bool { return other == w })
	if len(s.waiters[w.id]) == 0 {
		delete(s.waiters, w.id)
	}
}

func (s *servedRuns) set(w *waiter, to stage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.stage = to
	if to == stageAcknowledged {
		delete(s.abandoned, w.id)
		s.dropStandIn(w.id)
	}
}

func (s *servedRuns) abandon(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropStandIn(id)
	if s.pool == "" {
		return
	}
	if len(s.oldest) == maxAbandonedRuns {
		delete(s.abandoned, s.oldest[0])
		s.oldest = s.oldest[1:]
	}
	s.abandoned[id] = true
	s.oldest = append(s.oldest, id)
}

// serving reports whether this instance takes the call, and for which waiter if any.
func (s *servedRuns) serving(call *wire.Call) (*waiter, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var offered *waiter
	for _, w := range slices.Backward(s.waiters[call.Run]) {
		switch {
		case w.stage == stageCancelling:
			return nil, false
		case w.stage == stageAcknowledged:
			return w, true
		case w.matches(call):
			offered = w // A submission that is about to be refused must not lend its tools to another's run.
		}
	}
	if w := s.standIn(call.Run); w != nil && w.matches(call) {
		return w, true
	}
	return offered, offered != nil || s.pool != "" && call.Pool == s.pool && !s.abandoned[call.Run]
}

// matches reports whether a call may be of the run that the waiter's caller meant.
func (w *waiter) matches(call *wire.Call) bool {
	return w.program == nil || w.program.Conversation == call.Conversation && maps.Equal(w.program.Scope, call.Scope)
}

func (s *servedRuns) count() (followed, resting int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.waiters), len(s.resting)
}
