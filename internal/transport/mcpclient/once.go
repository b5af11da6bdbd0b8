package mcpclient

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"sync"
	"time"
)

const (
	// A request that provably did not start is tried this often.
	maxUnstartedTries = 3
	unstartedPause    = 50 * time.Millisecond
)

// unprocessed matches the two ways in which HTTP/2 promises that a stream was
// not processed (RFC 9113, section 8.7). net/http gives them only as text.
// Should that text change, such a call is reported as "may have run".
var unprocessed = regexp.MustCompile(`^http2: Transport: cannot retry err \[(stream error: stream ID \d+; REFUSED_STREAM; received from peer|` +
	`http2: Transport received Server's graceful shutdown GOAWAY)\]`)

// sendOnce sends a request with this body, so that the server acts on it at
// most once. With an error, sent is false only on proof that it did not act.
//
// Given GetBody, net/http would send the request again after an HTTP/2
// PROTOCOL_ERROR, or after any loss if it has an Idempotency-Key.
func sendOnce(transport http.RoundTripper, request *http.Request, data []byte) (response *http.Response, sent bool, err error) {
	for try := 1; ; try++ {
		body := &sealable{rest: bytes.NewReader(data)}
		request = request.Clone(request.Context())
		request.Body, request.GetBody, request.ContentLength = io.NopCloser(body), nil, int64(len(data))
		if response, err = transport.RoundTrip(request); err == nil {
			return response, true, nil
		}
		sent = body.seal() && !unprocessed.MatchString(err.Error())
		if dial, ok := errors.AsType[*net.OpError](err); sent || try == maxUnstartedTries || ok && dial.Op == "dial" {
			return nil, sent, err
		}
		select {
		case <-time.After(unstartedPause):
		case <-request.Context().Done():
			return nil, false, err
		}
	}
}

// sealable is a request's body. A server cannot act on a part of a message,
// but net/http may go on reading after it has reported an error.
type sealable struct {
	mu     sync.Mutex
	rest   *bytes.Reader
	sealed bool
}

func (s *sealable) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		return 0, io.ErrClosedPipe
	}
	return s.rest.Read(p)
}

// seal ends reading, and reports whether the whole body was read.
func (s *sealable) seal() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealed = true
	return s.rest.Len() == 0
}

// turnsAway reports whether a status says that the request was not acted on.
// A 5xx may come from a proxy that lost the server in mid-call, and a redirect
// may follow the work. Frameworks and proxies send 408, 424 and codes of their
// own when a handler is slow or fails.
func turnsAway(code int) bool {
	return code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusFailedDependency && http.StatusText(code) != ""
}
