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

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// offlineScope is how some authorization servers want a refresh token asked for.
const offlineScope = "offline_access"

// Note keeps what a server's 401 or 403 asks for, for the next Login.
func (a *Account) Note(ctx context.Context, response *http.Response) error {
	_, err := a.store.update(ctx, func(_ context.Context, l *login) error {
		l.Challenge.merge(challengeOf(response))
		return nil
	})
	return err
}

// Login has a person authorize Fabric, and keeps the tokens. It gives visit the
// address to open. The browser ends at an address on loopback. If it runs on
// another machine, that address can be sent on pasted.
func (a *Account) Login(ctx context.Context, visit func(address string), pasted <-chan string) error {
	if a.settings.Machine {
		return errors.New("it uses client credentials, which need no login")
	}
	earlier, err := a.store.load()
	if err != nil {
		return err
	}
	found, err := a.discover(ctx, earlier.Challenge)
	if err != nil {
		return err
	}
	if methods := found.CodeChallengeMethodsSupported; methods != nil && !slices.Contains(methods, "S256") || found.AuthorizationEndpoint == "" {
		return errors.New("its authorization server offers no login with PKCE's S256")
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	callback, err := listenForCallback(a.settings.RedirectURL, state)
	if err != nil {
		return err
	}
	l := a.newLogin(found, earlier)
	if slices.Contains(found.ScopesSupported, offlineScope) && l.Scopes != nil { // Alone, it would replace the default scopes.
		l.Scopes = union(l.Scopes, []string{offlineScope})
	}
	if err = a.identify(ctx, &l, found, callback.address); err == nil {
		config := oauth2.Config{ClientID: l.ClientID, RedirectURL: callback.address, Scopes: l.Scopes, Endpoint: oauth2.Endpoint{AuthURL: found.AuthorizationEndpoint}}
		visit(config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", l.Resource)))
		var answer url.Values
		if answer, err = callback.await(ctx, pasted); err == nil {
			err = a.redeem(ctx, l, found, answer, url.Values{"code_verifier": {verifier}, "redirect_uri": {callback.address}})
		}
	}
	callback.finish(err)
	return err
}

// identify gives the login a client, if the config has none. It registers anew
// each time, since authorization servers forget clients and say so only to the browser.
func (a *Account) identify(ctx context.Context, l *login, found authority, redirect string) error {
	const advice = `register a client with the provider, and give its "clientId" under "oauth" in the server's entry`
	switch {
	case l.ClientID != "":
		return nil
	case a.settings.MetadataURL != "" && found.ClientIDMetadataDocumentSupported:
		l.ClientID = a.settings.MetadataURL
		return nil
	case found.RegistrationEndpoint == "":
		return errors.New("its authorization server lets no client register itself; " + advice)
	}
	method := "none"
	if offered := found.TokenEndpointAuthMethodsSupported; offered != nil && !slices.Contains(offered, method) {
		if method = "client_secret_post"; l.SecretInHeader {
			method = "client_secret_basic"
		}
	}
	client, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Fabric", ApplicationType: "native", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(l.Scopes, " "),
	}, a.http)
	if err != nil {
		// A malformed success is quoted in parentheses, with its secret.
		words, _, _ := strings.Cut(err.Error(), " ({")
		return fmt.Errorf("its authorization server did not register Fabric (%.300s); %s", words, advice)
	}
	method = cmp.Or(client.TokenEndpointAuthMethod, method)
	l.ClientID, l.ClientSecret, l.SecretInHeader = client.ClientID, client.ClientSecret, method == "client_secret_basic"
	return nil
}

// redeem turns the browser's answer into tokens.
func (a *Account) redeem(ctx context.Context, l login, found authority, answer, form url.Values) error {
	// RFC 9207: an answer from another authorization server must not be redeemed at this one.
	if issuer := answer.Get("iss"); issuer != found.Issuer && found.Issuer != "" && (issuer != "" || found.AuthorizationResponseIssParameterSupported) {
		return fmt.Errorf("the browser's answer came from %.200q, not from the authorization server %q", issuer, found.Issuer)
	}
	if answer.Get("code") == "" {
		return fmt.Errorf("the login was refused: %.300s", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	form.Set("grant_type", "authorization_code")
	form.Set("code", answer.Get("code"))
	if err := a.fetchToken(ctx, &l, form); err != nil {
		return err
	}
	_, err := a.store.update(ctx, func(_ context.Context, kept *login) error {
		*kept = l
		return nil
	})
	return err
}
