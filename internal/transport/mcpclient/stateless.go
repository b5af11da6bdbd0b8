package mcpclient

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"
)

// statelessVersion is the protocol without a handshake or sessions.
const statelessVersion = "2026-07-28"

var statelessCapabilities = json.RawMessage(`{"extensions":{"io.modelcontextprotocol/tasks":{}}}`)

// introduce adds what the handshake used to say, and the headers by which proxies route a request.
func (s *Session) introduce(out *outgoing, meta map[string]any) {
	meta[sdk.MetaKeyProtocolVersion] = statelessVersion
	meta[sdk.MetaKeyClientInfo] = s.target.Client
	meta[sdk.MetaKeyClientCapabilities] = statelessCapabilities
	if out.header == nil {
		out.header = http.Header{}
	}
	out.header.Set(versionHeader, statelessVersion)
	out.header.Set("Mcp-Method", out.method)
	for _, key := range []string{"name", "uri", "taskId"} {
		if name, ok := out.params[key].(string); ok {
			out.header.Set("Mcp-Name", headerValue(name))
		}
	}
}

type headerSchema struct {
	Header     string `json:"x-mcp-header"`
	Properties map[string]headerSchema
}

// headers repeats the arguments that the tool's schema marks with x-mcp-header.
func (n toolNeeds) headers(args json.RawMessage) http.Header {
	var schema headerSchema
	_ = json.Unmarshal(n.schema, &schema) // What is malformed marks nothing.
	header := http.Header{}
	schema.collect(args, header)
	return header
}

func (s headerSchema) collect(value json.RawMessage, into http.Header) {
	switch {
	case isNull(value) || value[0] == '[':
	case isObject(value):
		var members map[string]json.RawMessage
		if len(s.Properties) > 0 && json.Unmarshal(value, &members) == nil {
			for name, property := range s.Properties {
				property.collect(members[name], into)
			}
		}
	case httpguts.ValidHeaderFieldName(s.Header):
		into.Set("Mcp-Param-"+s.Header, headerValue(textOf(value)))
	}
}

func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if strings.TrimSpace(text) != text || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) ||
		strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}
