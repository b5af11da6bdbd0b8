package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/spell"
)

// Filter selects runs. A field that is left empty selects all.
type Filter struct {
	Tenant string `json:"tenant,omitempty"`
	// ID is a part of the run's ID, in any letter case.
	ID string `json:"id,omitempty"`
	// Status "waiting" selects every run with a call that awaits a decision, even
	// one that is running or parked for another reason. It may also be Unsettled.
	Status       events.Status `json:"status,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	// Tool is the exact name of a tool or action that the run called.
	Tool string `json:"tool,omitempty"`
	// Unfinished leaves out the runs that have ended.
	Unfinished bool `json:"unfinished,omitempty"`
	// Since and Until bound a run's start. Since is included, and Until is not.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Limit is the most runs on a page: DefaultPageRuns if zero, and never more
	// than MaxPageRuns.
	Limit int `json:"limit,omitempty"`
	// Cursor is the Next of the page before, which had the same filter.
	Cursor string `json:"cursor,omitempty"`
}

// Summary says where a run stands. Its times are those at which NATS stored the
// header and the outcome.
type Summary struct {
	Tenant       string        `json:"tenant"`
	Run          string        `json:"id"`
	Conversation string        `json:"conversation,omitempty"`
	Status       events.Status `json:"status"`
	Started      time.Time     `json:"started"`
	Ended        time.Time     `json:"ended,omitzero"`
	ChargedMS    int64         `json:"chargedMs"`
	Commits      int           `json:"commits"`
	// Called is set if the run has ended, or is parked for its host or engine.
	Called []string `json:"called,omitempty"`
	// Pending lists the calls that await a decision.
	Pending []events.Pending `json:"pending,omitempty"`
	// Wait is set while the run is parked.
	Wait *Wait `json:"wait,omitempty"`
	// Unsettled numbers the effects of an ended run that may have run, and have no verdict.
	Unsettled []int `json:"unsettled,omitempty"`
}

// Wait is what a parked run waits for.
type Wait struct {
	For events.Wait `json:"for"`
	// Until is when the run wakes by itself, in Unix milliseconds.
	Until int64 `json:"until"`
	// Events names, once each, the events that its program waits for.
	Events []string `json:"events,omitempty"`
}

// WaitOf describes a park, which may be nil.
func WaitOf(park *events.Park) *Wait {
	if park == nil {
		return nil
	}
	wait := &Wait{For: park.For, Until: park.Expires}
	for _, call := range park.Waits {
		if name := call.MessageName(); name != "" && !slices.Contains(wait.Events, name) {
			wait.Events = append(wait.Events, name)
		}
	}
	return wait
}

// Tools names, once each, the tools in Called and Pending.
func (s Summary) Tools() []string {
	tools := slices.Clone(s.Called)
	for _, call := range s.Pending {
		tools = append(tools, call.Name)
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

var statuses = []events.Status{
	events.StatusRunning, events.StatusWaiting, events.StatusSleeping, events.StatusParked,
	events.StatusOK, events.StatusError, events.StatusInterrupted,
	events.StatusRefused, events.StatusCancelled, events.StatusInternal, Unsettled,
}

// Check returns an error that says what is wrong with the filter, if anything.
func (f Filter) Check() error {
	if f.Status != "" && !slices.Contains(statuses, f.Status) {
		return fmt.Errorf("the status %.40q must be one of %v", f.Status, statuses)
	}
	if f.Limit < 0 {
		return fmt.Errorf("the limit on runs must not be negative, and is %d", f.Limit)
	}
	if f.Tenant != "" {
		return wire.CheckName("tenant", f.Tenant)
	}
	return nil
}

// MatchesID reports whether the filter's ID selects a run's.
func (f Filter) MatchesID(run string) bool {
	return f.ID == "" || strings.Contains(strings.ToLower(run), strings.ToLower(f.ID))
}

// MatchesTool reports whether the filter's tool is this one, by its name or as a program writes it.
func (f Filter) MatchesTool(name string) bool {
	return name == f.Tool || spell.Identifier(name) == f.Tool
}

// admits reports whether the filter may select a run whose last commit has the label.
func (f Filter) admits(last label) bool {
	if f.Unfinished && last.phase == phaseOutcome {
		return false
	}
	waits := f.Status == events.StatusWaiting && last.phase != phaseOutcome
	doubts := f.Status == Unsettled && last.phase == phaseOutcome && last.conversation != markSure
	return f.MatchesID(last.key.Run) && (f.Status == "" || f.Status == last.status || waits || doubts)
}

// runs returns the start of a filter for the selected tenant's runs in a shard.
func (f Filter) runs(sh *shard) string {
	if f.Tenant == "" {
		return sh.prefix + anyRun
	}
	return sh.prefix + f.Tenant + ".*."
}

// outline is what a summary takes from a commit.
type outline struct {
	ChargedMS    int64            `json:"chargedMs"`
	Conversation string           `json:"conversation,omitempty"`
	Called       []string         `json:"called,omitempty"`
	Pending      []events.Pending `json:"pending,omitempty"`
	Undecided    int              `json:"undecided,omitempty"`
	Wait         *Wait            `json:"wait,omitempty"`
	InDoubt      []int            `json:"inDoubt,omitempty"`
}

func outlineOf(commit events.Commit) *outline {
	o := &outline{ChargedMS: commit.ChargedMS, Undecided: commit.Undecided}
	for _, event := range commit.Events {
		switch {
		case event.Header != nil:
			o.Conversation = event.Header.Conversation
		case event.Park != nil:
			o.Pending, o.Wait = event.Park.Pending, WaitOf(event.Park)
		case event.Wake != nil:
			o.Pending, o.Wait = nil, nil
		case event.Outcome != nil:
			o.Called, o.InDoubt, o.Pending, o.Wait = event.Outcome.Called, event.Outcome.InDoubt, nil, nil
		}
	}
	return o
}

// outline is empty for a damaged commit, whose run must still be listed.
func (p place) outline(ctx context.Context, m message) (*outline, error) {
	if head, ok := parseStub(m.Data); ok && head.Outline != nil {
		return head.Outline, nil
	}
	record, err := p.record(ctx, m)
	if err != nil && !damaged(err) {
		return nil, err
	}
	var commit events.Commit
	_ = json.Unmarshal(record.Data, &commit)
	return outlineOf(commit), nil
}

func damaged(err error) bool {
	_, ok := errors.AsType[*events.DamageError](err)
	return ok
}

// errNoMatch says that a run is stored, but not selected.
var errNoMatch = errors.New("the run does not match")

// summarize describes the run that has this last commit, if the filter selects it.
func (p place) summarize(ctx context.Context, f Filter, last message) (Summary, error) {
	end, _ := parseSubject(last.Subject)
	if !f.admits(end) {
		return Summary{}, errNoMatch
	}
	latest, err := p.outline(ctx, last)
	if err != nil {
		return Summary{}, err
	}
	if f.Status == events.StatusWaiting && end.status != f.Status && len(latest.Pending)+latest.Undecided == 0 {
		return Summary{}, errNoMatch
	}
	summary := Summary{
		Tenant: end.key.Tenant, Run: end.key.Run, Status: end.status, Commits: commitNumber(last.Data),
		ChargedMS: latest.ChargedMS, Called: latest.Called, Pending: latest.Pending, Wait: latest.Wait,
	}
	if end.phase == phaseOutcome {
		summary.Ended = last.Time
		if f.Tool != "" && !slices.ContainsFunc(summary.Called, f.MatchesTool) {
			return Summary{}, errNoMatch
		}
		if summary.Unsettled, err = p.unsettled(ctx, last, latest.InDoubt); err != nil {
			return Summary{}, err
		}
		if f.Status == Unsettled && len(summary.Unsettled) == 0 {
			return Summary{}, errNoMatch
		}
	}

	first := last
	if !p.isHeader(last) {
		if first, err = p.next(ctx, p.prefix+anyCommit, 0); err != nil {
			return Summary{}, err
		}
	}
	summary.Started = first.Time
	if start, _ := parseSubject(first.Subject); start.conversation != noConversation {
		opening, err := p.outline(ctx, first)
		if err != nil {
			return Summary{}, err
		}
		summary.Conversation = opening.Conversation
	}
	if f.Conversation != "" && summary.Conversation != f.Conversation ||
		summary.Started.Before(f.Since) || !f.Until.IsZero() && !summary.Started.Before(f.Until) {
		return Summary{}, errNoMatch
	}
	if summary.needsJournal(latest.Undecided) {
		err = p.addCalls(ctx, &summary)
	}
	if err == nil && f.Tool != "" && end.phase != phaseOutcome {
		err = p.findCall(ctx, f, summary.Pending)
	}
	return summary, err
}

// needsJournal reports whether the run's last commit leaves out calls that a
// reader needs: the one that it is parked in, or those to decide.
func (s Summary) needsJournal(undecided int) bool {
	return s.Status == events.StatusParked || s.Status == events.StatusRunning && undecided > 0
}

// addCalls reads the journal, for Called if the run is parked and else for Pending.
func (p place) addCalls(ctx context.Context, summary *Summary) error {
	names, open, pending := map[string]bool{}, map[int]events.Call{}, map[int]events.Pending{}
	_, err := p.read(ctx, 0, func(record Record) bool {
		var commit events.Commit
		_ = json.Unmarshal(record.Data, &commit) // A damaged run must still be listed.
		for _, event := range commit.Events {
			switch {
			case event.Intent != nil:
				if open[event.Intent.Number] = event.Intent.Call; event.Intent.Until == 0 {
					names[event.Intent.Name] = true
				}
			case event.Approval != nil:
				asked := event.Approval
				pending[asked.Call] = events.Pending{Call: open[asked.Call], Reason: asked.Reason, Expires: asked.Expires}
			case event.Decision != nil:
				delete(pending, event.Decision.Call)
			case event.Withdraw != nil:
				delete(pending, event.Withdraw.Call)
			case event.Result != nil:
				delete(open, event.Result.Call)
			}
		}
		return commit.Number != summary.Commits
	})
	if summary.Status == events.StatusParked {
		summary.Called = slices.Sorted(maps.Keys(names))
	} else {
		summary.Pending = slices.SortedFunc(maps.Values(pending), func(a, b events.Pending) int { return a.Number - b.Number })
	}
	if damaged(err) {
		return nil
	}
	return err
}

// findCall returns errNoMatch unless an unfinished run has called the tool, or
// waits to.
func (p place) findCall(ctx context.Context, f Filter, pending []events.Pending) error {
	if slices.ContainsFunc(pending, func(call events.Pending) bool { return f.MatchesTool(call.Name) }) {
		return nil
	}
	found, name := false, newMention(f.Tool)
	_, err := p.read(ctx, 0, func(record Record) bool {
		var commit events.Commit
		found = name.in(record.Data) && json.Unmarshal(record.Data, &commit) == nil &&
			slices.ContainsFunc(commit.Events, func(e events.Event) bool { return e.Intent != nil && f.MatchesTool(e.Intent.Name) })
		return !found
	})
	if !found && (err == nil || damaged(err)) {
		return errNoMatch
	}
	return err
}
