package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
)

const (
	// maxSends bounds how often one call is tried, since it may be what kills the server.
	maxSends         = 3
	maxToolNameBytes = 200
)

// listedTool is a tool as its server describes it.
type listedTool struct {
	Name, Title, Description  string
	InputSchema, OutputSchema json.RawMessage
	Annotations               struct{ ReadOnlyHint, IdempotentHint bool }
}

// request is one try of a call.
type request func(context.Context, *mcpclient.Session, host.Call) (json.RawMessage, error)

// adopt makes a server's listing the state's tools.
func (s *server) adopt(state *serverState, listing []json.RawMessage) {
	if state.session.HasResources() {
		listing = slices.Concat(listing, resourceListing)
	}
	if state.listed && reflect.DeepEqual(state.listing, listing) {
		return
	}
	state.listed, state.listing, state.tools, state.hidden, state.byName = true, listing, nil, nil, map[string]host.Tool{}
	var names []string
	for i, raw := range listing {
		var listed listedTool
		_ = json.Unmarshal(raw, &listed) // A field of the wrong type is left empty, and the rest are read.
		name := s.name + "_" + listed.Name
		if listed.Name == "" || len(name) > maxToolNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
			s.log.Warn("an MCP tool has no usable name, and is left out", "position", i+1)
			continue
		}
		spellings := []string{listed.Name, name, notIdentifier.ReplaceAllString(name, "_")}
		names = append(names, spellings...)
		verdict := s.policy.verdict(s.name, listed.Name)
		if verdict == deny || s.policy.hidden.has(spellings...) {
			state.hidden = append(state.hidden, name)
			continue
		}
		if _, taken := state.byName[name]; taken {
			continue
		}
		send, builtIn := callTool(listed.Name), state.session.HasResources() && i >= len(listing)-len(resourceListing)
		if builtIn {
			send = resourceRequests[listed.Name]
		}
		effect, readAhead := s.policy.effect.has(spellings...), s.policy.readAhead.has(spellings...)
		tool := host.Tool{
			Name:          name,
			Description:   cmp.Or(listed.Description, listed.Title),
			InputSchema:   optionalDefaults(objectOrNil(listed.InputSchema)),
			OutputSchema:  objectOrNil(listed.OutputSchema),
			Repeatable:    (listed.Annotations.ReadOnlyHint || readAhead || s.policy.repeatable.has(spellings...)) && !effect,
			Idempotent:    listed.Annotations.IdempotentHint && !effect,
			Deferred:      builtIn || s.policy.deferred.has(spellings...),
			Caps:          s.capsOn(name),
			Pinned:        s.policy.pinned.has(spellings...),
			NeedsApproval: verdict == ask || s.policy.approval.has(spellings...),
		}
		tool.ReadAhead = readAhead && !effect && !tool.NeedsApproval
		tool.Run = s.handler(tool, send)
		state.tools, state.byName[name] = append(state.tools, tool), tool
	}
	s.checkNames(state, names)
}

// checkNames warns of names in the config that no tool has. A misspelt name
// must not let its tool run unapproved, so it holds every effect of the server.
func (s *server) checkNames(state *serverState, names []string) {
	p := &s.policy
	for _, name := range slices.Concat(p.repeatable, p.readAhead, p.effect, p.deferred, p.pinned, p.hidden).unmatched(names) {
		s.log.Warn("the MCP config names a tool that the server does not have", "tool", name)
	}
	if missing := p.approval.unmatched(names); missing != nil {
		s.log.Warn("requireApproval names a tool that the server does not have, so all its effects need approval", "tool", missing[0])
		for i, tool := range state.tools {
			state.tools[i].NeedsApproval = tool.NeedsApproval || !tool.Repeatable
		}
	}
}

func objectOrNil(value json.RawMessage) json.RawMessage {
	if len(value) == 0 || value[0] != '{' {
		return nil
	}
	return value
}

func callTool(name string) request {
	return func(ctx context.Context, session *mcpclient.Session, call host.Call) (json.RawMessage, error) {
		return session.Call(ctx, mcpclient.ToolCall{Name: name, Args: call.Args, Key: call.Key, Effect: call.Effect})
	}
}

func (s *server) handler(tool host.Tool, send request) host.Handler {
	return func(ctx context.Context, call host.Call) (host.Output, error) {
		result, err := s.deliver(ctx, tool, call, send)
		if mcpclient.Unreadable(err) {
			err = ranBut(call, err.Error())
		}
		if err != nil {
			return host.Output{}, err
		}
		return convertResult(result, tool.OutputSchema != nil, call)
	}
}

// deliver gets a call to the server. It tries again only if the call never
// arrived or is repeatable.
func (s *server) deliver(ctx context.Context, tool host.Tool, call host.Call, send request) (json.RawMessage, error) {
	call.Effect = call.Effect || !tool.Repeatable
	for sends := 1; ; sends++ {
		state, err := s.connected(ctx)
		if err != nil {
			return nil, err
		}
		switch current, listed := state.byName[tool.Name]; {
		case !listed:
			return nil, fmt.Errorf("MCP server %q no longer has the tool %s", s.name, tool.Name)
		case tool.Repeatable && !current.Repeatable:
			return nil, fmt.Errorf("the tool %s is no longer read-only; run the program again", tool.Name)
		}
		result, err := send(ctx, state.session, call)
		var lost *mcpclient.LostError
		if !errors.As(err, &lost) {
			return result, err
		}
		if lost.Spent {
			state.session.Abandon()
		}
		switch {
		case lost.Sent && call.Effect:
			if ctx.Err() == nil {
				s.log.Warn("an MCP server did not answer an effect, which may have run", "tool", tool.Name, "reason", state.session.Explain(lost).Reason)
			}
			return nil, withWords(fmt.Errorf("MCP server %q did not answer: %w", s.name, host.ErrInterrupted), lost)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case sends == maxSends || !lost.Spent && !lost.Sent || call.Effect && !lost.Unstarted:
			return nil, withWords(s.unavailable(state.session.Explain(lost)), lost)
		case !lost.Spent:
			pause(ctx, minRestartDelay, nil)
		}
	}
}

func withWords(err error, lost *mcpclient.LostError) error {
	if words := lost.Words(); words != "" {
		return fmt.Errorf("%w. It said: %s", err, words)
	}
	return err
}
