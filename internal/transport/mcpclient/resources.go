package mcpclient

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// HasResources reports whether the server offers resources.
func (s *Session) HasResources() bool {
	capabilities := s.sdk.InitializeResult().Capabilities
	return capabilities != nil && capabilities.Resources != nil
}

// ListResources returns a ListResourcesResult. Its errors are those of Call.
func (s *Session) ListResources(ctx context.Context, cursor string) (json.RawMessage, error) {
	return s.exchange(ctx, noContent, func(ctx context.Context) error {
		_, err := s.sdk.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		return err
	})
}

// ReadResource returns a ReadResourceResult. Its errors are those of Call.
func (s *Session) ReadResource(ctx context.Context, uri string) (json.RawMessage, error) {
	return s.exchange(ctx, noContent, func(ctx context.Context) error {
		_, err := s.sdk.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		return err
	})
}
