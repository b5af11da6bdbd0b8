package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"

	// A stream is resumed after the delay that its server asks for, or else after resumeDelay.
	resumeDelay    = 500 * time.Millisecond
	minResumeDelay = 20 * time.Millisecond
	// maxResumeFailures bounds the attempts in a row that open no stream.
	maxResumeFailures = 4
)

// streamable is the streamable HTTP transport: each message is a POST, whose
// response holds the answer.
type streamable struct {
	*carrier
	sessionID, version atomic.Value
	listening          atomic.Bool
}

func (t *streamable) header(more http.Header) http.Header {
	header := http.Header{}
	if id, _ := t.sessionID.Load().(string); id != "" {
		header.Set(sessionHeader, id)
	}
	if version, _ := t.version.Load().(string); version != "" {
		header.Set(versionHeader, version)
	}
	maps.Copy(header, more)
	return header
}

func (t *streamable) send(ctx context.Context, out *outgoing) *LostError {
	out.header = t.header(out.header)
	response, lost := t.do(ctx, http.MethodPost, out)
	if response == nil {
		return lost
	}
	defer response.Body.Close()
	if id := response.Header.Get(sessionHeader); id != "" {
		t.sessionID.CompareAndSwap(nil, id)
	}
	receive := func(msg *message) {
		if msg.isError() && msg.number() == 0 { // It came in this request's response, whatever its ID.
			msg.ID, msg.vague = idOf(out.id), !msg.unreadable && !newServerError(msg.Error).provesUnread()
		}
		t.receive(msg)
	}
	switch {
	case out.id == 0, response.StatusCode == http.StatusAccepted && t.listening.Load():
		return nil
	case mediaTypeOf(response) == "text/event-stream":
		return t.follow(ctx, response.Body, out, receive)
	}
	whole := frame{limit: maxMessageBytes}
	if _, err := io.Copy(&whole, response.Body); err != nil {
		return &LostError{Sent: true, Cause: err}
	}
	if msg := whole.message(); msg != nil {
		receive(msg)
	}
	if closed(out.answered) {
		return nil
	}
	return &LostError{Sent: true, Cause: notMCP(response)}
}

// follow reads a request's stream until its answer. A server that numbers its
// events may close the stream at any time, and a GET resumes it. That sends no request again.
func (t *streamable) follow(ctx context.Context, body io.ReadCloser, out *outgoing, receive func(*message)) *LostError {
	var at position
	for {
		err := newEventReader(body, &at).relay(receive)
		_ = body.Close()
		if closed(out.answered) {
			return nil
		}
		if at.lastID == "" {
			return &LostError{Sent: true, Cause: err}
		}
		for failures := 0; ; failures++ {
			if !pause(ctx, max(cmp.Or(at.retry, resumeDelay), minResumeDelay)<<failures) {
				return &LostError{Sent: true, Cause: ctx.Err()}
			}
			var lost *LostError
			if body, lost = t.openStream(ctx, t.header(http.Header{"Last-Event-Id": {at.lastID}})); lost == nil {
				break
			}
			if failures+1 == maxResumeFailures || !mayPass(lost) {
				return &LostError{Sent: true, Spent: lost.Spent, Cause: lost.Cause}
			}
		}
	}
}

// mayPass reports whether a later try could fare better.
func mayPass(lost *LostError) bool {
	code := statusOf(lost)
	return !errors.As(lost, new(foreignError)) && (!turnsAway(code) && code != http.StatusNotImplemented || code == http.StatusConflict || code == http.StatusTooManyRequests)
}

// listen reads the server's own stream until it ends.
func (t *streamable) listen(ctx context.Context, opened func()) *LostError {
	body, lost := t.openStream(ctx, t.header(nil))
	if lost != nil {
		return lost
	}
	defer body.Close()
	t.listening.Store(true)
	defer t.listening.Store(false)
	opened()
	_ = newEventReader(body, new(position)).relay(t.receive) // Proxies cut quiet streams.
	return nil
}

func (t *streamable) close() {
	defer t.base.CloseIdleConnections()
	if t.sessionID.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), noticeTime)
	defer cancel()
	if response, _ := t.do(ctx, http.MethodDelete, &outgoing{header: t.header(nil)}); response != nil {
		_ = response.Body.Close()
	}
}
