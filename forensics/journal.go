// Package forensics proves what a run did from its journal alone: it checks the
// hash chain, runs the program again against the recorded results, and reads and
// writes exports. It opens no connection, so a replay can reach no tool.
//
// Package replaytest turns an export into a Go test.
package forensics

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

// Record is a run as it was stored, byte for byte.
type Record struct {
	Tenant, Run string
	// Commits are the encoded commits, in the order in which they were found.
	Commits [][]byte
	// Catalog is the catalog that the header names, or nil if that is lost.
	Catalog []byte
	// Hash is what the last commit must hash to, if anything vouches for that.
	Hash string
	// Damage is a fault that was met in fetching the commits.
	Damage *events.DamageError
	// Successor is the run that has continued this one, and Verdicts settle its effects
	// in doubt. Both come after the outcome, so no hash covers them.
	Successor string
	Verdicts  []events.Verdict
}

// Journal is a Record that has been decoded and checked.
type Journal struct {
	Record Record
	// Header is nil if the first commit is too damaged to give one.
	Header *events.Header
	// Commits has an entry for each of the record's. Past any damage they are
	// whatever could still be read, and prove nothing.
	Commits []events.Commit
	// Hash is the hash of the last commit.
	Hash string
	// Damage is the first fault, or nil if the journal is whole.
	Damage *events.DamageError

	// coherent counts the leading commits that make sense, whatever their hashes.
	coherent int
}

// Check decodes a record and verifies its chain. Damage is no error: it shows in
// the Journal. The one error is an *events.FormatError.
func Check(record Record) (*Journal, error) {
	j := &Journal{Record: record, Commits: make([]events.Commit, len(record.Commits))}
	var (
		chain  events.Chain
		ledger kernel.Ledger
		broken *events.DamageError
	)
	for i, data := range record.Commits {
		_ = json.Unmarshal(data, &j.Commits[i]) // The chain names a commit that does not decode.
	}
	for i := 0; broken == nil && i < len(record.Commits); i++ {
		// The links are judged apart, by checkLinks.
		chain.Hash = j.Commits[i].Previous
		commit, err := chain.Next(record.Commits[i])
		if err == nil {
			err = cmp.Or(checkTypes(commit), record.checkHeader(commit))
		}
		if err == nil {
			err = ledger.Apply(commit)
		}
		if err == nil {
			j.coherent++
		} else if damage, ok := errors.AsType[*events.DamageError](err); ok {
			broken = damage
		} else if j.vouchedFor(0) {
			return nil, err
		} else {
			broken = &events.DamageError{Commit: 1, Problem: "its header was changed"}
		}
	}
	if count := len(record.Commits); count == 0 {
		broken = &events.DamageError{Commit: 1, Problem: "it is missing"}
	} else {
		j.Hash = events.Hash(record.Commits[count-1])
		if first := j.Commits[0].Events; len(first) > 0 {
			j.Header = first[0].Header
		}
	}
	j.Damage = earliest(record.Damage, broken, j.checkLinks())
	return j, nil
}

// checkTypes refuses an event that two readers could take for different things.
func checkTypes(commit events.Commit) error {
	for i := range commit.Events {
		event, types := reflect.ValueOf(&commit.Events[i]).Elem(), 0
		for _, field := range event.Fields() {
			if field.Kind() == reflect.Pointer && !field.IsNil() {
				types++
			}
		}
		if types > 1 {
			return &events.DamageError{Commit: commit.Number, Problem: "it holds an event of more than one type"}
		}
	}
	return nil
}

func (r Record) checkHeader(commit events.Commit) error {
	header := commit.Events[0].Header
	if header == nil {
		return nil
	}
	if header.Tenant != r.Tenant || header.Run != r.Run {
		return &events.DamageError{Commit: 1, Problem: fmt.Sprintf("it opens run %.200q of tenant %.64q, but is filed as run %.200q of tenant %.64q", header.Run, header.Tenant, r.Run, r.Tenant)}
	}
	limits := header.Settings.Limits
	if min(limits.TimeoutMS, limits.MemoryLimitBytes) < 1 || min(limits.MaxLogChars, limits.MaxResultChars, limits.MaxArgumentBytes) < 1 || limits.MaxLogChars > math.MaxInt32 {
		return &events.DamageError{Commit: 1, Problem: "its header has a limit that no node accepts"}
	}
	return nil
}

// witness returns the hash that the rest of the record gives the commit at an
// index. It is empty if there is none.
func (j *Journal) witness(index int) string {
	if index == len(j.Commits)-1 {
		return j.Record.Hash
	}
	next := j.Commits[index+1]
	if next.Number != index+2 {
		return ""
	}
	return next.Previous
}

func (j *Journal) vouchedFor(index int) bool {
	witness := j.witness(index)
	return witness == "" || witness == events.Hash(j.Record.Commits[index])
}

func (j *Journal) checkLinks() *events.DamageError {
	for i, commit := range j.Commits {
		if commit.Number != i+1 {
			return nil // Its place is already reported.
		}
		if i == 0 && commit.Previous != "" || i > 0 && commit.Previous == "" {
			return &events.DamageError{Commit: i + 1, Problem: "its link to the commit before was changed"}
		}
		if j.vouchedFor(i) {
			continue
		}
		// If the next commit is not vouched for either, one change explains both:
		// that of its own link.
		if i+1 < len(j.Commits) && !j.vouchedFor(i+1) && j.onlyLinkChanged(i+1) {
			return &events.DamageError{Commit: i + 2, Problem: "its link to the commit before was changed"}
		}
		witness := fmt.Sprintf("commit %d recorded", i+2)
		if i == len(j.Commits)-1 {
			witness = "the record ends with"
		}
		return &events.DamageError{Commit: i + 1, Problem: fmt.Sprintf("its hash is %s, but %s %.64s; a change of spacing, escapes or key order counts too", events.Hash(j.Record.Commits[i]), witness, j.witness(i))}
	}
	return nil
}

// onlyLinkChanged reports whether mending a commit's link gives it its hash back.
func (j *Journal) onlyLinkChanged(index int) bool {
	link := func(hash string) []byte { return []byte(`"previous":"` + hash + `"`) }
	mended := bytes.Replace(j.Record.Commits[index], link(j.Commits[index].Previous), link(events.Hash(j.Record.Commits[index-1])), 1)
	return events.Hash(mended) == j.witness(index)
}

func earliest(faults ...*events.DamageError) (first *events.DamageError) {
	for _, fault := range faults {
		if fault != nil && (first == nil || fault.Commit < first.Commit) {
			first = fault
		}
	}
	return first
}

// Status is where the run stands at the journal's last event.
func (j *Journal) Status() events.Status {
	switch last := j.last(); {
	case last.Outcome != nil:
		return last.Outcome.Status
	case last.Park != nil:
		return last.Park.Status()
	}
	return events.StatusRunning
}

// Outcome is nil if the run has not ended.
func (j *Journal) Outcome() *events.Outcome { return j.last().Outcome }

func (j *Journal) last() events.Event {
	if len(j.Commits) == 0 {
		return events.Event{}
	}
	final := j.Commits[len(j.Commits)-1].Events
	if len(final) == 0 {
		return events.Event{}
	}
	return final[len(final)-1]
}

// eventsBefore counts the events ahead of a commit's place.
func (j *Journal) eventsBefore(commit int) (count int) {
	for _, earlier := range j.Commits[:min(max(commit-1, 0), len(j.Commits))] {
		count += len(earlier.Events)
	}
	return count
}
