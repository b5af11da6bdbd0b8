package journal

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// stub stands in a run's journal for a commit that is stored in parts.
type stub struct {
	Commit int `json:"commit"`
	Parts  struct {
		// ID is new for each Append, so that one can remove its own parts safely.
		ID    string `json:"id"`
		Count int    `json:"count"`
		Bytes int    `json:"bytes"`
		Hash  string `json:"hash"`
	} `json:"parts"`
	// Outline spares a listing the parts. It is left out if it is large itself.
	Outline *outline `json:"outline,omitempty"`
}

// parseStub tells a stub from a commit by its second key.
func parseStub(data []byte) (stub, bool) {
	_, rest, _ := bytes.Cut(data, []byte(","))
	if !bytes.HasPrefix(rest, []byte(`"parts":`)) {
		return stub{}, false
	}
	var parsed stub
	err := json.Unmarshal(data, &parsed)
	return parsed, err == nil
}

func (p place) partSubject(id, index string) string { return p.prefix + "p." + id + "." + index }

func (s *Store) appendInParts(ctx context.Context, run place, after uint64, commit events.Commit, data []byte, hash string) (uint64, error) {
	if len(data) > maxCommitBytes {
		return 0, fmt.Errorf("commit %d has %d bytes, and the limit is %d", commit.Number, len(data), maxCommitBytes)
	}
	// Asking first spares the parts of a commit that is stored already, or fenced.
	if stored, err := run.successor(ctx, after, hash); !errors.Is(err, ErrNotFound) {
		return stored.Sequence, err
	}
	head := stub{Commit: commit.Number, Outline: outlineOf(commit)}
	head.Parts.ID, head.Parts.Hash = rand.Text(), hash
	head.Parts.Bytes, head.Parts.Count = len(data), (len(data)+s.partBytes-1)/s.partBytes
	encoded, err := plainjson.Marshal(head)
	if err != nil || len(encoded) > s.partBytes {
		head.Outline = nil
		encoded = plainjson.MustMarshal(head)
	}

	var stored message
	if err = run.writeParts(ctx, head.Parts.ID, data, s.partBytes); err == nil {
		stored, err = run.append(ctx, run.commitSubject(commit), encoded, after, hash)
		if bytes.Equal(stored.Data, encoded) || err != nil && !errors.Is(err, ErrFenced) && !errors.Is(err, ErrPurged) {
			return stored.Sequence, err // The stub names these parts, or may yet.
		}
	}
	// Whatever this misses goes with the run, or in a sweep.
	_ = run.eraseAll(ctx, run.partSubject(head.Parts.ID, "*"), endOfStream)
	return stored.Sequence, err
}

// writeParts sends one part at a time, so that other runs' commits get in between.
func (p place) writeParts(ctx context.Context, id string, data []byte, size int) error {
	for index := 0; len(data) > 0; index++ {
		part := data[:min(size, len(data))]
		data = data[len(part):]
		subject := p.partSubject(id, strconv.Itoa(index))
		if _, err := p.publish(ctx, subject, part, subject, 0); err != nil && !hasCode(err, codeWrongSequence) {
			return err
		}
	}
	return nil
}

// record returns the commit that a message holds or stands for. With an
// *events.DamageError, it has only its sequence.
func (p place) record(ctx context.Context, m message) (Record, error) {
	head, ok := parseStub(m.Data)
	if !ok {
		return Record{Sequence: m.Sequence, Data: m.Data}, nil
	}
	parts := head.Parts
	damage := func(format string, args ...any) error {
		// Parts also go missing when their run is removed.
		if _, err := p.tail(ctx); err != nil {
			return err
		}
		return &events.DamageError{Commit: head.Commit, Problem: fmt.Sprintf(format, args...)}
	}
	if parts.Bytes < 0 || parts.Bytes > maxCommitBytes || wire.CheckName("ID", parts.ID) != nil {
		return Record{Sequence: m.Sequence}, damage("the list of its parts is malformed")
	}
	data, count := make([]byte, 0, parts.Bytes), 0
	for part, err := range p.scan(ctx, span{filter: p.partSubject(parts.ID, "*"), to: m.Sequence, expected: parts.Count}) {
		if err != nil {
			return Record{}, err
		}
		if part.Subject != p.partSubject(parts.ID, strconv.Itoa(count)) {
			break
		}
		data = append(data, part.Data...)
		if count++; count == parts.Count {
			break
		}
	}
	if count < parts.Count {
		return Record{Sequence: m.Sequence}, damage("part %d of its %d is missing", count+1, parts.Count)
	}
	if events.Hash(data) != parts.Hash {
		return Record{Sequence: m.Sequence}, damage("its parts do not have the hash that was recorded for them")
	}
	return Record{Sequence: m.Sequence, Data: data}, nil
}
