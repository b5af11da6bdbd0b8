package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// RunEvent is what a program gets from fabric.waitFor.
type RunEvent struct {
	Name string
	// Value is JSON of up to 64 KiB. Empty means null.
	Value json.RawMessage
	// EventID makes a repeat harmless: a run gets one event of each ID. Empty means a random one.
	EventID string
}

// Send gives a run an event, and returns once that is stored. An event that comes
// early is kept. Its errors are ErrEnded and those of Status.
func (h *Host) Send(ctx context.Context, id string, event RunEvent) (Result, error) {
	if len(event.Value) > 0 && !carriable(event.Value) {
		return Result{}, errors.New("the event's value is not JSON")
	}
	// Encoding would mend these, and could make two of them alike.
	if !utf8.ValidString(event.Name) || !utf8.ValidString(event.EventID) {
		return Result{}, errors.New("the event's name and ID must be UTF-8 text")
	}
	result, err := h.ask(ctx, id, wire.OpSend, wire.Send{ID: id, Name: event.Name, Value: event.Value, EventID: cmp.Or(event.EventID, rand.Text())})
	if codeOf(err) == wire.CodeEnded {
		err = endedError{err}
	}
	return result, err
}

// endedError keeps the node's words, which name the successor.
type endedError struct{ error }

func (endedError) Is(target error) bool { return target == ErrEnded }
