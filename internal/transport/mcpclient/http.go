package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// idleTimeout is below the keep-alive of common servers. A request that
	// meets a connection just being closed would count as "may have run".
	idleTimeout  = 1500 * time.Millisecond
	maxRedirects = 5
)

// statusError is an HTTP status other than success.
type statusError struct {
	code int
	// staleSession is set if the session is of no further use.
	staleSession bool
	// expired is set if the server says that it had forgotten the session.
	expired bool
}

func (e *statusError) Error() string {
	return fmt.Sprintf("it answered with HTTP %d %s", e.code, http.StatusText(e.code))
}

// carrier is the HTTP transport under one session. It adds the configured
// headers, and settles exchanges.
type carrier struct {
	base    *http.Transport
	headers map[string]string
	// life ends every request, also those that the SDK detaches.
	life context.Context
	// streamable is unset for the older transport, whose connection is tapped.
	streamable bool
	// missed is called when notices may have been lost.
	missed     func()
	streams    atomic.Int64
	lastStatus atomic.Pointer[statusError]
	// moved is where the handshake was redirected to.
	moved atomic.Pointer[url.URL]
}

func newCarrier(life context.Context, headers map[string]string) *carrier {
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: idleTimeout, MaxIdleConnsPerHost: 64}
	return &carrier{base: base, headers: headers, life: life}
}

func (c *carrier) client() *http.Client {
	return &http.Client{Transport: c, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		first := via[0]
		if next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(via) > maxRedirects {
			return &Failure{Reason: "it redirects elsewhere; give the final URL in the config"}
		}
		if next.Method == http.MethodPost {
			c.moved.Store(next.URL)
		}
		return nil
	}}
}

func (c *carrier) RoundTrip(request *http.Request) (*http.Response, error) {
	e := exchangeOf(request.Context())
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(request.Context())
	unhook := context.AfterFunc(c.life, cancel)
	done := func() { unhook(); cancel() }

	posting := e != nil && request.Method == http.MethodPost
	request = request.Clone(ctx)
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	listening := c.streamable && e == nil && request.Method == http.MethodGet
	if listening {
		request.Header.Del("Last-Event-ID")
	}

	var (
		response *http.Response
		data     []byte
		err      error
	)
	if posting {
		if moved := c.moved.Load(); moved != nil {
			request.URL = moved
		}
		data, _ = io.ReadAll(request.Body) // It is in memory.
		sent := true
		e.sent.Store(sent)
		response, sent, err = sendOnce(c.base, request, data)
		e.sent.Store(sent)
	} else {
		response, err = c.base.RoundTrip(request)
	}
	if err != nil {
		done()
		return nil, err
	}
	response.Body = closer{response.Body, response.Body, done}
	if response.StatusCode >= 300 {
		return c.refused(request, data, response, e, posting)
	}
	if c.streamable {
		c.filter(response, e, listening)
	}
	return response, nil
}

func (c *carrier) refused(request *http.Request, data []byte, response *http.Response, e *exchange, posting bool) (*http.Response, error) {
	code := response.StatusCode
	if code < 400 && !posting {
		return response, nil
	}
	inSession := request.Header.Get("Mcp-Session-Id") != ""
	status := &statusError{code: code, expired: inSession && code == http.StatusNotFound}
	status.staleSession = status.expired || code < 400 || inSession && code == http.StatusBadRequest
	if request.Method == http.MethodPost || !c.streamable {
		c.lastStatus.Store(status)
	}
	response.Body = closer{io.LimitReader(response.Body, 1<<20), response.Body, func() {}}
	if !posting {
		return response, nil
	}
	// Given the response, the SDK would close the session under other calls.
	defer func() { _ = response.Body.Close() }()
	e.sent.Store(!turnsAway(code))
	body, _ := io.ReadAll(response.Body)
	var asked struct{ ID int64 }
	_ = json.Unmarshal(data, &asked) // The SDK wrote it.
	if answer, ok := (&frame{data: body}).message().(*jsonrpc.Response); ok && answer.Error != nil && answer.ID.Raw() == asked.ID && code <= 500 {
		e.settle(answer)
	}
	return nil, status
}
