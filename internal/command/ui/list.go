package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

type listedRun struct {
	journal.Summary
	// Pending hides the summary's, whose arguments a list has no use for.
	Pending   int      `json:"pending,omitempty"`
	Tools     []string `json:"tools,omitempty"`
	Unsettled int      `json:"unsettled,omitempty"`
}

type listView struct {
	Runs []listedRun `json:"runs"`
	Next string      `json:"next,omitempty"`
}

func (s *server) runs(r *http.Request) (any, error) {
	query := r.URL.Query()
	filter := journal.Filter{
		Status: events.Status(query.Get("status")), Conversation: query.Get("conversation"),
		ID: query.Get("id"), Tool: query.Get("tool"), Cursor: query.Get("cursor"),
	}
	var tenantErr, sinceErr, untilErr error
	filter.Tenant, tenantErr = s.tenant(query.Get("tenant"))
	filter.Since, sinceErr = parseTime("since", query.Get("since"))
	filter.Until, untilErr = parseTime("until", query.Get("until"))
	if err := cmp.Or(tenantErr, sinceErr, untilErr); err != nil {
		return nil, err
	}
	found, err := s.Source.List(r.Context(), filter)
	if err != nil {
		return nil, err
	}
	list := listView{Runs: []listedRun{}, Next: found.Next}
	for _, run := range found.Runs {
		list.Runs = append(list.Runs, listedRun{run, len(run.Pending), run.Tools(), len(run.Unsettled)})
	}
	if len(found.Runs) > 0 && found.Next != "" {
		// A look ahead keeps the page from offering an empty one.
		filter.Cursor, filter.Limit = found.Next, 1
		if ahead, err := s.Source.List(r.Context(), filter); err == nil && len(ahead.Runs) == 0 {
			list.Next = ahead.Next
		}
	}
	return list, nil
}

func parseTime(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return moment, refusal{http.StatusBadRequest, fmt.Sprintf("%s must be a time such as 2026-01-31T09:00:00Z, not %.40q", name, text)}
	}
	return moment, nil
}
