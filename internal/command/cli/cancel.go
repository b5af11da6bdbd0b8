package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	// outcomeWait covers the revocation of effects whose host does not answer.
	outcomeWait = 15 * time.Second
	storeWait   = 2 * time.Second
)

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
effects that it made. Nothing is rolled back. It fails if the run does not end.`,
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
			case result.Status == events.StatusCancelled:
				err = printText(cmd, result.Text)
			}
			switch {
			case late:
				return failure(fmt.Errorf("run %s has ended with the status %s", result.ID, result.Status))
			case !result.Status.Ended():
				return failure(fmt.Errorf("run %s has not ended %s after the cancel; %s", result.ID, outcomeWait, whyUnended(cmd.Context(), s.conn)))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the journal")
	t.addFlags(cmd)
	return cmd
}

// whyUnended looks at the store, which a tenant's account cannot reach.
func whyUnended(ctx context.Context, conn *nats.Conn) string {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	if store, err := journal.OpenExisting(ctx, conn); err == nil {
		if room, err := store.Room(ctx); err == nil && room.Fullest.Closed() {
			return "the journal store is full, so make room, as with \"fabric purge\", and cancel again"
		}
	}
	return "no node has stored its outcome, so see what the nodes' /readyz says, and cancel again"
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
