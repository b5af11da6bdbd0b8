package ui

import (
	"fmt"
	"net/http"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/section"
)

// descriptionChars is how much a card says of a tool.
const descriptionChars = 400

// approvalsView is all that a run's cards say, so that the page guesses nothing.
type approvalsView struct {
	Tenant       string        `json:"tenant"`
	Run          string        `json:"id"`
	Conversation string        `json:"conversation,omitempty"`
	Started      int64         `json:"started"`
	Status       events.Status `json:"status"`
	Ended        bool          `json:"ended,omitempty"`
	Stopping     bool          `json:"stopping,omitempty"`
	Wait         *waitView     `json:"wait,omitempty"`
	// Calls has each call that ever asked for a decision.
	Calls []heldCall `json:"calls"`
	// Descriptions has those of the waiting calls' tools, by name.
	Descriptions map[string]string `json:"descriptions"`
	Doubts       *doubtsView       `json:"doubts,omitempty"`
}

// waitView is what a parked run waits for.
type waitView struct {
	For     events.Wait `json:"for"`
	Expires int64       `json:"expires"`
	// Attach is the command that gives the run a host.
	Attach string `json:"attach,omitempty"`
}

type heldCall struct {
	Call     int                    `json:"call"`
	Digest   string                 `json:"digest"`
	State    timeline.ApprovalState `json:"state"`
	Decision *timeline.Decision     `json:"decision,omitempty"`
	// Progress is where the call itself stands.
	Progress timeline.State `json:"progress"`
	// Question is set while the call is waiting.
	Question *question `json:"question,omitempty"`
}

// question carries its arguments as text, since a browser that parsed them would
// round large numbers, reorder keys and drop repeated ones.
type question struct {
	Name    string `json:"name"`
	Args    string `json:"args"`
	Reason  string `json:"reason,omitempty"`
	Expires int64  `json:"expires"`
	Line    int    `json:"line,omitempty"`
	Source  string `json:"source,omitempty"`
}

// digest ties a decision to the call that was shown. Its number would not do: a
// purged run's ID can be used again while the page stands open.
func digest(call events.Call, expires int64) string {
	return events.Hash(fmt.Appendf(nil, "%q %d %s", call.Name, expires, call.Args))
}

func (s *server) approvals(r *http.Request) (any, error) {
	run, err := s.read(r)
	if err != nil {
		return nil, err
	}
	return s.viewApprovals(run), nil
}

func (s *server) viewApprovals(run *readRun) approvalsView {
	t := run.timeline
	view := approvalsView{
		Tenant: t.Tenant, Run: t.Run, Conversation: t.Header.Conversation, Started: t.Started,
		Status: t.Status, Ended: t.Status.Ended(), Stopping: t.Stopping,
		Calls: []heldCall{}, Descriptions: descriptions(run.journal.Record.Catalog, t.Pending()), Doubts: s.viewDoubts(run),
	}
	if park := t.Park; park != nil {
		view.Wait = &waitView{For: park.For, Expires: park.Expires}
		if park.For == events.WaitHost && s.AttachCommand != nil {
			view.Wait.Attach = s.AttachCommand(t.Tenant, t.Run)
		}
	}
	for _, call := range t.Calls {
		asked := call.Approval
		if asked == nil {
			continue
		}
		held := heldCall{Call: call.Number, Digest: digest(call.Call, asked.Expires), State: asked.State, Decision: call.Decision, Progress: call.State}
		if asked.State == timeline.ApprovalWaiting {
			held.Question = &question{call.Name, string(call.Args), asked.Reason, asked.Expires, call.Line, call.Source}
		}
		view.Calls = append(view.Calls, held)
	}
	return view
}

func descriptions(stored []byte, pending []events.Pending) map[string]string {
	found := map[string]string{}
	if len(pending) == 0 {
		return found
	}
	catalog, err := section.Parse(stored)
	if err != nil {
		return found // The run's verdict reports a lost catalog.
	}
	for _, call := range pending {
		found[call.Name] = timeline.Brief(toolOf(catalog, call.Call).Description, descriptionChars)
	}
	return found
}

func toolOf(catalog *section.Catalog, call events.Call) section.Tool {
	find := catalog.Tool
	if call.Action {
		find = catalog.Action
	}
	tool, _ := find(call.Name)
	return tool
}
