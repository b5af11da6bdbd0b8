// Package httpguard has the rule that the MCP gateway and the web page share:
// loopback needs no token, and any other address does.
package httpguard

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Listen listens on HOST:PORT, or on loopback if only a port is given. Without
// a token it refuses any address that other machines can reach.
func Listen(address, token string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("the address must be HOST:PORT or a port: %w", err)
	}
	if name = cmp.Or(name, "127.0.0.1"); token == "" && !IsLoopback(name) {
		return nil, fmt.Errorf("%s is not loopback, and other machines can reach it, so it needs a token", name)
	}
	return net.Listen("tcp", net.JoinHostPort(name, port))
}

// IsLoopback takes a host's name or address, without a port.
func IsLoopback(name string) bool {
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

// AdmitHost refuses a request that is not addressed to loopback, unless there is
// a token. That defeats DNS rebinding.
func AdmitHost(w http.ResponseWriter, r *http.Request, token string) bool {
	if token == "" && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		http.Error(w, "Without a token, Fabric answers only requests to localhost.", http.StatusForbidden)
		return false
	}
	return true
}

// AdmitBearer refuses a request that does not bear the token, if there is one.
func AdmitBearer(w http.ResponseWriter, r *http.Request, token string) bool {
	if token != "" && !bears(r, token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `Send the token as "Authorization: Bearer TOKEN".`, http.StatusUnauthorized)
		return false
	}
	return true
}

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}
