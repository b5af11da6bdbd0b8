package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func init() { register(newRunCommand) }

func newRunCommand() *cobra.Command {
	var (
		f                           = follower{grants: grants{offerContinues: true}}
		id, conversation, continues string
		payloads, again             []string
	)
	cmd := &cobra.Command{
		Use:     "run FILE|-",
		GroupID: groupPrograms,
		Short:   "Run a TypeScript program and print its result",
		Long: `Run the body of an async TypeScript function, and print its logs and return value.

With --id, the same command again resumes the run, or prints its outcome, and
repeats no effect. Ctrl-C cancels the run. SIGTERM leaves it to be resumed.

If a program fails after an effect, correct it and run it with --continues. Its
calls that ran then return their results, and do not run again.`,
		Example: `  echo 'return 6 * 7' | fabric run -
  fabric run report.ts --mcp mcp.json --payload month=2025-06 --payload rows=@rows.csv
  fabric run refund.ts --mcp mcp.json --id refund-17 --require-approval shop_refund
  fabric run refund.ts --mcp mcp.json --id refund-17b --continues refund-17`,
		Args: oneArgument(`a program's file or "-"`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("id") {
				id = rand.Text()
			}
			if err := wire.CheckID("run ID", id); err != nil {
				return err
			}
			if conversation != "" {
				if err := wire.CheckID("conversation ID", conversation); err != nil {
					return err
				}
			} else if f.grants.guard {
				return errors.New("--guard needs a --conversation, whose earlier runs it watches")
			}
			if continues == id {
				return errors.New("a run cannot continue itself; give another --id, or none")
			}
			in := &inputs{cmd: cmd}
			// In the background, since Ctrl-C does not interrupt a read from the terminal.
			program, err := background(func() (host.Program, error) { return in.submission(id, args[0], payloads) })(cmd.Context())
			if err != nil {
				return err
			}
			program.Conversation, program.Continues, program.Again = conversation, continues, cleanNames(again)
			s, err := openSession(cmd, &f.target, &f.grants)
			if err != nil {
				return err
			}
			defer s.close()
			// An empty program needs no server, where empty code would wait for all.
			if _, err := f.grant(cmd, s, cmp.Or(program.Code, ";")); err != nil {
				return err
			}
			return f.follow(cmd, s, in.stdinUsed, func(ctx context.Context, options ...host.RunOption) (host.Result, error) {
				return s.host.Run(ctx, program, options...), nil
			})
		},
	}
	cmd.Flags().StringVar(&id, "id", "", "the run's `ID` (default: a random one)")
	cmd.Flags().StringArrayVar(&payloads, "payload", nil, "give the program π.KEY, as `KEY=VALUE` or KEY=@FILE; may be repeated")
	cmd.Flags().StringVar(&conversation, "conversation", "", "the `ID` of the conversation that the run belongs to")
	cmd.Flags().StringVar(&continues, "continues", "", "take over from the ended run with this `ID`, and repeat none of its effects")
	cmd.Flags().StringSliceVar(&again, "again", nil, "let the tools with these `names` repeat their effects, despite --continues and --guard")
	f.grants.addFlags(cmd)
	f.addFlags(cmd)
	return cmd
}
