package mcpclient

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// serveFrames is an HTTP/2 server that gives each whole request to end.
func serveFrames(t *testing.T, end func(frames *http2.Framer, stream uint32) (open bool)) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		_ = frames.WriteSettings()
		for {
			frame, err := frames.ReadFrame()
			if data, ok := frame.(*http2.DataFrame); err != nil || ok && data.StreamEnded() && !end(frames, data.StreamID) {
				return
			}
		}
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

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
			server := serveFrames(t, func(f *http2.Framer, stream uint32) bool {
				if arrivals.Add(1) == 1 {
					return test.fault(f, stream)
				}
				var block bytes.Buffer
				_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
				return f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: true}) == nil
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
	server := serveFrames(t, func(f *http2.Framer, stream uint32) bool {
		arrivals.Add(1)
		return f.WriteRSTStream(stream, http2.ErrCodeRefusedStream) == nil
	})
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
	if _, sent, err := sendOnce(server.Client().Transport, request, []byte("{}")); sent || err == nil || arrivals.Load() != maxUnstartedTries { //nolint:bodyclose // There is none.
		t.Fatalf("it arrived %d times; sent=%t, %v", arrivals.Load(), sent, err)
	}
}
