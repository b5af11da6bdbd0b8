package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// joinChain does what package cluster does for a submission, in one instant.
func (w *world) joinChain(header *events.Header) (refusal *events.Stop) {
	if header.Continues != "" {
		predecessor, _ := w.store.run(header.Continues)
		if refusal = repair.Inherit(header, predecessor); refusal != nil {
			w.logf("%s is refused", header.Run)
			return refusal
		}
	}
	for _, s := range w.runs {
		if header.Policy.Guard {
			if run, err := w.store.run(s.id); err == nil && run.Successor == "" {
				repair.Guard(header, *run)
			}
		}
	}
	return nil
}

var mend = strings.NewReplacer("throw", "slow:1", "spin", "slow:1", "crash", "slow:1", "kill", "slow:1", "timer:30000", "timer:7")

// maybeRepair is the model, which mostly mends a program that failed. Now and then it
// does so twice at once.
func (w *world) maybeRepair(s *submission) {
	if w.scripted || s.state.Hash == "" || s.state.Status == events.StatusOK || s.repairs == 3 || s.repaired {
		return
	}
	s.repaired = true
	w.after(w.between(0, 2*time.Second), func() { w.settle(s) })
	for i := range 1 + w.random.IntN(2) {
		next := &submission{id: fmt.Sprint(s.id, string(rune('a'+i))), code: s.code, conversation: s.conversation, continues: s.id, policy: s.policy, repairs: s.repairs + 1}
		if !w.chance(0.2) {
			next.code = mend.Replace(s.code)
		}
		w.after(w.between(2*time.Second, 2*time.Second+5*ms), func() {
			if h, found := pick(w, w.hosts, func(h *host) bool { return !h.closing }); found {
				next.host = h
				w.launch(next)
			}
		})
	}
}

// settle is a person who looks up what each effect in doubt has done so far.
func (w *world) settle(s *submission) {
	run, err := w.store.run(s.id)
	if err != nil {
		return
	}
	for _, entry := range run.Unsettled() {
		done := w.effects[argumentsOf(entry.Intent.Call).ID]
		verdict := events.Verdict{Call: entry.Intent.Number, By: "person", Ran: done != nil && done.run == s.id, Value: []byte(`"settled"`)}
		questions, err := repair.Questions(*run, verdict.Call)
		for _, question := range questions {
			if h, found := pick(w, w.hosts, func(h *host) bool { return h.name == question.Instance && h.connected() }); found && err == nil {
				err = repair.Objection(verdict, question, h.answerNow(question.Call))
			}
		}
		if j := w.journal(s.id); err == nil {
			w.logf("call %d of %s is settled: ran is %t", verdict.Call, s.id, verdict.Ran)
			j.verdicts = append(j.verdicts, verdict)
		} else {
			w.logf("call %d of %s cannot be settled: %v", verdict.Call, s.id, err)
		}
	}
}

func (h *host) answerNow(call wire.Call) wire.Answer {
	work := h.memory.Receive(h.clock(), &call, "settling", false)
	h.perform(work)
	if at := slices.IndexFunc(work.Replies, func(r hostcalls.Reply) bool { return r.Subject == "settling" }); at >= 0 {
		return work.Replies[at].Answer
	}
	return wire.Answer{}
}

// auditChain sees that a mended program is not stopped for a repeat. It makes its
// predecessor's calls with the clock and the winners of races in their arguments, so
// it passes only if it was led down the same path. A timer that was mended may come in
// another order, and then the stop is right.
func (w *world) auditChain(s *submission, outcome *events.Outcome) {
	if s.continues != "" && outcome.Cut == events.CutRepeat && !strings.Contains(s.code, "timer:7") {
		w.failf("%s was stopped for a repeat: %s", s.id, outcome.Text)
	}
}
