package notices

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	secretPrefix = "whsec_"
	// minSecretBytes is the least that Standard Webhooks allows.
	minSecretBytes = 24
	postTimeout    = 20 * time.Second
	maxReplyBytes  = 64 << 10
)

// ErrGone is how a receiver asks for no more notices.
var ErrGone = errors.New("the webhook answered 410 Gone, so it wants no more notices")

// Webhook signs and posts messages by the conventions of Standard Webhooks. No error
// quotes its secrets, or its URL, which is often one too.
type Webhook struct {
	url    string
	keys   [][]byte
	client *http.Client
}

// NewWebhook takes one secret, or several with white space between while one replaces another.
func NewWebhook(address, secrets string) (*Webhook, error) {
	if _, err := ParseURL(address); err != nil {
		return nil, fmt.Errorf("the webhook %w", err)
	}
	w := &Webhook{url: address, client: &http.Client{
		Timeout: postTimeout,
		// A redirect would take a notice where the operator did not send it.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for secret := range strings.FieldsSeq(strings.TrimPrefix(secrets, "\ufeff")) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
		if err != nil || len(key) < minSecretBytes {
			return nil, fmt.Errorf("the webhook's secret must be %s and then at least %d bytes in base64, as UTF-8 text", secretPrefix, minSecretBytes)
		}
		w.keys = append(w.keys, key)
	}
	if len(w.keys) == 0 {
		return nil, errors.New("the webhook's secret is empty")
	}
	return w, nil
}

// ParseURL accepts the address of a web server.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, errors.New("must be a URL that starts with https:// or http://")
	}
	return parsed, nil
}

// post makes one attempt. With an error, it also returns how long the receiver asked to be left alone.
func (w *Webhook) post(ctx context.Context, id string, body []byte) (retryAfter time.Duration, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return 0, withoutURL(err)
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", w.sign(id, now, body))
	reply, err := w.client.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes) // This frees the connection for the next.
	switch code := reply.StatusCode; {
	case code/100 == 2:
		return 0, nil
	case code == http.StatusGone:
		return 0, ErrGone
	default:
		return parseRetryAfter(reply.Header.Get("Retry-After")), fmt.Errorf("the webhook answered %d %s", code, http.StatusText(code))
	}
}

func (w *Webhook) sign(id, timestamp string, body []byte) string {
	signatures := make([]string, len(w.keys))
	for i, key := range w.keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}

func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

func parseRetryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // Anything else asks for no wait.
	return time.Duration(seconds) * time.Second
}
