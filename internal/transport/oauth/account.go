// Package oauth gets and keeps the tokens for one remote MCP server, as MCP's
// authorization specification has it. No error of its own holds a token or a secret.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// renewalPause spares an authorization server that is down, while the old token still serves.
const renewalPause = 5 * time.Second

// ErrTokenRefused says that a server refused a machine's new token too.
var ErrTokenRefused = errors.New("it refuses the token that its authorization server gave")

// Settings are a server's optional settings.
type Settings struct {
	// Without a ClientID or a MetadataURL, a client is registered at each login.
	ClientID, ClientSecret string
	// MetadataURL is a client ID metadata document.
	MetadataURL string
	// PrivateKey is PEM. It signs assertions, in place of a secret.
	PrivateKey string
	// Machine selects the client credentials grant, which needs no person.
	Machine bool
	Scopes  []string
	// RedirectURL must be on loopback. By default, a free port is taken.
	RedirectURL string
	// Issuer is the only authorization server that may be used.
	Issuer string
	// These replace discovery.
	AuthorizationURL, TokenURL string
}

// LoginNeeded says that only a person can get the token that the server wants.
type LoginNeeded struct {
	// Scopes is set if there is a login, but it lacks these.
	Scopes []string
	// Unsure is set if the server did not name OAuth, and so may want another kind of key.
	Unsure bool
}

func (e *LoginNeeded) Error() string {
	if e.Scopes != nil {
		return fmt.Sprintf("it needs a login with more scope (%.200s)", strings.Join(e.Scopes, " "))
	}
	if e.Unsure {
		return "it answered with HTTP 401 Unauthorized, so a key in its entry is missing or wrong, or it needs a login"
	}
	return "it needs a login"
}

// Account is the standing with one server. Any number of goroutines and processes may share it.
type Account struct {
	serverURL string
	settings  Settings
	store     *store
	http      *http.Client
}

// NewAccount returns the account that is kept in dir. A token belongs to the
// server's name, URL and client together, so it is never sent to another URL,
// and two entries for one URL can be two people's. A machine's tokens stay in memory.
func NewAccount(dir, name, serverURL string, settings Settings) *Account {
	a := &Account{serverURL: serverURL, settings: settings, store: newStore(), http: newHTTPClient(serverURL)}
	if !settings.Machine {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", name, serverURL, settings.ClientID))
		a.store.path = filepath.Join(dir, hex.EncodeToString(key[:16])+".json")
	}
	return a
}

// Peek returns the token that is kept, whatever its age, or nothing.
func (a *Account) Peek() string {
	login, _ := a.store.load() // Token reports it.
	return login.AccessToken
}

// Token returns the token to send, or nothing. It renews one that is about to expire.
func (a *Account) Token(ctx context.Context) (string, error) {
	seen, err := a.store.load()
	if err != nil || !a.due(seen) {
		return seen.AccessToken, err
	}
	latest, err := a.store.update(ctx, func(ctx context.Context, l *login) error {
		if !a.due(*l) { // Someone else was first.
			return nil
		}
		err := a.renew(ctx, l)
		if err != nil && l.AccessToken != "" && time.Now().Before(l.Expiry) {
			l.RenewAt = time.Now().Add(min(renewalPause, time.Until(l.Expiry)))
			return nil
		}
		return err
	})
	if _, dead := errors.AsType[*LoginNeeded](err); dead {
		return "", nil // The server may not need a token for this request.
	}
	return latest.AccessToken, err
}

func (a *Account) due(l login) bool {
	return !l.RenewAt.IsZero() && time.Now().After(l.RenewAt) && (l.RefreshToken != "" || a.settings.Machine)
}

// Refused learns that the server answered this token with 401 or 403, and reports
// whether Token now has a better one. If this token was already the better one,
// it gets no other. The error may be a *LoginNeeded.
func (a *Account) Refused(ctx context.Context, token string, renewed bool, response *http.Response) (bool, error) {
	asked := challengeOf(response)
	forScope := response.StatusCode == http.StatusForbidden
	if forScope && !asked.insufficientScope {
		return false, nil
	}
	_, err := a.store.update(ctx, func(ctx context.Context, l *login) error {
		l.Challenge.merge(asked)
		switch {
		case renewed:
		case l.AccessToken != token && l.AccessToken != "":
			return nil
		case a.settings.Machine, !forScope && l.RefreshToken != "":
			return a.renew(ctx, l)
		}
		if a.settings.Machine {
			return ErrTokenRefused
		}
		if forScope {
			return &LoginNeeded{Scopes: asked.Scopes}
		}
		return &LoginNeeded{Unsure: token == "" && response.Header.Get("WWW-Authenticate") == ""}
	})
	return err == nil, err
}

// Settle waits for a renewal in progress. A process that exits during one loses the login.
func (a *Account) Settle() {
	a.store.turn <- struct{}{}
	<-a.store.turn
}

// Logout forgets the login, and asks the authorization server to revoke its
// tokens. It reports whether there was one, which is then gone even if there is an error.
func (a *Account) Logout(ctx context.Context) (bool, error) {
	var old login
	if _, err := a.store.update(ctx, func(_ context.Context, l *login) error {
		old, *l = *l, login{}
		return nil
	}); err != nil {
		return false, err
	}
	return old.AccessToken != "", a.revoke(ctx, old)
}

// union keeps the order of first appearance.
func union(lists ...[]string) []string {
	var all []string
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
