package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
)

func init() { register(newAttachCommand) }

func newAttachCommand() *cobra.Command {
	var f follower
	cmd := &cobra.Command{
		Use:     "attach ID",
		GroupID: groupPrograms,
		Short:   "Serve the rest of a run and print its result",
		Long: `Serve the tools of a run that waits or sleeps, or whose command has ended, and print
its result. The program comes from the journal, but the tools run here, so give
the same --mcp, --tools and --require-approval as before.`,
		Example: `  fabric approve refund-17
  fabric attach refund-17 --mcp mcp.json --require-approval shop_refund`,
		Args:              oneArgument("a run's ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openSession(cmd, &f.target, &f.grants)
			if err != nil {
				return err
			}
			defer s.close()
			state, err := s.host.Status(cmd.Context(), args[0])
			if err != nil {
				return requestError(err)
			}
			if state.Status.Ended() {
				return f.report(cmd, state)
			}
			tools, err := f.grant(cmd, s, "")
			if err != nil {
				return err
			}
			if err := f.checkServes(s, tools, state); err != nil {
				return err
			}
			return f.follow(cmd, s, false, func(ctx context.Context, options ...host.RunOption) (host.Result, error) {
				return s.host.Attach(ctx, state.ID, options...)
			})
		},
	}
	f.grants.addToolFlags(cmd)
	f.addFlags(cmd)
	return cmd
}

// checkServes keeps a forgotten flag from failing calls that a person approved.
func (f *follower) checkServes(s *session, tools []host.Tool, state host.Result) error {
	if len(tools) == 0 && (f.grants.tools == nil || len(f.grants.tools) > 0) {
		return errors.Join(append(s.tools.Problems(),
			fmt.Errorf("run %s has not ended, and there are no tools to serve it with; give its --mcp, or --tools= if it calls none", state.ID))...)
	}
	for _, call := range state.Pending {
		if !slices.ContainsFunc(tools, func(tool host.Tool) bool { return tool.Name == call.Name }) {
			return fmt.Errorf("run %s calls %s, which no server here has listed; give the --mcp that it started with", state.ID, call.Name)
		}
	}
	return nil
}
