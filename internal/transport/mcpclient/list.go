package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	maxTools     = 20_000
	maxListBytes = 64 << 20
	minListLife  = 100 * time.Millisecond
	maxListLife  = 24 * time.Hour
)

// Listing is a server's list of tools.
type Listing struct {
	Tools []json.RawMessage
	// Life is how long the server vouches for it, or 0 if that is until ToolsChanged.
	Life time.Duration
}

// toolNeeds is what a tool's description asks of a call.
type toolNeeds struct {
	task bool
	// schema may name arguments to repeat as headers.
	schema json.RawMessage
}

type toolPage struct {
	Tools      []json.RawMessage
	NextCursor json.RawMessage
	TTLMs      json.RawMessage
}

// Tools returns the server's tools from every page. The error is a *Failure.
func (s *Session) Tools(ctx context.Context) (Listing, error) {
	var (
		listing Listing
		cursor  json.RawMessage
		size    int
	)
	needs := map[string]toolNeeds{}
	for seen := map[string]bool{}; ; {
		page, pageSize, err := s.toolPage(ctx, cursor)
		// An empty cursor is a cursor, but many servers mean it as the end. They
		// then refuse it, or start over.
		doubtful, known := string(cursor) == `""`, len(needs)
		if err != nil && (!doubtful || ctx.Err() != nil) {
			return Listing{}, s.explainList(ctx, err)
		}
		for _, tool := range page.Tools {
			s.noteNeeds(needs, tool)
		}
		if doubtful && len(needs) == known {
			break
		}
		listing.Tools, cursor, size = append(listing.Tools, page.Tools...), page.NextCursor, size+pageSize
		if life := s.lifeOf(page); life > 0 && (listing.Life == 0 || life < listing.Life) {
			listing.Life = life
		}
		if len(listing.Tools) > maxTools || size > maxListBytes {
			return Listing{}, &Failure{Reason: fmt.Sprintf("its list of tools is over the limit of %d tools or %d bytes", maxTools, maxListBytes)}
		}
		if isNull(cursor) {
			break
		}
		if seen[string(cursor)] {
			return Listing{}, &Failure{Reason: "the pages of its list of tools go in a circle"}
		}
		seen[string(cursor)] = string(cursor) != `""`
	}
	s.listed.Store(&needs)
	return listing, nil
}

func (s *Session) toolPage(ctx context.Context, cursor json.RawMessage) (page toolPage, size int, err error) {
	out := &outgoing{method: "tools/list", params: map[string]any{}}
	if cursor != nil {
		out.params["cursor"] = cursor
	}
	result, err := s.admit(func() (json.RawMessage, error) { return s.request(ctx, out) })
	if err != nil {
		return page, 0, err
	}
	if json.Unmarshal(result, &page) != nil {
		return toolPage{}, 0, errors.New(`its answer has no list under "tools"`)
	}
	return page, len(result), nil
}

func (s *Session) noteNeeds(needs map[string]toolNeeds, raw json.RawMessage) {
	var tool struct {
		Name        string
		InputSchema json.RawMessage
		Execution   struct{ TaskSupport string }
	}
	_ = json.Unmarshal(raw, &tool) // A field of the wrong type is left empty, and the rest are read.
	if !s.stateless {
		tool.InputSchema = nil
	}
	needs[tool.Name] = toolNeeds{task: tool.Execution.TaskSupport == "required", schema: tool.InputSchema}
}

func (s *Session) lifeOf(page toolPage) time.Duration {
	var ms float64
	// SDKs send 0 by default. If the server announces changes, that is no reason to ask before every run.
	if isNull(page.TTLMs) || json.Unmarshal(page.TTLMs, &ms) != nil || ms <= 0 && s.greeting.announcesTools() {
		return 0
	}
	return max(time.Duration(min(ms, float64(maxListLife.Milliseconds())))*time.Millisecond, minListLife)
}

func (s *Session) explainList(ctx context.Context, err error) error {
	lost, wasLost := errors.AsType[*LostError](err)
	refusal, refused := errors.AsType[*serverError](err)
	switch {
	case ctx.Err() != nil:
		return s.explainSilence("it did not list its tools in time")
	case wasLost:
		if lost.Spent {
			s.abandon()
		}
		return s.Explain(err)
	case refused && !s.greeting.offers("tools") && (len(s.greeting.Capabilities) > 0 || refusal.code == jsonrpc.CodeMethodNotFound):
		return nil // It offers only resources or prompts.
	}
	return &Failure{Reason: "it could not list its tools", Detail: err.Error()}
}
