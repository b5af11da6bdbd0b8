package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/section"
)

// maxTokenBudget keeps the budget in characters within an int.
const maxTokenBudget = math.MaxInt32 / 8

// renderSection serves the hosts whose language has no SDK to render it.
func (n *Node) renderSection(ctx context.Context, c call) error {
	var request wire.Section
	if err := n.decode(ctx, c, &request); err != nil {
		return err
	}
	defaults := events.DefaultSettings()
	limits := fillLimits(request.Settings.Limits, defaults.Limits)
	options := section.Options{
		ToolName: cmp.Or(request.Settings.ToolName, defaults.ToolName), TokenBudget: request.TokenBudget,
		TimeoutMS: limits.TimeoutMS, MaxResultChars: limits.MaxResultChars,
		OfferContinues: request.Policy.OfferContinues || request.Policy.Guard, MaxWaitMS: request.Policy.MaxWaitMS,
	}
	switch {
	case options.TimeoutMS < 0 || options.MaxResultChars < 0 || options.MaxWaitMS < 0:
		return invalid(errors.New("timeoutMs, maxResultChars and maxWaitMs must not be negative"))
	case options.TokenBudget < 0 || options.TokenBudget > maxTokenBudget:
		return invalid(fmt.Errorf("tokenBudget must be 1 to %d", maxTokenBudget))
	case len(request.Catalog) > maxCatalogBytes:
		return invalid(fmt.Errorf("the catalog has %d bytes, and the limit is %d", len(request.Catalog), maxCatalogBytes))
	case request.Catalog == nil:
		request.Catalog = []byte("{}")
	}
	catalog, err := section.Parse(request.Catalog)
	if err = errors.Join(err, checkToolName(options.ToolName), caps.Check(request.Policy.Caps)); err != nil {
		return invalid(err)
	}
	resolved, err := caps.Resolve(request.Policy.Caps, catalog)
	if err != nil {
		return invalid(err)
	}
	options.CapsNotice = caps.Notice(resolved)
	return n.courier.Respond(c.tenant, c.msg, wire.Prompt{
		Section: catalog.Render(options),
		Tool:    wire.ToolDefinition{Name: options.ToolName, Description: options.ToolDescription(), InputSchema: options.ToolInputSchema()},
	})
}
