package actors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// A run has at most maxFlights calls at its hosts, with maxFlightBytes of
	// arguments. The rest wait their turn.
	maxFlights     = 1024
	maxFlightBytes = 16 << 20

	firstStartWindow = 3 * time.Second
	// startMargin allows for clocks that run at different rates.
	startMargin = 250 * time.Millisecond

	// An attempt that came too late is followed by a pause that doubles.
	firstRetryPause = 5 * time.Millisecond
	lastRetryPause  = time.Second
)

// startWindow is how long after its intent an effect may start. It doubles twice,
// in case the store or the network is too slow for it; a purge waits for the
// longest. A second attempt is usual, as after an approval.
func startWindow(attempt int) time.Duration { return firstStartWindow << min(max(attempt-2, 0), 2) }

// calls holds each unsettled call in one of three places.
type calls struct {
	// queue has those that wait for an attempt.
	queue     []*flight
	holdUntil time.Duration
	// flying has those whose attempt may have started.
	flying      map[int]*flight
	flyingBytes int
	// awaiting has those that wait for a decision. unannounced is set while the
	// hosts have not been told of them all.
	awaiting      map[int]*flight
	awaitingSince time.Duration
	unannounced   bool

	// unsent are flying, but may leave only once the outbox is stored.
	unsent []*flight
	// confirms tells each host, after that, which results it may forget.
	confirms map[*link][]string
	// dropped tells them which calls nobody waits for any more.
	dropped []dropped
}

type dropped struct {
	link   *link
	revoke wire.Call
}

// flight is one unsettled call.
type flight struct {
	call     events.Call
	attempt  int
	approved *events.Decision
	span     trace.Span
	trace    map[string]string
	// recovering is set once an effect's host is gone. Its later attempts are
	// recoveries, and nothing can show any more that it never started.
	recovering bool

	// The rest describes a flying call. After tooLateAt it can no longer start.
	host      *contact
	startBy   int64
	tooLateAt time.Duration
	revokedAt time.Duration
	// adopted marks an attempt that an earlier owner made.
	adopted bool
}

// adoptCalls picks up the calls that earlier owners left unsettled.
func (r *run) adoptCalls() {
	now := r.system.clock.now()
	for _, entry := range r.ledger.Calls() {
		intent := entry.Intent
		f := &flight{call: intent.Call, attempt: intent.Attempt + entry.Recoveries, approved: entry.Decision}
		switch {
		case entry.State == kernel.CallSent:
			if last := entry.Recovery; last != nil {
				intent.Host, intent.StartBy, f.recovering = last.Host, last.StartBy, true
			}
			r.launch(f, r.contact(intent.Host), intent.StartBy, now)
			f.adopted = true
			r.calls.unsent = append(r.calls.unsent, f)
		case r.ledger.Damaged: // It may have started after all, so it must not be denied.
		case entry.State == kernel.CallVoid:
			r.calls.queue = append(r.calls.queue, f)
		case entry.State == kernel.CallAwaiting:
			r.awaitDecision(f)
		}
	}
}

// dispatch makes an attempt at each queued call that there is room for.
func (r *run) dispatch(now time.Duration) {
	c := &r.calls
	if len(c.queue) == 0 {
		return
	}
	if now < c.holdUntil {
		r.wakeBy(c.holdUntil)
		return
	}
	server := r.server()
	if server == nil {
		return
	}
	clock := server.link.clockAt(now)
	for len(c.queue) > 0 && len(c.flying) < maxFlights && c.flyingBytes < maxFlightBytes {
		f := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		f.attempt++
		startBy := clock + startWindow(f.attempt).Milliseconds()
		if f.recovering {
			r.launch(f, server, startBy, now)
			r.record(events.Event{Recover: &events.Recover{Call: f.call.Number, Host: server.link.instance, StartBy: startBy}})
			c.unsent = append(c.unsent, f)
			continue
		}
		intent := &events.Intent{Call: f.call, Attempt: f.attempt, Host: server.link.instance}
		r.writer.outboxBytes += len(f.call.Args)
		if f.call.Effect {
			intent.StartBy = startBy
			r.launch(f, server, startBy, now)
			r.record(events.Event{Intent: intent})
			c.unsent = append(c.unsent, f)
		} else {
			r.launch(f, server, 0, now)
			r.ride(events.Event{Intent: intent})
			r.send(f, wire.ModeRun)
		}
	}
}

func (r *run) launch(f *flight, host *contact, startBy int64, now time.Duration) {
	c := &r.calls
	if c.flying == nil {
		c.flying = map[int]*flight{}
	}
	f.host, f.startBy, f.tooLateAt = host, startBy, now+startWindow(f.attempt)+startMargin
	c.flying[f.call.Number] = f
	c.flyingBytes += len(f.call.Args)
	host.flights++
}

// land ends a call's attempt, as far as this node is concerned.
func (r *run) land(f *flight) {
	delete(r.calls.flying, f.call.Number)
	r.calls.flyingBytes -= len(f.call.Args)
	f.host.flights--
	f.host, f.revokedAt, f.adopted = nil, 0, false
}

// abandon lands a call whose host has not answered, and stops asking.
func (r *run) abandon(f *flight) {
	f.host.link.post(forget{r.self, r.ledger.Header.CallKey(f.call.Number)})
	r.land(f)
}

// sendCommitted sends what had to wait for the last commit.
func (r *run) sendCommitted() {
	c := &r.calls
	for _, f := range c.unsent {
		switch {
		case f.host == nil:
		case f.revokedAt != 0:
			r.send(f, wire.ModeRevoke)
		case r.ending.stop != nil:
		case f.recovering:
			r.send(f, wire.ModeRecover)
		default:
			r.send(f, wire.ModeRun)
		}
	}
	for link, keys := range c.confirms {
		link.post(confirm(keys))
	}
	for _, call := range c.dropped {
		call.link.post(call.revoke)
	}
	c.unsent, c.confirms, c.dropped = nil, nil, nil
}

func (r *run) send(f *flight, mode wire.Mode) {
	f.host.link.post(&tracked{run: r.self, call: r.message(f, mode)})
}

func (r *run) message(f *flight, mode wire.Mode) wire.Call {
	header := r.ledger.Header
	call := wire.Call{
		Key: header.CallKey(f.call.Number), Run: header.Run, Call: f.call,
		Attempt: f.attempt, StartBy: f.startBy, Mode: mode, Approved: f.approved,
		Conversation: header.Conversation, Scope: header.Scope, Pool: header.Pool, Trace: r.traceCall(f),
	}
	if mode == wire.ModeRevoke {
		call.Args = nil
	}
	return call
}

func (r *run) takeAnswer(message answered) {
	f, answer := r.calls.flying[message.call], message.answer
	if f == nil || message.from != f.host.link || answer.Attempt != f.attempt && answer.Fate != wire.FateDone {
		return
	}
	// The journal keeps no refusal of a recovery, so an adopted one's may be old.
	if answer.Fate == wire.FateUnserved && (!f.recovering || !f.adopted) {
		f.host.unserved = true
	}
	switch {
	case answer.Fate == wire.FateDone:
		r.settle(f, message.from, r.resultOf(f, answer))
	case answer.Fate == wire.FateUnknown && f.call.Effect:
		r.settle(f, message.from, &events.Result{Unknown: true})
	case answer.Fate == wire.FateRunning: // Revoked too late.
		r.abandon(f)
	default:
		r.retry(f, answer)
	}
}

func (r *run) settle(f *flight, from *link, result *events.Result) {
	r.land(f)
	result.Call, result.Host = f.call.Number, from.instance
	r.record(events.Event{Result: result})
	endCallSpan(f, result)
	if f.call.Effect {
		if r.calls.confirms == nil {
			r.calls.confirms = map[*link][]string{}
		}
		r.calls.confirms[from] = append(r.calls.confirms[from], r.ledger.Header.CallKey(f.call.Number))
	}
}

// retry follows a firm answer that an attempt never started.
func (r *run) retry(f *flight, answer wire.Answer) {
	host := f.host
	r.abandon(f)
	switch {
	case f.recovering: // An earlier attempt may still have run.
	case r.ledger.Damaged: // The host may have forgotten a result that the journal has lost.
	case answer.Fate == wire.FateNeedsApproval && r.ending.stop == nil:
		r.askApproval(f, answer.Reason)
		return
	default:
		r.record(events.Event{Void: &events.Void{Call: f.call.Number, Attempt: f.attempt}})
	}
	if r.ending.stop != nil {
		return
	}
	r.calls.queue = append(r.calls.queue, f)
	r.calls.holdUntil = r.system.clock.now() + min(firstRetryPause<<min(f.attempt-1, 10), lastRetryPause)
	host.link.post(probe{r.self}) // Our idea of its clock may be behind.
}

func (r *run) resultOf(f *flight, answer wire.Answer) *events.Result {
	size := len(answer.Value)
	var text string
	if size > events.MaxResultBytes && json.Unmarshal(answer.Value, &text) == nil {
		size = len(text)
	}
	if answer.Error != nil {
		size, answer.Value, answer.Images = len(*answer.Error), nil, nil
	}
	for _, image := range answer.Images {
		size += len(image.Data)
	}
	if size > events.MaxResultBytes {
		return &events.Result{Error: new(fmt.Sprintf("%s ran, but its result has %d bytes, and the limit is %d.", f.call.Name, size, events.MaxResultBytes))}
	}
	// The run ends for its size anyway; what it needs is that the call succeeded.
	if r.overLimit() && answer.Error == nil {
		return &events.Result{}
	}
	r.writer.outboxBytes += size
	if !utf8.Valid(answer.Value) {
		answer.Value = bytes.ToValidUTF8(answer.Value, []byte("\uFFFD"))
	}
	return &events.Result{Value: answer.Value, Images: answer.Images, Error: answer.Error}
}
