package mcp

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestOnlyLoopbackIsServedWithoutAToken(t *testing.T) {
	for _, address := range []string{"0", ":0", "localhost:0", "127.0.0.1:0"} {
		listener := must(Listen(address, ""))
		equal(t, listener.Addr().(*net.TCPAddr).IP.IsLoopback(), true)
		_ = listener.Close()
	}
	for _, address := range []string{"0.0.0.0:0", "[::]:0"} {
		_, err := Listen(address, "")
		contains(t, fmt.Sprint(err), "needs a token")
	}
}

func TestRequestsAreCheckedForHostOriginAndToken(t *testing.T) {
	h := must(host.New(natstest.Connect(t, natstest.Server(t)), host.Config{}))
	defer h.Close()
	gateway := must(NewGateway(h, startRig(t, object{}).Servers, GatewayOptions{StateDir: t.TempDir()}))
	defer gateway.Close()
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`
	for _, test := range []struct {
		token, host, origin, authorization string
		status                             int
	}{
		{"", "127.0.0.1:1", "", "", 200},
		{"", "[::1]:1", "http://localhost:3000", "", 200},
		{"", "localhost:1", "https://site.example", "", 403},
		{"", "localhost:1", "http://localhost.site.example", "", 403},
		{"", "localhost:1", "null", "", 403},
		{"", "rebound.example:1", "http://rebound.example:1", "", 403},
		{"key", "fleet.example", "", "bearer key", 200},
		{"key", "fleet.example", "https://site.example", "Bearer key", 403},
		{"key", "localhost", "", "", 401},
		{"key", "localhost", "", "Bearer ke", 401},
		{"key", "localhost", "", "Basic key", 401},
	} {
		request := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(initialize))
		request.Host = test.host
		request.Header = http.Header{
			"Origin": {test.origin}, "Authorization": {test.authorization},
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		response := httptest.NewRecorder()
		gateway.Handler(test.token).ServeHTTP(response, request)
		if response.Code != test.status {
			t.Errorf("%+v: got %d %s", test, response.Code, response.Body)
		}
	}
}
