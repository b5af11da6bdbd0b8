package sim

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	// endWithin is how long after the last fault every run must have ended.
	endWithin = 20 * time.Minute
	// No run here needs maxCommits, so one that has them goes round in circles.
	maxCommits = 400
)

// effect is the world's own record of something that a tool did.
type effect struct {
	run  string
	call int
	// key is the idempotency key that the tool got.
	key, args string
}

func (w *world) journal(run string) *journal {
	if j := w.store.journals[stored.Key{Tenant: tenant, Run: run}]; j != nil {
		return j
	}
	return &journal{}
}

// startEffect is called as a tool does its work, or recovers it.
func (w *world) startEffect(h *host, call wire.Call) {
	id, j := argumentsOf(call.Call).ID, w.journal(call.Run)
	entry := j.ledger.Call(call.Number)
	recovery, earlier, key := call.Mode == wire.ModeRecover, w.effects[id], cmp.Or(call.IdempotencyKey, call.Key)
	if recovery && earlier != nil {
		w.logf("%s: recovers %s:%s", h.name, call.Name, id)
		return
	}
	w.logf("%s: runs %s:%s", h.name, call.Name, id)
	switch {
	case earlier != nil && (call.Name != "decline" || earlier.run == call.Run):
		w.failf("effect %s ran twice", id)
	case earlier != nil && (earlier.key == key) != (earlier.args == string(call.Args)) && earlier.run == j.ledger.Header.Continues:
		w.failf("effect %s, which had failed, was tried again with the key %s after %s", id, key, earlier.key)
	case entry == nil || entry.State != kernel.CallSent || !recovery && (entry.Intent.Attempt != call.Attempt || entry.Intent.Host != h.name):
		w.failf("effect %s started without a stored intent", id)
	case j.ended:
		w.failf("effect %s started after the outcome", id)
	case call.Name == "refund" && (entry.Decision == nil || !entry.Decision.Approved):
		w.failf("effect %s started without a stored approval", id)
	}
	w.effects[id] = &effect{call.Run, call.Number, key, string(call.Args)}
	w.checkCaps(call, entry)
}

// checkLeaving sees that the journal holds every input that led to a call.
func (w *world) checkLeaving(n *node, call wire.Call) {
	j := w.journal(call.Run)
	if call.Name == "peek" && len(j.commits) > 0 || call.Mode == wire.ModeRevoke {
		return
	}
	if len(j.inputs) < call.Line || j.inputs[call.Line-1] != call.Column {
		w.failf("%s sent call %d of %s before what led to it was stored", n.name, call.Number, call.Run)
	}
}

func (w *world) checkConfirms(keys []string) {
	for _, key := range keys {
		run, _, _ := strings.Cut(key, "/")
		ledger := &w.journal(run).ledger
		if !slices.ContainsFunc(ledger.Calls(), func(e *kernel.Entry) bool { return e.State.Settled() && ledger.Header.CallKey(e.Intent.Number) == key }) {
			w.failf("%s was confirmed before its result was stored", key)
		}
	}
}

// checkState sees that a node says of a run only what its journal holds.
func (w *world) checkState(n *node, state wire.State) {
	if state.Error != nil {
		return
	}
	j := w.journal(state.ID)
	if state.Commit < 1 || state.Commit > len(j.commits) || stored.TailOf(j.commits[state.Commit-1], 0, "").State(state.ID).Status != state.Status {
		w.failf("%s said that %s is %s at commit %d, which is not stored", n.name, state.ID, state.Status, state.Commit)
		return
	}
	for _, pending := range state.Pending {
		if entry := j.ledger.Call(pending.Number); entry == nil || entry.Approval == nil {
			w.failf("%s said that call %d of %s needs approval, which is not stored", n.name, pending.Number, state.ID)
		}
	}
}

// checkReply sees that an acknowledged cancel or decision is stored.
func (w *world) checkReply(request owner.Request, state wire.State) {
	j := w.journal(request.Run)
	if state.Error != nil && state.Error.Code == wire.CodeInvalid && !w.scripted && w.store.staleUntil == 0 {
		w.failf("a sound request about %s was refused: %s", request.Run, state.Error.Message)
	}
	if state.Error == nil && request.Cancel != nil && j.ledger.Cancel == nil && j.ledger.Stop == nil && !j.ended {
		w.failf("a cancel of %s was acknowledged, and is not stored", request.Run)
	}
	if state.Error == nil && request.Send != nil && !j.ledger.HasMessage(request.Send.EventID) {
		w.failf("an event for %s was acknowledged, and is not stored", request.Run)
	}
	for _, decision := range state.Decisions {
		if standing := j.ledger.Call(decision.Call).Decision; standing == nil || *standing != decision {
			w.failf("a decision on %s was acknowledged, and is not stored", request.Run)
		}
	}
}

func (w *world) checkCommit(key stored.Key, j *journal, commit events.Commit) {
	if j.ended && !w.off.noFencing {
		w.failf("%s has a commit after its outcome", key.Run)
	}
	if err := j.ledger.Apply(commit); err != nil && !w.off.noFencing {
		w.failf("%s: %v", key.Run, err)
	}
	if len(j.commits) > maxCommits {
		w.failf("%s does not end", key.Run)
	}
	for _, event := range commit.Events {
		w.checkWaits(j, event)
		digest := 0
		if len(j.inputs) > 0 {
			digest = j.inputs[len(j.inputs)-1]
		}
		switch result := event.Result; {
		case event.Header != nil:
			j.inputs = append(j.inputs, addInput(digest, 0, 0, nil))
		case event.Timer != nil:
			j.inputs = append(j.inputs, addInput(digest, 0, event.Timer.ID, nil))
		case result != nil && !result.Unknown:
			j.inputs = append(j.inputs, addInput(digest, result.Call, 0, result.Value))
		case event.Outcome != nil:
			j.ended = true
		}
	}
}

// checkAck sees that a message leaves its queue only once its run has moved on.
func (w *world) checkAck(m *message) {
	j := w.store.journals[m.key]
	for i, commit := range j.commits {
		sequence := j.records[i].Sequence
		if m.park && sequence > m.lease.Sequence || !m.park && sequence >= m.lease.Sequence && stored.TailOf(commit, 0, "").AtRest() {
			return
		}
	}
	if !j.purged {
		w.failf("%s was taken off a queue, and nothing is left to finish it", m.key.Run)
	}
}

// settled reports whether nothing is left to do anywhere.
func (w *world) settled() bool {
	return len(w.store.messages) == 0 &&
		!slices.ContainsFunc(w.runs, func(s *submission) bool { return !s.host.dead && s.host.serving[s.id] }) &&
		!slices.ContainsFunc(w.nodes, func(n *node) bool { runs, bytes := n.slots.Load(); return runs > 0 || bytes > 0 })
}

// finish lets every run end, and then audits each against what its tools did.
func (w *world) finish() {
	for limit := w.now + endWithin; w.failure == "" && !w.settled(); w.runUntil(w.now+time.Second, nil) {
		if w.now > limit {
			w.failf("the fleet does not come to rest")
		}
	}
	w.runUntil(w.now+30*time.Second, nil) // Late messages must start nothing.
	for _, s := range w.runs {
		switch j := w.journal(s.id); {
		case len(j.commits) == 0, j.purged, w.failure != "":
		case !j.ended && !w.settled(): // A late submission has only just started it.
			w.finish()
		case !j.ended:
			w.failf("%s does not end", s.id)
		default:
			w.audit(s, j)
		}
	}
}

func (w *world) audit(s *submission, j *journal) {
	record := forensics.Record{Tenant: tenant, Run: s.id, Catalog: catalog.Bytes()}
	for _, r := range j.records {
		record.Commits = append(record.Commits, r.Data)
	}
	checked, err := forensics.Check(record)
	if err != nil {
		w.failf("%s cannot be read: %v", s.id, err)
		return
	}
	if report, err := checked.Replay(context.Background(), engine{name: j.ledger.Engine}); err != nil || !report.Verified {
		w.failf("%s does not verify: %v %+v", s.id, err, report)
	}

	outcome := checked.Outcome()
	w.auditChain(s, outcome)
	w.auditCharges(s, j)
	if s.state.Hash != "" && (s.state.Status != outcome.Status || s.state.Text != outcome.Text) {
		w.failf("the host of %s got another outcome than is stored", s.id)
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s.code, word) })
	}
	switch {
	case outcome.Status == events.StatusInternal && !has("crash", "poison") && !w.hasKiller,
		outcome.Status == events.StatusInterrupted && !has("lose") && !w.hostsFailed && outcome.Cut != events.CutExpiry,
		outcome.Status == events.StatusRefused && outcome.Cut != events.CutExpiry && (s.continues == "" || j.ledger.Continued):
		w.failf("%s ended as %s for no fault of its own or its host's: %s %s", s.id, outcome.Status, outcome.Text, outcome.Fault)
	}
	for _, entry := range j.ledger.Calls() {
		done := w.effects[argumentsOf(entry.Intent.Call).ID]
		switch ran := done != nil && done.run == s.id && done.call == entry.Intent.Number; {
		case !entry.Intent.Effect:
		case entry.Intent.Inherits != 0:
			if entry.State == kernel.CallOK && done == nil {
				w.failf("%s inherits call %d, which never ran", s.id, entry.Intent.Number)
			}
		case ran && entry.NeverStarted():
			w.failf("%s says that call %d never started, but it ran", s.id, entry.Intent.Number)
		case !ran && entry.State == kernel.CallOK:
			w.failf("%s says that call %d ran, but it did not", s.id, entry.Intent.Number)
		}
	}
}
