package runsource

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// flaky answers each request for changes with its next error.
type flaky struct {
	backend
	answers []error
	cursors []string
}

func (b *flaky) changes(_ context.Context, f journal.Filter) (journal.Page, error) {
	b.cursors = append(b.cursors, f.Cursor)
	if err := b.answers[len(b.cursors)-1]; err != nil {
		return journal.Page{}, err
	}
	return journal.Page{Next: f.Cursor + "x"}, nil
}

func TestFollowReportsAnOutageOnceAndKeepsItsPlace(t *testing.T) {
	end := errors.New("end")
	fleet := &flaky{answers: []error{nil, errNoAnswer, errNoAnswer, nil, end}}
	var reports []error
	err := (&Source{backend: fleet}).Follow(t.Context(), journal.Filter{}, Follower{Outage: func(err error) { reports = append(reports, err) }})
	if !errors.Is(err, end) || !slices.Equal(reports, []error{errNoAnswer, nil}) || !slices.Equal(fleet.cursors, []string{"", "x", "x", "x", "xx"}) {
		t.Errorf("ended with %v, after the reports %v and the cursors %q", err, reports, fleet.cursors)
	}
}
