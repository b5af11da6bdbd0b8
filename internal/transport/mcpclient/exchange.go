package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// exchange follows one request below the SDK, which neither keeps a result's
// bytes nor says whether a failed request was sent. It travels in the context.
type exchange struct {
	wanted context.Context
	// standIn is what the SDK is given in place of the result.
	standIn func(json.RawMessage) json.RawMessage
	// sent is set while the request may have reached the server.
	sent   atomic.Bool
	answer atomic.Pointer[jsonrpc.Response]
}

type exchangeKey struct{}

// exchangeOf returns nil once the caller has given up: the notice of
// cancellation that follows inherits the context's values.
func exchangeOf(ctx context.Context) *exchange {
	if e, ok := ctx.Value(exchangeKey{}).(*exchange); ok && e.wanted.Err() == nil {
		return e
	}
	return nil
}

// settle keeps the server's response, and returns the one for the SDK.
func (e *exchange) settle(response *jsonrpc.Response) *jsonrpc.Response {
	e.answer.Store(response)
	if response.Error != nil {
		return response
	}
	return &jsonrpc.Response{ID: response.ID, Result: e.standIn(response.Result)}
}

// result returns the server's answer, or else explains the SDK's error.
func (e *exchange) result(sdkErr error) (json.RawMessage, error) {
	answer := e.answer.Load()
	switch {
	case answer == nil:
		return nil, &LostError{Sent: e.sent.Load(), Cause: sdkErr}
	case answer.Error != nil:
		return nil, errors.New(answer.Error.Error())
	}
	return answer.Result, nil
}

func noContent(json.RawMessage) json.RawMessage { return json.RawMessage(`{"content":[]}`) }

// onlyTools lets the SDK see the schemas, from which it derives HTTP headers,
// but not the lifetime for which it would serve the list from its cache.
func onlyTools(result json.RawMessage) json.RawMessage {
	var page struct {
		Tools json.RawMessage `json:"tools"`
	}
	_ = json.Unmarshal(result, &page) // Tools reports a malformed page.
	return plainjson.MustMarshal(page)
}

// tappedTransport settles exchanges on a transport that carries all responses
// on one stream.
type tappedTransport struct{ sdk.Transport }

func (t tappedTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	// The SDK's SSE transport would end its stream with this context.
	conn, err := t.Transport.Connect(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	return &tappedConn{Connection: conn}, nil
}

type tappedConn struct {
	sdk.Connection
	open sync.Map // jsonrpc.ID to *exchange
}

func (c *tappedConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	e := exchangeOf(ctx)
	if request, ok := msg.(*jsonrpc.Request); ok && e != nil {
		id := request.ID
		c.open.Store(id, e)
		context.AfterFunc(ctx, func() { c.open.Delete(id) })
	}
	return c.Connection.Write(ctx, msg)
}

func (c *tappedConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	if response, ok := msg.(*jsonrpc.Response); ok {
		if e, open := c.open.LoadAndDelete(response.ID); open {
			return e.(*exchange).settle(response), nil
		}
	}
	return msg, err
}
