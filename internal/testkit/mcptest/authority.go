package mcptest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// The client that an Authority knows without registration.
const (
	ClientID     = "known"
	ClientSecret = "the-known-secret"
)

// Authority is a strict OAuth authorization server. It checks PKCE and the
// resource, and rotates refresh tokens. One that is used twice revokes everything.
// Its login page has a button "Allow". Every token starts with "secret-".
type Authority struct {
	*httptest.Server

	mu sync.Mutex
	// lifetime is the expires_in of new tokens, or 0.
	lifetime int
	down     bool
	resource string
	// redirects holds each client's address, and codes the request behind each code.
	redirects       map[string]string
	codes           map[string]url.Values
	access, refresh map[string]string // A token's scope
	grants          []string
}

// NewAuthority starts one.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{redirects: map[string]string{}, codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]any{
			"issuer": a.URL, "authorization_endpoint": a.URL + "/authorize", "token_endpoint": a.URL + "/token",
			"registration_endpoint": a.URL + "/register", "revocation_endpoint": a.URL + "/revoke",
			"code_challenge_methods_supported": []string{"S256"}, "token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"},
			"authorization_response_iss_parameter_supported": true,
		})
	})
	routes.HandleFunc("POST /register", a.register)
	routes.HandleFunc("GET /authorize", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Log in</title><form method="post"><button>Allow</button></form>`)
	})
	routes.HandleFunc("POST /authorize", a.authorize)
	routes.HandleFunc("POST /token", a.token)
	routes.HandleFunc("POST /revoke", func(_ http.ResponseWriter, r *http.Request) {
		delete(a.access, r.FormValue("token"))
		delete(a.refresh, r.FormValue("token"))
	})
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.locked(func() { routes.ServeHTTP(w, r) })
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *Authority) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func (a *Authority) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	_ = json.NewDecoder(r.Body).Decode(&client)
	id := rand.Text()
	a.redirects[id] = strings.Join(client.Redirects, " ")
	writeJSON(w, http.StatusCreated, map[string]any{"client_id": id, "token_endpoint_auth_method": "none"})
}

func (a *Authority) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	if id := asked.Get("client_id"); id != ClientID && a.redirects[id] != asked.Get("redirect_uri") || asked.Get("resource") != a.resource {
		http.Error(w, "unknown client or resource", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	a.codes[code] = asked
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {a.URL}}.Encode(), http.StatusSeeOther)
}

func (a *Authority) token(w http.ResponseWriter, r *http.Request) {
	if a.down {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	id, secret, _ := r.BasicAuth()
	known := id == ClientID && secret == ClientSecret
	if !known && a.redirects[r.FormValue("client_id")] == "" {
		writeJSON(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": "wrong secret " + secret})
		return
	}
	grant, scope, valid := r.FormValue("grant_type"), r.FormValue("scope"), known
	switch grant {
	case "authorization_code":
		asked := a.codes[r.FormValue("code")]
		delete(a.codes, r.FormValue("code"))
		scope, valid = asked.Get("scope"), asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) && asked.Get("redirect_uri") == r.FormValue("redirect_uri")
	case "refresh_token":
		if scope, valid = a.refresh[r.FormValue("refresh_token")]; !valid {
			clear(a.access)
			clear(a.refresh)
		}
		delete(a.refresh, r.FormValue("refresh_token"))
	}
	if !valid || r.FormValue("resource") != a.resource {
		writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	access, refresh := "secret-"+rand.Text(), "secret-"+rand.Text()
	a.access[access], a.refresh[refresh], a.grants = scope, scope, append(a.grants, strings.TrimSpace(grant+" "+scope))
	writeJSON(w, http.StatusOK, map[string]any{"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": a.lifetime})
}

// Guard serves an MCP server behind the authority's tokens, and returns its URL.
// Each request needs the scope "read", and also whatever scope returns for it.
func (a *Authority) Guard(t testing.TB, server http.Handler, scope func(*http.Request) string) string {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/about" {
			writeJSON(w, http.StatusOK, map[string]any{"resource": "http://" + r.Host + "/mcp", "authorization_servers": []string{a.URL}})
			return
		}
		var granted string
		a.locked(func() { granted = a.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")] })
		challenge := fmt.Sprintf(`Bearer resource_metadata="http://%s/about", `, r.Host)
		if !slices.Contains(strings.Fields(granted), "read") {
			w.Header().Set("WWW-Authenticate", challenge+`scope="read"`)
			http.Error(w, "refused: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		} else if needed := scope(r); needed != "" && !slices.Contains(strings.Fields(granted), needed) {
			w.Header().Set("WWW-Authenticate", challenge+`error="insufficient_scope", scope="`+needed+`"`)
			w.WriteHeader(http.StatusForbidden)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	a.locked(func() { a.resource = web.URL + "/mcp" })
	return web.URL + "/mcp"
}

// Expire ends the access tokens that have been given out.
func (a *Authority) Expire() { a.locked(func() { clear(a.access) }) }

// Revoke ends all tokens.
func (a *Authority) Revoke() { a.locked(func() { clear(a.access); clear(a.refresh) }) }

// Announce makes new tokens say that they expire in so many seconds.
func (a *Authority) Announce(seconds int) { a.locked(func() { a.lifetime = seconds }) }

// SetDown makes the token endpoint fail, or work again.
func (a *Authority) SetDown(down bool) { a.locked(func() { a.down = down }) }

// Grants lists the type and scope of each token given out.
func (a *Authority) Grants() (list string) {
	a.locked(func() { list = strings.Join(a.grants, ", ") })
	return list
}

// Live counts the tokens that are still good.
func (a *Authority) Live() (n int) {
	a.locked(func() { n = len(a.access) + len(a.refresh) })
	return n
}

// ServeHTTP serves streamable HTTP without sessions.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var msg Message
	switch err := json.NewDecoder(r.Body).Decode(&msg); {
	case err != nil:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case msg.ID == nil:
		s.Answer(msg, nil)
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		s.Answer(msg, func(line string) { fmt.Fprintf(w, "data: %s\n\n", line) })
	}
}
