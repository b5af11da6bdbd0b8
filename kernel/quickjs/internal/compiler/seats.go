package compiler

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// firstTurn is far more than an ordinary program takes, even on a crowded machine.
const firstTurn = 250 * time.Millisecond

// seats bounds the jobs that compile at once, and keeps endless ones from shutting
// others out. The job whose longest attempt was shortest goes first, and it evicts
// one that has sat for firstTurn and three times that attempt. An evicted job starts
// over, but each of its turns is so much longer than the last that little is lost.
type seats struct {
	size int

	mu sync.Mutex
	// working has those of taken whose children have reported work, in that order.
	// waiting is in the order of longest.
	taken, working, waiting []*seat
	review                  *time.Timer
}

// seat is one attempt's place.
type seat struct {
	// ctx ends when the job is evicted or cancelled.
	ctx     context.Context
	evict   context.CancelFunc
	longest time.Duration
	granted chan struct{}
	since   time.Time
}

// take waits for a seat, for a job whose longest attempt so far took the given time.
func (s *seats) take(ctx context.Context, longest time.Duration) (*seat, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	asking := &seat{longest: longest, granted: make(chan struct{})}
	asking.ctx, asking.evict = context.WithCancel(ctx)
	s.change(func() {
		at := sort.Search(len(s.waiting), func(i int) bool { return s.waiting[i].longest > longest })
		s.waiting = slices.Insert(s.waiting, at, asking)
	})
	select {
	case <-asking.granted:
		return asking, nil
	case <-ctx.Done():
		s.leave(asking)
		return nil, ctx.Err()
	}
}

// noteWork starts a seat's turn. The time that its child took to start must not count,
// or a crowded machine would do nothing but replace children.
func (s *seats) noteWork(busy *seat) {
	if busy.since.IsZero() {
		s.change(func() { busy.since, s.working = time.Now(), append(s.working, busy) })
	}
}

// leave gives up a seat or the wait for one, and returns how long its turn was.
func (s *seats) leave(leaving *seat) time.Duration {
	leaving.evict()
	s.change(func() {
		if at := slices.Index(s.taken, leaving); at >= 0 {
			s.taken = slices.Delete(s.taken, at, at+1)
			s.working = slices.DeleteFunc(s.working, func(other *seat) bool { return other == leaving })
		} else {
			s.waiting = slices.DeleteFunc(s.waiting, func(other *seat) bool { return other == leaving })
		}
	})
	if leaving.since.IsZero() {
		return 0
	}
	return time.Since(leaving.since)
}

// change makes a change, and then seats and evicts whom it should.
func (s *seats) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	for len(s.waiting) > 0 && len(s.taken) < s.size {
		next := s.waiting[0]
		s.taken, s.waiting = append(s.taken, next), s.waiting[1:]
		close(next.granted)
	}
	if s.review != nil {
		s.review.Stop()
	}
	if len(s.waiting) == 0 || len(s.working) == 0 {
		return
	}
	oldest := s.working[0]
	if left := firstTurn + 3*s.waiting[0].longest - time.Since(oldest.since); left > 0 {
		s.review = time.AfterFunc(left, func() { s.change(func() {}) })
	} else {
		oldest.evict()
	}
}
