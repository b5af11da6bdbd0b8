package timeline

import (
	"fmt"

	"github.com/fabricfleet/fabric/events"
)

// inherit takes what a continuation's header has copied.
func (t *Timeline) inherit() {
	if inheritance := t.Header.Inheritance; inheritance != nil {
		t.Chain = inheritance.Chain
		for _, message := range inheritance.Messages {
			t.Messages = append(t.Messages, Message{Message: message, Event: 1, Inherited: true})
		}
	}
}

// origin returns the run where an inherited input happened, or "" if there is no such input.
func (t *Timeline) origin(input int) string {
	if inheritance := t.Header.Inheritance; inheritance != nil && input >= 1 && input <= len(inheritance.Inputs) {
		return inheritance.Inputs[input-1].Run
	}
	return ""
}

// trace notes what a call has from the runs before.
func (t *Timeline) trace(call *Call, intent *events.Intent) {
	call.InheritedFrom, call.RetriedFrom = t.origin(intent.Inherits), t.origin(intent.Retries)
	if call.Until == 0 {
		call.Key = intent.Key
	}
}

func (t *Timeline) applyVerdicts(verdicts []events.Verdict) {
	for _, verdict := range verdicts {
		if call := t.Call(verdict.Call); call != nil && call.State == MayHaveRun {
			if call.State, call.Verdict = DidNotRun, &verdict; verdict.Ran {
				call.State = Ran
			}
		}
	}
}

// Doubted returns the effects that an ended run has left in doubt, settled or not.
func (t *Timeline) Doubted() (calls []*Call) {
	for _, call := range t.Calls {
		if t.Outcome != nil && call.Effect && (call.State == MayHaveRun || call.Verdict != nil) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Unsettled numbers those of them that have no verdict.
func (t *Timeline) Unsettled() (calls []int) {
	for _, call := range t.Doubted() {
		if call.Verdict == nil {
			calls = append(calls, call.Number)
		}
	}
	return calls
}

// DescribeVerdict says who settled a call, when, how and why.
func DescribeVerdict(verdict *events.Verdict) string {
	fate := "it did not run"
	if verdict.Ran {
		fate = "it ran"
	}
	if len(verdict.Value) > 0 {
		fate += " and returned " + brief(verdict.Value)
	}
	return fmt.Sprintf("%s, said %s at %s%s", fate, verdict.By, moment(verdict.At), because(verdict.Reason))
}
