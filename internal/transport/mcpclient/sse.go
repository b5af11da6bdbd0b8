package mcpclient

import (
	"context"
	"net/http"
	"strings"
)

// sse is the HTTP+SSE transport that preceded streamable HTTP: one stream holds
// all that the server sends, and its first event says where to post.
type sse struct{ *carrier }

// open calls ended when the stream does.
func (t sse) open(life context.Context, ended func()) error {
	body, lost := t.openStream(life, nil)
	if lost != nil {
		return lost
	}
	events := newEventReader(body, new(position))
	if err := t.readEndpoint(events); err != nil {
		_ = body.Close()
		return err
	}
	go func() {
		defer ended()
		defer body.Close()
		_ = events.relay(t.receive)
	}()
	return nil
}

func (t sse) readEndpoint(events eventReader) error {
	for {
		event, err := events.next()
		if err != nil {
			return foreignError{&Failure{Reason: "its stream of events ended before it named an endpoint", Detail: err.Error()}}
		}
		if event.name != "endpoint" {
			continue
		}
		endpoint, err := t.origin.Parse(strings.TrimSpace(string(event.data.data)))
		if err != nil || !t.isOwn(endpoint) {
			return &Failure{Reason: "it wants its messages at another origin than its URL's, which must not get its credentials"}
		}
		t.endpoint.Store(endpoint)
		return nil
	}
}

func (t sse) send(ctx context.Context, out *outgoing) *LostError {
	response, lost := t.do(ctx, http.MethodPost, out)
	if response != nil {
		_ = response.Body.Close()
	}
	if lost != nil && statusOf(lost) == http.StatusNotFound { // The endpoint is the session.
		lost.Spent, lost.Unstarted = true, true
	}
	return lost
}

func (t sse) close() { t.base.CloseIdleConnections() }
