package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	// idleTimeout is below the keep-alive of common servers. A request that
	// meets a connection just being closed would count as "may have run".
	idleTimeout  = 1500 * time.Millisecond
	maxRedirects = 5
	// An error's body is read up to maxErrorBytes. Text that is not JSON-RPC is cut at maxWordsChars.
	maxErrorBytes = 1 << 20
	maxWordsChars = 2000
)

// Authorizer supplies the bearer tokens for one server. Its errors should be a *Failure.
type Authorizer interface {
	// Token returns the token to send, or nothing.
	Token(context.Context) (string, error)
	// Refused learns that the server answered this token with 401 or 403. It
	// reports whether Token now has a better one, which it must not if this
	// token was already the better one.
	Refused(ctx context.Context, token string, renewed bool, response *http.Response) (bool, error)
}

// carrier makes the HTTP requests of one session. All of them go to the server's own origin.
type carrier struct {
	base       *http.Transport
	origin     *url.URL
	headers    map[string]string
	authorizer Authorizer
	deliver    func(*message)
	// tokens are the latest that were sent, newest last.
	tokens atomic.Pointer[[]string]
	// endpoint is where messages go. It follows redirects.
	endpoint atomic.Pointer[url.URL]
}

func newCarrier(target Target, receive func(*message)) (*carrier, error) {
	address, err := url.Parse(target.URL)
	if err != nil {
		return nil, &Failure{Reason: "its URL is malformed"}
	}
	c := &carrier{
		base:   &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: 64},
		origin: address, headers: target.Headers, authorizer: target.Authorizer, deliver: receive,
	}
	c.endpoint.Store(address)
	c.tokens.Store(new([]string))
	return c, nil
}

// do returns a successful response, or else neither if the server's error was the
// request's answer. An effect is sent again only after a 401 or 403 that has a Bearer
// challenge and does not answer it. Any other may have been passed on by a tool that has run.
func (c *carrier) do(ctx context.Context, method string, out *outgoing) (*http.Response, *LostError) {
	address := c.endpoint.Load()
	for redirects, renewed := 0, false; ; {
		var token string
		if c.authorizer != nil {
			var err error
			if token, err = c.authorizer.Token(ctx); err != nil {
				return nil, &LostError{Cause: err}
			}
			c.remember(token)
		}
		response, lost := c.roundTrip(ctx, method, address, token, out)
		if lost != nil || response.StatusCode < 300 {
			return response, lost
		}
		code := response.StatusCode
		status, answer := c.readError(response, out)
		if code < 400 && out.effect { // A redirect may follow the work. The next handshake learns the new place.
			return nil, &LostError{Sent: true, Spent: true, Cause: status}
		}
		if code < 400 {
			next, err := address.Parse(response.Header.Get("Location"))
			keepsMethod := method == http.MethodGet || code == http.StatusTemporaryRedirect || code == http.StatusPermanentRedirect
			if redirects++; err != nil || !c.isOwn(next) || !keepsMethod || redirects > maxRedirects {
				return nil, &LostError{Cause: &Failure{Reason: "it redirects elsewhere; give the final URL in the config"}}
			}
			if address = next; method == http.MethodPost {
				c.endpoint.Store(next)
			}
			continue
		}
		if c.authorizer != nil && (code == http.StatusUnauthorized || code == http.StatusForbidden) {
			mayResend := !out.effect || answer == nil && asksForBearer(response)
			var err error
			renewed, err = c.authorizer.Refused(ctx, token, renewed, response)
			if failure, ok := errors.AsType[*Failure](err); err != nil && mayResend || ok && failure.NeedsLogin {
				return nil, &LostError{Cause: fmt.Errorf("%w: %w", err, status)}
			}
			if renewed && mayResend {
				continue
			}
		}
		inSession := out.header.Get(sessionHeader) != ""
		out.sessionInDoubt.Store(inSession && (code == http.StatusBadRequest || code == http.StatusNotFound))
		if answer != nil && code <= http.StatusInternalServerError { // Higher codes are a proxy's, which may have lost the server in mid-call.
			c.receive(answer)
			return nil, nil
		}
		expired := inSession && code == http.StatusNotFound
		return nil, &LostError{Sent: !turnsAway(code), Unstarted: expired, Spent: expired, Cause: status}
	}
}

func asksForBearer(response *http.Response) bool {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // A malformed one proves nothing.
	return slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" })
}

func (c *carrier) isOwn(address *url.URL) bool {
	return address.Scheme == c.origin.Scheme && strings.EqualFold(address.Host, c.origin.Host)
}

func (c *carrier) roundTrip(ctx context.Context, method string, address *url.URL, token string, out *outgoing) (*http.Response, *LostError) {
	request := (&http.Request{Method: method, URL: address, Header: http.Header{"Accept": {"text/event-stream"}}}).WithContext(ctx)
	if method == http.MethodPost {
		request.Header = http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
	}
	maps.Copy(request.Header, out.header)
	if user := c.origin.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	var (
		response *http.Response
		sent     bool
		err      error
	)
	if method == http.MethodPost {
		response, sent, err = sendOnce(c.base, request, out.data)
	} else {
		response, err = c.base.RoundTrip(request)
	}
	if err != nil {
		return nil, &LostError{Sent: sent, Cause: err}
	}
	return response, nil
}

// readError closes the response. If it holds an error with the request's ID, that is the answer.
func (c *carrier) readError(response *http.Response, out *outgoing) (status *statusError, answer *message) {
	defer response.Body.Close()
	defer time.AfterFunc(lingerTime, func() { _ = response.Body.Close() }).Stop()
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status stands without it.
	body := c.withoutSecrets(string(data))
	status = &statusError{code: response.StatusCode}
	if msg := (&frame{data: []byte(body)}).message(); msg != nil && msg.isError() {
		status.words = newServerError(msg.Error).words
		if out.id != 0 && msg.number() == out.id {
			answer = msg
		}
	} else if mediaTypeOf(response) != "text/html" {
		status.words = fmt.Sprintf("%.*s", maxWordsChars, strings.ToValidUTF8(strings.TrimSpace(body), "\uFFFD"))
	}
	if after := response.Header.Get("Retry-After"); after != "" {
		status.words = strings.TrimSpace(fmt.Sprintf("%s (Retry-After: %.40s)", status.words, after))
	}
	return status, answer
}

// openStream opens a stream of events with a GET.
func (c *carrier) openStream(ctx context.Context, header http.Header) (io.ReadCloser, *LostError) {
	response, lost := c.do(ctx, http.MethodGet, &outgoing{header: header})
	if lost != nil {
		return nil, lost
	}
	if mediaTypeOf(response) != "text/event-stream" {
		_ = response.Body.Close()
		return nil, &LostError{Cause: notMCP(response)}
	}
	return response.Body, nil
}

func mediaTypeOf(response *http.Response) string {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType
}

// foreignError is a successful response that has nothing of MCP in it.
type foreignError struct{ *Failure }

func (e foreignError) Unwrap() error { return e.Failure }

func notMCP(response *http.Response) error {
	return foreignError{&Failure{Reason: fmt.Sprintf("it answered with HTTP %d and the content type %.60q, but not with MCP; check its URL", response.StatusCode, mediaTypeOf(response))}}
}
