package ui

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/section"
)

// doubtsView is all that the cards of an ended run's effects in doubt say.
type doubtsView struct {
	// Hash is the outcome's. It ties a verdict to the run that was shown.
	Hash      string        `json:"hash"`
	Effects   []doubtedCall `json:"effects"`
	Successor string        `json:"successor,omitempty"`
	Cancelled bool          `json:"cancelled,omitempty"`
	// Finish is the command that continues the same program, if a command can.
	Finish string `json:"finish,omitempty"`
}

type doubtedCall struct {
	Call        int    `json:"call"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Args        string `json:"args"`
	Key         string `json:"idempotencyKey"`
	Sent        int64  `json:"sent"`
	Line        int    `json:"line,omitempty"`
	Source      string `json:"source,omitempty"`
	// Text is set if the tool gives text, and not JSON.
	Text    bool         `json:"text,omitempty"`
	Verdict *verdictView `json:"verdict,omitempty"`
}

// verdictView carries JSON as text, for the reason that question gives.
type verdictView struct {
	events.Verdict
	Value string `json:"value,omitempty"`
}

func viewVerdict(verdict *events.Verdict) *verdictView {
	if verdict == nil {
		return nil
	}
	return &verdictView{*verdict, string(verdict.Value)}
}

// viewDoubts returns nil for a run that has left no effect in doubt.
func (s *server) viewDoubts(run *readRun) *doubtsView {
	t := run.timeline
	doubted := t.Doubted()
	if len(doubted) == 0 {
		return nil
	}
	view := &doubtsView{Hash: t.Hash, Successor: t.Successor, Cancelled: t.Status == events.StatusCancelled}
	if s.FinishCommand != nil {
		view.Finish = s.FinishCommand(&t.Header)
	}
	catalog, lost := section.Parse(run.journal.Record.Catalog)
	for _, call := range doubted {
		effect := doubtedCall{
			Call: call.Number, Name: call.Name, Args: string(call.Args), Key: call.Key, Sent: call.Attempts[len(call.Attempts)-1].At,
			Line: call.Line, Source: call.Source, Verdict: viewVerdict(call.Verdict),
		}
		if lost == nil {
			tool := toolOf(catalog, call.Call)
			effect.Description, effect.Text = timeline.Brief(tool.Description, descriptionChars), !call.Action && len(tool.OutputSchema) == 0
		}
		view.Effects = append(view.Effects, effect)
	}
	return view
}

type settlement struct {
	click
	Hash string `json:"hash"`
	Call int    `json:"call"`
	Ran  *bool  `json:"ran"`
	// Value is the result's JSON, as text.
	Value string `json:"value"`
}

// settle returns the verdict that stands, which may be someone else's. Its statuses
// mean what those of decide do.
func (s *server) settle(r *http.Request) (any, error) {
	var given settlement
	if err := s.readClick(r, &given, &given.click); err != nil {
		return nil, err
	}
	if given.Ran == nil || *given.Ran && !json.Valid([]byte(given.Value)) || !*given.Ran && given.Value != "" {
		return nil, refusal{http.StatusBadRequest, "a verdict must say that the call ran, with its result as JSON, or that it did not"}
	}
	return s.carryOut(r, given.click, given.checkSeen, given.record)
}

func (given settlement) checkSeen(run host.Result) error {
	if run.Hash == "" || run.Hash != given.Hash {
		return refusal{http.StatusConflict, "the run that was shown is no longer stored"}
	}
	return nil
}

func (given settlement) record(ctx context.Context, h *host.Host) (any, error) {
	standing, err := h.Settle(ctx, given.Run, host.Verdict{Call: given.Call, Ran: *given.Ran, Value: []byte(given.Value), By: given.By, Reason: given.Reason})
	return viewVerdict(&standing), err
}
