package events

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// Commit is the unit in which events are stored: all of them, or none.
type Commit struct {
	// Number counts from 1.
	Number int `json:"commit"`
	// Writer is the node process that owned the run.
	Writer string `json:"writer"`
	// ChargedMS is the time counted so far against the run's timeout.
	ChargedMS int64 `json:"chargedMs"`
	// Steps is how many inputs the program had finished with. The header is the
	// first input; results and timers are the others. From format 2, these may be
	// inputs of this very commit.
	Steps int `json:"steps"`
	// Undecided counts the calls that await a decision, unless the commit parks
	// the run. It spares a listing the rest of the journal.
	Undecided int `json:"undecided,omitempty"`
	// Previous is the hash of the commit before.
	Previous string  `json:"previous,omitempty"`
	Events   []Event `json:"events"`
}

// Encode returns the commit as one line of JSON. The chain hashes these bytes,
// so a reader keeps them and never encodes a commit again.
func (c Commit) Encode() ([]byte, error) {
	return plainjson.Marshal(c)
}

// Hash returns the SHA-256 of an encoded commit or catalog, in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// DamageError reports a journal that is not the one that was written.
type DamageError struct {
	// Commit is the number of the first commit that is missing or at fault.
	Commit  int
	Problem string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the journal is damaged at commit %d: %s", e.Commit, e.Problem)
}

// FormatError reports a journal that a later release wrote.
type FormatError struct {
	Format int
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("the journal has format %d, and this release reads up to format %d; use a newer release", e.Format, Format)
}

// Chain checks a journal's commits as they are read. The zero value expects
// the first commit.
type Chain struct {
	// Length and Hash describe the commits accepted so far.
	Length int
	Hash   string
	ended  bool
}

// Next decodes the commit that follows. It returns a *DamageError if the commit
// does not continue the chain, or a *FormatError.
func (c *Chain) Next(data []byte) (Commit, error) {
	number := c.Length + 1
	var commit Commit
	if err := json.Unmarshal(data, &commit); err != nil {
		return Commit{}, &DamageError{number, "it is not the JSON of a commit"}
	}
	if commit.Number != number {
		return Commit{}, &DamageError{number, fmt.Sprintf("commit %d stands in its place", commit.Number)}
	}
	if commit.Previous != c.Hash {
		return Commit{}, &DamageError{max(c.Length, 1), fmt.Sprintf("its hash is %.64q, but commit %d recorded %.64q", c.Hash, number, commit.Previous)}
	}
	if err := c.checkEvents(commit); err != nil {
		return Commit{}, err
	}
	c.Length, c.Hash = number, Hash(data)
	c.ended = commit.Events[len(commit.Events)-1].Outcome != nil
	return commit, nil
}

func (c *Chain) checkEvents(commit Commit) error {
	if len(commit.Events) == 0 {
		return &DamageError{commit.Number, "it holds no event"}
	}
	for i, event := range commit.Events {
		first := commit.Number == 1 && i == 0
		switch {
		case first && event.Header == nil:
			return &DamageError{commit.Number, "it does not open with a header"}
		case first && event.Header.Format > Format:
			return &FormatError{event.Header.Format}
		case !first && event.Header != nil:
			return &DamageError{commit.Number, "it holds a second header"}
		case event.Type() == "":
			return &DamageError{commit.Number, "it holds an event of no known type"}
		case c.ended || i > 0 && commit.Events[i-1].Outcome != nil:
			return &DamageError{commit.Number, "it holds an event after the outcome"}
		}
	}
	return nil
}
