package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func init() {
	register(func() *cobra.Command {
		return newDecideCommand(true, &cobra.Command{
			Use:   "approve ID",
			Short: "Let a run's waiting calls start",
			Example: `  fabric approve refund-17
  fabric approve refund-17 --call 1,3-5 --reason "checked against the invoices"`,
		})
	})
	register(func() *cobra.Command {
		return newDecideCommand(false, &cobra.Command{
			Use:   "deny ID",
			Short: "Reject a run's waiting calls, with a reason that the program is told",
			Example: `  fabric deny refund-17 --reason "already refunded"
  fabric deny refund-17 --call 2`,
		})
	})
}

// choice is one decision, which may cover many calls.
type choice struct {
	calls   []int
	approve bool
	reason  string
}

func newDecideCommand(approve bool, cmd *cobra.Command) *cobra.Command {
	var (
		t      target
		lists  []string
		by     string
		chosen = choice{approve: approve}
	)
	cmd.GroupID = groupRuns
	cmd.Long = cmd.Short + `.

Without --call it decides every call that is waiting now. The first decision on
a call stands. If no command is serving the run, "fabric attach" finishes it.`
	cmd.Args, cmd.ValidArgsFunction = oneArgument("a run's ID"), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if cmd.Flags().Changed("call") {
			if chosen.calls, err = parseCalls(strings.Join(lists, ",")); err != nil {
				return fmt.Errorf("--call: %w", err)
			}
		}
		s, err := openBareSession(cmd, &t)
		if err != nil {
			return err
		}
		defer s.close()
		before, err := s.host.Status(cmd.Context(), args[0])
		if err != nil {
			return requestError(err)
		}
		if chosen.calls == nil {
			if chosen.calls = before.PendingCalls(); len(chosen.calls) == 0 {
				return failure(fmt.Errorf("run %s has no call that is waiting for approval; its status is %s", before.ID, before.Status))
			}
		}
		result, err := chosen.send(cmd.Context(), s.host, before.ID, by)
		switch {
		case errors.Is(err, nats.ErrPermissionViolation):
			return err
		case errors.Is(err, host.ErrUnavailable):
			return failure(fmt.Errorf("%w; the decision may be recorded all the same, so check with: %s", err, commandLine(cmd, "show", before.ID)))
		case err != nil:
			return failure(err)
		}
		if t.json {
			err = printJSON(cmd, result)
		} else {
			err = printDecisions(cmd, before.Pending, result.Decisions)
			if s.local && !result.Status.Ended() {
				notef(cmd, "Unless a command is serving the run, finish it with its --mcp and --require-approval:\n  %s", commandLine(cmd, "attach", before.ID))
			}
		}
		return cmp.Or(err, chosen.checkStands(result))
	}
	cmd.Flags().StringArrayVar(&lists, "call", nil, "decide only the calls with these `numbers`, as in 1,3-5")
	cmd.Flags().StringVar(&chosen.reason, "reason", "", "why, for the journal")
	addByFlag(cmd, &by)
	t.addFlags(cmd)
	return cmd
}

func addByFlag(cmd *cobra.Command, by *string) {
	cmd.Flags().StringVar(by, "by", "", "the `name` that a decision records (default: your user name)")
}

func (c choice) send(ctx context.Context, h *host.Host, id, by string) (host.Result, error) {
	if by == "" {
		by = userName()
	}
	decision := host.Decision{Calls: c.calls, By: by, Reason: c.reason}
	if c.approve {
		return h.Approve(ctx, id, decision)
	}
	return h.Deny(ctx, id, decision)
}

// checkStands fails unless each call is now decided as chosen.
func (c choice) checkStands(result host.Result) error {
	standing := map[int]events.Decision{}
	for _, decision := range result.Decisions {
		standing[decision.Call] = decision
	}
	for _, call := range c.calls {
		switch decision, decided := standing[call]; {
		case !decided:
			return failure(fmt.Errorf("call %d of run %s is not waiting for approval", call, result.ID))
		case decision.Approved != c.approve:
			return failure(fmt.Errorf("call %d was already %s", call, describeDecision(decision)))
		}
	}
	return nil
}

func printDecisions(cmd *cobra.Command, pending []events.Pending, decisions []events.Decision) error {
	calls := map[int]string{}
	for _, call := range pending {
		calls[call.Number] = describePending(call, listedArgumentChars) + "  "
	}
	var lines []string
	for _, decision := range slices.SortedFunc(slices.Values(decisions), func(a, b events.Decision) int { return a.Call - b.Call }) {
		lines = append(lines, fmt.Sprintf("%5d  %s%s", decision.Call, calls[decision.Call], describeDecision(decision)))
	}
	if len(lines) == 0 {
		return nil
	}
	return printText(cmd, strings.Join(lines, "\n"))
}

func userName() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return fmt.Sprintf("uid %d", os.Getuid()) // A container may have no name for its user.
}

// requestError gives a host's error its exit code. A run that does not exist is
// an answer; a bad ID or a fleet that does not respond is usage or set-up.
func requestError(err error) error {
	if errors.Is(err, host.ErrNotFound) {
		return failure(err)
	}
	return err
}
