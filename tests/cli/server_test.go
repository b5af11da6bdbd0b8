package cli_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const ledgerFile = "ledger"

type ledgerArgs struct {
	ID    string `json:"id"`
	Until string `json:"until,omitempty"`
}

type dumpArgs struct {
	Bytes int `json:"bytes"`
}

// serveLedger is the MCP server that the package comment describes.
func serveLedger() {
	server := mcp.NewServer(&mcp.Implementation{Name: "ledger", Version: "1"}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	object := map[string]any{"type": "object"}

	server.AddTool(&mcp.Tool{Name: "echo", Description: "Return the arguments.", Annotations: readOnly, InputSchema: object, OutputSchema: object},
		func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := textResult(string(request.Params.Arguments))
			result.StructuredContent = request.Params.Arguments
			return result, nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "dump", Description: "Return that many bytes.", Annotations: readOnly},
		func(_ context.Context, _ *mcp.CallToolRequest, args dumpArgs) (*mcp.CallToolResult, any, error) {
			return textResult(strings.Repeat("x", args.Bytes)), nil, nil
		})
	mcp.AddTool(server, &mcp.Tool{Name: "fail", Description: "Always fail.", Annotations: readOnly},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, errors.New("quota exceeded")
		})
	mcp.AddTool(server, &mcp.Tool{Name: "read", Description: "Read a record.", Annotations: readOnly}, recorded("read", "read"))
	mcp.AddTool(server, &mcp.Tool{Name: "pay", Description: "Charge a customer."}, recorded("pay", "paid"))

	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // It ends with its client, however that goes.
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func recorded(verb, key string) mcp.ToolHandlerFor[ledgerArgs, map[string]string] {
	return func(ctx context.Context, _ *mcp.CallToolRequest, args ledgerArgs) (*mcp.CallToolResult, map[string]string, error) {
		record(verb, args.ID)
		for args.Until != "" {
			if _, err := os.Stat(args.Until); err == nil {
				break
			}
			select {
			case <-time.After(pollInterval):
			case <-ctx.Done():
				record("stopped", args.ID)
				return nil, nil, ctx.Err()
			}
		}
		return nil, map[string]string{key: args.ID}, nil
	}
}

func record(verb, id string) {
	ledger, err := os.OpenFile(ledgerFile, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		log.Fatal(err)
	}
	_, err = fmt.Fprintln(ledger, verb, id)
	if err := errors.Join(err, ledger.Close()); err != nil {
		log.Fatal(err)
	}
}
