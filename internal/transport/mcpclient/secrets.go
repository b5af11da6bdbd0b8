package mcpclient

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// minSecretBytes keeps a header such as "X-Version: 2" from being blanked out of errors.
	minSecretBytes = 8
	// A slow call may be answered after its token has been renewed a few times.
	maxTokensRemembered = 8
	hiddenSecret        = "[hidden]"
)

func (c *carrier) remember(token string) {
	for known := c.tokens.Load(); len(token) >= minSecretBytes && !slices.Contains(*known, token); known = c.tokens.Load() {
		c.tokens.CompareAndSwap(known, new(slices.Concat((*known)[max(0, len(*known)+1-maxTokensRemembered):], []string{token})))
	}
}

// receive keeps a token that the server quotes out of the journal.
func (c *carrier) receive(msg *message) {
	for _, token := range *c.tokens.Load() {
		msg.Result, msg.Error = hide(msg.Result, token), hide(msg.Error, token)
	}
	c.deliver(msg)
}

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

// withoutSecrets blanks the tokens, and whatever in the config may be a key, in the text of a refusal.
func (c *carrier) withoutSecrets(text string) string {
	secrets := slices.Clone(*c.tokens.Load())
	for _, value := range c.headers {
		secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
	}
	for _, values := range c.origin.Query() {
		secrets = append(secrets, values...)
	}
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			text = string(hide([]byte(text), secret))
		}
	}
	return text
}
