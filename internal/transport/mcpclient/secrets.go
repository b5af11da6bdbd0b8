package mcpclient

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// minSecretBytes keeps a header such as "X-Version: 2" from being blanked out of errors.
	minSecretBytes = 8
	// minCredentialBytes keeps a key such as "password" from being blanked out of data.
	minCredentialBytes = 20
	// A slow call may be answered after its token has been renewed a few times.
	maxTokensRemembered = 8
	hiddenSecret        = "[hidden]"
)

func (c *carrier) remember(token string) {
	for known := c.tokens.Load(); len(token) >= minSecretBytes && !slices.Contains(*known, token); known = c.tokens.Load() {
		c.tokens.CompareAndSwap(known, new(slices.Concat((*known)[max(0, len(*known)+1-maxTokensRemembered):], []string{token})))
	}
}

var errorResult = regexp.MustCompile(`"isError"\s*:\s*true`)

// receive keeps a secret that the server quotes out of the journal. A successful
// result loses only what is surely one, since a header may as well name a project.
func (c *carrier) receive(msg *message) {
	secrets := c.credentials()
	if msg.isError() || bytes.Contains(msg.Result, []byte(`"isError"`)) && errorResult.Match(msg.Result) {
		secrets = c.possibleSecrets()
	}
	for _, secret := range secrets {
		msg.Result, msg.Error = hideInJSON(msg.Result, secret), hideInJSON(msg.Error, secret)
	}
	c.deliver(msg)
}

// hideInJSON blanks a secret in every string, and leaves a number that has its digits.
func hideInJSON(data []byte, secret string) []byte {
	if hidden := hide(data, secret); bytes.Equal(hidden, data) || json.Valid(hidden) {
		return hidden
	}
	return jsonString.ReplaceAllFunc(data, func(text []byte) []byte { return hide(text, secret) })
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hide blanks a secret, however JSON spells it. Encoders escape the "/", "+" and "=" of base64.
func hide(text []byte, secret string) []byte {
	isSymbol := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(secret, isSymbol) {
		if !bytes.Contains(text, []byte(word)) {
			return text
		}
	}
	var spellings strings.Builder
	for _, r := range secret {
		if isSymbol(r) {
			fmt.Fprintf(&spellings, `(?:\\*\x{%x}|\\+u(?i:%04[1]x))`, r) // JSON within a string doubles the backslashes.
		} else {
			spellings.WriteRune(r)
		}
	}
	pattern, err := regexp.Compile(spellings.String())
	if err != nil { // The secret is of absurd length.
		return bytes.ReplaceAll(text, []byte(secret), []byte(hiddenSecret))
	}
	return pattern.ReplaceAllLiteral(text, []byte(hiddenSecret))
}

// credentials returns the tokens, and the secret of an Authorization header.
func (c *carrier) credentials() []string {
	secrets := slices.Clone(*c.tokens.Load())
	for name, value := range c.headers {
		if secret := afterScheme(value); strings.EqualFold(name, "Authorization") && len(secret) >= minCredentialBytes {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// possibleSecrets returns the tokens, and whatever in the config may be a key.
func (c *carrier) possibleSecrets() []string {
	secrets := slices.Clone(*c.tokens.Load())
	for _, value := range c.headers {
		secrets = append(secrets, afterScheme(value))
	}
	for _, values := range c.origin.Query() {
		secrets = append(secrets, values...)
	}
	if password, ok := c.origin.User.Password(); ok {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(c.origin.User.Username()+":"+password)), password)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretBytes })
}

func afterScheme(value string) string {
	value = strings.TrimSpace(value)
	return value[strings.LastIndexByte(value, ' ')+1:]
}

// withoutSecrets is for the text of a refusal.
func (c *carrier) withoutSecrets(text string) string {
	for _, secret := range c.possibleSecrets() {
		text = string(hide([]byte(text), secret))
	}
	return text
}
