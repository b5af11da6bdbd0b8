// Command server is a small shop's back office, as an MCP server on stdio.
//
// Refunds are kept in memory. If SHOP_LEDGER names a file, each is also
// appended to it as a line, which shows how often an effect really ran.
package main

import (
	"context"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1.0.0"}, nil)
	s := newShop(os.Getenv("SHOP_LEDGER"))

	// Fabric may repeat a read-only tool after a crash. Any other starts at most once.
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "list_customers", Description: "List every customer.", Annotations: readOnly}, s.listCustomers)
	mcp.AddTool(server, &mcp.Tool{Name: "list_orders", Description: "List a customer's orders.", Annotations: readOnly}, s.listOrders)
	mcp.AddTool(server, &mcp.Tool{Name: "track", Description: "Ask the carrier about an order's parcel.", Annotations: readOnly}, s.track)
	mcp.AddTool(server, &mcp.Tool{Name: "refund", Description: "Pay back part or all of an order."}, s.refund)

	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
