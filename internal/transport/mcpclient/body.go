package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxFieldBytes bounds the fields of a server-sent event other than its data.
const maxFieldBytes = 4 << 10

// filter replaces the response's body with one that the SDK can safely read.
func (c *carrier) filter(response *http.Response, e *exchange, listening bool) {
	body := response.Body
	filtered := &refilled{}
	switch mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType {
	case "application/json":
		filtered.next = func() ([]byte, error) {
			whole := frame{limit: maxMessageBytes}
			if _, err := io.Copy(&whole, body); err != nil {
				return nil, err
			}
			return forward(&whole, e), io.EOF
		}
	case "text/event-stream":
		lines := bufio.NewReaderSize(body, 64<<10)
		filtered.next = func() ([]byte, error) { return nextEvent(lines, e) }
		if listening {
			// The SDK gives the session up once a quiet stream has been cut a
			// few times, as proxies do. A new event ID counts as progress.
			n := c.streams.Add(1)
			filtered.ready = fmt.Appendf(nil, "id: stream-%d\n\n", n)
			if n > 1 {
				c.missed()
			}
		}
	default:
		return
	}
	response.Body = closer{filtered, body, func() {}}
}

// nextEvent reads one server-sent event and returns it as the SDK should see it.
func nextEvent(lines *bufio.Reader, e *exchange) ([]byte, error) {
	var fields []byte
	data := frame{limit: maxMessageBytes}
	for {
		var err error
		if first, _ := lines.Peek(1); string(first) == "d" && consume(lines, "data:") {
			err = copyLine(&data, lines)
		} else {
			line := frame{limit: maxFieldBytes}
			err = copyLine(&line, lines)
			field := strings.TrimRight(string(line.data), "\r\n")
			if field == "" && line.outline == nil && err == nil {
				break
			}
			if name, _, _ := strings.Cut(field, ":"); len(fields) < maxFieldBytes && (name == "id" || name == "retry" || name == "event") {
				fields = append(append(fields, field...), '\n')
			}
		}
		// Some servers end the stream without the last event's blank line.
		if errors.Is(err, io.EOF) && data.message() != nil {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	if msg := forward(&data, e); msg != nil {
		fields = fmt.Appendf(fields, "data: %s\n", msg)
	}
	return append(fields, '\n'), nil
}

func consume(lines *bufio.Reader, prefix string) bool {
	if head, _ := lines.Peek(len(prefix)); !bytes.Equal(head, []byte(prefix)) {
		return false
	}
	_, _ = lines.Discard(len(prefix))
	return true
}

func forward(f *frame, e *exchange) []byte {
	msg := f.message()
	if msg == nil {
		return nil
	}
	if response, ok := msg.(*jsonrpc.Response); ok && e != nil {
		msg = e.settle(response)
	}
	data, _ := jsonrpc.EncodeMessage(msg) // It was just decoded.
	return data
}

// refilled reads what next returns, piece by piece.
type refilled struct {
	next  func() ([]byte, error)
	ready []byte
	err   error
}

func (r *refilled) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.ready, r.err = r.next()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

type closer struct {
	io.Reader
	source io.Closer
	after  func()
}

func (c closer) Close() error {
	defer c.after()
	return c.source.Close()
}
