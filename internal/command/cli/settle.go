package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// maxSettledBytes is the most that a node takes as the result in a verdict.
const maxSettledBytes = 256 << 10

func init() { register(newSettleCommand) }

func newSettleCommand() *cobra.Command {
	var (
		t         target
		given     host.Verdict
		ran       string
		didNotRun bool
	)
	cmd := &cobra.Command{
		Use:     "settle ID --call N (--ran JSON | --did-not-run)",
		GroupID: groupRuns,
		Short:   "Say what became of an effect that may have run",
		Long: `Say what became of an effect that may have run, so that its run can be continued.

Find out first, from the service that the tool calls. "fabric show" gives the
call's number. With --ran, a continuation gets that JSON as the call's result, so
quote a tool's text as a JSON string. With --did-not-run, it makes the call.
The first verdict on a call stands.`,
		Example: `  fabric settle order-17 --call 2 --ran '{"receipt": "r-881"}' --reason "seen in the bank's dashboard"
  fabric settle order-17 --call 2 --did-not-run
  fabric run order.ts --mcp mcp.json --continues order-17`,
		Args:              oneArgument("a run's ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch given.Ran = cmd.Flags().Changed("ran"); {
			case given.Call <= 0:
				return errors.New(`--call must give the number of the call, which "fabric show" lists`)
			case given.Ran:
				given.Value, err = readJSON(cmd, "--ran", ran, maxSettledBytes)
			case !didNotRun:
				return errors.New("give --ran with the call's result, or --did-not-run")
			}
			if err = cmp.Or(err, wire.CheckID("run ID", args[0])); err != nil {
				return err
			}
			s, err := openBareSession(cmd, &t)
			if err != nil {
				return err
			}
			defer s.close()
			given.By = cmp.Or(given.By, userName())
			standing, err := s.host.Settle(cmd.Context(), args[0], given)
			if err != nil {
				return writeError(err, "the verdict may be recorded all the same, and it is safe to give it again")
			}
			line := describeVerdict(standing)
			if t.json {
				err = printJSON(cmd, standing)
			}
			if standing.Ran != given.Ran || given.Ran && string(plainjson.MustMarshal(standing.Value)) != string(plainjson.MustMarshal(given.Value)) {
				return failure(fmt.Errorf("an earlier verdict stands: %s", line))
			}
			if !t.json {
				err = printText(cmd, line)
				notef(cmd, "Once no call is in doubt, finish it by running the same program as a new run with --continues=%s", shellWord(args[0]))
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&given.Call, "call", 0, "the call's `number`")
	flags.StringVar(&ran, "ran", "", "it ran, with this result: `JSON`, or @FILE")
	flags.BoolVar(&didNotRun, "did-not-run", false, "it did not run, and never will")
	flags.StringVar(&given.Reason, "reason", "", "how you know, for the record")
	addByFlag(cmd, &given.By)
	exclusive(cmd, "ran", "did-not-run")
	t.addFlags(cmd)
	return cmd
}

func describeVerdict(v host.Verdict) string {
	line := fmt.Sprintf("call %d did not run, says %s", v.Call, v.By)
	if v.Ran {
		line = fmt.Sprintf("call %d ran with the result %.500s, says %s", v.Call, v.Value, v.By)
	}
	if v.Reason != "" {
		line += ": " + v.Reason
	}
	return terminal.Line(line)
}

// writeError gives the exit code of a request that stores something.
func writeError(err error, ifUnanswered string) error {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return err
	case errors.Is(err, host.ErrUnavailable):
		return failure(fmt.Errorf("%w; %s", err, ifUnanswered))
	}
	return failure(err)
}
