package ui

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

// briefChars is how much of each value comes with a run. The page asks for the
// rest of a call when it shows that call.
const briefChars = 200

// messageChars is how much the page shows of an event that was sent to a run.
const messageChars = 2000

// runView is a timeline whose own fields hide those that the page must not get
// as they are.
type runView struct {
	*timeline.Timeline
	// Version changes with the journal, and with what is said of it afterwards.
	Version   string        `json:"version"`
	Header    events.Header `json:"header"`
	Messages  []messageView `json:"messages,omitempty"`
	Calls     []callView    `json:"calls"`
	Approvals approvalsView `json:"approvals"`
}

type messageView struct {
	timeline.Message
	Value string `json:"value"`
}

// callView carries JSON as text, for the reason that question gives.
type callView struct {
	*timeline.Call
	Args  string  `json:"args"`
	Value string  `json:"value,omitempty"`
	Error *string `json:"error,omitempty"`
	// Images describes each, and Source is left out.
	Images  []string     `json:"images,omitempty"`
	Source  string       `json:"source,omitempty"`
	Verdict *verdictView `json:"verdict,omitempty"`
	// Cut is set if a value is not whole.
	Cut bool `json:"cut,omitempty"`
	// Repeats is the first effect that ran with the same name and arguments.
	Repeats int `json:"repeats,omitempty"`
}

// run answers null if the run's version is still the one that the page knows.
func (s *server) run(r *http.Request) (any, error) {
	run, err := s.read(r)
	if err != nil {
		return nil, err
	}
	t := run.timeline
	version := t.Hash
	if verdicts := len(run.journal.Record.Verdicts); verdicts > 0 || t.Successor != "" {
		version += fmt.Sprint(" ", verdicts, " ", t.Successor)
	}
	if known := r.URL.Query().Get("known"); known != "" && known == version {
		return (*runView)(nil), nil
	}
	view := runView{Timeline: t, Version: version, Header: t.Header, Calls: make([]callView, len(t.Calls)), Approvals: s.viewApprovals(run)}
	view.Header.Inheritance, view.Header.Guarded = nil, nil // They can be large.
	for _, message := range t.Messages {
		view.Messages = append(view.Messages, messageView{message, timeline.Brief(string(message.Value), messageChars)})
	}
	effects := map[[2]string]int{}
	for i, call := range t.Calls {
		view.Calls[i] = viewCall(call, func(text string) string { return timeline.Brief(text, briefChars) })
		if call.Effect {
			key := [2]string{call.Name, string(call.Args)}
			view.Calls[i].Repeats = effects[key]
			if effects[key] == 0 && (call.State == timeline.OK || call.State == timeline.MayHaveRun || call.State == timeline.Ran) {
				effects[key] = call.Number
			}
		}
	}
	return view, nil
}

func viewCall(call *timeline.Call, shorten func(string) string) callView {
	view := callView{Call: call, Verdict: viewVerdict(call.Verdict)}
	show := func(whole string) string {
		shown := shorten(whole)
		view.Cut = view.Cut || shown != whole
		return shown
	}
	view.Args = show(string(call.Args))
	view.Value = show(string(call.Value))
	if call.Error != nil {
		view.Error = new(show(*call.Error))
	}
	for _, image := range call.Images {
		view.Images = append(view.Images, fmt.Sprintf("%s %s, %d bytes", image.Placeholder, image.MimeType, len(image.Data)))
	}
	return view
}

func (s *server) call(r *http.Request) (any, error) {
	run, err := s.read(r)
	if err != nil {
		return nil, err
	}
	named := r.URL.Query().Get("call")
	number, _ := strconv.Atoi(named) // No call has the number 0.
	call := run.timeline.Call(number)
	if call == nil {
		return nil, refusal{http.StatusNotFound, fmt.Sprintf("the run has no call %.20q", named)}
	}
	return viewCall(call, func(text string) string { return text }), nil
}
