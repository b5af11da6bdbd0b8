package actors

import (
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// timerAllowance is how long a run that needs approval stays in memory for
	// its timers. Those due later stand still while it is parked.
	timerAllowance = 2 * time.Second
	// announceAfter is how long a run that needs approval may have other work
	// before its hosts are told anyway.
	announceAfter = 250 * time.Millisecond
)

// considerPark parks a run that can only wait.
func (r *run) considerPark(now time.Duration) {
	calls, config := &r.calls, &r.system.config
	switch {
	case r.writer.holdsInput():
	case r.hosts.blocked && r.lostServer():
		parkAt := r.hosts.blockedSince + config.HostGrace
		// An instance that has said so will not be back, but its pool may have another.
		if c := r.contact(r.ledger.Host); r.ledger.Header.Pool == "" && (c.unserved || c.link.presence().state == left) {
			parkAt = now
		}
		if now >= parkAt {
			r.park(events.WaitHost, r.hostWaitEnd())
			return
		}
		r.wakeBy(parkAt)
	case len(calls.awaiting) > 0 && len(calls.queue)+len(calls.flying) == 0:
		if len(r.timers) == 0 || r.timers[0].at > calls.awaitingSince+timerAllowance {
			r.park(events.WaitApproval, r.firstExpiry())
			return
		}
	}

	if calls.unannounced && len(calls.awaiting) > 0 {
		if at := calls.awaitingSince + announceAfter; now < at {
			r.wakeBy(at)
			return
		}
		r.writer.newsworthy = true
	}
	calls.unannounced = false
}

// hostWaitEnd does not move while a pool keeps waking the run only to refuse it.
func (r *run) hostWaitEnd() int64 {
	if last := r.ledger.Park; last != nil && last.Pool != "" && r.contact(r.ledger.Host).unserved {
		return last.Expires
	}
	return time.Now().Add(r.system.config.HostWait).UnixMilli()
}

// holdsInput reports whether the outbox has something for the program.
func (w *writer) holdsInput() bool {
	return slices.ContainsFunc(w.outbox, func(event events.Event) bool { return event.Result != nil || event.Timer != nil })
}

func (r *run) park(wait events.Wait, expires int64) {
	park := &events.Park{For: wait, Expires: expires, Host: r.ledger.Host, Pool: r.ledger.Header.Pool, Pending: r.ledger.Pending()}
	if wait == events.WaitEngine {
		park.Engine = r.ledger.Header.Engine
	}
	r.record(events.Event{Park: park})
	r.writer.newsworthy = wait != events.WaitEngine
}

// wakes reports whether a request should bring a run at rest back into memory.
func (r *run) wakes(request core.Request) bool {
	park := r.writer.tail.Last.Park
	return park != nil && (request.Wakes(park, r.system.config.Runtime.Engine()) || r.decides(request) || r.ledger.Damaged)
}

// decides reports whether a request settles a call that awaits a decision.
func (r *run) decides(request core.Request) bool {
	if request.Decide == nil {
		return false
	}
	_, stray := r.strayCall(request.Decide)
	return !stray && slices.ContainsFunc(request.Decide.Calls, func(number int) bool {
		return r.ledger.Call(number).State == kernel.CallAwaiting
	})
}

// serveAtRest answers a request that leaves the run parked or ended.
func (r *run) serveAtRest(request core.Request) error {
	if park := r.writer.tail.Last.Park; park != nil && request.Rehosts(park) {
		r.record(events.Event{Attach: &events.Attach{Host: request.Attach.Host.Instance}})
		r.park(park.For, park.Expires)
		r.writer.newsworthy = false
		if _, err := r.commit(); err != nil {
			return errOutrun
		}
	}
	if request.Decide != nil {
		if number, stray := r.strayCall(request.Decide); stray {
			request.Refuse(r.system.config.Courier, wire.CodeInvalid, strayMessage(number))
			request.ReplyTo = ""
		}
	}
	r.replies = append(r.replies, request)
	r.report()
	return nil
}

// expiry returns how a run ends that has waited too long for its host or engine.
func (r *run) expiry(park *events.Park) *events.Stop {
	if park.For != events.WaitEngine {
		return kernel.Expired()
	}
	stop := kernel.Refused(r.settings(), fmt.Sprintf("it started on the engine %s, and no node has that engine any more", park.Engine))
	stop.Cut = events.CutExpiry
	return stop
}
