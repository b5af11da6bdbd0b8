// Package section turns a catalog of tools into what a model reads: TypeScript
// declarations, the prompt section, and search results. It does no I/O.
package section

import "encoding/json"

// Tool describes a tool, or one action of a provider.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// Repeatable marks a call that does no harm if it runs twice.
	Repeatable bool `json:"repeatable,omitempty"`
	// Deferred marks a tool that can be called but is not declared in the section.
	Deferred bool `json:"deferred,omitempty"`
}

// Provider is a namespace of actions that a host grants.
type Provider struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Actions     []Tool `json:"actions"`
}
