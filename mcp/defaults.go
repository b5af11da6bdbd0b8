package mcp

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// optionalDefaults returns an input schema in which no property with a default is
// required. Servers built on zod list those as required, and fill them in themselves.
func optionalDefaults(schema json.RawMessage) json.RawMessage {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if !bytes.Contains(schema, []byte(`"default"`)) || decoder.Decode(&document) != nil || !dropDefaulted(document) {
		return schema
	}
	return plainjson.MustMarshal(document)
}

// dropDefaulted reports whether it changed anything, at any depth.
func dropDefaulted(node any) (changed bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			changed = dropDefaulted(item) || changed
		}
	case map[string]any:
		properties, _ := node["properties"].(map[string]any)
		if required, ok := node["required"].([]any); ok {
			kept := slices.DeleteFunc(required, func(item any) bool {
				name, _ := item.(string)
				property, _ := properties[name].(map[string]any)
				_, defaulted := property["default"]
				return defaulted
			})
			node["required"], changed = kept, len(kept) < len(required)
		}
		for _, child := range node {
			changed = dropDefaulted(child) || changed
		}
	}
	return changed
}
