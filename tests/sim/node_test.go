package sim

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// node does for the machines what packages cluster and actors do.
type node struct {
	process
	config placement.Config
	slots  *placement.Node[*run]
	links  []*link
	full   bool
	// skipped is the time spent paused, and skewMS the error of the wall clock.
	skipped time.Duration
	skewMS  int64
}

func (w *world) startNode(role, engine string) {
	n := &node{process: w.newProcess(role)}
	n.config = placement.Config{
		Config: owner.Config{
			Writer: n.name, Engine: engine, Lease: lease, HostGrace: 5 * time.Second,
			HostWait: time.Minute, ApprovalWait: 40 * time.Second, EngineWait: 30 * time.Second,
			MaxFaults: owner.DefaultMaxFaults, Jitter: func(limit time.Duration) time.Duration { return w.between(0, limit-1) },
		},
		MaxRuns: 12, MaxRunsPerTenant: 12, MaxMemoryBytes: 128 << 20,
	}
	if engine == newEngine {
		n.config.EarlierEngines = []string{oldEngine}
	}
	if w.off.noFaultBound {
		n.config.MaxFaults = math.MaxInt
	}
	n.slots = placement.New[*run](&n.config)
	w.nodes = append(w.nodes, n)
	n.every(lease/placement.RenewalsPerLease, func() { n.perform(n.slots.Renew(n.steady())) })
}

func (n *node) steady() time.Duration { return n.monotonic() - n.skipped }

func (n *node) now() owner.Time {
	return owner.Time{Steady: n.steady(), WallMS: epochMS + n.w.now.Milliseconds() + n.skewMS}
}

func (n *node) kill() {
	n.w.logf("%s dies", n.name)
	n.stop()
}

func (n *node) stop() {
	n.dead, n.w.nodes = true, slices.DeleteFunc(n.w.nodes, func(other *node) bool { return other == n })
}

func (n *node) drain() {
	n.w.logf("%s drains", n.name)
	for _, slot := range n.slots.Drain() {
		n.perform(n.slots.Depart(slot, owner.Departure{Why: owner.HandOver}))
	}
	n.stop()
}

func (n *node) pause(span time.Duration) {
	if n.w.now >= n.pausedUntil {
		n.w.logf("%s is paused for %s", n.name, span)
		n.pausedUntil = n.w.now + span
		n.skipped += span - span/500 // Its steady clock must not run back, whatever its drift.
	}
}

func (n *node) perform(work placement.Work[*run]) {
	for _, answer := range work.Leases {
		n.w.store.answer(&n.process, answer)
	}
	for _, r := range work.Reserved {
		r.post(owner.MemoryReserved{})
	}
	for _, r := range work.CheckOwnership {
		r.post(owner.CheckOwnership{})
	}
	n.full, _ = n.slots.Full()
}

func (n *node) submit(s *submission, host wire.Host, replyTo string) {
	key := stored.Key{Tenant: tenant, Run: s.id}
	repeat := func(refusal wire.Code) {
		n.route(owner.Request{Tenant: tenant, Run: s.id, Attach: &wire.Attach{ID: s.id, Host: host}, ReplyTo: replyTo}, refusal)
	}
	header := s.header(n, host)
	switch {
	case n.config.Engine == oldEngine && s.needsNewNode():
		n.reply(owner.Reply{To: replyTo, State: wire.State{Error: &wire.Error{Code: wire.CodeUnsupported}}})
		return
	case s.needsNewNode() && n.w.store.journals[key] != nil:
		repeat(wire.CodeUnavailable)
		return
	}
	if refusal := n.w.joinChain(header); refusal != nil {
		if box, found := n.w.inboxes[replyTo]; found {
			n.w.send(&n.process, box.owner, func() { box.take(wire.State{Status: refusal.Status, Text: refusal.Text}) })
		}
		return
	}
	slot, err := n.slots.Open(n.steady(), key)
	if err != nil {
		repeat(wire.CodeBusy)
		return
	}
	r := n.spawn(slot)
	r.open = &owner.Open{Header: header, Host: host}
	r.opened = func(opened owner.Opened) {
		if opened.Err != nil {
			repeat(wire.CodeUnavailable)
		} else {
			n.reply(owner.Reply{To: replyTo, State: opened.State})
		}
	}
	r.start()
}

func (n *node) offer(request owner.Request) error {
	slot, work, err := n.slots.Offer(request)
	if n.perform(work); slot != nil && request.Lease == nil {
		if request.Cancel != nil && slot.Run.cancel == nil {
			slot.Run.cancel = request.Cancel
		}
		slot.Run.post(request)
	}
	return err
}

func (n *node) take(request owner.Request, cause events.ResumeCause) error {
	if n.offer(request) == nil {
		return nil
	}
	slot, err := n.slots.Take(n.steady(), request)
	if err == nil {
		r := n.spawn(slot)
		r.takeOver = owner.TakeOver{Request: request, Cause: cause}
		r.start()
	}
	return err
}

func (n *node) takeMessage(m message) {
	route, work := placement.NewRoute(&n.config, owner.Request{Tenant: tenant, Run: m.key.Run, Lease: &m.lease})
	if m.park {
		route, work = placement.NewReview(&n.config, m.key, m.lease)
	}
	n.follow(route, work, "")
}

func (n *node) route(request owner.Request, refusal wire.Code) {
	route, work := placement.NewRoute(&n.config, request)
	n.follow(route, work, refusal)
}

func (n *node) follow(route *placement.Route, work placement.RouteWork, refusal wire.Code) {
	w, request := n.w, work.Request
	if work.Announce != nil {
		n.announce(*work.Announce)
	}
	if work.Reply != nil {
		n.reply(*work.Reply)
	}
	if work.Lease != nil {
		w.store.answer(&n.process, *work.Lease)
	}
	if other, found := pick(w, w.nodes, func(o *node) bool { return o.config.Engine == work.ToEngine }); found {
		w.send(&n.process, &other.process, func() { other.route(request, wire.CodeUnavailable) })
	}

	stepped := false
	step := func(result placement.Result) {
		if !stepped {
			stepped = true
			n.follow(route, route.Step(n.now(), result), refusal)
		}
	}
	switch task := work.Task.(type) {
	case placement.Offer:
		step(placement.Result{Err: n.offer(request)})
	case placement.Take:
		step(placement.Result{Err: n.take(request, task.Cause)})
	case placement.ReadTail:
		w.store.ask(&n.process, func() func() {
			tail, err := w.store.tail(request.Key())
			return func() { step(placement.Result{Tail: tail, Err: err}) }
		})
	case placement.AskOwner:
		n.askOwner(task.Writer, request, step)
	case placement.AskPool:
		n.askPool(task.Pool, func(host *wire.Host) { step(placement.Result{Host: host}) })
	case nil:
		if errors.Is(work.Err, stored.ErrPurged) {
			refusal = wire.CodePurged
		}
		if work.Err != nil {
			n.reply(owner.Reply{To: request.ReplyTo, State: wire.State{ID: request.Run, Error: &wire.Error{Code: refusal}}})
		}
	}
}

var errSilent = errors.New("no answer")

func (n *node) askOwner(writer string, request owner.Request, step func(placement.Result)) {
	wait := placement.OwnerTimeout
	if other, found := pick(n.w, n.w.nodes, func(o *node) bool { return o.name == writer }); found {
		n.w.send(&n.process, &other.process, func() {
			var result placement.Result
			if other.offer(request) != nil {
				result.Err = placement.ErrNotHere
			}
			n.w.send(&other.process, &n.process, func() { step(result) })
		})
	} else {
		wait = ms // NATS says that nobody listens.
	}
	n.after(wait, func() { step(placement.Result{Err: errSilent}) })
}

func (n *node) askPool(pool string, then func(*wire.Host)) {
	answered := false
	answer := func(host *wire.Host) {
		if !answered {
			answered = true
			then(host)
		}
	}
	if h, found := pick(n.w, n.w.hosts, func(h *host) bool { return h.pool == pool && !h.closing }); found {
		n.w.send(&n.process, &h.process, func() {
			identity := h.identity()
			n.w.send(&h.process, &n.process, func() { answer(&identity) })
		})
	}
	n.after(time.Second, func() { answer(nil) })
}

// purge ends a run as the purge request does, and then puts a tombstone in its place.
func (n *node) purge(purge *placement.Purge) {
	n.w.store.ask(&n.process, func() func() {
		tail, err := n.w.store.tail(purge.Key)
		return func() {
			if err != nil {
				return
			}
			work := purge.Step(n.steady(), tail)
			if work.Cancel != nil {
				n.route(*work.Cancel, "")
			}
			if work.Pause > 0 {
				n.after(work.Pause, func() { n.purge(purge) })
				return
			}
			n.w.logf("%s: %s is purged", n.name, purge.Key.Run)
			n.w.store.journals[purge.Key].purged = true
		}
	})
}

// link drives the link to one instance.
type link struct {
	n        *node
	instance string
	machine  *hostlink.Link[*run]
	// It ticks while a run uses it, and a little longer for the confirmations.
	users     map[*run]bool
	idleTicks int
}

func (l *link) use(r *run, using bool) {
	if l.users[r] = true; !using {
		delete(l.users, r)
	}
}

func (n *node) link(instance string) *link {
	if at := slices.IndexFunc(n.links, func(l *link) bool { return l.instance == instance }); at >= 0 {
		return n.links[at]
	}
	l := &link{n: n, instance: instance, users: map[*run]bool{}, machine: hostlink.New[*run](instance, n.reconnects)}
	n.links = append(n.links, l)
	n.after(hostlink.TickEvery, l.tick)
	return l
}

func (l *link) tick() {
	l.perform(l.machine.Tick(l.n.steady(), l.n.reconnects))
	if l.idleTicks++; len(l.users) > 0 {
		l.idleTicks = 0
	}
	if l.idleTicks < 8 {
		l.n.after(hostlink.TickEvery, l.tick)
	} else {
		l.n.links = slices.DeleteFunc(l.n.links, func(other *link) bool { return other == l })
	}
}

func (l *link) perform(work hostlink.Work[*run]) {
	n, w := l.n, l.n.w
	toHost := func(deliver func(*host)) {
		if h, found := pick(w, w.hosts, func(h *host) bool { return h.name == l.instance }); found {
			w.send(&n.process, &h.process, func() { deliver(h) })
		} else {
			w.send(&n.process, &n.process, func() { l.perform(l.machine.Unreachable(n.steady())) })
		}
	}
	for _, call := range work.Calls {
		w.checkLeaving(n, call)
		toHost(func(h *host) { h.takeCall(n.name, call) })
	}
	for _, ping := range work.Pings {
		w.checkConfirms(ping.Confirm)
		toHost(func(h *host) {
			h.memory.Confirm(ping.Confirm)
			pong := wire.Pong{Host: h.identity(), Reconnects: h.reconnects}
			w.send(&h.process, &n.process, func() { l.perform(l.machine.Pong(n.steady(), pong, ping.Number)) })
		})
	}
	for _, notice := range work.Notices {
		notice.Run.post(owner.FromHost(notice.Notice))
	}
}

// hear gives a host's message to its link, if the node has one.
func (n *node) hear(from *host, take func(*hostlink.Link[*run]) hostlink.Work[*run]) {
	n.w.send(&from.process, &n.process, func() {
		if l, found := pick(n.w, n.links, func(l *link) bool { return l.instance == from.name }); found {
			l.perform(take(l.machine))
		}
	})
}
