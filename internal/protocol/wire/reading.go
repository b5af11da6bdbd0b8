package wire

import (
	"fmt"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
)

// Runs asks for a page of the tenant's runs, newest first. A field that is left
// empty selects all. The reply is a RunsPage. Times are in RFC 3339.
//
// The status "waiting" selects every run with a call to decide, even one that is
// running or parked, and "unsettled" the ended runs with an effect to settle. A
// node of the first release refuses "unsettled", ignores Unfinished, and never
// sets More.
type Runs struct {
	Status       events.Status `json:"status,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	Tool         string        `json:"tool,omitempty"`
	Unfinished   bool          `json:"unfinished,omitempty"`
	Since        time.Time     `json:"since,omitzero"`
	Until        time.Time     `json:"until,omitzero"`
	Limit        int           `json:"limit,omitempty"`
	Cursor       string        `json:"cursor,omitempty"`
	// Changes asks instead for the runs that have changed since the reply whose
	// Next is the Cursor. Without a Cursor, the reply has only a Next.
	Changes bool `json:"changes,omitempty"`
}

// Refusal is how a reply other than a State says that its request failed.
type Refusal struct {
	Error *Error `json:"error,omitempty"`
}

// Refused returns the node's error, or nil.
func (r Refusal) Refused() *Error { return r.Error }

// RunsPage is a journal.Page, which this package cannot import. For a run's fields,
// see Summary in internal/storage/journal. Send Next back as the Cursor: even an
// empty page can have one.
type RunsPage[Summary any] struct {
	Runs []Summary `json:"runs"`
	Next string    `json:"next,omitempty"`
	// More is set on a page of changes that stops short of the present.
	More bool `json:"more,omitempty"`
	Refusal
}

// Journal asks for a run's commits. The reply is a JournalPage of up to 8 MiB,
// and the reader checks the commits' hashes. A node serves a tenant six Journal
// or Catalog requests at once, and then says busy. A request for the status of a
// running run counts among them.
type Journal struct {
	ID string `json:"id"`
	// From is the Next of the page before.
	From Bookmark `json:"from,omitzero"`
}

// Bookmark is a place in a journal: Offset bytes into the commit that follows
// the sequence After.
type Bookmark struct {
	After  uint64 `json:"after"`
	Offset int    `json:"offset,omitempty"`
}

// JournalPage holds commits exactly as they are stored. If Next has an Offset,
// the last of them goes on in the first of the next page.
type JournalPage struct {
	Commits [][]byte `json:"commits"`
	// Next is nil on the last page.
	Next *Bookmark `json:"next,omitempty"`
	// Damage says why the commit after these cannot be read.
	Damage string `json:"damage,omitempty"`
	// Successor and Verdicts come with the last page of a run that has ended.
	Successor string           `json:"successor,omitempty"`
	Verdicts  []events.Verdict `json:"verdicts,omitempty"`
	Refusal
}

// Catalog asks for one of the tenant's catalogs, by the digest in a run's header.
// The reply is a CatalogBytes.
type Catalog struct {
	Digest string `json:"digest"`
}

// CatalogBytes holds the bytes that have the digest.
type CatalogBytes struct {
	Bytes []byte `json:"bytes"`
	Refusal
}

// Purge erases one run, which is cancelled first if it has not ended. With
// Catalogs in place of an ID it erases the catalogs of a tenant that has no runs
// left. It may be repeated. The reply is a Purged.
//
// The node waits up to 13 s for a cancelled run's outcome. Erasing a long run can
// outlast a request: repeat it after the error unavailable, and it goes on from
// there. A Purge without a reply subject is ignored.
type Purge struct {
	ID       string `json:"id,omitempty"`
	Catalogs bool   `json:"catalogs,omitempty"`
}

// Purged says that the bytes are gone.
type Purged struct {
	ID string `json:"id,omitempty"`
	// Cancelled is set if this request had to stop the run.
	Cancelled bool `json:"cancelled,omitempty"`
	Refusal
}

// CheckUnfinished fails unless the status is empty, or that of a run that has not ended.
func CheckUnfinished(status events.Status) error {
	unfinished := []events.Status{events.StatusRunning, events.StatusWaiting, events.StatusSleeping, events.StatusParked}
	if status != "" && !slices.Contains(unfinished, status) {
		return fmt.Errorf("the status %.40q must be that of a run that has not ended: one of %v", status, unfinished)
	}
	return nil
}
