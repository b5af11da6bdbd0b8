package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// callback is where the browser comes back to.
type callback struct {
	address, state string
	server         *http.Server
	answers        chan url.Values
	// outcome is set before finished is closed.
	outcome  error
	finished chan struct{}
}

func listenForCallback(configured, state string) (*callback, error) {
	address, err := url.Parse(cmp.Or(configured, "http://127.0.0.1:0/callback"))
	if err != nil || address.Scheme != "http" || !isLoopback(address.Hostname()) || address.Port() == "" {
		return nil, errors.New(`its "redirectUri" must be on loopback and name a port, as in http://127.0.0.1:8765/callback`)
	}
	listener, err := net.Listen("tcp", address.Host)
	if err != nil {
		return nil, fmt.Errorf("the browser's answer cannot be received: %w", err)
	}
	if address.Port() == "0" {
		address.Host = listener.Addr().String()
	}
	c := &callback{address: address.String(), state: state, answers: make(chan url.Values, 1), finished: make(chan struct{})}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: requestTime}
	go func() { _ = c.server.Serve(listener) }()
	return c, nil
}

// ServeHTTP answers in plain text, since an error holds the authorization server's words.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !c.offer(r.URL) {
		http.Error(w, "This is not the answer to the login that Fabric is waiting for.", http.StatusBadRequest)
		return
	}
	<-c.finished
	if c.outcome != nil {
		http.Error(w, "Fabric is not logged in: "+c.outcome.Error(), http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprintln(w, "Fabric is logged in. You can close this page.")
}

// offer takes an address if it answers this login. Any page can send the browser here, so others end nothing.
func (c *callback) offer(address *url.URL) bool {
	if address.Query().Get("state") != c.state {
		return false
	}
	select {
	case c.answers <- address.Query():
	default:
	}
	return true
}

func (c *callback) await(ctx context.Context, pasted <-chan string) (url.Values, error) {
	for {
		select {
		case answer := <-c.answers:
			return answer, nil
		case line := <-pasted:
			if address, err := url.Parse(strings.TrimSpace(line)); err != nil || !c.offer(address) {
				return nil, fmt.Errorf("that is not this login's answer; paste the whole address that starts with %s", c.address)
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("the browser did not come back: %w", context.Cause(ctx))
		}
	}
}

// finish tells the browser how the login ended.
func (c *callback) finish(outcome error) {
	c.outcome = outcome
	close(c.finished)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx) // Browsers open spare connections, which are not worth waiting for.
	_ = c.server.Close()
}
