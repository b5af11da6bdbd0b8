package mcp

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// inputSchema is the host's, with timeoutMs if the gateway grants more time.
func (g *Gateway) inputSchema() json.RawMessage {
	given := g.host.Definition().InputSchema
	if g.options.MaxTimeout <= 0 {
		return given
	}
	var schema struct {
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	}
	_ = json.Unmarshal(given, &schema) // It is the host's own.
	// A map would reorder the properties.
	schema.Properties = slices.Concat(schema.Properties[:len(schema.Properties)-1], fmt.Appendf(nil,
		`,"timeoutMs":{"type":"integer","minimum":1,"maximum":%d,"description":"Set this if the program and its calls may need more than the usual time."}}`,
		g.options.MaxTimeout.Milliseconds()))
	return plainjson.MustMarshal(schema)
}

// parseInput returns an error that is fit for the model.
func (g *Gateway) parseInput(input json.RawMessage) (host.Program, error) {
	program, err := host.ParseInput(input)
	limit := g.options.MaxTimeout.Milliseconds()
	if err != nil || limit <= 0 {
		return program, err
	}
	var asked struct {
		TimeoutMS *float64 `json:"timeoutMs"`
	}
	err = json.Unmarshal(input, &asked)
	if err == nil && asked.TimeoutMS == nil {
		return program, nil
	}
	if err != nil || *asked.TimeoutMS < 1 || *asked.TimeoutMS > float64(limit) {
		return program, fmt.Errorf(`"timeoutMs" must be a number from 1 to %d, which is all that this gateway grants; the program did not run`, limit)
	}
	program.Timeout = time.Duration(math.Ceil(*asked.TimeoutMS)) * time.Millisecond
	return program, nil
}
