package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// These find the parts of a result that the program's value leaves out. Most
// servers say one thing twice, as text and as structure, and that is no rest.

var knownMembers = []string{"content", "structuredcontent", "iserror", "resulttype"}

// unknownMembers returns what a result has beyond MCP's own members, and a _meta that has more than MCP's own keys.
func unknownMembers(result json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(result, &members) != nil || members == nil {
		return map[string]json.RawMessage{}
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return slices.Contains(knownMembers, strings.ToLower(name)) })
	var meta map[string]json.RawMessage
	_ = json.Unmarshal(members["_meta"], &meta) // MCP has it as an object.
	maps.DeleteFunc(meta, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "io.modelcontextprotocol/") })
	if len(meta) == 0 {
		delete(members, "_meta")
	}
	return members
}

// blocksAt returns some of a result's content blocks, as they were sent.
func blocksAt(result json.RawMessage, positions []int) json.RawMessage {
	var sent struct{ Content []json.RawMessage }
	_ = json.Unmarshal(result, &sent) // It has been read once.
	blocks := make([]json.RawMessage, len(positions))
	for i, position := range positions {
		blocks[i] = sent.Content[position]
	}
	return plainjson.MustMarshal(blocks)
}

func sameJSON(text, structure []byte) bool {
	if bytes.Equal(text, structure) {
		return true
	}
	return json.Valid(text) && spelling(decoded(text)) == spelling(decoded(structure))
}

// onlyRepeats reports whether each text is the structure, one of its members, or an item of such a member.
func onlyRepeats(texts []string, structure json.RawMessage) bool {
	if len(texts) == 0 || len(texts) == 1 && sameJSON([]byte(texts[0]), structure) {
		return true
	}
	whole := decoded(structure)
	parts := map[string]bool{`""`: true, spelling(whole): true}
	members, _ := whole.(map[string]any)
	for _, member := range members {
		items, _ := member.([]any)
		for _, part := range append(items, member) {
			parts[spelling(part)] = true
		}
	}
	return !slices.ContainsFunc(texts, func(text string) bool {
		return !parts[spelling(text)] && (!json.Valid([]byte(text)) || !parts[spelling(decoded([]byte(text)))])
	})
}

// decoded takes valid JSON, and keeps the digits of its numbers.
func decoded(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// spelling is the same for equal values, whatever the order of their keys.
func spelling(value any) string { return string(plainjson.MustMarshal(value)) }
