package hostlink

import (
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/ordered"
)

const (
	// A call without an answer is sent again after a wait that doubles.
	firstResend = time.Second
	lastResend  = 16 * time.Second

	// maxCalls bounds the unanswered calls that one node has at one instance.
	maxCalls = 65_536
	// windowBytes bounds what is on its way to one instance, since NATS drops a
	// subscriber that falls behind. A pong shows that all before its ping has arrived.
	windowBytes = 4 << 20
	// callOverhead is about what a call's message holds besides its arguments.
	callOverhead = 512
	// grantLife is how long room is kept for a run that does not use it.
	grantLife = time.Second
)

// sending is the calls that await an answer, and the flow of them to the instance.
type sending[R comparable] struct {
	calls ordered.Map[string, *call[R]]
	// queue has what waits for room in the window. overflow has the calls past maxCalls.
	queue, overflow []*call[R]
	admitted        int
	nextResendAt    time.Duration

	// These count bytes since the link began.
	sentBytes, receivedBytes int
	// marks has sentBytes at each unanswered ping that followed new bytes.
	marks   []mark
	granted ordered.Map[R, *grant[R]]
}

// call is a call that awaits an answer, or else a place in the queue for room.
type call[R comparable] struct {
	watcher *watcher[R]
	message wire.Call
	room    int

	admitted, queued, sent bool
	resendAt, wait         time.Duration
}

type mark struct {
	ping  uint64
	bytes int
}

type grant[R comparable] struct {
	run   R
	bytes int
	until time.Duration
}

// endedBy reports whether an answer is the last word on the attempt.
func (c *call[R]) endedBy(answer wire.Answer, toRevoke bool) bool {
	switch answer.Fate {
	case wire.FateDone:
		return true
	case wire.FateRunning:
		return toRevoke && c.message.Mode == wire.ModeRevoke && answer.Attempt == c.message.Attempt
	case wire.FateNotStarted, wire.FateNeedsApproval, wire.FateUnserved, wire.FateUnknown:
		return answer.Attempt == c.message.Attempt
	}
	return false
}

func (l *Link[R]) track(w *watcher[R], message wire.Call) {
	s, c := &l.sending, &call[R]{watcher: w, message: message}
	l.untrack(s.calls.Get(message.Key))
	s.calls.Put(message.Key, c)
	w.calls.Put(message.Key, c)
	if g := s.granted.Get(w.run); g != nil && len(message.Args) <= g.bytes {
		if g.bytes -= len(message.Args); g.bytes == 0 {
			s.granted.Delete(w.run)
		}
		l.send(c)
	} else if message.Mode == wire.ModeRevoke {
		l.send(c)
	} else {
		s.overflow = append(s.overflow, c)
	}
}

func (l *Link[R]) untrack(c *call[R]) {
	if c == nil {
		return
	}
	l.sending.calls.Delete(c.message.Key)
	c.watcher.calls.Delete(c.message.Key)
	if c.admitted {
		l.sending.admitted--
	}
}

func (l *Link[R]) askRoom(w *watcher[R], bytes int) {
	l.sending.granted.Delete(w.run)
	l.sending.queue = append(l.sending.queue, &call[R]{watcher: w, room: bytes})
}

// resend queues each call whose wait is over by then.
func (l *Link[R]) resend(by time.Duration) {
	s := &l.sending
	s.nextResendAt = never
	for c := range s.calls.Values() {
		switch {
		case !c.sent || c.queued:
		case c.resendAt > by:
			s.nextResendAt = min(s.nextResendAt, c.resendAt)
		default:
			if by == never {
				c.wait = 0
			}
			c.queued, s.queue = true, append(s.queue, c)
		}
	}
}

func (l *Link[R]) sendQueued() {
	s := &l.sending
	for len(s.overflow) > 0 && s.admitted < maxCalls {
		if c := pop(&s.overflow); s.calls.Get(c.message.Key) == c {
			s.admit(c)
			c.queued, s.queue = true, append(s.queue, c)
		}
	}
	for len(s.queue) > 0 && s.busyBytes(l.now) < windowBytes {
		switch c := pop(&s.queue); {
		case c.room > 0 && l.watchers.Get(c.watcher.run) == c.watcher:
			s.granted.Put(c.watcher.run, &grant[R]{c.watcher.run, c.room, l.now + grantLife})
			l.notify(c.watcher, Notice{Room: c.room})
		case s.calls.Get(c.message.Key) == c:
			l.send(c)
		}
	}
	if s.unmarkedBytes() >= windowBytes/4 {
		l.ping()
	}
}

func pop[T any](queue *[]*T) *T {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}

func (s *sending[R]) admit(c *call[R]) {
	if !c.admitted {
		c.admitted = true
		s.admitted++
	}
}

func (l *Link[R]) send(c *call[R]) {
	s := &l.sending
	if s.admit(c); c.sent {
		l.work.Resent++
	}
	c.sent, c.queued = true, false
	c.wait = min(max(2*c.wait, firstResend), lastResend)
	c.resendAt = l.now + c.wait
	s.nextResendAt = min(s.nextResendAt, c.resendAt)
	s.sentBytes += len(c.message.Args) + callOverhead
	l.work.Calls = append(l.work.Calls, c.message)
}

// busyBytes is how much of the window is on its way or promised to a run.
func (s *sending[R]) busyBytes(now time.Duration) int {
	busy := s.sentBytes - s.receivedBytes
	for g := range s.granted.Values() {
		if now < g.until {
			busy += g.bytes
		} else {
			s.granted.Delete(g.run)
		}
	}
	return busy
}

func (s *sending[R]) unmarkedBytes() int {
	if len(s.marks) == 0 {
		return s.sentBytes - s.receivedBytes
	}
	return s.sentBytes - s.marks[len(s.marks)-1].bytes
}

func (s *sending[R]) mark(ping uint64) {
	if s.unmarkedBytes() > 0 {
		s.marks = append(s.marks, mark{ping, s.sentBytes})
	}
}

func (s *sending[R]) received(ping uint64) {
	for len(s.marks) > 0 && s.marks[0].ping <= ping {
		s.receivedBytes, s.marks = s.marks[0].bytes, s.marks[1:]
	}
}
