package owner

import (
	"strconv"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/ordered"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// A run has at most maxFlights calls at its hosts, with maxFlightBytes of
	// arguments. The rest wait their turn.
	maxFlights     = 1024
	maxFlightBytes = 16 << 20

	firstStartWindow   = 3 * time.Second
	startWindowDoubles = 2
	// startMargin allows for clocks that run at different rates.
	startMargin = 250 * time.Millisecond
	// LongestRevoke is how long after its intent an effect may at worst still start.
	LongestRevoke = firstStartWindow<<startWindowDoubles + startMargin
)

// startWindow is how long after its intent an effect may start. It doubles in case
// the store or the network is too slow for it. A second attempt is usual, as after
// an approval.
func startWindow(attempt int) time.Duration {
	return firstStartWindow << min(max(attempt-2, 0), startWindowDoubles)
}

// calls holds the unsettled calls, but for those that await a decision.
type calls struct {
	// queue has those that wait for an attempt, which none gets before holdUntil.
	queue     []*flight
	holdUntil time.Duration
	// flying has those whose attempt may have started, by number.
	flying      ordered.Map[int, *flight]
	flyingBytes int

	// unsent are flying, but leave only once the outbox is stored. So do the
	// revokes in dropped, whose answers nobody waits for.
	unsent  []*flight
	dropped []ToHost
}

// flight is one unsettled call.
type flight struct {
	call     events.Call
	key      string
	ahead    bool
	attempt  int
	approved *events.Decision
	// retries numbers the inherited call that it is sent in place of. idempotencyKey and
	// clock are that call's.
	retries        int
	idempotencyKey string
	clock          int64
	// admitted is set once the call is within its caps.
	admitted bool
	// recovering is set once an effect's host is gone. Its later attempts are
	// recoveries, and nothing can show any more that it never started.
	recovering bool

	// The rest describes a flying call. After tooLateAt it can no longer start.
	host      *contact
	startBy   int64
	tooLateAt time.Duration
	revoked   bool
	revokedAt time.Duration
	// adopted marks an attempt that an earlier owner made.
	adopted bool
}

// adoptCalls picks up the calls that earlier owners left unsettled.
func (r *Run) adoptCalls() {
	for _, entry := range r.ledger.Calls() {
		intent := entry.Intent
		f := &flight{call: intent.Call, attempt: intent.Attempt + entry.Recoveries, approved: entry.Decision, retries: intent.Retries, idempotencyKey: intent.Key}
		switch {
		case entry.State == kernel.CallSent && intent.Until != 0:
			r.addWait(intent.Call)
		case entry.State == kernel.CallSent:
			if last := entry.Recovery; last != nil {
				intent.Host, intent.StartBy, f.recovering = last.Host, last.StartBy, true
			}
			r.launch(f, r.contact(intent.Host), intent.StartBy)
			f.adopted, f.admitted = true, true
			r.calls.unsent = append(r.calls.unsent, f)
		case r.ledger.Damaged: // It may have started after all, so it must not be denied.
		case entry.State == kernel.CallVoid:
			r.calls.queue = append(r.calls.queue, f)
		case entry.State == kernel.CallAwaiting:
			r.awaitDecision(f)
		}
	}
}

// enqueue takes a new call that no recorded result answers.
func (r *Run) enqueue(f *flight) {
	if f.call.Until == 0 {
		r.calls.queue = append(r.calls.queue, f)
		return
	}
	r.recordWithin(intentDelay, events.Event{Intent: &events.Intent{Call: f.call, Attempt: 1}})
	r.addWait(f.call)
}

// dispatch makes an attempt at each queued call that there is room for.
func (r *Run) dispatch() {
	c := &r.calls
	if len(c.queue) == 0 || !r.due(c.holdUntil) {
		return
	}
	server := r.servingHost()
	if server == nil || !r.knowsClock(server) {
		return
	}
	for len(c.queue) > 0 && c.flying.Len() < maxFlights && c.flyingBytes < maxFlightBytes && r.takeRoom(server) {
		f := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		r.attempt(f, server)
	}
}

func (r *Run) attempt(f *flight, server *contact) {
	f.attempt++
	var startBy int64
	if f.call.Effect {
		startBy = server.presence.ClockAt(r.now.Steady) + startWindow(f.attempt).Milliseconds()
	}
	r.launch(f, server, startBy)
	if f.recovering {
		r.record(events.Event{Recover: &events.Recover{Call: f.call.Number, Host: server.instance, StartBy: startBy}})
		r.calls.unsent = append(r.calls.unsent, f)
		return
	}

	intent := events.Event{Intent: &events.Intent{Call: f.call, Attempt: f.attempt, Host: server.instance, StartBy: startBy, Key: f.idempotencyKey, Retries: f.retries}}
	r.writer.outboxBytes += len(f.call.Args)
	switch {
	case caps.Counts(r.ledger.Header.Policy.Caps, f.call): // A charge without an intent is void.
		r.record(intent)
	case r.readsAhead(f):
		// After a takeover the program may take another path, on which this number
		// is another call's.
		f.ahead, f.key = true, r.callKey(f)+"."+strconv.Itoa(r.start.claim)
		r.recordWithin(inputDelay, intent)
		r.tell(server, hostlink.Send{Call: r.message(f, wire.ModeRun)})
		return
	case f.call.Effect || r.writer.holdsInput:
		r.record(intent)
	default: // All that led to this call is stored, so the next owner would make it too.
		r.recordWithin(intentDelay, intent)
	}
	r.calls.unsent = append(r.calls.unsent, f)
}

// readsAhead reports whether a call is the one exception to "stored before it
// leaves": its host has said that it changes nothing, and that its record may be lost.
func (r *Run) readsAhead(f *flight) bool {
	return !f.call.Effect && f.attempt == 1 && r.writer.tail.Number > 0 && r.program.run != nil && r.stepsEarly() && r.toolOf(f.call).ReadAhead
}

func (r *Run) launch(f *flight, host *contact, startBy int64) {
	f.host, f.startBy, f.tooLateAt = host, startBy, r.now.Steady+startWindow(f.attempt)+startMargin
	r.calls.flying.Put(f.call.Number, f)
	r.calls.flyingBytes += len(f.call.Args)
	host.flights++
}

// land ends a call's attempt, as far as this node is concerned.
func (r *Run) land(f *flight) {
	r.calls.flying.Delete(f.call.Number)
	r.calls.flyingBytes -= len(f.call.Args)
	f.host.flights--
	f.host, f.revoked, f.adopted = nil, false, false
}

// abandon lands a call whose host has not answered, and stops asking.
func (r *Run) abandon(f *flight) {
	r.tell(f.host, hostlink.Forget{Key: r.callKey(f)})
	r.land(f)
}

// sendWaiting sends the calls that had to wait for the last commit.
func (r *Run) sendWaiting() {
	c := &r.calls
	for _, f := range c.unsent {
		switch {
		case f.host == nil:
		case f.revoked:
			r.tell(f.host, hostlink.Send{Call: r.message(f, wire.ModeRevoke)})
		case r.ending.stop != nil:
		case f.recovering:
			r.tell(f.host, hostlink.Send{Call: r.message(f, wire.ModeRecover)})
		default:
			r.tell(f.host, hostlink.Send{Call: r.message(f, wire.ModeRun)})
		}
	}
	r.work.ToHosts = append(r.work.ToHosts, c.dropped...)
	c.unsent, c.dropped = nil, nil
}

func (r *Run) callKey(f *flight) string {
	if f.key == "" {
		f.key = r.ledger.Header.CallKey(f.call.Number)
	}
	return f.key
}

func (r *Run) message(f *flight, mode wire.Mode) wire.Call {
	header := r.ledger.Header
	call := wire.Call{
		Key: r.callKey(f), IdempotencyKey: f.idempotencyKey, Run: header.Run, Call: f.call,
		Attempt: f.attempt, StartBy: f.startBy, Mode: mode, Ahead: f.ahead, Approved: f.approved,
		Conversation: header.Conversation, Scope: header.Scope, Pool: header.Pool, Trace: header.Trace,
	}
	if mode == wire.ModeRevoke {
		call.Args = nil
	}
	return call
}
