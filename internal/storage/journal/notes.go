package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// Nothing follows an outcome, so what is said of an ended run is a note beside its
// journal. The first note on a subject wins. Its subject holds the start of the
// outcome's hash, which keeps it from a later run with the same ID:
//
//	n.<hash>.successor
//	n.<hash>.verdict.<call>

// Notes is what has been said of an ended run.
type Notes struct {
	// Successor is the run that has continued it, if any has.
	Successor string           `json:"successor,omitempty"`
	Verdicts  []events.Verdict `json:"verdicts,omitempty"`
}

// successor names a run for good: its ID can be used again, and its keys cannot.
type successor struct {
	Run       string `json:"run"`
	KeyPrefix string `json:"keyPrefix"`
}

func (p place) notePrefix(outcomeHash string) string {
	return fmt.Sprintf("%sn.%.16s.", p.prefix, outcomeHash)
}

// putNote stores a note unless its subject has one, and decodes the one that stands.
func (p place) putNote(ctx context.Context, subject string, note, standing any) error {
	data := plainjson.MustMarshal(note)
	if _, refusal := p.publish(ctx, subject, data, subject, 0); refusal != nil {
		first, err := p.last(ctx, subject)
		if err != nil {
			return refusal
		}
		data = first.Data
	}
	return json.Unmarshal(data, standing)
}

// BecomeSuccessor makes a continuation its predecessor's one successor. If another run is
// that already, it returns that run's ID.
func (s *Store) BecomeSuccessor(ctx context.Context, header *events.Header) (rival string, _ error) {
	run, err := s.locate(Key{Tenant: header.Tenant, Run: header.Continues})
	if err != nil {
		return "", err
	}
	own, standing := successor{header.Run, header.KeyPrefix}, successor{}
	if err := run.putNote(ctx, run.notePrefix(header.Inheritance.Predecessor)+"successor", own, &standing); err != nil || standing == own {
		return "", err
	}
	return standing.Run, nil
}

// Settle stores a verdict on a call of the run whose outcome has that hash, and
// returns the verdict that stands.
func (s *Store) Settle(ctx context.Context, key Key, outcomeHash string, verdict events.Verdict) (standing events.Verdict, _ error) {
	run, err := s.locate(key)
	if err != nil {
		return standing, err
	}
	subject := run.notePrefix(outcomeHash) + "verdict." + strconv.Itoa(verdict.Call)
	if err := run.putNote(ctx, subject, verdict, &standing); err != nil {
		return standing, err
	}
	// A purge that began meanwhile would leave the verdict behind.
	if _, err = run.tail(ctx); errors.Is(err, ErrPurged) {
		err = errors.Join(err, run.eraseAll(ctx, subject, endOfStream))
	}
	return standing, err
}

// Notes returns what has been said of the run whose outcome has that hash.
func (s *Store) Notes(ctx context.Context, key Key, outcomeHash string) (notes Notes, _ error) {
	run, err := s.locate(key)
	if err != nil {
		return notes, err
	}
	return run.notes(ctx, outcomeHash)
}

func (p place) notes(ctx context.Context, outcomeHash string) (notes Notes, _ error) {
	prefix := p.notePrefix(outcomeHash)
	for from := uint64(0); ; {
		note, err := p.next(ctx, prefix+">", from)
		if errors.Is(err, ErrNotFound) {
			return notes, nil
		}
		if err != nil {
			return notes, err
		}
		if from = note.Sequence + 1; note.Subject == prefix+"successor" {
			var next successor
			err = json.Unmarshal(note.Data, &next)
			notes.Successor = next.Run
		} else {
			notes.Verdicts = append(notes.Verdicts, events.Verdict{})
			err = json.Unmarshal(note.Data, &notes.Verdicts[len(notes.Verdicts)-1])
		}
		if err != nil {
			return notes, fmt.Errorf("read the note %s: %w", note.Subject, err)
		}
	}
}
