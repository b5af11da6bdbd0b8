package owner

import (
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// poolPause is how often a run asks its pool for an instance.
	poolPause = 500 * time.Millisecond
	// clockLife is how long a reading of a host's clock is used. Two clocks drift
	// apart by far less than startMargin in that time.
	clockLife = 30 * time.Second
	// A call with more than smallCallBytes of arguments gets no intent until the link
	// has room for it, or its start-by time would pass while it waits there.
	smallCallBytes = 4 << 10
	roomBatchBytes = 1 << 20
)

// hosts is what a run knows of the instances that it deals with.
type hosts struct {
	contacts []*contact
	// blockedSince is when the run began to need a host that it does not have.
	blocked      bool
	blockedSince time.Duration

	askingPool bool
	askPoolAt  time.Duration
}

// contact is a run's dealings with one instance.
type contact struct {
	instance string
	since    time.Duration
	presence hostlink.Presence
	flights  int
	// unconfirmed has the keys of its effects whose results are in the outbox.
	unconfirmed []string
	// unserved is set once the instance has said that it does not serve this run.
	unserved bool

	roomBytes             int
	askedRoom, askedClock bool
}

func (r *Run) tell(c *contact, message hostlink.Message) {
	r.work.ToHosts = append(r.work.ToHosts, ToHost{c.instance, message})
}

func (r *Run) knownContact(instance string) *contact {
	for _, c := range r.hosts.contacts {
		if c.instance == instance {
			return c
		}
	}
	return nil
}

func (r *Run) addContact(instance string) *contact {
	c := &contact{instance: instance, since: r.now.Steady}
	r.hosts.contacts = append(r.hosts.contacts, c)
	return c
}

func (r *Run) contact(instance string) *contact {
	c := r.knownContact(instance)
	if c == nil {
		c = r.addContact(instance)
		r.tell(c, hostlink.Watch{})
	}
	return c
}

// meet notes a sign of life from an instance that offers to serve the run.
func (r *Run) meet(host wire.Host) {
	c := r.knownContact(host.Instance)
	if c == nil {
		c = r.addContact(host.Instance)
	}
	c.unserved = false
	c.presence.Read(r.now.Steady, host.Clock)
	r.tell(c, hostlink.Greet{ClockMS: host.Clock})
}

func (r *Run) hear(notice hostlink.Notice) {
	c := r.knownContact(notice.Instance)
	if c == nil {
		return // It is for a Run that this one replaces.
	}
	c.presence, c.askedClock = notice.Presence, false
	if notice.Room > 0 {
		c.roomBytes, c.askedRoom = notice.Room, false
	}
	if notice.Answer != nil {
		r.takeAnswer(c, notice.Call, notice.Answer)
	}
}

// servingHost returns the instance that new attempts go to, or nil if it cannot take them.
func (r *Run) servingHost() *contact {
	if c := r.contact(r.ledger.Host); !c.unserved && c.presence.State == hostlink.Present {
		return c
	}
	return nil
}

// lostHost reports whether the run's instance is known not to serve it.
func (r *Run) lostHost() bool {
	c := r.contact(r.ledger.Host)
	return c.unserved || c.presence.State == hostlink.Away || c.presence.State == hostlink.Left
}

// knowsClock reports whether a start-by time can be set, and else asks for the clock.
func (r *Run) knowsClock(c *contact) bool {
	if r.now.Steady-c.presence.ReadAt <= clockLife {
		return true
	}
	if !c.askedClock {
		c.askedClock = true
		r.tell(c, hostlink.Probe{})
	}
	return false
}

// takeRoom reports whether the first queued call may go now, and else asks for room.
func (r *Run) takeRoom(c *contact) bool {
	bytes := len(r.calls.queue[0].call.Args)
	switch {
	case bytes <= c.roomBytes:
		c.roomBytes -= bytes
		return true
	case bytes <= smallCallBytes:
		return true
	case c.askedRoom:
		return false
	}
	for _, f := range r.calls.queue[1:] {
		if bytes+len(f.call.Args) > roomBatchBytes {
			break
		}
		bytes += len(f.call.Args)
	}
	c.askedRoom = true
	r.tell(c, hostlink.AskRoom{Bytes: bytes})
	return false
}

func (r *Run) attach(attach *wire.Attach) {
	host := attach.Host
	if host.Instance != r.ledger.Host {
		// A repeat from an instance that is new here makes up for an attach that was lost.
		if attach.Again && r.ledger.Served(host.Instance) && r.writer.tail.Last.Park == nil && !r.lostHost() {
			return
		}
		r.record(events.Event{Attach: &events.Attach{Host: host.Instance}})
	}
	r.meet(host)
}

// watchHosts moves calls off instances that are gone, and stops the meter while
// the run can only wait for a host, a person, memory, or what it sleeps for.
func (r *Run) watchHosts() {
	calls, now := &r.calls, r.now.Steady
	unsettled := len(calls.queue) + calls.flying.Len()
	if unsettled+r.approvals.awaiting.Len() == 0 {
		r.hosts.blocked = false
		r.meter.runIf(!r.program.evicted && !r.start.opening && (len(r.waits) == 0 || r.timerIsNear()), now)
		return
	}
	server := r.servingHost()
	working, silentSince := server != nil && len(calls.queue) > 0 && calls.flying.Len() < maxFlights && calls.flyingBytes < maxFlightBytes, now
	for _, c := range r.hosts.contacts {
		switch {
		case c.flights == 0:
		case c.presence.State == hostlink.Present:
			working = true
		case c.presence.State != hostlink.Unknown:
			silentSince = min(silentSince, c.presence.Since)
			if server != nil && r.ending.stop == nil && r.reassign(c, server) {
				working = true
			}
		}
	}
	if working {
		r.meter.runIf(!r.program.evicted, now)
	} else {
		r.meter.stop(silentSince)
	}

	needsServer := server == nil && unsettled > 0
	if blocked := needsServer && !working; blocked != r.hosts.blocked {
		r.hosts.blocked, r.hosts.blockedSince = blocked, silentSince
	}
	if needsServer && r.ledger.Header.Pool != "" && r.ending.stop == nil && r.lostHost() {
		r.askPool()
	}
}

// reassign takes calls from an absent instance, now that another serves the run.
// A repeatable call is sent anew, and an effect is only recovered. It reports
// whether it queued any.
func (r *Run) reassign(absent, server *contact) (queued bool) {
	// Silence counts only while the other instance is heard. If both are silent,
	// it is more likely this node that is cut off.
	goneAt := max(absent.presence.Since, server.since, server.presence.Since) + r.config.HostGrace
	if absent.presence.State == hostlink.Left {
		goneAt = 0
	}
	for f := range r.calls.flying.Values() {
		if f.host == absent && (!f.call.Effect || r.due(max(goneAt, f.tooLateAt))) {
			r.abandon(f)
			f.recovering, queued = f.call.Effect, true
			r.calls.queue = append(r.calls.queue, f)
		}
	}
	return queued
}

func (r *Run) askPool() {
	if h := &r.hosts; !h.askingPool && r.due(h.askPoolAt) {
		h.askingPool, h.askPoolAt = true, r.now.Steady+poolPause
		r.work.AskPool = r.ledger.Header.Pool
	}
}

func (r *Run) takePoolAnswer(host *wire.Host) {
	asked := r.hosts.askingPool
	r.hosts.askingPool = false
	if asked && host != nil && r.ending.stop == nil && r.lostHost() && !r.contact(host.Instance).unserved {
		r.attach(&wire.Attach{Host: *host})
	}
}
