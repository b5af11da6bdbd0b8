package repair

import (
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// Question asks an instance what became of an effect. It is a revoke, which starts nothing.
type Question struct {
	Instance string
	Call     wire.Call
}

// Questions returns what to ask the hosts before a verdict on a call is stored, or
// why there can be no verdict.
func Questions(run Run, call int) ([]Question, error) {
	header, entry := run.header(), run.Ledger.Call(call)
	switch {
	case run.Tail.Last.Outcome == nil:
		return nil, errors.New("the run has not ended, so the call's result may yet come")
	case entry == nil || !entry.Uncertain():
		return nil, fmt.Errorf("call %d of this run is not an effect in doubt", call)
	case run.Verdict(call) != nil:
		return nil, nil
	}
	intent := entry.Intent
	revoke := wire.Call{Key: header.CallKey(call), Run: header.Run, Call: intent.Call, Attempt: intent.Attempt, StartBy: intent.StartBy, Mode: wire.ModeRevoke}
	revoke.Args = nil
	questions := []Question{{intent.Host, revoke}}
	if recovery := entry.Recovery; recovery != nil {
		revoke.Attempt, revoke.StartBy = intent.Attempt+entry.Recoveries, recovery.StartBy
		questions = append(questions, Question{recovery.Host, revoke})
	}
	return questions, nil
}

// Objection returns why a verdict cannot stand beside a living host's answer, or nil.
func Objection(verdict events.Verdict, question Question, answer wire.Answer) error {
	switch {
	case answer.Fate == wire.FateRunning:
		return fmt.Errorf("the host %s is still running call %d; settle it once that has finished", question.Instance, verdict.Call)
	case answer.Fate == wire.FateDone && !verdict.Ran && (&events.Result{Error: answer.Error}).Ran(question.Call.Name):
		return fmt.Errorf("the host %s says that call %d ran after all, with the result %.2000s", question.Instance, verdict.Call, answer.Value)
	}
	return nil
}
