package oauth

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// It judges addresses, and connects to none.
func TestAServerLeadsToNoPlaceMorePrivateThanItsOwn(t *testing.T) {
	const public, private, loopback, linkLocal = "203.0.113.1", "10.0.0.1", "127.0.0.1", "fe80::1"
	for server, allowed := range map[string][]string{public: {public}, private: {public, private}, loopback: {public, private, loopback}} {
		for i, target := range []string{public, private, loopback, linkLocal} {
			if got := mayLeadTo([]netip.Addr{netip.MustParseAddr(server)}, netip.MustParseAddr(target)); got != (i < len(allowed)) {
				t.Errorf("from %s to %s: %t", server, target, got)
			}
		}
	}
}

func TestOnlyHTTPSAndLoopbackAreSecure(t *testing.T) {
	for address, want := range map[string]bool{
		"https://a.example": true, "http://localhost:1": true, "http://[::1]:1": true,
		"http://a.example": false, "http://localhost.a.example": false, "file:///a": false, "javascript:a": false, "": false,
	} {
		if isSecure(address) != want {
			t.Errorf("%q: want %t", address, want)
		}
	}
}

func TestATokenRequestFollowsNoRedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the refresh token was passed on") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	err := NewAccount(t.TempDir(), "s", first.URL, Settings{}).fetchToken(t.Context(), &login{TokenURL: first.URL}, url.Values{"refresh_token": {"secret"}})
	if err == nil || !strings.Contains(err.Error(), "307") {
		t.Fatal(err)
	}
}
