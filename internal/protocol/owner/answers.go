package owner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// An attempt that came too late is followed by a pause that doubles.
	firstRetryPause = 5 * time.Millisecond
	lastRetryPause  = time.Second
)

func (r *Run) takeAnswer(from *contact, number int, answer *wire.Answer) {
	f := r.calls.flying.Get(number)
	if f == nil || from != f.host || answer.Key != r.callKey(f) || answer.Attempt != f.attempt && answer.Fate != wire.FateDone {
		return
	}
	// The journal keeps no refusal of a recovery, so an adopted one's may be old.
	if answer.Fate == wire.FateUnserved && (!f.recovering || !f.adopted) {
		from.unserved = true
	}
	switch {
	case answer.Fate == wire.FateDone:
		r.settle(f, r.resultOf(f, answer))
	case answer.Fate == wire.FateUnknown && f.call.Effect:
		r.settle(f, &events.Result{Unknown: true})
	case answer.Fate != wire.FateRunning:
		r.retry(f, answer)
	case f.revoked: // The revoke came too late.
		r.abandon(f)
	}
}

func (r *Run) settle(f *flight, result *events.Result) {
	host := f.host
	r.land(f)
	result.Call, result.Host = f.call.Number, host.instance
	event := events.Event{Clock: r.inheritedClock(f.clock), Result: result}
	if !f.call.Effect {
		r.recordWithin(inputDelay, event)
		return
	}
	// Until it is stored, the host's memory is all that says what became of the effect.
	r.record(event)
	host.unconfirmed = append(host.unconfirmed, r.callKey(f))
}

// confirmResults tells each host which results it may forget, now that they are stored.
func (r *Run) confirmResults() {
	for _, c := range r.hosts.contacts {
		if c.unconfirmed != nil {
			r.tell(c, hostlink.Confirm{Keys: c.unconfirmed})
			c.unconfirmed = nil
		}
	}
}

// retry follows a firm answer that an attempt never started.
func (r *Run) retry(f *flight, answer *wire.Answer) {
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
	r.calls.holdUntil = r.now.Steady + min(firstRetryPause<<min(f.attempt-1, 10), lastRetryPause)
	r.tell(host, hostlink.Probe{}) // Our idea of its clock may be behind.
}

func (r *Run) resultOf(f *flight, answer *wire.Answer) *events.Result {
	result := &events.Result{Error: answer.Error}
	if answer.Error == nil {
		result.Value, result.Images = answer.Value, answer.Images
	} else {
		result.Unstarted = answer.Unstarted && !f.recovering
	}
	size := resultBytes(result)
	switch {
	case size > events.MaxResultBytes:
		return &events.Result{Error: new(fmt.Sprintf("%s ran, but its result has %d bytes, and the limit is %d.", f.call.Name, size, events.MaxResultBytes))}
	case plainjson.TooDeep(result.Value):
		return &events.Result{Error: new(fmt.Sprintf("%s ran, but its result is nested more than %d levels deep.", f.call.Name, plainjson.MaxDepth))}
	case result.Error == nil && (r.overLimit() || r.ledger.Crashes >= r.config.MaxFaults):
		// The run ends anyway. What it needs is that the call ran.
		return &events.Result{Error: new(f.call.Name + " ran, but its result was not kept.")}
	}
	// A result never fails for the sake of its rest.
	if rest := answer.Rest; len(rest) > 0 && size+len(rest) <= events.MaxResultBytes && !plainjson.TooDeep(rest) {
		result.Rest = bytes.ToValidUTF8(rest, []byte("\uFFFD"))
	}
	r.writer.outboxBytes += size + len(result.Rest)
	if !utf8.Valid(result.Value) {
		result.Value = bytes.ToValidUTF8(result.Value, []byte("\uFFFD"))
	}
	return result
}

func resultBytes(result *events.Result) int {
	if result.Error != nil {
		return len(*result.Error)
	}
	size := len(result.Value)
	var text string
	if size > events.MaxResultBytes && json.Unmarshal(result.Value, &text) == nil {
		size = len(text)
	}
	for _, image := range result.Images {
		size += len(image.Data)
	}
	return size
}
