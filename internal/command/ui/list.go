package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

type listedRun struct {
	journal.Summary
	// Pending hides the summary's, whose arguments a list has no use for.
	Pending []string `json:"pending,omitempty"`
}

type waitingRun struct {
	journal.Summary
	Pending []pendingCall `json:"pending"`
}

type page[Run any] struct {
	Runs []Run  `json:"runs"`
	Next string `json:"next,omitempty"`
}

func (s *server) runs(r *http.Request) (any, error) {
	query := r.URL.Query()
	filter := journal.Filter{
		Status: events.Status(query.Get("status")), Conversation: query.Get("conversation"),
		Tool: query.Get("tool"), Cursor: query.Get("cursor"),
	}
	var tenantErr, sinceErr, untilErr error
	filter.Tenant, tenantErr = s.tenant(query.Get("tenant"))
	filter.Since, sinceErr = parseTime("since", query.Get("since"))
	filter.Until, untilErr = parseTime("until", query.Get("until"))
	if err := cmp.Or(tenantErr, sinceErr, untilErr); err != nil {
		return nil, err
	}
	found, err := s.Source.List(r.Context(), filter)
	list := page[listedRun]{Runs: []listedRun{}, Next: found.Next}
	for _, run := range found.Runs {
		listed := listedRun{Summary: run}
		for _, call := range run.Pending {
			listed.Pending = append(listed.Pending, call.Name)
		}
		list.Runs = append(list.Runs, listed)
	}
	return list, err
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

// inbox lists the runs that wait for a decision, and then those that wait for
// their host and a decision too. Its cursor is the status, a colon and the
// store's cursor.
func (s *server) inbox(r *http.Request) (any, error) {
	status, cursor, _ := strings.Cut(r.URL.Query().Get("cursor"), ":")
	filter := journal.Filter{Tenant: s.Tenant, Status: cmp.Or(events.Status(status), events.StatusWaiting), Cursor: cursor}
	list := page[waitingRun]{Runs: []waitingRun{}}
	for {
		found, err := s.Source.List(r.Context(), filter)
		if err != nil {
			return nil, err
		}
		for _, run := range found.Runs {
			if len(run.Pending) > 0 {
				list.Runs = append(list.Runs, waitingRun{run, pendingCalls(run.Pending)})
			}
		}
		if found.Next != "" {
			list.Next = string(filter.Status) + ":" + found.Next
		}
		if found.Next != "" || filter.Status != events.StatusWaiting {
			return list, nil
		}
		filter.Status, filter.Cursor = events.StatusParked, ""
	}
}
