package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/fabricfleet/fabric/host"
)

const (
	maxTurns  = 20
	maxTokens = 8192
)

// agent is a model whose only tool runs programs.
type agent struct {
	client anthropic.Client
	model  anthropic.Model
	fabric *host.Host
}

// answer talks to the model until it stops sending programs.
func (a *agent) answer(ctx context.Context, task string) (string, error) {
	definition := a.fabric.Definition()
	tool := anthropic.ToolParam{Name: definition.Name, Description: anthropic.String(definition.Description)}
	if err := json.Unmarshal(definition.InputSchema, &tool.InputSchema); err != nil {
		return "", err
	}
	request := anthropic.MessageNewParams{
		Model:     a.model,
		MaxTokens: maxTokens,
		// The section is the same bytes for the same tools, so it can be cached.
		System:   []anthropic.TextBlockParam{{Text: a.fabric.Section(), CacheControl: anthropic.NewCacheControlEphemeralParam()}},
		Tools:    []anthropic.ToolUnionParam{{OfTool: &tool}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(task))},
	}

	for range maxTurns {
		reply, err := a.client.Messages.New(ctx, request)
		if err != nil {
			return "", err
		}
		if reply.StopReason == anthropic.StopReasonMaxTokens { // Half a program must not run.
			return "", fmt.Errorf("the model's reply was cut off at %d tokens", maxTokens)
		}
		var text strings.Builder
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				text.WriteString(block.Text)
			case anthropic.ToolUseBlock:
				results = append(results, a.run(ctx, block))
			}
		}
		if len(results) == 0 {
			return text.String(), nil
		}
		request.Messages = append(request.Messages, reply.ToParam(), anthropic.NewUserMessage(results...))
	}
	return "", fmt.Errorf("the model had no answer after %d turns", maxTurns)
}

func (a *agent) run(ctx context.Context, use anthropic.ToolUseBlock) anthropic.ContentBlockParamUnion {
	program, err := host.ParseInput(use.Input)
	if err != nil {
		return anthropic.NewToolResultBlock(use.ID, err.Error(), true)
	}
	// An agent that saves its conversation and restarts gets here again with the
	// same ID, and so resumes the run instead of repeating its effects.
	program.ID = use.ID
	result := a.fabric.Run(ctx, program)

	block := anthropic.NewToolResultBlock(use.ID, result.Text, result.IsError())
	for _, image := range result.Images {
		picture := anthropic.NewImageBlockBase64(image.MimeType, base64.StdEncoding.EncodeToString(image.Data))
		block.OfToolResult.Content = append(block.OfToolResult.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: picture.OfImage})
	}
	return block
}
