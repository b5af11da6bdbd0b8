package sim

import (
	"slices"

	"github.com/fabricfleet/fabric/events"
)

// checkWaits sees that no wait ends early, and that each event is stored and given once.
func (w *world) checkWaits(j *journal, event events.Event) {
	run := j.ledger.Header.Run
	if message := event.Message; message != nil {
		if slices.Contains(j.sent, message.ID) {
			w.failf("%s has the event %s twice", run, message.ID)
		}
		j.sent = append(j.sent, message.ID)
	}
	if event.Result == nil {
		return
	}
	intent, result := j.ledger.Call(event.Result.Call).Intent, event.Result
	switch {
	case intent.Until == 0:
	case intent.Name == events.ActionWaitFor && result.Error == nil:
		if slices.Contains(j.given, string(result.Value)) {
			w.failf("%s was given the event %s twice", run, result.Value)
		}
		j.given = append(j.given, string(result.Value))
	case intent.Inherits != 0:
	case event.At < intent.Until, !w.clocksStepped && epochMS+w.now.Milliseconds() < intent.Until:
		w.failf("call %d of %s woke early", intent.Number, run)
	case intent.Name == events.ActionWaitFor:
		_, unread := j.ledger.Messages()
		if len(unread) > 0 && unread[0].At < intent.Until {
			w.failf("call %d of %s timed out beside its event", intent.Number, run)
		}
	}
}
