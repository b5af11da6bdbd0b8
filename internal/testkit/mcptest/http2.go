package mcptest

import (
	"bytes"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Stream is a whole HTTP/2 request, which can be ended in ways that net/http's server does not offer.
type Stream struct {
	*http2.Framer
	ID   uint32
	Body []byte
}

// Respond sends a status and JSON, and reports whether it could.
func (s Stream) Respond(status, body string) bool {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	encoder.SetMaxDynamicTableSizeLimit(0) // Each response has an encoder of its own.
	_ = encoder.WriteField(hpack.HeaderField{Name: ":status", Value: status})
	_ = encoder.WriteField(hpack.HeaderField{Name: "content-type", Value: "application/json"})
	return s.WriteHeaders(http2.HeadersFrameParam{StreamID: s.ID, BlockFragment: block.Bytes(), EndHeaders: true}) == nil && s.WriteData(s.ID, true, []byte(body)) == nil
}

// ServeHTTP2 starts a TLS server that gives each small request to end, which reports whether to keep the connection.
func ServeHTTP2(t testing.TB, end func(Stream) (open bool)) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames, bodies := http2.NewFramer(conn, conn), map[uint32][]byte{}
		_ = frames.WriteSettings()
		for {
			frame, err := frames.ReadFrame()
			if err != nil {
				return
			}
			id := frame.Header().StreamID
			if data, ok := frame.(*http2.DataFrame); ok {
				bodies[id] = append(bodies[id], data.Data()...)
			}
			if last, ok := frame.(interface{ StreamEnded() bool }); ok && last.StreamEnded() && !end(Stream{frames, id, bodies[id]}) {
				return
			}
		}
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}
