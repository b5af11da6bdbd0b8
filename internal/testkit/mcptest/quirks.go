package mcptest

import (
	"cmp"
	"regexp"
	"strings"
)

// Quirk answers in a server's place. It may call usual, with any message and way of sending.
type Quirk func(msg Message, send func(string), usual func(Message, func(string)))

// Quirks are ways in which real servers differ, and yet should work. Each name is also a Mode.
var Quirks = map[string]Quirk{
	"capabilities as lists": rewriting(`"capabilities":.*?}}`, `"capabilities":{"tools":[],"logging":[]}`),
	"no capabilities":       rewriting(`"capabilities":.*?}}`, `"capabilities":[]`),
	"a numeric version":     rewriting(`"version":"1"`, `"version":1.5`),
	"a numeric protocol":    rewriting(`"2025-06-18"`, `1`),
	"protocol 2024-10-07":   rewriting(`2025-06-18`, `2024-10-07`),
	"a future protocol":     rewriting(`2025-06-18`, `2031-01-01`),
	"no server info":        rewriting(`"serverInfo":{.*?}`, `"serverInfo":null`),
	"IDs as strings":        rewriting(`"id":(\d+)}$`, `"id":"$1"}`),
	"IDs as floats":         rewriting(`"id":(\d+)}$`, `"id":$1.0}`),
	"no jsonrpc":            rewriting(`"jsonrpc":"2.0",`, ``),
	"a null error":          rewriting(`"jsonrpc":"2.0"`, `"jsonrpc":"2.0","error":null`),
	"a null last cursor":    rewriting(`("name":"grow".*?\])`, `$1,"nextCursor":null`),
	"an empty last cursor":  rewriting(`("name":"grow".*?\])`, `$1,"nextCursor":""`),
	"an empty cursor between pages": func(msg Message, send func(string), usual func(Message, func(string))) {
		if msg.Params.Cursor != nil {
			msg.Params.Cursor = new(cmp.Or(*msg.Params.Cursor, "3"))
		}
		rewriting(`"nextCursor":"3"`, `"nextCursor":""`)(msg, send, usual)
	},
	"an error for each notice": func(msg Message, send func(string), usual func(Message, func(string))) {
		if msg.ID == nil && send != nil {
			send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"Method not found"}}`)
		}
		usual(msg, send)
	},
	"refuses a newer protocol": func(msg Message, send func(string), usual func(Message, func(string))) {
		if msg.Method == "initialize" && msg.Params.ProtocolVersion != "2024-11-05" {
			send(msg.Error(`{"code":-32602,"message":"Unsupported protocol version","data":{"supported":["2024-11-05"]}}`))
			return
		}
		usual(msg, send)
	},
	"refuses the handshake with -32602": Stateless,
}

// Stateless is a server of protocol 2026-07-28.
func Stateless(msg Message, send func(string), usual func(Message, func(string))) {
	switch {
	case msg.ID != nil && msg.Params.Meta["io.modelcontextprotocol/protocolVersion"] == nil:
		send(msg.Error(`{"code":-32602,"message":"Invalid params: _meta is required"}`))
	case msg.Method == "server/discover":
		send(msg.Result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`))
	default:
		usual(msg, send)
	}
}

func rewriting(pattern, replacement string) Quirk {
	compiled := regexp.MustCompile(pattern)
	return func(msg Message, send func(string), usual func(Message, func(string))) {
		usual(msg, func(line string) { send(compiled.ReplaceAllString(line, replacement)) })
	}
}

// Result returns the response with this result.
func (m Message) Result(result string) string {
	return `{"result":` + result + `,"jsonrpc":"2.0","id":` + string(m.ID) + `}`
}

// Error returns the response with this error.
func (m Message) Error(failure string) string {
	return strings.Replace(m.Result(failure), `"result"`, `"error"`, 1)
}
