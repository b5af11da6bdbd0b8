package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// A node of the old engine starts its runs in format 1.
const oldEngine, newEngine = "old", "new"

// submission is a run as its host and its approver see it.
type submission struct {
	id, code                string
	conversation, continues string
	policy                  events.Policy
	// host is the latest process to wait for it.
	host  *host
	state wire.State
	// decided has the calls that the approver has seen.
	decided []int
	// repairs counts the runs before it in its chain.
	repairs  int
	repaired bool
}

func (s *submission) needsNewNode() bool {
	return s.continues != "" || s.policy.Guard || s.policy.MaxWaitMS > 0 || s.policy.Caps != nil
}

func (s *submission) key() stored.Key { return stored.Key{Tenant: tenant, Run: s.id} }

func (s *submission) header(n *node, host wire.Host) *events.Header {
	content := events.Content{Code: s.code, Conversation: s.conversation, Continues: s.continues, Settings: events.DefaultSettings()}
	content.Settings.TimeoutMS = 20_000
	header := &events.Header{
		Format: events.Format, Engine: n.config.Engine, Tenant: tenant, Run: s.id, Seed: fmt.Sprint(s.id, "/", n.w.order),
		KeyPrefix: fmt.Sprint(s.id, "/", n.w.order, "k"), Policy: s.policy, Content: content, Catalog: catalog.Digest(), Host: host.Instance, Pool: host.Pool,
	}
	if n.config.Engine == oldEngine {
		header.Format, header.KeyPrefix = 1, ""
	}
	return header
}

// ask sends a request to some node, again and again until the reply is no error
// or wanted is false.
func (w *world) ask(from *process, send func(n *node, replyTo string), wanted func() bool, then func(wire.State)) {
	if from != nil && from.dead || !wanted() {
		return
	}
	answered := false
	replyTo := fmt.Sprint("reply ", len(w.inboxes))
	w.inboxes[replyTo] = inbox{from, func(state wire.State) {
		if !answered && (state.Error == nil || state.Error.Code == wire.CodePurged || state.Error.Code == wire.CodeInvalid || state.Error.Code == wire.CodeEnded) {
			answered = true
			then(state)
		}
	}}
	if n, found := pick(w, w.nodes, (*node).connected); found {
		w.send(from, &n.process, func() { send(n, replyTo) })
	}
	again := func() {
		if !answered {
			w.ask(from, send, wanted, then)
		}
	}
	if from == nil {
		w.after(2*time.Second, again)
	} else {
		from.after(2*time.Second, again)
	}
}

type inbox struct {
	owner *process
	take  func(wire.State)
}

func (n *node) reply(reply owner.Reply) {
	if box, found := n.w.inboxes[reply.To]; found {
		n.w.checkState(n, reply.State)
		n.w.send(&n.process, box.owner, func() { box.take(reply.State) })
	}
}

func (n *node) announce(state wire.State) {
	w := n.w
	w.checkState(n, state)
	s := w.run(state.ID)
	if h := s.host; h.serving[s.id] {
		w.send(&n.process, &h.process, func() {
			if h.takeState(s, state); state.Status == events.StatusParked {
				h.attach(s)
			}
		})
	}
	w.send(&n.process, nil, func() { w.seePending(s, state) })
}

func (w *world) run(id string) *submission {
	return w.runs[slices.IndexFunc(w.runs, func(s *submission) bool { return s.id == id })]
}

// submit gives up after 15 seconds without a reply, and else waits for the outcome.
func (h *host) submit(s *submission) {
	s.host, h.serving[s.id] = h, true
	giveUpAt := h.w.now + 15*time.Second
	h.w.ask(&h.process, func(n *node, replyTo string) { n.submit(s, h.identity(), replyTo) }, func() bool {
		h.serving[s.id] = h.w.now < giveUpAt
		return h.serving[s.id]
	}, func(state wire.State) {
		h.takeState(s, state)
		h.keepAttaching(s, time.Second)
	})
}

func (h *host) keepAttaching(s *submission, wait time.Duration) {
	h.after(wait, func() {
		if h.serving[s.id] && !h.closing {
			h.attach(s)
			h.keepAttaching(s, min(2*wait, 16*time.Second))
		}
	})
}

func (h *host) attach(s *submission) {
	attach, first := &wire.Attach{ID: s.id, Host: h.identity(), Again: true}, true
	h.w.ask(&h.process, func(n *node, replyTo string) {
		n.route(owner.Request{Tenant: tenant, Run: s.id, Attach: attach, ReplyTo: replyTo}, wire.CodeUnavailable)
	}, func() (wanted bool) {
		wanted, first = first && h.serving[s.id] && !h.closing, false
		return wanted
	}, func(state wire.State) { h.takeState(s, state) })
}

func (h *host) takeState(s *submission, state wire.State) {
	if !h.serving[s.id] {
		return
	}
	if state.Error != nil || state.Status.Ended() {
		h.w.logf("%s: %s has ended: %s", h.name, s.id, state.Status)
		s.state, h.serving[s.id] = state, false
		h.perform(h.memory.EndRun(s.id))
		h.w.maybeRepair(s)
	}
	h.w.seePending(s, state)
}

// seePending is the approver, who now and then is slow, says no, or does nothing.
func (w *world) seePending(s *submission, state wire.State) {
	for _, pending := range state.Pending {
		if w.scripted || slices.Contains(s.decided, pending.Number) {
			continue
		}
		s.decided = append(s.decided, pending.Number)
		for range w.random.IntN(3) {
			w.after(w.between(0, 6*time.Second), func() { w.decide(s, pending.Number, !w.chance(0.3)) })
		}
	}
}

// request is sent by someone who is no host, for up to half a minute.
func (w *world) request(request owner.Request) {
	giveUpAt := w.now + 30*time.Second
	w.ask(nil, func(n *node, replyTo string) {
		request.ReplyTo = replyTo
		n.route(request, wire.CodeUnavailable)
	}, func() bool { return w.now < giveUpAt }, func(state wire.State) { w.checkReply(request, state) })
}

func (w *world) decide(s *submission, call int, approve bool) {
	w.request(owner.Request{Tenant: tenant, Run: s.id, Decide: &wire.Decide{ID: s.id, Calls: []int{call}, Approve: approve, By: "approver"}})
}

func (w *world) cancel(s *submission) {
	w.request(owner.Request{Tenant: tenant, Run: s.id, Cancel: &wire.Cancel{ID: s.id}})
}

// sendMessage sends an event twice, as a webhook may.
func (w *world) sendMessage(s *submission, name string) {
	id := name
	if !w.scripted {
		id += fmt.Sprint(w.order)
	}
	send := &wire.Send{ID: s.id, Name: name, EventID: id, Value: fmt.Appendf(nil, "%q", id)}
	for range 2 {
		w.after(w.between(0, 2*time.Second), func() { w.request(owner.Request{Tenant: tenant, Run: s.id, Send: send}) })
	}
}

func (w *world) purge(s *submission) {
	if n, found := pick(w, w.nodes, (*node).connected); found {
		n.after(0, func() { n.purge(&placement.Purge{Key: s.key()}) })
	}
}
