package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/mcp"
	"github.com/fabricfleet/fabric/section"
)

func init() { register(newServersCommand) }

type serverReport struct {
	Name   string       `json:"name"`
	State  string       `json:"state"`
	Reason string       `json:"reason,omitempty"`
	Detail string       `json:"detail,omitempty"`
	Tools  []toolReport `json:"tools"`
}

type toolReport struct {
	Name          string   `json:"name"`
	Hidden        bool     `json:"hidden,omitempty"`
	Effect        bool     `json:"effect,omitempty"`
	ReadAhead     bool     `json:"readAhead,omitempty"`
	NeedsApproval bool     `json:"needsApproval,omitempty"`
	Deferred      bool     `json:"deferred,omitempty"`
	OverBudget    bool     `json:"overBudget,omitempty"`
	Caps          []string `json:"caps,omitempty"`
}

func newServersCommand() *cobra.Command {
	var (
		t target
		g grants
	)
	cmd := &cobra.Command{
		Use:     "servers",
		GroupID: groupPrograms,
		Short:   "Show each MCP server's state and tools",
		Long: `Start the config's MCP servers, and show the state of each, why it failed, and which
of its tools are effects, hidden, capped or held for approval. It calls no tool, and needs
no node. It exits with 1 if a server failed or needs a login.`,
		Example: "  fabric servers --mcp mcp.json\n  fabric servers --mcp mcp.json --require-approval 'shop_*' --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := g.require()
			if err != nil {
				return err
			}
			if err := g.checkLimits(); err != nil {
				return err
			}
			options := g.options(cmd)
			options.Logger = slog.New(unreported{options.Logger.Handler()})
			g.servers = mcp.Start(config, options)
			defer g.servers.Close()
			if err := g.servers.Wait(cmd.Context(), ""); err != nil {
				return err
			}
			undeclared, err := g.overBudget()
			if err != nil {
				return err
			}
			reports := g.report(undeclared)
			if t.json {
				err = printJSON(cmd, map[string]any{"servers": reports})
			} else {
				err = printText(cmd, formatServers(reports))
			}
			if err = cmp.Or(err, g.servers.CheckCaps(), g.misnamedApproval()); err != nil {
				return err
			}
			if down := g.servers.Unlisted(); down != nil {
				return failure(fmt.Errorf("these servers are unavailable: %s", terminal.Line(strings.Join(down, ", "))))
			}
			return nil
		},
	}
	t.addIgnoredFlags(cmd)
	g.addToolFlags(cmd)
	g.addBudgetFlag(cmd)
	return cmd
}

// unreported drops the warnings that the report repeats, which are those with a reason.
type unreported struct{ slog.Handler }

func (h unreported) Handle(ctx context.Context, record slog.Record) error {
	for attribute := range record.Attrs {
		if attribute.Key == "reason" {
			return nil
		}
	}
	return h.Handler.Handle(ctx, record)
}

func (h unreported) WithAttrs(attributes []slog.Attr) slog.Handler {
	return unreported{h.Handler.WithAttrs(attributes)}
}

// overBudget holds the granted tools that the section has no room to declare.
func (g *grants) overBudget() (map[string]bool, error) {
	var tools []section.Tool
	for _, tool := range g.servers.Tools() {
		if g.tools == nil || slices.Contains(cleanNames(g.tools), tool.Name) {
			tools = append(tools, section.Tool{
				Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema, OutputSchema: tool.OutputSchema,
				Deferred: tool.Deferred, Pinned: tool.Pinned,
			})
		}
	}
	catalog, err := section.NewCatalog(tools, nil)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, name := range catalog.OverBudget(g.limits.SectionTokenBudget) {
		names[name] = true
	}
	return names, nil
}

func (g *grants) report(overBudget map[string]bool) []serverReport {
	reports := []serverReport{}
	held := matchTools(cleanNames(g.requireApproval)...)
	for _, server := range g.servers.Status() {
		report := serverReport{server.Name, server.State, server.Reason, server.Detail, []toolReport{}}
		for _, tool := range server.Tools {
			if g.tools != nil && !slices.Contains(cleanNames(g.tools), tool.Name) {
				server.Hidden = append(slices.Clip(server.Hidden), tool.Name)
				continue
			}
			var caps []string
			for _, c := range tool.Caps {
				caps = append(caps, c.String())
			}
			report.Tools = append(report.Tools, toolReport{
				Name: tool.Name, Effect: !tool.Repeatable, ReadAhead: tool.ReadAhead,
				NeedsApproval: tool.NeedsApproval || held(tool.Name), Deferred: tool.Deferred, OverBudget: overBudget[tool.Name], Caps: caps,
			})
		}
		for _, name := range server.Hidden {
			report.Tools = append(report.Tools, toolReport{Name: name, Hidden: true})
		}
		reports = append(reports, report)
	}
	return reports
}

func formatServers(reports []serverReport) string {
	if len(reports) == 0 {
		return "The config lists no servers."
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, server := range reports {
		fmt.Fprintf(table, "%s: %s\n", terminal.Line(server.Name), server.State)
		for line := range strings.Lines(strings.TrimSpace(server.Reason + "\n" + server.Detail)) {
			fmt.Fprintf(table, "  %s\n", terminal.Line(strings.TrimRight(line, "\r\n")))
		}
		for _, tool := range server.Tools {
			fmt.Fprintf(table, "  %s\t%s\n", terminal.Line(tool.Name), tool.marks())
		}
	}
	_ = table.Flush() // It writes to memory.
	return strings.TrimSuffix(text.String(), "\n")
}

func (t toolReport) marks() string {
	marks := "repeatable"
	switch {
	case t.Hidden:
		return "hidden"
	case t.Effect:
		marks = "effect"
	case t.ReadAhead:
		marks = "read ahead"
	}
	if t.NeedsApproval {
		marks += ", needs approval"
	}
	if t.Deferred {
		marks += ", deferred"
	}
	if t.OverBudget {
		marks += ", over the token budget"
	}
	for _, c := range t.Caps {
		marks += "; " + terminal.Line(c)
	}
	return marks
}
