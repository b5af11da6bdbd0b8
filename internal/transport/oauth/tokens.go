package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// A token is renewed this long before it expires, or at half of a shorter life.
	renewalMargin = time.Minute
	assertionLife = 5 * time.Minute
)

// newLogin returns a login without tokens, for the configured client.
func (a *Account) newLogin(found authority, earlier login) login {
	methods := found.TokenEndpointAuthMethodsSupported
	return login{
		Resource: found.resource, Issuer: found.Issuer, TokenURL: found.TokenEndpoint, RevocationURL: found.RevocationEndpoint,
		ClientID:       a.settings.ClientID,
		SecretInHeader: len(methods) == 0 || slices.Contains(methods, "client_secret_basic"),
		Scopes:         a.scopesFor(earlier, found), Challenge: earlier.Challenge,
	}
}

// renew gets the next token without a person. If the login is dead, it drops its tokens.
func (a *Account) renew(ctx context.Context, l *login) error {
	if a.settings.Machine {
		found, err := a.discover(ctx, l.Challenge)
		if err != nil {
			return err
		}
		next, form := a.newLogin(found, *l), url.Values{"grant_type": {"client_credentials"}}
		if next.Scopes != nil {
			form.Set("scope", strings.Join(next.Scopes, " "))
		}
		if err = a.fetchToken(ctx, &next, form); err == nil {
			*l = next
		}
		return err
	}
	err := a.fetchToken(ctx, l, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.RefreshToken}})
	switch refusal, refused := errors.AsType[*tokenRefusal](err); {
	case refused && refusal.code == "invalid_grant": // Any other refusal may be this process's alone.
		*l = login{Scopes: l.Scopes, Challenge: l.Challenge}
		return &LoginNeeded{}
	case refused && refusal.code == "invalid_client" && l.ClientID != a.settings.ClientID: // A login registers a new client.
		return &LoginNeeded{}
	}
	return err
}

// tokenRefusal is a token endpoint's error.
type tokenRefusal struct {
	code, words string
}

func (e *tokenRefusal) Error() string { return "its authorization server gave no token: " + e.words }

// fetchToken puts the token for a grant into the login. Of x/oauth2's ways to
// ask, only this one can name the resource when it refreshes.
func (a *Account) fetchToken(ctx context.Context, l *login, form url.Values) error {
	form.Set("resource", l.Resource)
	config := clientcredentials.Config{ClientID: l.ClientID, ClientSecret: a.secretOf(*l), TokenURL: l.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if config.ClientSecret != "" && l.SecretInHeader {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	if err := a.assert(*l, form); err != nil {
		return err
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, a.http))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		words := strings.TrimSpace(cmp.Or(refusal.ErrorCode, refusal.Response.Status) + " " + refusal.ErrorDescription)
		for _, secret := range []string{config.ClientSecret, form.Get("refresh_token"), form.Get("code"), form.Get("client_assertion")} {
			if secret != "" {
				words = strings.ReplaceAll(words, secret, "[hidden]")
			}
		}
		return &tokenRefusal{refusal.ErrorCode, fmt.Sprintf("%.300s", words)}
	}
	if err != nil {
		return fmt.Errorf("its authorization server did not answer with a token: %w", err)
	}
	l.AccessToken, l.RefreshToken, l.Expiry, l.RenewAt = token.AccessToken, token.RefreshToken, token.Expiry, time.Time{}
	if !token.Expiry.IsZero() {
		l.RenewAt = token.Expiry.Add(-min(renewalMargin, time.Until(token.Expiry)/2))
	}
	return nil
}

func (a *Account) secretOf(l login) string {
	if l.ClientID == a.settings.ClientID {
		return a.settings.ClientSecret
	}
	return l.ClientSecret
}

// assert adds a signed assertion of the client's identity, if the config has a key.
func (a *Account) assert(l login, form url.Values) error {
	if a.settings.PrivateKey == "" {
		return nil
	}
	method, key, err := parseKey([]byte(a.settings.PrivateKey))
	if err != nil {
		return err
	}
	now := time.Now()
	assertion, err := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": l.ClientID, "sub": l.ClientID, "aud": cmp.Or(l.Issuer, l.TokenURL), "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLife).Unix(),
	}).SignedString(key)
	form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	form.Set("client_assertion", assertion)
	return err
}

func parseKey(pem []byte) (jwt.SigningMethod, any, error) {
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.SigningMethodRS256, key, nil
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		if method := jwt.GetSigningMethod(fmt.Sprint("ES", min(key.Params().BitSize, 512))); method != nil {
			return method, key, nil
		}
	}
	return nil, nil, errors.New(`its "privateKey" must be an RSA or EC key in PEM`)
}

func (a *Account) revoke(ctx context.Context, l login) error {
	var failure error
	for _, token := range []string{l.RefreshToken, l.AccessToken} {
		if token != "" && l.RevocationURL != "" {
			failure = cmp.Or(failure, a.revokeToken(ctx, l, token))
		}
	}
	if failure != nil {
		return fmt.Errorf("the login is forgotten, but its tokens could not be revoked: %w", failure)
	}
	return nil
}

func (a *Account) revokeToken(ctx context.Context, l login, token string) error {
	form, secret := url.Values{"token": {token}, "client_id": {l.ClientID}}, a.secretOf(l)
	if secret != "" && !l.SecretInHeader {
		form.Set("client_secret", secret)
	}
	if err := a.assert(l, form); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if secret != "" && l.SecretInHeader {
		request.SetBasicAuth(url.QueryEscape(l.ClientID), url.QueryEscape(secret))
	}
	response, err := a.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}
