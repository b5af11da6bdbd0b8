// Package notices tells a webhook of the runs that need a person: those with a call
// to decide, and those that ended with an effect in doubt.
//
// What is owed is always read from the journals, and only what has been delivered is
// remembered. So whatever is lost, a notice can be repeated but not missed.
package notices

import (
	"encoding/json"
	"net/url"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// These keep a notice within what receivers take.
const (
	maxListedCalls = 50
	maxDetailBytes = 4 << 10
)

// kind is a notice's type, as the receiver reads it.
type kind string

const (
	needsDecision kind = "run.needs_decision"
	inDoubt       kind = "run.in_doubt"
)

// status selects the runs that are owed notices of this kind.
func (k kind) status() events.Status {
	if k == inDoubt {
		return journal.Unsettled
	}
	return events.StatusWaiting
}

// calls numbers those of a run that need a person.
func (k kind) calls(run journal.Summary) (numbers []int) {
	if k == inDoubt {
		return run.Unsettled
	}
	for _, call := range run.Pending {
		numbers = append(numbers, call.Number)
	}
	return numbers
}

type payload struct {
	Type kind `json:"type"`
	// Timestamp is when the run ended, or else when it was seen to wait.
	Timestamp time.Time `json:"timestamp"`
	Data      subject   `json:"data"`
}

type subject struct {
	Tenant       string        `json:"tenant"`
	Run          string        `json:"run"`
	Conversation string        `json:"conversation,omitempty"`
	Status       events.Status `json:"status"`
	// URL searches the inbox for the run's card, and RunURL is the run's own page.
	URL    string `json:"url"`
	RunURL string `json:"runUrl"`
	// Count is the number of calls, of which Calls has the first.
	Count int    `json:"count"`
	Calls []call `json:"calls"`
}

type call struct {
	Number  int       `json:"call"`
	Name    string    `json:"name,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// A hook's reason may quote the arguments, so it is sent only with them.
	Args     json.RawMessage `json:"args,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	TooLarge bool            `json:"tooLarge,omitempty"`
}

func (c Config) body(k kind, run journal.Summary, calls []events.Pending) []byte {
	link := func(page string, query url.Values) string {
		address := c.Page.JoinPath(page)
		address.RawQuery = query.Encode()
		return address.String()
	}
	notice := payload{Type: k, Timestamp: run.Ended, Data: subject{
		Tenant: run.Tenant, Run: run.Run, Conversation: run.Conversation, Status: run.Status, Count: len(calls),
		URL:    link("inbox", url.Values{"find": {run.Run}}),
		RunURL: link("run", url.Values{"tenant": {run.Tenant}, "id": {run.Run}}),
	}}
	if run.Ended.IsZero() {
		notice.Timestamp = time.Now().UTC()
	}
	for _, pending := range calls[:min(len(calls), maxListedCalls)] {
		listed := call{Number: pending.Number, Name: pending.Name}
		if pending.Expires != 0 {
			listed.Expires = time.UnixMilli(pending.Expires).UTC()
		}
		if listed.TooLarge = c.Arguments && len(pending.Args)+len(pending.Reason) > maxDetailBytes; c.Arguments && !listed.TooLarge {
			listed.Args, listed.Reason = pending.Args, pending.Reason
		}
		notice.Data.Calls = append(notice.Data.Calls, listed)
	}
	return plainjson.MustMarshal(notice)
}

// intents returns the numbered calls, with only its number for one that the journal lacks.
func intents(j *forensics.Journal, numbers []int) []events.Pending {
	made := map[int]events.Call{}
	for _, commit := range j.Commits {
		for _, event := range commit.Events {
			if event.Intent != nil {
				made[event.Intent.Number] = event.Intent.Call
			}
		}
	}
	calls := make([]events.Pending, len(numbers))
	for i, number := range numbers {
		calls[i].Call = made[number]
		calls[i].Number = number
	}
	return calls
}

// digest names its parts in a way that is the same in every process.
func digest(parts ...any) string { return events.Hash(plainjson.MustMarshal(parts))[:32] }
