package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/fabricfleet/fabric/internal/transport/oauth"
)

// rawOAuth is an entry's OAuth settings as they are written.
type rawOAuth struct {
	oauth.Settings
	grant   string
	scopes  words
	port    scalar
	enabled bool
}

func (r *rawOAuth) keys() []entryKey {
	const text = "a string"
	return []entryKey{
		{"enabled", field{&r.enabled, "true or false"}},
		{"clientId", field{&r.ClientID, text}},
		{"clientSecret", field{&r.ClientSecret, text}},
		{"clientMetadataUrl", field{&r.MetadataURL, text}},
		{"privateKey", field{&r.PrivateKey, text}},
		{"grant grantType", field{&r.grant, text}},
		{"scopes scope", field{&r.scopes, "a list of strings"}},
		{"redirectUri redirectUrl", field{&r.RedirectURL, text}},
		{"callbackPort", field{&r.port, "a number"}},
		{"issuer", field{&r.Issuer, text}},
		{"authorizationUrl", field{&r.AuthorizationURL, text}},
		{"tokenUrl", field{&r.TokenURL, text}},
	}
}

// parseOAuth reads "oauth", or Cursor's "auth". It returns nil if they turn OAuth off.
func parseOAuth(entry hujson.Value, vars variables) (*oauth.Settings, error) {
	raw := rawOAuth{enabled: true}
	var settings []member
	for _, m := range members(entry) {
		switch foldKey(m.name) {
		case "oauth", "auth":
			raw.enabled = raw.enabled && m.value.Value.Kind() != 'f'
			settings = append(settings, members(m.value)...)
		case "scopes": // Codex
			settings = append(settings, m)
		}
	}
	if _, err := decodeFields(settings, fieldsOf(raw.keys())); err != nil {
		return nil, fmt.Errorf(`its "oauth" in the config is wrong: %w`, err)
	}
	if !raw.enabled {
		return nil, nil
	}
	for _, key := range raw.keys() {
		if text, ok := key.into.(*string); ok {
			var err error
			if *text, err = vars.expand(*text); err != nil {
				return nil, err
			}
		}
	}
	for _, scopes := range raw.scopes {
		raw.Scopes = append(raw.Scopes, strings.Fields(string(scopes))...)
	}
	if raw.port != "" {
		raw.RedirectURL = cmp.Or(raw.RedirectURL, "http://localhost:"+string(raw.port)+"/callback")
	}
	switch raw.Machine = foldKey(raw.grant) == "clientcredentials"; {
	case !raw.Machine && raw.grant != "" && foldKey(raw.grant) != "authorizationcode":
		return nil, errors.New(`its "grant" must be "authorization_code" or "client_credentials"`)
	case raw.Machine && (raw.ClientID == "" || raw.ClientSecret+raw.PrivateKey == ""):
		return nil, errors.New(`its client credentials need a "clientId", and a "clientSecret" or a "privateKey"`)
	}
	return &raw.Settings, nil
}
