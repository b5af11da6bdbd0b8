// Package hostlink is one host instance as a node sees it: whether it is alive,
// what its clock reads, and which calls it has yet to answer. It does no I/O and
// reads no clock. Times are readings of the node's steady clock.
//
// A link sends a call again until it is answered, and never changes it. Sending
// again is safe, because the instance remembers each call (package hostcalls).
// Whether there is another attempt is for the run's owner to decide.
package hostlink

import (
	"math"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/ordered"
)

const (
	// TickEvery is how often a link needs Tick.
	TickEvery = 100 * time.Millisecond

	pingEvery = 500 * time.Millisecond
	// maxConfirms keeps a ping small enough to be sent whole.
	maxConfirms = 2048

	never = time.Duration(math.MaxInt64)
)

// Message is what a run says to a link. A run's first message starts its watch
// on the instance, and Unwatch ends it.
type Message interface{ message() }

type (
	// Watch asks where the instance stands.
	Watch struct{}
	// Greet passes on a reading of the instance's clock that came with a request.
	Greet struct{ ClockMS int64 }
	// Unwatch forgets the run and its calls.
	Unwatch struct{}
	// Send has a call sent until it is answered, in place of any with its key.
	Send struct{ Call wire.Call }
	// SendOnce is for a message whose answer nobody needs.
	SendOnce struct{ Call wire.Call }
	// Forget stops sending a call.
	Forget struct{ Key string }
	// Confirm tells the instance that the journal holds these calls' results.
	Confirm struct{ Keys []string }
	// Probe asks for a ping now, and for a notice when it is answered.
	Probe struct{}
	// AskRoom asks for a notice once that many bytes could leave without waiting.
	AskRoom struct{ Bytes int }
)

func (Watch) message()    {}
func (Greet) message()    {}
func (Unwatch) message()  {}
func (Send) message()     {}
func (SendOnce) message() {}
func (Forget) message()   {}
func (Confirm) message()  {}
func (Probe) message()    {}
func (AskRoom) message()  {}

// Notice is what a link says to a run.
type Notice struct {
	Instance string
	Presence Presence
	// Answer, if set, ends the attempt that was being sent of the call numbered Call.
	Answer *wire.Answer
	Call   int
	// Room grants the bytes of an AskRoom.
	Room int
}

// Work is what the caller owes after an input, in field order. R is a run's address.
type Work[R any] struct {
	Calls []wire.Call
	// Resent counts those of Calls that have been sent before.
	Resent  int
	Pings   []Ping
	Notices []Addressed[R]
}

// Ping is a ping with the number that must be given back with its pong.
type Ping struct {
	wire.Ping
	Number uint64
}

// Addressed is a notice with the run that it is for.
type Addressed[R any] struct {
	Run R
	Notice
}

// Link speaks to one instance for all of a node's runs.
type Link[R comparable] struct {
	instance string
	presence Presence
	// told is the state that the runs last heard of.
	told State

	watchers ordered.Map[R, *watcher[R]]
	probers  ordered.Map[R, *watcher[R]]
	sending  sending[R]
	confirms []string

	pings    uint64
	pingedAt time.Duration
	// Each count of reconnections to NATS is the last that was seen.
	hostReconnects, nodeReconnects uint64

	now  time.Duration
	work Work[R]
}

type watcher[R comparable] struct {
	run   R
	calls ordered.Map[string, *call[R]]
}

// New returns the link to an instance, for a node that has reconnected so often.
func New[R comparable](instance string, reconnects uint64) *Link[R] {
	return &Link[R]{instance: instance, nodeReconnects: reconnects}
}

// FromRun takes a run's message.
func (l *Link[R]) FromRun(now time.Duration, run R, message Message) Work[R] {
	l.now = now
	w := l.watchers.Get(run)
	if w == nil {
		w = l.watch(run)
	}
	switch message := message.(type) {
	case Watch:
		if l.presence.State != Unknown {
			l.notify(w, Notice{})
		} else if l.watchers.Len() == 1 {
			l.ping()
		}
	case Greet:
		own := Presence{}
		own.Read(now, message.ClockMS)
		l.presence.Read(now, message.ClockMS)
		// The run has taken the same reading, and hears only of something better.
		if l.presence.State != Present || l.presence.OffsetMS-own.OffsetMS > TickEvery.Milliseconds() {
			l.notify(w, Notice{})
		}
	case Unwatch:
		l.unwatch(w)
	case Send:
		l.track(w, message.Call)
	case SendOnce:
		l.work.Calls = append(l.work.Calls, message.Call)
	case Forget:
		l.untrack(w.calls.Get(message.Key))
	case Confirm:
		l.confirms = append(l.confirms, message.Keys...)
	case Probe:
		if l.probers.Put(run, w); l.probers.Len() == 1 {
			l.ping()
		}
	case AskRoom:
		l.askRoom(w, message.Bytes)
	}
	return l.finish()
}

func (l *Link[R]) watch(run R) *watcher[R] {
	if l.watchers.Len() == 0 {
		l.presence.doubt(l.now)
		l.told = l.presence.State
	}
	w := &watcher[R]{run: run}
	l.watchers.Put(run, w)
	return w
}

func (l *Link[R]) unwatch(w *watcher[R]) {
	for c := range w.calls.Values() {
		l.untrack(c)
	}
	l.sending.granted.Delete(w.run)
	l.probers.Delete(w.run)
	l.watchers.Delete(w.run)
}

// Answer takes the instance's answer, which may be to a revoke.
func (l *Link[R]) Answer(now time.Duration, answer wire.Answer, toRevoke bool) Work[R] {
	l.now = now
	l.presence.hear(now)
	if c := l.sending.calls.Get(answer.Key); c != nil && c.endedBy(answer, toRevoke) {
		l.untrack(c)
		l.notify(c.watcher, Notice{Answer: &answer, Call: c.message.Number})
	}
	return l.finish()
}

// Pong takes the answer to the ping with that number.
func (l *Link[R]) Pong(now time.Duration, pong wire.Pong, ping uint64) Work[R] {
	l.now = now
	l.presence.Read(now, pong.Clock)
	l.sending.received(ping)
	if pong.Reconnects != l.hostReconnects {
		l.hostReconnects = pong.Reconnects
		l.resend(never)
	}
	for w := range l.probers.Values() {
		l.probers.Delete(w.run)
		l.notify(w, Notice{})
	}
	return l.finish()
}

// Unreachable takes NATS's word that nobody listens for the instance.
func (l *Link[R]) Unreachable(now time.Duration) Work[R] {
	l.now = now
	l.presence.lose(now, 0)
	return l.finish()
}

// Goodbye takes the instance's word that it has closed.
func (l *Link[R]) Goodbye(now time.Duration) Work[R] {
	l.now = now
	l.presence.State, l.presence.Since = Left, now
	return l.finish()
}

// Tick says that time has passed, and how often the node has reconnected by now.
func (l *Link[R]) Tick(now time.Duration, reconnects uint64) Work[R] {
	l.now = now
	watched := l.watchers.Len() > 0
	if (watched || len(l.confirms) > 0) && (now >= l.pingedAt+pingEvery || len(l.confirms) >= maxConfirms) {
		l.ping()
	}
	if watched {
		l.presence.lose(now, awayAfter)
	}
	if reconnects != l.nodeReconnects {
		l.nodeReconnects = reconnects
		l.resend(never)
	} else if now >= l.sending.nextResendAt && l.presence.State == Present {
		l.resend(now)
	}
	return l.finish()
}

func (l *Link[R]) ping() {
	l.pingedAt = l.now
	for first := true; first || len(l.confirms) > 0; first = false {
		batch := l.confirms[:min(len(l.confirms), maxConfirms)]
		l.confirms = l.confirms[len(batch):]
		l.pings++
		// An instance that misses a confirmation asks after the run.
		l.work.Pings = append(l.work.Pings, Ping{wire.Ping{Confirm: batch}, l.pings})
	}
	l.confirms = nil
	l.sending.mark(l.pings)
}

func (l *Link[R]) notify(w *watcher[R], notice Notice) {
	notice.Instance, notice.Presence = l.instance, l.presence
	l.work.Notices = append(l.work.Notices, Addressed[R]{w.run, notice})
}

// finish tells the runs if the instance has come or gone, and sends what it can.
func (l *Link[R]) finish() Work[R] {
	if state := l.presence.State; state != l.told {
		if state == Present && l.told == Away {
			l.resend(never)
		}
		l.told, l.probers = state, ordered.Map[R, *watcher[R]]{}
		for w := range l.watchers.Values() {
			l.notify(w, Notice{})
		}
	}
	l.sendQueued()
	work := l.work
	l.work = Work[R]{}
	return work
}
