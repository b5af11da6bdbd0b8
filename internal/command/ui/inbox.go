package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// inboxView counts all that waits for a person, and names the most urgent runs.
type inboxView struct {
	Total int `json:"total"`
	Calls int `json:"calls"`
	// Unsettled counts the effects in doubt, and Doubting their runs. Unlisted is set if
	// the node that answered is too old to list them.
	Unsettled int  `json:"unsettled,omitempty"`
	Doubting  int  `json:"doubting,omitempty"`
	Unlisted  bool `json:"unlisted,omitempty"`
	// Matching counts the runs that the search finds, of which Runs has the first.
	Matching int          `json:"matching"`
	Runs     []inboxEntry `json:"runs"`
}

type inboxEntry struct {
	Tenant string `json:"tenant"`
	Run    string `json:"id"`
	// Version changes whenever the run's card may have.
	Version string `json:"version"`
	expires int64
}

// inbox looks at every waiting run, since the store can neither count them nor
// sort them by expiry.
func (s *server) inbox(r *http.Request) (any, error) {
	query := r.URL.Query()
	words := strings.Fields(strings.ToLower(query.Get("find")))
	view := inboxView{Runs: []inboxEntry{}}
	for run, err := range s.Source.All(r.Context(), journal.Filter{Tenant: s.Tenant, Status: events.StatusWaiting}) {
		if err != nil {
			return nil, err
		}
		if len(run.Pending) == 0 { // Its last commit is damaged.
			continue
		}
		view.Total, view.Calls = view.Total+1, view.Calls+len(run.Pending)
		if mentionsAll(run, words) {
			first := slices.MinFunc(run.Pending, func(a, b events.Pending) int { return cmp.Compare(a.Expires, b.Expires) })
			view.Runs = append(view.Runs, inboxEntry{run.Tenant, run.Run, fmt.Sprint(run.Started.UnixNano(), run.Commits), first.Expires})
		}
	}
	slices.SortFunc(view.Runs, func(a, b inboxEntry) int {
		return cmp.Or(cmp.Compare(a.expires, b.expires), cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Run, b.Run))
	})
	if err := s.addDoubts(r.Context(), &view, words); errors.Is(err, runsource.ErrInvalid) {
		view.Unlisted = true
	} else if err != nil {
		return nil, err
	}
	limit, _ := strconv.Atoi(query.Get("limit")) // Without one, only the counts are wanted.
	view.Matching = len(view.Runs)
	view.Runs = view.Runs[:min(max(limit, 0), view.Matching)]
	return view, nil
}

// addDoubts adds the runs with unsettled effects, oldest first.
func (s *server) addDoubts(ctx context.Context, view *inboxView, words []string) error {
	first := len(view.Runs)
	for run, err := range s.Source.All(ctx, journal.Filter{Tenant: s.Tenant, Status: journal.Unsettled}) {
		if err != nil {
			return err
		}
		view.Doubting, view.Unsettled = view.Doubting+1, view.Unsettled+len(run.Unsettled)
		if mentionsAll(run, words) {
			view.Runs = append(view.Runs, inboxEntry{Tenant: run.Tenant, Run: run.Run, Version: fmt.Sprint(run.Started.UnixNano(), run.Commits, len(run.Unsettled))})
		}
	}
	slices.Reverse(view.Runs[first:])
	return nil
}

func mentionsAll(run journal.Summary, words []string) bool {
	if len(words) == 0 {
		return true
	}
	parts := append([]string{run.Tenant, run.Run, run.Conversation}, run.Called...)
	for _, call := range run.Pending {
		parts = append(parts, call.Name, string(call.Args), call.Reason)
	}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
