package repair

import (
	"fmt"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// Repeats returns why the run must stop, if an effect exactly repeats one that its
// header guards.
func Repeats(header *events.Header, call events.Call) *kernel.Failure {
	if len(header.Guarded) == 0 || !call.Effect || slices.Contains(header.Again, call.Name) {
		return nil
	}
	own := digest(call)
	at := slices.IndexFunc(header.Guarded, func(guarded events.Guarded) bool { return guarded.Digest == own })
	if at < 0 {
		return nil
	}
	guarded := header.Guarded[at]
	fate, advice := "already ran", fmt.Sprintf("To finish that work without repeating it, send the whole program with continues: %q.", guarded.Run)
	if guarded.Uncertain {
		fate = "may have run"
	}
	if guarded.Unfinished {
		fate, advice = "was already made", "That run had not ended: wait for its result."
	}
	return &kernel.Failure{Reason: kernel.ReasonRepeat, Message: fmt.Sprintf(
		"This call was not sent, because it %s in run %q:\n  %s\n%s If it should really be done a second time, add again: [%q].",
		fate, guarded.Run, kernel.SpellCall(call), advice, call.Name)}
}
