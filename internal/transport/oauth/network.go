package oauth

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	requestTime  = 20 * time.Second
	maxRedirects = 5
)

// newHTTPClient returns the client for the addresses that a server names. It uses
// each connection once, over HTTP/1, so that net/http presents no code or refresh token twice.
func newHTTPClient(serverURL string) *http.Client {
	direct := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		dialer := net.Dialer{ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(address); err != nil || !isPublic(target.Addr()) && !mayLeadTo(addressesOf(ctx, serverURL), target.Addr()) {
				return errors.New("the server may not lead Fabric to this private address")
			}
			return nil
		}}
		return dialer.DialContext(ctx, network, address)
	}}
	return &http.Client{
		Timeout:   requestTime,
		Transport: routed{direct, &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment, Protocols: onlyHTTP1()}},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || !isSecure(next.URL.String()) || len(via) > maxRedirects {
				return http.ErrUseLastResponse // A POST holds credentials.
			}
			return nil
		},
	}
}

func onlyHTTP1() *http.Protocols {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &protocols
}

// routed leaves it to a proxy, where there is one, to judge the address.
type routed struct{ direct, proxied *http.Transport }

func (r routed) RoundTrip(request *http.Request) (*http.Response, error) {
	if proxy, err := http.ProxyFromEnvironment(request); proxy != nil || err != nil {
		return r.proxied.RoundTrip(request)
	}
	return r.direct.RoundTrip(request)
}

func addressesOf(ctx context.Context, address string) []netip.Addr {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname()) // Then it counts as public.
	return found
}

var sharedRange = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(ip netip.Addr) bool {
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !sharedRange.Contains(ip.Unmap())
}

// mayLeadTo keeps a server from sending us to a place more private than its own.
func mayLeadTo(server []netip.Addr, target netip.Addr) bool {
	switch {
	case isPublic(target):
		return true
	case target.IsLoopback():
		return slices.ContainsFunc(server, netip.Addr.IsLoopback)
	}
	return target.IsGlobalUnicast() && len(server) > 0 && !slices.ContainsFunc(server, isPublic)
}

func isSecure(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" && parsed.Host != "" || parsed.Scheme == "http" && isLoopback(parsed.Hostname()))
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
