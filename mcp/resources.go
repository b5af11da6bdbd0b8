package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
	"github.com/fabricfleet/fabric/internal/transport/mcpclient"
)

// A server with resources gets two more tools, so that a program can follow
// the links in results. The server's own tools of these names come first.
var (
	resourceListing = []json.RawMessage{
		json.RawMessage(`{"name":"list_resources","description":"List one page of this server's resources.","annotations":{"readOnlyHint":true},` +
			`"inputSchema":{"type":"object","properties":{"cursor":{"type":"string","description":"The nextCursor of the page before."}}},` +
			`"outputSchema":{"type":"object","required":["resources"],"properties":{"nextCursor":{"type":"string"},"resources":{"type":"array","items":` +
			`{"type":"object","required":["uri","name"],"properties":{"uri":{"type":"string"},"name":{"type":"string"},"description":{"type":"string"},"mimeType":{"type":"string"}}}}}}}`),
		json.RawMessage(`{"name":"read_resource","description":"Read one of this server's resources by its URI.","annotations":{"readOnlyHint":true},` +
			`"inputSchema":{"type":"object","required":["uri"],"properties":{"uri":{"type":"string"}}}}`),
	}
	resourceRequests = map[string]request{"list_resources": listResources, "read_resource": readResource}
)

func listResources(ctx context.Context, session *mcpclient.Session, call host.Call) (json.RawMessage, error) {
	var args struct{ Cursor string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	page, err := session.ListResources(ctx, args.Cursor)
	if err != nil {
		return nil, err
	}
	return plainjson.Marshal(toolResult{StructuredContent: page})
}

func readResource(ctx context.Context, session *mcpclient.Session, call host.Call) (json.RawMessage, error) {
	var args struct{ URI string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	raw, err := session.ReadResource(ctx, args.URI)
	if err != nil {
		return nil, err
	}
	var read struct{ Contents []resource }
	if json.Unmarshal(raw, &read) != nil {
		return nil, errors.New("the server's answer is not an MCP resource")
	}
	var result toolResult
	for _, content := range read.Contents {
		result.Content = append(result.Content, block{Type: "resource", Resource: content})
	}
	return plainjson.Marshal(result)
}
