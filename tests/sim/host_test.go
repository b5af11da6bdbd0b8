package sim

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/section"
)

// unstorable is a result that the store will not take.
const unstorable = "unstorable"

var catalog = func() *section.Catalog {
	catalog, err := section.NewCatalog([]section.Tool{
		{Name: "pay"},
		{Name: "slowPay"}, // It takes three seconds.
		{Name: "safePay"}, // It takes as long, and can be recovered.
		{Name: "refund"},  // It needs approval.
		{Name: "decline"}, // It fails.
		{Name: "denied"},  // A hook refuses it.
		{Name: "lose"},    // It cannot tell whether it took effect.
		{Name: "poison"},  // Its result cannot be stored.
		{Name: "read", Repeatable: true},
		{Name: "peek", Repeatable: true, ReadAhead: true},
	}, nil)
	if err != nil {
		panic(err)
	}
	return catalog
}()

// host does for its memory of calls what the SDKs do.
type host struct {
	process
	pool    string
	memory  *hostcalls.Memory
	serving map[string]bool
	calls   map[*hostcalls.Attempt]wire.Call
	closing bool
}

func (w *world) startHost(role, pool string) *host {
	h := &host{
		process: w.newProcess(role), pool: pool, serving: map[string]bool{}, calls: map[*hostcalls.Attempt]wire.Call{},
		memory: hostcalls.New(hostcalls.Config{MemoryOff: w.off.noHostMemory, StartByOff: w.off.noStartBy}),
	}
	w.hosts = append(w.hosts, h)
	h.every(time.Second, func() { h.memory.Tick(h.clock()) })
	return h
}

func (h *host) clock() int64 { return h.monotonic().Milliseconds() }

func (h *host) identity() wire.Host {
	return wire.Host{Instance: h.name, Clock: h.clock(), Pool: h.pool}
}

func (h *host) kill() {
	h.w.logf("%s dies", h.name)
	h.dead, h.w.hosts = true, slices.DeleteFunc(h.w.hosts, func(other *host) bool { return other == h })
}

func (h *host) pause(span time.Duration) {
	h.w.logf("%s is paused for %s", h.name, span)
	h.pausedUntil = max(h.pausedUntil, h.w.now+span)
}

func (h *host) close() {
	h.w.logf("%s closes", h.name)
	h.closing = true
	h.memory.Close()
	h.after(time.Second, func() {
		for _, n := range h.w.nodes {
			n.hear(h, func(l *hostlink.Link[*run]) hostlink.Work[*run] { return l.Goodbye(n.steady()) })
		}
		h.kill()
	})
}

func (h *host) serves(call wire.Call) bool {
	return h.serving[call.Run] || h.pool != "" && call.Pool == h.pool
}

func (h *host) takeCall(from string, call wire.Call) {
	if call.Mode == wire.ModeRevoke {
		from += " revoke"
	}
	work := h.memory.Receive(h.clock(), &call, from, h.serves(call))
	if work.Check != nil {
		h.calls[work.Check] = call
	}
	h.perform(work)
}

func (h *host) perform(work hostcalls.Work) {
	w := h.w
	if work.Fault != nil {
		w.failf("%s reports a fault: %v", h.name, work.Fault)
	}
	for _, reply := range work.Replies {
		name, toRevoke := strings.CutSuffix(reply.Subject, " revoke")
		if n, found := pick(w, w.nodes, func(n *node) bool { return n.name == name }); found {
			n.hear(h, func(l *hostlink.Link[*run]) hostlink.Work[*run] { return l.Answer(n.steady(), reply.Answer, toRevoke) })
		}
	}
	if attempt := work.Check; attempt != nil {
		h.after(w.between(0, 2*ms), func() {
			call := h.calls[attempt]
			verdict := hostcalls.Verdict{NeedsApproval: call.Name == "refund" && call.Approved == nil, Recoverable: call.Name == "safePay"}
			if call.Name == "denied" {
				verdict.Refusal = new("a hook refused it")
			}
			h.perform(h.memory.Checked(h.clock(), attempt, verdict, h.serves(call)))
		})
	}
	if attempt := work.Start; attempt != nil {
		h.runTool(attempt, h.calls[attempt])
	}
}

func (h *host) runTool(attempt *hostcalls.Attempt, call wire.Call) {
	w := h.w
	if call.Effect {
		w.startEffect(h, call)
	}
	takes, ending := w.between(ms, 20*ms), hostcalls.Answered
	value := "ok " + argumentsOf(call.Call).ID
	switch call.Name {
	case "slowPay", "safePay":
		takes += 3 * time.Second
	case "lose":
		ending = hostcalls.Interrupted
	case "poison":
		value = unstorable
	case "read", "peek":
		value += " at " + w.now.String() // A read that is made again gives something else.
	}
	answer := hostcalls.Failure("declined")
	if call.Name != "decline" {
		answer.Error = nil
		answer.Value, _ = json.Marshal(value)
	}
	h.after(takes, func() { h.perform(h.memory.Finished(attempt, ending, answer)) })
}
