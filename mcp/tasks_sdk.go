package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// The SDK knows nothing of tasks. This file adds them to what it reads and writes.

// taskHeader marks a request that asks for a task, since the SDK drops that parameter.
const taskHeader = "Fabric-Task"

type handleKey struct{}

func (r *reply) MarshalJSON() ([]byte, error) {
	members := maps.Clone(r.members)
	if len(r.Meta) > 0 {
		members["_meta"] = r.Meta
	}
	return plainjson.Marshal(members)
}

func (g *Gateway) addTasks() error {
	g.mcp.AddReceivingMiddleware(g.withTasks)
	for method := range taskMethods {
		// This has the SDK decode the request. withTasks serves it, since it needs the headers.
		err := sdk.AddReceivingCustomMethod(g.mcp, method, func(context.Context, *sdk.ServerSession, *taskParams) (*reply, error) {
			return nil, unknownTask("")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Gateway) withTasks(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch request := request.(type) {
		case *sdk.ServerRequest[*taskParams]:
			if params := request.Params; params != nil {
				call := &sdk.CallToolRequest{Session: request.Session, Extra: request.Extra, Params: &sdk.CallToolParamsRaw{Meta: params.Meta}}
				return g.receive(ctx, call, func(v *visit) (sdk.Result, error) { return v.serveTask(method, params) })
			}
		case *sdk.CallToolRequest:
			if takesTask(request) {
				return callAsTask(ctx, next, method, request)
			}
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *sdk.InitializeResult:
			if result.ProtocolVersion == tasksVersion {
				return withTaskCapability(result), nil
			}
		case *sdk.ListToolsResult:
			if request.(*sdk.ListToolsRequest).ProtocolVersion() == tasksVersion {
				return withTaskSupport(result), nil
			}
		}
		return result, nil
	}
}

func takesTask(request *sdk.CallToolRequest) bool {
	if request.ProtocolVersion() < statelessVersion {
		return request.ProtocolVersion() == tasksVersion && headerOf(request, taskHeader) != ""
	}
	capabilities := request.ClientCapabilities()
	return capabilities != nil && capabilities.Extensions[tasksExtension] != nil
}

// callAsTask gives the tool's handler a reply to fill, since it can return only a tool's result.
func callAsTask(ctx context.Context, next sdk.MethodHandler, method string, request *sdk.CallToolRequest) (sdk.Result, error) {
	handle := &reply{}
	result, err := next(context.WithValue(ctx, handleKey{}, handle), method, request)
	switch {
	case handle.members != nil:
		return handle, nil
	case err != nil || request.ProtocolVersion() >= statelessVersion:
		return result, err
	}
	// No run came of it, and a client that asked for a task takes no other result.
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: result.(*sdk.CallToolResult).Content[0].(*sdk.TextContent).Text}
}

func withTaskCapability(result *sdk.InitializeResult) sdk.Result {
	type capabilities struct {
		*sdk.ServerCapabilities
		Tasks json.RawMessage `json:"tasks"`
	}
	return &struct {
		*sdk.InitializeResult
		Capabilities capabilities `json:"capabilities"`
	}{result, capabilities{result.Capabilities, json.RawMessage(`{"cancel":{},"requests":{"tools":{"call":{}}}}`)}}
}

func withTaskSupport(result *sdk.ListToolsResult) sdk.Result {
	type tool struct {
		*sdk.Tool
		Execution json.RawMessage `json:"execution"`
	}
	tools := make([]tool, len(result.Tools))
	for i, listed := range result.Tools {
		tools[i] = tool{listed, json.RawMessage(`{"taskSupport":"optional"}`)}
	}
	return &struct {
		*sdk.ListToolsResult
		Tools []tool `json:"tools"`
	}{result, tools}
}

func asksForTask(params []byte) bool {
	var fields struct{ Task *struct{} }
	return json.Unmarshal(params, &fields) == nil && fields.Task != nil
}

// markTaskPost sets taskHeader as the body says. The SDK refuses a body that is too long or cut off.
func markTaskPost(r *http.Request) {
	r.Header.Del(taskHeader)
	if r.Method != http.MethodPost || r.Header.Get("Mcp-Protocol-Version") >= statelessVersion {
		return
	}
	var body bytes.Buffer
	var message struct{ Params json.RawMessage }
	if json.NewDecoder(io.TeeReader(io.LimitReader(r.Body, maxRequestBytes), &body)).Decode(&message) == nil && asksForTask(message.Params) {
		r.Header.Set(taskHeader, "1")
	}
	r.Body = io.NopCloser(io.MultiReader(&body, r.Body))
}

// taskMarker is markTaskPost for a stream.
type taskMarker struct{ sdk.Transport }

type taskMarkingConnection struct{ sdk.Connection }

func (t taskMarker) Connect(ctx context.Context) (sdk.Connection, error) {
	connection, err := t.Transport.Connect(ctx)
	return taskMarkingConnection{connection}, err
}

func (c taskMarkingConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" && asksForTask(request.Params) {
		request.Extra = &sdk.RequestExtra{Header: http.Header{taskHeader: {"1"}}}
	}
	return message, err
}
