package actors

import (
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// poolPause is how often a run asks its pool for an instance.
const poolPause = 500 * time.Millisecond

// hosts is what a run knows of the instances that it deals with.
type hosts struct {
	contacts []*contact
	// blockedSince is when the run began to need a host that it does not have.
	blocked      bool
	blockedSince time.Duration

	seeking    bool
	nextSeekAt time.Duration
}

// contact is a run's use of one instance's tool actor.
type contact struct {
	link    *link
	since   time.Duration
	flights int
	// unserved is set once the instance has said that it does not serve this run.
	unserved bool
}

// poolAnswer is the instance that answered for a pool, if any did.
type poolAnswer struct{ host *wire.Host }

func (r *run) contact(instance string) *contact {
	for _, c := range r.hosts.contacts {
		if c.link.instance == instance {
			return c
		}
	}
	c := &contact{link: r.system.links.acquire(r.handle.key.Tenant, instance, r.self), since: r.system.clock.now()}
	r.hosts.contacts = append(r.hosts.contacts, c)
	return c
}

// meet notes a sign of life from an instance that offers to serve the run.
func (r *run) meet(host wire.Host) {
	c := r.contact(host.Instance)
	c.unserved = false
	c.link.greet(host.Clock)
}

func (r *run) releaseHosts() {
	for _, c := range r.hosts.contacts {
		r.system.links.release(c.link, r.self)
	}
	r.hosts.contacts = nil
}

// server returns the instance that new attempts go to, or nil if it cannot take them.
func (r *run) server() *contact {
	if c := r.contact(r.ledger.Host); !c.unserved && c.link.presence().state == present {
		return c
	}
	return nil
}

func (r *run) attach(attach *wire.Attach) {
	host := attach.Host
	if host.Instance != r.ledger.Host {
		// A repeat from an instance that is new here makes up for an attach that was lost.
		if attach.Again && r.ledger.Served(host.Instance) && r.writer.tail.Last.Park == nil && !r.lostServer() {
			return
		}
		r.record(events.Event{Attach: &events.Attach{Host: host.Instance}})
	}
	r.meet(host)
}

// lostServer reports whether the run's instance is known not to serve it.
func (r *run) lostServer() bool {
	c := r.contact(r.ledger.Host)
	state := c.link.presence().state
	return c.unserved || state == away || state == left
}

// tendHosts moves calls off instances that are gone, and stops the meter while
// the run can only wait for a host or a person.
func (r *run) tendHosts(now time.Duration) {
	calls := &r.calls
	if len(calls.queue)+len(calls.flying)+len(calls.awaiting) == 0 {
		r.hosts.blocked = false
		r.runMeter(now)
		return
	}
	server := r.server()
	working, silentSince := server != nil && len(calls.queue) > 0 && len(calls.flying) < maxFlights, now
	for _, c := range r.hosts.contacts {
		presence := c.link.presence()
		switch {
		case c.flights == 0:
		case presence.state == present:
			working = true
		case presence.state != unmet:
			silentSince = min(silentSince, presence.since)
			if server != nil && r.ending.stop == nil && r.rescue(c, presence, server, now) {
				working = true
			}
		}
	}
	if working {
		r.runMeter(now)
	} else {
		r.meter.stop(silentSince)
	}

	needsServer := server == nil && len(calls.queue)+len(calls.flying) > 0
	if blocked := needsServer && !working; blocked != r.hosts.blocked {
		r.hosts.blocked, r.hosts.blockedSince = blocked, silentSince
	}
	if needsServer && r.ledger.Header.Pool != "" && r.ending.stop == nil && r.lostServer() {
		r.seekPool(now)
	}
}

func (r *run) runMeter(now time.Duration) {
	if !r.meter.running {
		r.meter.start(now)
	}
}

// rescue takes calls from an absent instance, now that another serves the run.
// It reports whether it queued any.
func (r *run) rescue(absent *contact, presence presence, server *contact, now time.Duration) (queued bool) {
	// Silence counts only while the other instance is heard. If both are silent,
	// it is more likely this node that is cut off.
	goneAt := max(presence.since, server.since, server.link.presence().since) + r.system.config.HostGrace
	if presence.state == left {
		goneAt = 0
	}
	for _, f := range r.calls.flying {
		switch askAt := max(goneAt, f.tooLateAt); {
		case f.host != absent:
		case f.call.Effect && now < askAt:
			r.wakeBy(askAt)
		default:
			r.abandon(f)
			f.recovering, queued = f.call.Effect, true
			r.calls.queue = append(r.calls.queue, f)
		}
	}
	return queued
}

func (r *run) seekPool(now time.Duration) {
	if r.hosts.seeking {
		return
	}
	if now < r.hosts.nextSeekAt {
		r.wakeBy(r.hosts.nextSeekAt)
		return
	}
	r.hosts.seeking, r.hosts.nextSeekAt = true, now+poolPause
	system, self, header := r.system, r.self, r.ledger.Header
	go func() {
		system.root.Send(self, poolAnswer{core.AskPool(system.ctx, system.config.Courier, header.Tenant, header.Pool)})
	}()
}

func (r *run) takePoolAnswer(answer poolAnswer) {
	r.hosts.seeking = false
	if answer.host != nil && r.ending.stop == nil && r.lostServer() && !r.contact(answer.host.Instance).unserved {
		r.attach(&wire.Attach{Host: *answer.host})
	}
}
