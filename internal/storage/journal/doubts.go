package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

// Unsettled is no run's status. In a Filter it selects the runs that have ended with
// an effect that may have run, and has no verdict. The first release refuses it.
const Unsettled events.Status = "unsettled"

// An outcome's subject says whether it leaves effects in doubt, in the place where a
// header's has the conversation. The first release wrote noConversation there.
const (
	markDoubt = "doubt"
	markSure  = "sure"
)

func doubtMark(outcome *events.Outcome) string {
	if len(outcome.InDoubt) > 0 {
		return markDoubt
	}
	return markSure
}

// unsettled numbers the effects that an outcome leaves in doubt, less those with a verdict.
func (p place) unsettled(ctx context.Context, outcome message, inDoubt []int) (_ []int, err error) {
	if end, _ := parseSubject(outcome.Subject); len(inDoubt) == 0 && end.unmarked() && hintsAtDoubt(outcome.Data) {
		inDoubt, err = p.readDoubts(ctx)
	}
	if err != nil || len(inDoubt) == 0 {
		return nil, err
	}
	notes, err := p.notes(ctx, commitHash(outcome.Data))
	settled := map[int]bool{}
	for _, verdict := range notes.Verdicts {
		settled[verdict.Call] = true
	}
	return slices.DeleteFunc(inDoubt, func(call int) bool { return settled[call] }), err
}

func (l label) unmarked() bool { return l.kind != kindHeader && l.conversation == noConversation }

// hintsAtDoubt reports whether an unmarked outcome's journal is worth reading. Its text
// names each effect in doubt, unless that part was cut.
func hintsAtDoubt(data []byte) bool {
	if _, inParts := parseStub(data); inParts {
		return true
	}
	var commit events.Commit
	if !bytes.Contains(data, []byte("may have run")) && !bytes.Contains(data, []byte("…")) || json.Unmarshal(data, &commit) != nil {
		return false
	}
	return slices.ContainsFunc(commit.Events, func(event events.Event) bool {
		end := event.Outcome
		return end != nil && len(end.Called) > 0 && (end.Status != events.StatusOK || end.Cut != "") &&
			(strings.Contains(end.Text, "may have run") || strings.Contains(end.Text, "…"))
	})
}

func (p place) readDoubts(ctx context.Context) (inDoubt []int, err error) {
	var history stored.History
	_, err = p.read(ctx, 0, func(record Record) bool { return history.Add(record, false) == nil })
	for _, call := range history.Ledger.Calls() {
		if call.Uncertain() {
			inDoubt = append(inDoubt, call.Intent.Number)
		}
	}
	if damaged(err) {
		err = nil // A damaged run must still be listed.
	}
	return inDoubt, err
}

// oldDoubts remembers which of a shard's unmarked outcomes leave effects in doubt, so
// that a process looks at each only once.
type oldDoubts struct {
	through uint64
	marks   []mark
}

// findOldDoubts returns those outcomes. If ctx ends first, the next call goes on from there.
func (s *Store) findOldDoubts(ctx context.Context, sh *shard, last uint64) ([]mark, error) {
	var old oldDoubts
	if known := sh.oldDoubts.Load(); known != nil {
		old = oldDoubts{known.through, slices.Clip(known.marks)}
	}
	// Of two searches at once, either one's findings are true as far as they go.
	defer sh.oldDoubts.Store(&old)
	filter := sh.prefix + anyRun + "c.*." + noConversation + "." + phaseOutcome + ".*"
	for m, err := range sh.scan(ctx, span{filter: filter, from: old.through + 1, to: last, broad: true}) {
		if err != nil {
			return nil, err
		}
		if end, ok := parseSubject(m.Subject); ok && end.unmarked() && hintsAtDoubt(m.Data) {
			run, _ := s.locate(end.key) // parseSubject has checked the key.
			inDoubt, err := run.readDoubts(ctx)
			if err != nil && !gone(err) {
				return nil, err
			}
			if len(inDoubt) > 0 {
				old.marks = append(old.marks, mark{subject: m.Subject, sequence: m.Sequence, time: m.Time})
			}
		}
		old.through = m.Sequence
	}
	old.through = max(old.through, last)
	return old.marks, nil
}
