package mcpclient

import (
	"bufio"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"
)

// maxFieldBytes bounds the fields of a server-sent event other than its data.
const maxFieldBytes = 4 << 10

// position is what a server has said about resuming a stream. It outlasts a connection.
type position struct {
	lastID string
	retry  time.Duration
}

type event struct {
	name string
	data frame
}

// message returns nil for an event that holds none.
func (e *event) message() *message {
	if e.name != "" && e.name != "message" {
		return nil
	}
	return e.data.message()
}

// eventReader reads server-sent events of any size in bounded memory.
type eventReader struct {
	lines *bufio.Reader
	at    *position
}

func newEventReader(body io.Reader, at *position) eventReader {
	return eventReader{bufio.NewReaderSize(body, 16<<10), at}
}

func (r eventReader) next() (*event, error) {
	e, id := &event{data: frame{limit: maxMessageBytes}}, r.at.lastID
	for {
		var err error
		if r.consume("data:") {
			err = copyLine(&e.data, r.lines)
		} else {
			line := frame{limit: maxFieldBytes}
			err = copyLine(&line, r.lines)
			field := strings.TrimRight(string(line.data), "\r\n")
			if field == "" && line.outline == nil && err == nil {
				break
			}
			name, value, _ := strings.Cut(field, ":")
			switch value = strings.TrimSpace(value); name {
			case "id":
				id = value
			case "event":
				e.name = value
			case "retry":
				if ms, err := strconv.ParseUint(value, 10, 31); err == nil {
					r.at.retry = time.Duration(ms) * time.Millisecond
				}
			}
		}
		// Some servers end the stream without the last event's blank line.
		if errors.Is(err, io.EOF) && e.message() != nil {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	r.at.lastID = id
	return e, nil
}

// consume waits for no byte past the first that differs, since a blank line may be the last for long.
func (r eventReader) consume(prefix string) bool {
	for n := range len(prefix) {
		if head, _ := r.lines.Peek(n + 1); string(head) != prefix[:n+1] {
			return false
		}
	}
	_, _ = r.lines.Discard(len(prefix))
	return true
}

// relay passes on the messages of a stream, and returns why it ended.
func (r eventReader) relay(receive func(*message)) error {
	for {
		e, err := r.next()
		if err != nil {
			return err
		}
		if msg := e.message(); msg != nil {
			receive(msg)
		}
	}
}
