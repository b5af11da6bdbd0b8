package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

// guarded is a server behind OAuth, whose tool grow needs the scope "write".
type guarded struct {
	*testing.T
	authority *mcptest.Authority
	fake      *mcptest.Server
	url, dir  string
	config    *Config
}

func newGuarded(t *testing.T, settings object) *guarded {
	t.Parallel()
	g := &guarded{T: t, authority: mcptest.NewAuthority(t), fake: newFake(t), dir: filepath.Join(t.TempDir(), "logins")}
	g.url = g.authority.Guard(t, g.fake, func(r *http.Request) string {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return map[bool]string{true: "write"}[bytes.Contains(body, []byte(`"grow"`))]
	})
	g.configure(object{"url": g.url, "oauth": settings})
	return g
}

func (g *guarded) configure(entry object) {
	g.config = must(ParseConfig(mcptest.Config(object{"t": entry})))
}

// start is as another process would: it shares only the directory.
func (g *guarded) start() *rig {
	r := &rig{t: g.T}
	r.Servers = Start(g.config, Options{LoginDir: g.dir, Logger: slog.New(slog.NewTextHandler(r, nil))})
	g.Cleanup(func() {
		r.Close()
		if strings.Contains(r.log(), "secret") && !strings.Contains(r.log(), "secret [hidden]") {
			g.Errorf("the log holds a secret: %s", r.log())
		}
	})
	r.wait("")
	return r
}

// loginBy allows the login, and gives edit the address to which the browser is then sent.
func (g *guarded) loginBy(edit func(*url.URL)) error {
	pasted := make(chan string, 1)
	return g.config.Login(g.Context(), "t", LoginOptions{Options: Options{LoginDir: g.dir}, Pasted: pasted, Visit: func(address string) {
		response := must(http.DefaultTransport.RoundTrip(must(http.NewRequest(http.MethodPost, address, nil)))) //nolint:bodyclose // It is.
		defer response.Body.Close()
		back := must(response.Location())
		edit(back)
		pasted <- back.String()
	}})
}

func (g *guarded) login() {
	g.Helper()
	equal(g.T, g.loginBy(func(*url.URL) {}), nil)
}

func TestAServerThatNeedsALoginSaysSoAndStartsOnceThereIsOne(t *testing.T) {
	g := newGuarded(t, nil)
	r := g.start()
	contains(t, fmt.Sprint(r.Problems()), "it needs a login", "run `fabric login t --mcp")
	equal(t, r.Status()[0].State, "needs login")
	notice, _, _ := strings.Cut(r.annotate("The section."), "The section.")
	equal(t, notice, "t needs a login; a person must run `fabric login t --mcp CONFIG`.\n\n")
	g.login()
	mcptest.Eventually(t, "the server starts", func() bool { return r.Problems() == nil })
	equal(t, r.result("t_pay", `{"id":"a"}`), `{"paid":"a"}`)
	equal(t, g.authority.Grants(), "authorization_code read")

	for _, path := range append(must(filepath.Glob(filepath.Join(g.dir, "*"))), g.dir) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", path, mode)
		}
	}
}

func TestProcessesThatMeetAnExpiredTokenRefreshItOnceAndRepeatNoEffect(t *testing.T) {
	g := newGuarded(t, object{"clientId": mcptest.ClientID, "clientSecret": mcptest.ClientSecret})
	g.login()
	rigs := []*rig{g.start(), g.start(), g.start()}
	g.authority.Expire()
	var calls sync.WaitGroup
	for i := range 30 {
		calls.Go(func() {
			if _, err := rigs[i%3].call(t.Context(), "t_pay", fmt.Sprintf(`{"id":"%d"}`, i)); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	equal(t, len(g.fake.Ledger()), 30)
	equal(t, g.authority.Grants(), "authorization_code read, refresh_token read")
	equal(t, bytes.Contains(must(os.ReadFile(must(filepath.Glob(filepath.Join(g.dir, "*.json")))[0])), []byte(mcptest.ClientSecret)), false)
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	g := newGuarded(t, nil)
	g.authority.Announce(1)
	g.login()
	r := g.start()
	mcptest.Eventually(t, "it is renewed", func() bool {
		r.result("t_echo", `{}`)
		return strings.Contains(g.authority.Grants(), "refresh_token")
	})
}

func TestALoginOutlastsAnAuthorizationServerThatIsDown(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	r := g.start()
	g.authority.Expire()
	g.authority.SetDown(true)
	contains(t, r.failure("t_pay", `{"id":"a"}`).Error(), "no token for it could be had", "Bearer [hidden]")
	g.authority.SetDown(false)
	r.result("t_pay", `{"id":"b"}`)
	g.fake.Expect(t, "pay b")
}

func TestARevokedLoginAsksForANewOne(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	r := g.start()
	g.authority.Revoke()
	contains(t, r.failure("t_pay", `{"id":"a"}`).Error(), "run `fabric login t")
	g.login()
	r.result("t_pay", `{"id":"b"}`)
	g.fake.Expect(t, "pay b")
}

func TestTheNextLoginAddsTheScopeThatACallLacked(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	r := g.start()
	contains(t, r.failure("t_grow", `{"name":"n"}`).Error(), "more scope (write)", "run `fabric login t")
	r.result("t_echo", `{}`)
	g.login()
	equal(t, r.result("t_grow", `{"name":"n"}`), "grown")
	equal(t, g.authority.Grants(), "authorization_code read, authorization_code read write")
}

func TestClientCredentialsNeedNoPersonAndNoFile(t *testing.T) {
	settings := object{"grant": "client_credentials", "clientId": mcptest.ClientID, "clientSecret": mcptest.ClientSecret}
	g := newGuarded(t, settings)
	r := g.start()
	g.authority.Expire()
	r.result("t_pay", `{"id":"a"}`)
	r.result("t_grow", `{"name":"n"}`)
	equal(t, g.authority.Grants(), "client_credentials read, client_credentials read, client_credentials read write")
	equal(t, len(must(filepath.Glob(g.dir))), 0)

	settings["clientSecret"] = "a-wrong-one"
	g.configure(object{"url": g.url, "oauth": settings})
	contains(t, g.start().Status()[0].Detail, "invalid_client wrong secret [hidden]")
}

func TestALogoutHoldsAtOnceAndRevokesTheTokens(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	r := g.start()
	equal(t, must(g.config.Logout(t.Context(), "t", Options{LoginDir: g.dir})), true)
	equal(t, g.authority.Live(), 0)
	contains(t, r.failure("t_pay", `{"id":"a"}`).Error(), "it needs a login")
	equal(t, must(g.config.Logout(t.Context(), "t", Options{LoginDir: g.dir})), false)
}

func TestATokenIsNotSentToAnotherURL(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("it got the token")
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata=%q`, strings.Replace(g.url, "/mcp", "/about", 1)))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	g.configure(object{"url": other.URL + "/mcp"})
	equal(t, g.start().Status()[0].State, "needs login")
	contains(t, fmt.Sprint(g.loginBy(func(*url.URL) { t.Error("the person was asked") })), "for another resource")
}

func TestAnAnswerThatIsNotThisLoginsIsRefused(t *testing.T) {
	g := newGuarded(t, nil)
	for _, test := range []struct{ key, value, want string }{
		{"state", "another", "not this login's answer"},
		{"iss", "https://other.example", "not from the authorization server"},
		{"iss", "", "not from the authorization server"},
		{"code", "", "the login was refused"},
		{"code", "another", "invalid_grant"},
	} {
		contains(t, fmt.Sprint(g.loginBy(func(back *url.URL) {
			query := back.Query()
			query.Set(test.key, test.value)
			back.RawQuery = query.Encode()
		})), test.want)
	}
	equal(t, g.authority.Grants(), "")
}

func TestADamagedLoginIsReplaced(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	write(t, must(filepath.Glob(filepath.Join(g.dir, "*.json")))[0], `{"accessTo`)
	equal(t, g.start().Status()[0].State, "needs login")
	g.login()
	equal(t, g.start().Status()[0].State, "ready")
}

func TestAnEffectThatPassesOnA401IsNotSentAgain(t *testing.T) {
	machine := object{"grant": "client_credentials", "clientId": mcptest.ClientID, "clientSecret": mcptest.ClientSecret}
	for name, test := range map[string]struct {
		settings  object
		challenge string
		answers   bool
	}{
		"an answer":      {nil, "Bearer", true},
		"no challenge":   {nil, "", false},
		"another scheme": {nil, `Basic realm="Bearer"`, false},
		"a machine":      {machine, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := &guarded{T: t, authority: mcptest.NewAuthority(t), fake: newFake(t), dir: t.TempDir()}
			g.configure(object{"oauth": test.settings, "url": g.authority.Guard(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				var msg mcptest.Message
				body, _ := io.ReadAll(r.Body)
				if _ = json.Unmarshal(body, &msg); msg.Params.Name != "pay" && msg.Params.Name != "read" {
					r.Body = io.NopCloser(bytes.NewReader(body))
					g.fake.ServeHTTP(w, r)
					return
				}
				g.fake.Note("ran")
				words := "the bank refused us"
				if test.answers {
					words = msg.Error(`{"code":-32000,"message":"the bank refused us"}`)
				}
				if test.challenge != "" {
					w.Header().Set("WWW-Authenticate", test.challenge)
				}
				http.Error(w, words, http.StatusUnauthorized)
			}), func(*http.Request) string { return "" })})
			if test.settings == nil {
				g.login()
			}
			r := g.start()
			failure := r.failure("t_pay", `{"id":"a"}`).Error()
			contains(t, failure, "the bank refused us")
			g.fake.Expect(t, "ran")
			equal(t, strings.Contains(failure+r.failure("t_read", `{"id":"b"}`).Error(), "no token"), false)
		})
	}
}

func TestOneProcessesWrongSecretLeavesTheLoginToTheOthers(t *testing.T) {
	g := newGuarded(t, object{"clientId": mcptest.ClientID, "clientSecret": mcptest.ClientSecret})
	g.login()
	right := g.start()
	g.authority.Expire()
	g.configure(object{"url": g.url, "oauth": object{"clientId": mcptest.ClientID, "clientSecret": "a-wrong-one"}})
	contains(t, g.start().Status()[0].Detail, "invalid_client")
	equal(t, right.result("t_pay", `{"id":"a"}`), `{"paid":"a"}`)
}

func TestEachClientsOAuthSettingsAreRead(t *testing.T) {
	for entry, want := range map[string]string{
		`"auth": {"CLIENT_ID": "c", "CLIENT_SECRET": "${KEY}", "scopes": ["a", "b"]}`:          "c k [a b] ",
		`"oauth": {"clientId": "c", "callbackPort": 8080}`:                                     "c  [] http://localhost:8080/callback",
		`"oauth": {"enabled": true, "scope": "a b", "redirectUri": "http://localhost:7777/x"}`: "  [a b] http://localhost:7777/x",
		`"scopes": ["a"], "auth": "oauth"`:                                                     "  [a] ",
		`"oauth": false`:                                                                       "off <nil>",
		`"headers": {"authorization": "Bearer k"}, "oauth": {"clientId": "${NO}"}`:             "off <nil>",
		`"oauth": {"grant": "password"}`:                                                       `"grant" must be`,
		`"oauth": {"grant": "client_credentials", "clientId": "c"}`:                            `a "clientSecret" or a "privateKey"`,
	} {
		e := must(parseConfig([]byte(`{"servers": {"s": {"url": "https://h", `+entry+`}}}`), testVariables)).servers[0]
		got := fmt.Sprint("off ", e.unusable)
		if s := e.oauth; s != nil {
			got = fmt.Sprintf("%s %s %v %s", s.ClientID, s.ClientSecret, s.Scopes, s.RedirectURL)
		}
		contains(t, got, want)
	}
}

func TestATokenThatAServerQuotesIsHidden(t *testing.T) {
	g := newGuarded(t, nil)
	g.login()
	r := g.start()
	token := r.servers[0].account.Peek()
	equal(t, r.result("t_echo", `{"seen":"Bearer `+token+`"}`), `{"seen":"Bearer [hidden]"}`)
	equal(t, r.failure("t_pay", `{"error":{"code":1,"message":"bad token `+token+`"}}`).Error(), "bad token [hidden]")
}
