package mcpclient

import (
	"bytes"
	"slices"
	"strings"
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
		if bytes.Contains(msg.Result, []byte(token)) || bytes.Contains(msg.Error, []byte(token)) {
			msg.Result = bytes.ReplaceAll(msg.Result, []byte(token), []byte(hiddenSecret))
			msg.Error = bytes.ReplaceAll(msg.Error, []byte(token), []byte(hiddenSecret))
		}
	}
	c.deliver(msg)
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
			text = strings.ReplaceAll(text, secret, hiddenSecret)
		}
	}
	return text
}
