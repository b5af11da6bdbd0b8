package wire

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
)

// Section asks what a model should be told of a catalog, and stores nothing. Its
// fields are those of the Submits that will follow. The reply is a Prompt.
type Section struct {
	Catalog  json.RawMessage `json:"catalog,omitempty"`
	Settings events.Settings `json:"settings,omitzero"`
	Policy   events.Policy   `json:"policy,omitzero"`
	// TokenBudget is the room for the tools' declarations.
	TokenBudget int `json:"tokenBudget,omitempty"`
}

// Prompt is the section for a model's system prompt, and the tool that runs programs.
type Prompt struct {
	Section string         `json:"section"`
	Tool    ToolDefinition `json:"tool"`
	Refusal
}

// ToolDefinition is a tool as a model's provider takes it.
type ToolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
}
