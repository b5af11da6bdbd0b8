package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/spell"
	"github.com/fabricfleet/fabric/mcp"
)

// grants holds the flags that say what a program may call and use up.
type grants struct {
	serverConfig
	tools           []string
	requireApproval []string
	limits          host.Limits
	guard           bool
	maxWait         time.Duration
	// offerContinues is set by a command that takes continuations.
	offerContinues bool
	// servers is set by startServers.
	servers *mcp.Servers
}

func (g *grants) addFlags(cmd *cobra.Command) {
	g.addToolFlags(cmd)
	flags, limits := cmd.Flags(), &g.limits
	flags.DurationVar(&limits.Timeout, "timeout", limits.Timeout, "time for a run, counting its calls but not its waits for approval")
	flags.Int64Var(&limits.MemoryLimitBytes, "memory-limit", limits.MemoryLimitBytes, "cap on the program's heap, in `bytes`")
	flags.IntVar(&limits.MaxLogChars, "max-log-chars", limits.MaxLogChars, "cap on the log lines")
	flags.IntVar(&limits.MaxResultChars, "max-result-chars", limits.MaxResultChars, "cap on the result text, logs included")
	flags.IntVar(&limits.MaxArgumentBytes, "max-argument-bytes", limits.MaxArgumentBytes, "cap on one call's JSON arguments")
	flags.BoolVar(&g.guard, "guard", false, "stop a program before it repeats an effect of a failed run of its conversation")
	flags.Var((*nodeDuration)(&g.maxWait), "max-wait", "let a program sleep or wait for events this long in all, such as 90m or 30d")
}

// addToolFlags leaves out the limits, which a run keeps from its submission.
func (g *grants) addToolFlags(cmd *cobra.Command) {
	g.limits = *host.DefaultLimits()
	flags := cmd.Flags()
	g.serverConfig.addFlags(cmd, "grant the tools of the MCP servers in this config `file`")
	flags.StringSliceVar(&g.tools, "tools", nil, "grant only the tools with these `names`; empty grants none")
	flags.StringSliceVar(&g.requireApproval, "require-approval", nil, "hold calls to the tools with these `names` for approval; * matches any text")
	_ = flags.SetAnnotation("tools", annotationEmptyCounts, []string{"true"})
}

// addBudgetFlag is for commands that render the prompt section.
func (g *grants) addBudgetFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&g.limits.SectionTokenBudget, "token-budget", g.limits.SectionTokenBudget, "room for tool declarations, at 4 characters a token")
}

// hostConfig returns a Config that has no tools yet.
func (g *grants) hostConfig(cmd *cobra.Command, tenant string) (host.Config, error) {
	if err := g.checkLimits(); err != nil {
		return host.Config{}, err
	}
	config := hostConfig(cmd, tenant)
	config.Limits, config.Guard, config.MaxWait = &g.limits, g.guard, g.maxWait
	config.OfferContinues = g.offerContinues
	if g.tools != nil {
		config.Allowlist = cleanNames(g.tools)
	}
	if names := cleanNames(g.requireApproval); len(names) > 0 {
		held := matchTools(names...)
		config.Hooks = []host.Hook{func(_ context.Context, call host.Call) error {
			if held(call.Name) {
				return host.RequireApproval("")
			}
			if !call.Effect {
				return nil
			}
			// A gateway takes programs before every server has listed its tools.
			if err := g.misnamedApproval(); err != nil {
				return host.RequireApproval(err.Error() + ". Until that is mended, every effect needs approval.")
			}
			return nil
		}}
	}
	return config, nil
}

// misnamedApproval fails if --require-approval names a tool that no server has
// listed, and that cannot belong to a server that has yet to.
func (g *grants) misnamedApproval() error {
	unlisted := g.servers.Unlisted()
	tools := g.servers.Tools()
	for _, name := range cleanNames(g.requireApproval) {
		start, _, wild := strings.Cut(name, "*")
		start = spell.Identifier(start)
		awaited := slices.ContainsFunc(unlisted, func(server string) bool {
			prefix := spell.Identifier(server + "_")
			return strings.HasPrefix(start, prefix) || wild && strings.HasPrefix(prefix, start)
		})
		if !awaited && !namesATool(tools, name) {
			return noSuchTool(tools, name)
		}
	}
	return nil
}

func namesATool(tools []host.Tool, name string) bool {
	held := matchTools(name)
	return name == "*" || slices.ContainsFunc(tools, func(tool host.Tool) bool { return held(tool.Name) })
}

func noSuchTool(tools []host.Tool, name string) error {
	return fmt.Errorf("--require-approval names %q, but no server has listed such a tool%s", name, suggestTool(tools, name))
}

func hostConfig(cmd *cobra.Command, tenant string) host.Config {
	return host.Config{Name: "host", Tenant: tenant, OnError: func(err error, info host.ErrorInfo) {
		notef(cmd, "%s: run %s: %v", cmd.Root().Name(), info.Run, err)
	}}
}

func (g *grants) checkLimits() error {
	if timeout := g.limits.Timeout; timeout <= 0 || timeout%time.Millisecond != 0 {
		return fmt.Errorf("--timeout must be a positive, whole number of milliseconds, not %s", timeout)
	}
	if g.maxWait%time.Millisecond != 0 {
		return fmt.Errorf("--max-wait must be a whole number of milliseconds, not %s", g.maxWait)
	}
	for _, limit := range []struct {
		flag  string
		value int64
	}{
		{"memory-limit", g.limits.MemoryLimitBytes},
		{"max-log-chars", int64(g.limits.MaxLogChars)},
		{"max-result-chars", int64(g.limits.MaxResultChars)},
		{"max-argument-bytes", int64(g.limits.MaxArgumentBytes)},
		{"token-budget", int64(g.limits.SectionTokenBudget)},
	} {
		if limit.value <= 0 {
			return fmt.Errorf("--%s must be positive, not %d", limit.flag, limit.value)
		}
	}
	return nil
}

// startServers starts the MCP servers, and does not wait for them.
func (g *grants) startServers(cmd *cobra.Command) (*mcp.Servers, error) {
	var config *mcp.Config
	if g.mcpConfig != "" {
		var err error
		if config, err = mcp.LoadConfig(g.mcpConfig); err != nil {
			return nil, err
		}
	}
	g.servers = mcp.Start(config, g.options(cmd))
	return g.servers, nil
}

// awaitTools returns the tools once those that the code needs are listed; for
// empty code, all. It fails if --require-approval or a cap names no tool, since
// a slip there would let calls run unchecked.
func (g *grants) awaitTools(cmd *cobra.Command, servers *mcp.Servers, code string) ([]host.Tool, error) {
	if err := servers.Wait(cmd.Context(), code); err != nil {
		return nil, err
	}
	if err := servers.CheckCaps(); err != nil && code == "" {
		return nil, err
	} else if err != nil { // The closest name may be that of a server that is still starting.
		return g.awaitTools(cmd, servers, "")
	}
	tools := servers.Tools()
	for _, name := range cleanNames(g.requireApproval) {
		switch {
		case namesATool(tools, name):
		case code != "": // It may belong to a server that is still starting.
			return g.awaitTools(cmd, servers, "")
		default:
			return nil, noSuchTool(tools, name)
		}
	}
	for _, name := range cleanNames(g.tools) {
		if !slices.ContainsFunc(tools, func(tool host.Tool) bool { return tool.Name == name }) {
			notef(cmd, "--tools names %q, but no server has listed such a tool%s.", name, suggestTool(tools, name))
		}
	}
	return tools, nil
}

// suggestTool covers the usual slips: no server's name, or another spelling.
func suggestTool(tools []host.Tool, name string) string {
	for _, tool := range tools {
		if strings.HasSuffix(strings.ToLower(spell.Identifier(tool.Name)), strings.ToLower(spell.Identifier(name))) {
			return fmt.Sprintf("; the closest is %q", tool.Name)
		}
	}
	return ""
}

// cleanNames never returns nil, which as an allowlist would grant everything.
func cleanNames(list []string) []string {
	names := []string{}
	for _, name := range list {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// matchTools matches a tool by its name or by the identifier that programs use for it.
func matchTools(patterns ...string) func(tool string) bool {
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd")), `\*`, ".*")
	}
	matcher := regexp.MustCompile("^(?s:" + strings.Join(alternatives, "|") + ")$")
	return func(tool string) bool {
		return matcher.MatchString(tool) || matcher.MatchString(spell.Identifier(tool))
	}
}
