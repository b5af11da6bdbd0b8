package owner

import (
	"fmt"
	"math"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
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
	listedWaits   = 100
)

// considerPark parks a run that can only wait.
func (r *Run) considerPark() {
	a := &r.approvals
	switch {
	case r.program.evicted || r.program.run.Ready():
	case r.hosts.blocked && r.lostHost():
		// An instance that has said so will not be back, but its pool may have another.
		c := r.contact(r.ledger.Host)
		if r.ledger.Header.Pool == "" && (c.unserved || c.presence.State == hostlink.Left) || r.due(r.hosts.blockedSince+r.config.HostGrace) {
			r.park(events.WaitHost, r.hostWaitEnd())
			return
		}
	case len(r.calls.queue)+r.calls.flying.Len() > 0, !r.sleepsLong():
	case a.awaiting.Len() > 0:
		if len(r.timers) == 0 || r.timers[0].at > a.since+timerAllowance {
			r.park(events.WaitApproval, r.firstWake(r.firstExpiry()))
			return
		}
	case len(r.waits) > 0 && !r.timerIsNear():
		r.park(events.WaitSleep, r.firstWake(math.MaxInt64))
		return
	}
	if a.unannounced && a.awaiting.Len() > 0 && r.due(a.since+announceAfter) {
		a.unannounced, r.writer.announce = false, true
	}
}

// firstWake returns the earlier of a time and the end of the first wait.
func (r *Run) firstWake(at int64) int64 {
	if len(r.waits) == 0 {
		return at
	}
	return min(at, r.waits[0].Until)
}

// hostWaitEnd does not move while a pool keeps waking the run only to refuse it.
func (r *Run) hostWaitEnd() int64 {
	if last := r.ledger.Park; last != nil && last.Pool != "" && r.contact(r.ledger.Host).unserved {
		return last.Expires
	}
	return r.now.WallMS + r.config.HostWait.Milliseconds()
}

func (r *Run) park(wait events.Wait, expires int64) {
	park := &events.Park{For: wait, Expires: expires, Host: r.ledger.Host, Pool: r.ledger.Header.Pool, Pending: r.ledger.Pending()}
	for _, w := range r.waits[:min(len(r.waits), listedWaits)] {
		park.Waits = append(park.Waits, w.Call)
	}
	if wait == events.WaitEngine {
		park.Engine = r.ledger.Engine
	}
	r.record(events.Event{Park: park})
	r.writer.announce = wait != events.WaitEngine
}

func (r *Run) parkForEngine() {
	r.unload()
	r.calls.unsent = nil
	r.park(events.WaitEngine, r.now.WallMS+r.config.EngineWait.Milliseconds())
	r.append()
}

// wakes reports whether a request should bring a run at rest back into memory.
func (r *Run) wakes(request Request) bool {
	park := r.writer.tail.Last.Park
	return park != nil && (request.Wakes(park, r.config.Engine, r.now) || r.decides(request) || r.bringsMessage(request) || r.ledger.Damaged)
}

// serveAtRest answers the first request, which leaves the run parked or ended.
func (r *Run) serveAtRest() {
	request := r.start.early[0]
	r.start.early = r.start.early[1:]
	var refusal *wire.Error
	if request.Decide != nil {
		refusal = r.neverAsked(request.Decide)
	} else if request.Send != nil {
		refusal = r.refuseMessage(request.Send)
	}
	if refusal != nil {
		r.reply(request, wire.State{Error: refusal})
	} else {
		r.requests = append(r.requests, request)
	}
	park := r.writer.tail.Last.Park
	if park == nil || !request.Rehosts(park) {
		r.report()
		return
	}
	r.record(events.Event{Attach: &events.Attach{Host: request.Attach.Host.Instance}})
	again := *park
	again.Host = r.ledger.Host
	r.record(events.Event{Park: &again})
	r.append()
}

// expiry returns how a run ends that has waited too long for its host or engine.
func (r *Run) expiry(park *events.Park) *events.Stop {
	if park.For != events.WaitEngine {
		return kernel.Expired()
	}
	stop := kernel.Refused(r.settings(), fmt.Sprintf("it started on the engine %s, and no node has that engine any more", park.Engine))
	stop.Cut = events.CutExpiry
	return stop
}
