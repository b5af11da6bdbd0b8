package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	maxMetadataBytes = 1 << 20
	maxScopes        = 256
)

// challenge is what a server's WWW-Authenticate header asks for.
type challenge struct {
	MetadataURL       string   `json:"metadataUrl,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	insufficientScope bool
}

func challengeOf(response *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // Discovery can do without it.
	for _, one := range all {
		if one.Scheme == "bearer" {
			return challenge{one.Params["resource_metadata"], strings.Fields(one.Params["scope"]), one.Params["error"] == "insufficient_scope"}
		}
	}
	return challenge{}
}

func (c *challenge) merge(later challenge) {
	scopes := union(c.Scopes, later.Scopes[:min(len(later.Scopes), maxScopes)])
	c.MetadataURL, c.Scopes = cmp.Or(later.MetadataURL, c.MetadataURL), scopes[max(0, len(scopes)-maxScopes):]
}

// authority is the authorization server of a resource.
type authority struct {
	*oauthex.AuthServerMeta
	resource string
	// resourceScopes are all that the resource knows.
	resourceScopes []string
}

func (a *Account) discover(ctx context.Context, asked challenge) (authority, error) {
	server, err := url.Parse(a.serverURL)
	if err != nil || !isSecure(a.serverURL) {
		return authority{}, errors.New("a token would cross the network in the clear; its URL must start with https://")
	}
	// The query and the user may hold secrets, and are no part of the resource's name.
	origin := server.Scheme + "://" + strings.ToLower(server.Host)
	found := authority{resource: origin + strings.TrimSuffix(server.EscapedPath(), "/")}
	if s := a.settings; s.TokenURL != "" {
		found.AuthServerMeta = &oauthex.AuthServerMeta{Issuer: s.Issuer, AuthorizationEndpoint: s.AuthorizationURL, TokenEndpoint: s.TokenURL}
		return found, found.check()
	}

	issuer, err := a.issuerOf(ctx, server, origin, asked, &found)
	switch {
	case err != nil:
		return found, err
	case issuer == "":
		issuer = origin
		found.AuthServerMeta, err = a.ownMetadata(ctx, origin)
	case a.settings.Issuer != "" && !sameIssuer(issuer, a.settings.Issuer):
		return found, fmt.Errorf(`it names the authorization server %.200q, which is not the config's "issuer"`, issuer)
	default:
		found.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, issuer, a.http)
	}
	if err != nil {
		return found, fmt.Errorf("its authorization server cannot be used: %w", err)
	}
	if found.AuthServerMeta == nil {
		found.AuthServerMeta = &oauthex.AuthServerMeta{Issuer: issuer, AuthorizationEndpoint: issuer + "/authorize", TokenEndpoint: issuer + "/token", RegistrationEndpoint: issuer + "/register"}
	}
	if a.settings.Issuer != "" && !sameIssuer(found.Issuer, a.settings.Issuer) {
		return found, errors.New(`it does not name the config's "issuer" as its authorization server`)
	}
	return found, found.check()
}

// issuerOf reads the resource's metadata into found, and returns nothing if there
// is none. The SDK's reader would refuse the many servers that name their origin as the resource.
func (a *Account) issuerOf(ctx context.Context, server *url.URL, origin string, asked challenge, found *authority) (string, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	for _, address := range union([]string{asked.MetadataURL, origin + wellKnown + strings.TrimPrefix(found.resource, origin), origin + wellKnown}) {
		var metadata oauthex.ProtectedResourceMetadata
		if !a.getJSON(ctx, address, &metadata) || len(metadata.AuthorizationServers) == 0 {
			continue
		}
		if !covers(metadata.Resource, server) {
			return "", fmt.Errorf("its metadata is for another resource, %.200q", metadata.Resource)
		}
		found.resource, found.resourceScopes = metadata.Resource, metadata.ScopesSupported
		chosen := slices.IndexFunc(metadata.AuthorizationServers, func(issuer string) bool { return sameIssuer(issuer, a.settings.Issuer) })
		return strings.TrimSuffix(metadata.AuthorizationServers[max(chosen, 0)], "/"), nil
	}
	return "", nil
}

// ownMetadata serves protocol 2025-03-26, in which a server describes its own
// authorization server. That may lie anywhere under its origin, or be the config's issuer.
func (a *Account) ownMetadata(ctx context.Context, origin string) (*oauthex.AuthServerMeta, error) {
	address := origin + "/.well-known/oauth-authorization-server"
	var named struct{ Issuer string }
	if !a.getJSON(ctx, address, &named) || named.Issuer == "" {
		return auth.GetAuthServerMetadata(ctx, origin, a.http)
	}
	if !strings.HasPrefix(named.Issuer+"/", origin+"/") && !sameIssuer(named.Issuer, a.settings.Issuer) {
		return nil, fmt.Errorf(`it claims to be %.200q; if you trust that, give it as "issuer" under "oauth"`, named.Issuer)
	}
	return oauthex.GetAuthServerMeta(ctx, address, named.Issuer, a.http)
}

func (a authority) check() error {
	for _, address := range []string{a.TokenEndpoint, cmp.Or(a.AuthorizationEndpoint, a.TokenEndpoint), cmp.Or(a.RevocationEndpoint, a.TokenEndpoint)} {
		if !isSecure(address) {
			return fmt.Errorf("its authorization server's address %.200q must start with https://", address)
		}
	}
	return nil
}

// getJSON reports whether the address has such a document.
func (a *Account) getJSON(ctx context.Context, address string, into any) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isSecure(address) {
		return false
	}
	response, err := a.http.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(into) == nil
}

// covers reports whether the server is the resource, or lies under it.
func covers(resource string, server *url.URL) bool {
	named, err := url.Parse(resource)
	return err == nil && named.Scheme == server.Scheme && strings.EqualFold(named.Host, server.Host) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/")
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// scopesFor returns what to ask for: what the config or the server names, or
// else all that the resource knows. An earlier login's scopes are kept.
func (a *Account) scopesFor(l login, found authority) []string {
	if named := union(a.settings.Scopes, l.Challenge.Scopes); named != nil {
		return union(l.Scopes, named)
	}
	return union(l.Scopes, found.resourceScopes)
}
