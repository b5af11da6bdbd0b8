package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// wayBack carries answers to a client: one HTTP response, or all of stdout. The
// SDK tells a handler neither that it is gone nor that a write to it failed.
type wayBack struct {
	// ctx ends if the HTTP request is gone.
	ctx    context.Context
	broken atomic.Bool
}

func (w *wayBack) note(err error) error {
	if err != nil {
		w.broken.Store(true)
	}
	return err
}

func (g *Gateway) wayBackOf(request *sdk.CallToolRequest) *wayBack {
	if headerOf(request, postHeader) == "" {
		return &g.stdout
	}
	if way, open := g.posts.Load(headerOf(request, postHeader)); open {
		return way.(*wayBack)
	}
	gone, cancel := context.WithCancel(context.Background())
	cancel()
	return &wayBack{ctx: gone}
}

// watchedStream is never closed, since it is the caller's.
type watchedStream struct {
	out io.Writer
	way *wayBack
}

func (s watchedStream) Write(data []byte) (int, error) {
	n, err := s.out.Write(data)
	return n, s.way.note(err)
}

func (watchedStream) Close() error { return nil }

type watchedResponse struct {
	http.ResponseWriter
	way *wayBack
}

func (r watchedResponse) Write(data []byte) (int, error) {
	return watchedStream{r.ResponseWriter, r.way}.Write(data)
}

// FlushError is what http.ResponseController calls. A short answer reaches the connection only here.
func (r watchedResponse) FlushError() error {
	err := http.NewResponseController(r.ResponseWriter).Flush()
	if errors.Is(err, http.ErrNotSupported) {
		return err
	}
	return r.way.note(err)
}
