package mcpclient

import (
	"bytes"
	"net/http"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestHTTP2SendsAgainOnlyWhatWasNotProcessed(t *testing.T) {
	type fault = func(*http2.Framer, uint32) bool
	reset := func(code http2.ErrCode) fault {
		return func(f *http2.Framer, stream uint32) bool { return f.WriteRSTStream(stream, code) == nil }
	}
	for name, test := range map[string]struct {
		fault fault
		again bool
	}{
		"PROTOCOL_ERROR": {reset(http2.ErrCodeProtocol), false},
		"INTERNAL_ERROR": {reset(http2.ErrCodeInternal), false},
		"CANCEL":         {reset(http2.ErrCodeCancel), false},
		"NO_ERROR":       {reset(http2.ErrCodeNo), false},
		"closed":         {func(*http2.Framer, uint32) bool { return false }, false},
		"GOAWAY after it": {func(f *http2.Framer, stream uint32) bool {
			_ = f.WriteGoAway(stream, http2.ErrCodeRefusedStream, []byte("REFUSED_STREAM"))
			return false
		}, false},
		"REFUSED_STREAM":   {reset(http2.ErrCodeRefusedStream), true},
		"GOAWAY before it": {func(f *http2.Framer, _ uint32) bool { return f.WriteGoAway(0, http2.ErrCodeNo, nil) == nil }, true},
	} {
		t.Run(name, func(t *testing.T) {
			var arrivals atomic.Int64
			server := mcptest.ServeHTTP2(t, func(s mcptest.Stream) bool {
				if arrivals.Add(1) == 1 {
					return test.fault(s.Framer, s.ID)
				}
				return s.Respond("200", "")
			})
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, bytes.NewReader([]byte("{}")))
			response, sent, err := sendOnce(server.Client().Transport, request, []byte("{}"))
			if err == nil {
				_ = response.Body.Close()
			}
			if !sent || (err == nil) != test.again || (arrivals.Load() == 2) != test.again {
				t.Fatalf("it arrived %d times; sent=%t, %v", arrivals.Load(), sent, err)
			}
		})
	}
}

func TestAStreamThatIsAlwaysRefusedIsGivenUpAsUnsent(t *testing.T) {
	var arrivals atomic.Int64
	server := mcptest.ServeHTTP2(t, func(s mcptest.Stream) bool {
		arrivals.Add(1)
		return s.WriteRSTStream(s.ID, http2.ErrCodeRefusedStream) == nil
	})
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
	if _, sent, err := sendOnce(server.Client().Transport, request, []byte("{}")); sent || err == nil || arrivals.Load() != maxUnstartedTries { //nolint:bodyclose // There is none.
		t.Fatalf("it arrived %d times; sent=%t, %v", arrivals.Load(), sent, err)
	}
}
