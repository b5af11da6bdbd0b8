// Package snippets holds the manual's Go blocks, with what they need to compile.
package snippets

import (
	"context"
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/mcp"
)

import "github.com/fabricfleet/fabric/forensics/replaytest"

var (
	ctx                                            context.Context
	conn                                           *nats.Conn
	arguments                                      []byte
	url, user, runID, conversationID, fixedProgram string
	cents                                          map[string]int
	askSomeone                                     func(context.Context, any) bool
)

type item struct {
	SKU string `json:"sku" jsonschema:"the item's stock number"`
}

func price(ctx context.Context, in item) (int, error) { return cents[in.SKU], nil }

func aHost() (host.Result, error) {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	h, err := host.New(conn, host.Config{
		Tools: []host.Tool{host.Func("price", "Gives an item's price in cents.", price, host.Repeatable())},
	})
	defer h.Close()

	// Give the model h.Definition() as a tool, and h.Section() in its system prompt. When it calls the tool:
	program, err := host.ParseInput(arguments)
	program.ID, program.Conversation = runID, conversationID
	result := h.Run(ctx, program)
	// Answer the model with result.Text and result.Images, as an error if result.IsError().
	return result, err
}

var _ host.Hook = guard

func guard(ctx context.Context, call host.Call) error {
	switch {
	case call.Effect && call.Scope["role"] != "editor":
		return host.Refuse("only editors may change things")
	case call.Name == "refund":
		return host.RequireApproval("refunds need a second person")
	}
	return nil
}

func approvals(h *host.Host, program host.Program) host.Result {
	result := h.Run(ctx, program, host.OnWaiting(func(ctx context.Context, waiting host.Result) {
		if askSomeone(ctx, waiting.Pending) {
			h.Approve(ctx, waiting.ID, host.Decision{Calls: waiting.PendingCalls(), By: user})
		}
	}))
	return result
}

func mcpServers() (*host.Host, error) {
	config, err := mcp.LoadConfig("servers.json")
	servers := mcp.Start(config, mcp.Options{Logger: slog.Default()})
	defer servers.Close()
	err = servers.Wait(ctx, "")
	fabric, err := host.New(conn, host.Config{Tools: servers.Tools()})
	return fabric, err
}

func TestRefundsOnce(t *testing.T) {
	replaytest.Verify(t, "testdata/refunds.jsonl")

	trial := replaytest.Try(t, "testdata/refunds.jsonl", fixedProgram)
	if len(trial.Skipped) != 1 {
		t.Errorf("the fix should leave out the second refund, but skips %v", trial.Skipped)
	}
}
