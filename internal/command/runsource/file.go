package runsource

import (
	"context"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// Export holds the one run of a journal, such as forensics.OpenExport returns.
func Export(j *forensics.Journal) *Source {
	t := timeline.Build(j)
	e := &export{journal: j, summary: journal.Summary{
		Tenant: t.Tenant, Run: t.Run, Conversation: t.Header.Conversation, Status: t.Status,
		Started: time.UnixMilli(t.Started).UTC(), ChargedMS: t.ChargedMS, Commits: t.Commits, Pending: t.Pending(),
		Wait: t.Wait, Unsettled: t.Unsettled(),
	}}
	for _, call := range t.Calls {
		e.called = append(e.called, call.Name)
	}
	if t.Outcome != nil {
		e.summary.Ended, e.summary.Called = time.UnixMilli(t.Last).UTC(), t.Outcome.Called
	}
	return &Source{backend: e, tenant: t.Tenant}
}

type export struct {
	journal *forensics.Journal
	summary journal.Summary
	called  []string
}

func (e *export) list(_ context.Context, f journal.Filter) (journal.Page, error) {
	run := e.summary
	needsPerson := f.Status == events.StatusWaiting && len(run.Pending) > 0 || f.Status == journal.Unsettled && len(run.Unsettled) > 0
	if !f.MatchesID(run.Run) || f.Status != "" && f.Status != run.Status && !needsPerson || f.Conversation != "" && f.Conversation != run.Conversation ||
		f.Tool != "" && !slices.ContainsFunc(e.called, f.MatchesTool) ||
		run.Started.Before(f.Since) || !f.Until.IsZero() && !run.Started.Before(f.Until) {
		return journal.Page{}, nil
	}
	return journal.Page{Runs: []journal.Summary{run}}, nil
}

func (e *export) changes(context.Context, journal.Filter) (journal.Page, error) {
	return journal.Page{}, nil
}

func (e *export) read(_ context.Context, key journal.Key) (*forensics.Journal, error) {
	if key.Run != e.summary.Run {
		return nil, journal.ErrNotFound
	}
	return e.journal, nil
}
