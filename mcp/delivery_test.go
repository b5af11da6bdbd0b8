package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// failsAtTheResult stands for a client that is lost while its result is written.
type failsAtTheResult struct {
	io.Writer
	lose func()
}

func (w failsAtTheResult) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("receipt-7")) {
		w.lose()
		return 0, io.ErrClosedPipe
	}
	return w.Writer.Write(data)
}

type responseThrough struct {
	http.ResponseWriter
	out io.Writer
}

func (r responseThrough) Write(data []byte) (int, error) { return r.out.Write(data) }
func (r responseThrough) Unwrap() http.ResponseWriter    { return r.ResponseWriter }

func keepsAnUnwrittenResult(s *scene) {
	first := must(NewGateway(s.host, s.gateway.servers, s.gateway.options))
	ctx, lose := context.WithCancel(s.Context())
	defer lose()
	var transport sdk.Transport
	if s.http {
		handler := first.Handler("")
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handler.ServeHTTP(responseThrough{w, failsAtTheResult{w, lose}}, r)
		}))
		s.Cleanup(func() { web.CloseClientConnections(); web.Close() })
		transport = &sdk.StreamableClientTransport{Endpoint: web.URL, MaxRetries: -1}
	} else {
		in, toGateway := io.Pipe()
		fromGateway, out := io.Pipe()
		go first.ServeStdio(s.Context(), in, failsAtTheResult{out, lose}) //nolint:errcheck // It is meant to fail.
		transport = &sdk.IOTransport{Reader: fromGateway, Writer: toGateway}
	}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil).Connect(s.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: s.version}))
	s.Cleanup(func() { _ = session.Close() })

	pay := program(`return (await tools.u_pay({ id: "receipt-" + 7 })).paid`)
	if result, err := session.CallTool(ctx, pay); err == nil {
		s.Fatalf("got %+v", result)
	}
	first.Close() // It waits until the request has let its ticket go.

	contains(s.T, s.read(s.connect(nil), pay), "receipt-7", "Nothing was run again")
	s.fake.Expect(s, "pay receipt-7")
}
