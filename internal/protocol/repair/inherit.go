package repair

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// Inherit makes a new run's header that of the predecessor's continuation. If that
// may not be, it returns what the model reads instead. Predecessor is nil if there
// is no such run.
func Inherit(header *events.Header, predecessor *Run) (refusal *events.Stop) {
	refuse := func(format string, args ...any) *events.Stop {
		return Refused(header, fmt.Sprintf(format, args...))
	}
	// Another's run must read the same as one that does not exist.
	if predecessor == nil || predecessor.header().Conversation != header.Conversation || !maps.Equal(predecessor.header().Scope, header.Scope) {
		return refuse("this conversation has no such run. Use the ID that the failed program's result gives")
	}
	switch before, unsettled := predecessor.header(), predecessor.Unsettled(); {
	case predecessor.Damage != nil:
		return refuse("its journal is damaged, so nobody can say what it did. Ask the user")
	case predecessor.Tail.Last.Outcome == nil:
		return refuse("it has not ended. Wait for its result")
	case before.Continues != "" && !predecessor.Ledger.Continued:
		return refuse("it was refused itself, since another run had continued %q. Continue that one's latest run", before.Continues)
	case predecessor.Successor != "":
		return Taken(header, predecessor.Successor)
	case len(unsettled) > 0:
		var calls strings.Builder
		for _, entry := range unsettled[:min(len(unsettled), 10)] {
			fmt.Fprintf(&calls, "\n  call %d: %s", entry.Intent.Number, kernel.SpellCall(entry.Intent.Call))
		}
		return refuse("these calls may have run:%s\nAsk the user to find out, and to settle each with \"fabric settle\" or in the inbox. Then send this again", calls.String())
	}
	header.Seed, header.Inheritance = predecessor.header().Seed, predecessor.record()
	return nil
}

// Refused returns the stop of a continuation that runs nothing.
func Refused(header *events.Header, reason string) *events.Stop {
	return &events.Stop{Status: events.StatusRefused, Cut: events.CutRefusal,
		Text: fmt.Sprintf("%s ran nothing, because it cannot continue %q: %s.", header.Settings.ToolName, header.Continues, reason)}
}

// Taken is Refused for a continuation that another has come before.
func Taken(header *events.Header, successor string) *events.Stop {
	return Refused(header, fmt.Sprintf("the run %[1]q has continued it already. If that failed too, send the program with continues: %[1]q", successor))
}

// GuardWindowMS is how long after its end the guard watches a chain that failed.
const GuardWindowMS = 3_600_000

// Guard adds the effects of another chain to those that a new run must not repeat.
// The run is the latest of its chain.
func Guard(header *events.Header, latest Run) {
	other, outcome := latest.header(), latest.Tail.Last.Outcome
	switch {
	case outcome != nil && outcome.Status == events.StatusOK,
		other.Conversation != header.Conversation, !maps.Equal(other.Scope, header.Scope),
		other.Run == header.Run,
		header.Inheritance != nil && slices.Contains(header.Inheritance.Chain, other.Run),
		other.Continues != "" && !latest.Ledger.Continued && outcome != nil:
		return
	}
	if latest.Damage != nil { // Any effect that can still be read may have run.
		for _, entry := range latest.Ledger.Calls() {
			if entry.Intent.Effect {
				header.Guarded = append(header.Guarded, events.Guarded{Run: other.Run, Digest: digest(entry.Intent.Call), Uncertain: true})
			}
		}
	}
	if len(latest.Commits) == 0 {
		return
	}
	for _, input := range latest.record().Inputs {
		if input.Call == nil {
			continue
		}
		// In a run that has not ended, even a call that awaits a decision may yet run.
		entry := latest.Ledger.Call(input.Call.Number)
		uncertain := input.Result == nil && input.Run == other.Run && entry != nil &&
			(outcome == nil || entry.Uncertain() && latest.Verdict(input.Call.Number) == nil)
		if input.Ran || uncertain {
			header.Guarded = append(header.Guarded, events.Guarded{Run: other.Run, Digest: digest(*input.Call), Uncertain: uncertain, Unfinished: outcome == nil})
		}
	}
}
