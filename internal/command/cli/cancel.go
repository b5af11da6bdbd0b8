package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// outcomeWait covers the revocation of effects whose host does not answer.
const outcomeWait = 15 * time.Second

func init() { register(newCancelCommand) }

func newCancelCommand() *cobra.Command {
	var (
		t      target
		reason string
	)
	cmd := &cobra.Command{
		Use:     "cancel ID",
		GroupID: groupRuns,
		Short:   "Stop a run",
		Long: `Stop a run, signal its calls to stop, and print its outcome, which lists the
effects that it made. Nothing is rolled back.`,
		Example:           `  fabric cancel report-1 --reason "wrong month"`,
		Args:              oneArgument("a run's ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openBareSession(cmd, &t)
			if err != nil {
				return err
			}
			defer s.close()
			result, err := s.host.Cancel(cmd.Context(), args[0], reason)
			if err != nil {
				return requestError(err)
			}
			result = awaitOutcome(cmd.Context(), s.host, result)
			late := result.Status.Ended() && result.Status != events.StatusCancelled
			switch {
			case t.json:
				err = printJSON(cmd, result)
			case !result.Status.Ended():
				notef(cmd, "The cancel is stored, and run %s has yet to end.", result.ID)
			case !late:
				err = printText(cmd, result.Text)
			}
			if late {
				return failure(fmt.Errorf("run %s has ended with the status %s", result.ID, result.Status))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the journal")
	t.addFlags(cmd)
	return cmd
}

// awaitOutcome asks for the status, since attaching would take the run from its host.
func awaitOutcome(ctx context.Context, h *host.Host, result host.Result) host.Result {
	ctx, cancel := context.WithTimeout(ctx, outcomeWait)
	defer cancel()
	for pause := 2 * time.Millisecond; !result.Status.Ended(); pause = min(2*pause, 200*time.Millisecond) {
		time.Sleep(pause)
		latest, err := h.Status(ctx, result.ID)
		if err != nil {
			break
		}
		result = latest
	}
	return result
}
