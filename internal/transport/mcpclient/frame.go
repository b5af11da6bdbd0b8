package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// maxMessageBytes leaves room for the largest result with every byte
	// escaped, or for one that comes both as text and as structured content.
	maxMessageBytes = 8 * events.MaxResultBytes
	maxOutlineBytes = 4 << 10
	maxDepth        = 1000
)

// frame collects one message. Past its limit it keeps only an outline, so that
// the one call fails and the connection goes on.
type frame struct {
	limit   int
	data    []byte
	outline *outline
}

func (f *frame) Write(p []byte) (int, error) {
	if f.outline == nil && len(f.data)+len(p) > f.limit {
		f.outline = &outline{}
		f.outline.add(f.data)
		f.data = nil
	}
	if f.outline != nil {
		f.outline.add(p)
	} else {
		f.data = append(f.data, p...)
	}
	return len(p), nil
}

// message decodes the frame. A response that cannot be read becomes an error
// response, and noise is nil.
func (f *frame) message() *message {
	if f.outline != nil {
		return f.outline.failure(fmt.Sprintf("its answer is too large. The limit for a result is %d bytes (16 MiB).", events.MaxResultBytes))
	}
	// Noise that lacks a newline runs into the message after it.
	start := bytes.IndexByte(f.data, '{')
	if start < 0 {
		return nil
	}
	var o outline
	o.add(f.data[start:])
	var msg message
	if o.deepest > maxDepth || json.Unmarshal(f.data[start:], &msg) != nil {
		return o.failure("its answer is not valid JSON-RPC, or is nested too deeply.")
	}
	if !msg.plausible() {
		return nil
	}
	return &msg
}

// outline is a JSON object with the inside of its nested values left out. The
// ID of a response may come after any amount of result.
type outline struct {
	text            []byte
	depth, deepest  int
	quoted, escaped bool
}

func (o *outline) add(p []byte) {
	for _, b := range p {
		before := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.quoted:
			o.escaped, o.quoted = b == '\\', b != '"'
		case b == '"':
			o.quoted = true
		case b == '{' || b == '[':
			o.depth++
			o.deepest = max(o.deepest, o.depth)
		case b == '}' || b == ']':
			o.depth--
		}
		if min(before, o.depth) <= 1 && len(o.text) < maxOutlineBytes {
			o.text = append(o.text, b)
		}
	}
}

func (o *outline) failure(words string) *message {
	var envelope message
	if json.Unmarshal(o.text, &envelope) != nil || !envelope.plausible() || envelope.Method != "" || isNull(envelope.ID) {
		return nil
	}
	return &message{ID: envelope.ID, Error: plainjson.MustMarshal(words), unreadable: true}
}

// copyLine copies one line of any length, with its newline.
func copyLine(to io.Writer, from *bufio.Reader) error {
	for {
		part, err := from.ReadSlice('\n')
		if _, err := to.Write(part); err != nil {
			return err
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
