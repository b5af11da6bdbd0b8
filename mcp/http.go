package mcp

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/internal/transport/httpguard"
)

const (
	maxSessions     = 10_000
	sessionIdleTime = 24 * time.Hour
	// postHeader ties a request in the SDK to the HTTP request that carried it.
	postHeader = "Fabric-Post"
)

// Listen listens for a Handler on HOST:PORT, or on loopback if only a port is
// given. Without a token it refuses any address that other machines can reach.
func Listen(address, token string) (net.Listener, error) {
	return httpguard.Listen(address, token)
}

// Handler serves the gateway over streamable HTTP, on any path. With a token,
// each request must bear it. Without one, each must be addressed to loopback,
// which defeats DNS rebinding. Requests from other sites' pages are refused.
func (g *Gateway) Handler(token string) http.Handler {
	server := func(*http.Request) *sdk.Server { return g.mcp }
	options := sdk.StreamableHTTPOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxRequestBytes, SessionTimeout: sessionIdleTime}
	withSessions := sdk.NewStreamableHTTPHandler(server, &options)
	statelessOptions := options
	statelessOptions.Stateless, statelessOptions.PropagateRequestCancellation = true, true
	stateless := sdk.NewStreamableHTTPHandler(server, &statelessOptions)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admit(w, r, token) {
			return
		}
		if r.Header.Get("Mcp-Session-Id") == "" && len(slices.Collect(g.mcp.Sessions())) >= maxSessions {
			http.Error(w, fmt.Sprintf("Fabric has its limit of %d sessions.", maxSessions), http.StatusServiceUnavailable)
			return
		}
		marker := rand.Text()
		r = r.Clone(r.Context())
		r.Header.Set(postHeader, marker)
		markTaskPost(r)
		if session := r.Header.Get("Mcp-Session-Id"); session != "" && r.Method != http.MethodDelete {
			defer g.clients.arrive(session)()
		}
		way := &wayBack{ctx: r.Context()}
		w = watchedResponse{w, way}
		g.posts.Store(marker, way)
		defer g.posts.Delete(marker)
		if r.Header.Get("Mcp-Protocol-Version") >= statelessVersion {
			stateless.ServeHTTP(w, r)
		} else {
			withSessions.ServeHTTP(w, r)
		}
	})
}

func admit(w http.ResponseWriter, r *http.Request, token string) bool {
	return httpguard.AdmitHost(w, r, token) && admitOrigin(w, r) && httpguard.AdmitBearer(w, r, token)
}

func admitOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin, err := url.Parse(r.Header.Get("Origin"))
	if r.Header.Get("Origin") != "" && (err != nil || origin.Host != r.Host && !httpguard.IsLoopback(origin.Hostname())) {
		http.Error(w, "Fabric answers no request from another site's page.", http.StatusForbidden)
		return false
	}
	return true
}
