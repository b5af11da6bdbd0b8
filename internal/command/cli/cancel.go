package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

type cancelFlags struct {
	target
	selection host.RunSelection
	reason    string
	yes       bool
}

// selectingFlags choose runs to cancel in place of an ID.
var selectingFlags = []string{"conversation", "tool", "status", "all"}

func newCancelCommand() *cobra.Command {
	var f cancelFlags
	cmd := &cobra.Command{
		Use:     "cancel [ID]",
		GroupID: groupRuns,
		Short:   "Stop a run, or many",
		Long: `Stop a run, signal its calls to stop, and print its outcome, which lists the
effects that it made. Nothing is rolled back. It fails if the run does not end.

Without an ID, stop every unfinished run that matches all of the flags, and any
that starts or comes to match meanwhile. It counts them and asks first. It lists
those that it could not stop, and is safe to repeat.`,
		Example: `  fabric cancel report-1 --reason "wrong month"
  fabric cancel --tool shop_refund --status waiting
  fabric cancel --all --tenant acme --yes`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.reason, "reason", "", "why, for the journal")
	flags.StringVar(&f.selection.Conversation, "conversation", "", "stop the runs of the conversation with this `ID`")
	flags.StringVar(&f.selection.Tool, "tool", "", "stop the runs that have called the tool or action with this `name`, or wait to")
	flags.StringVar((*string)(&f.selection.Status), "status", "", "stop the runs with this `status`: running, waiting, sleeping or parked")
	flags.BoolVar(&f.selection.All, "all", false, "stop every run of the tenant")
	flags.BoolVarP(&f.yes, "yes", "y", false, "without an ID, do not ask first")
	f.addFlags(cmd)
	// A variable such as FABRIC_CONVERSATION is meant for other commands, and must not choose what stops.
	for _, name := range selectingFlags {
		_ = flags.SetAnnotation(name, annotationNoVariable, []string{"true"})
	}
	for _, name := range []string{"conversation", "tool", "status"} {
		exclusive(cmd, "all", name)
	}
	return cmd
}

func (f *cancelFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 1 && !slices.ContainsFunc(selectingFlags, cmd.Flags().Changed):
		return f.cancelOne(cmd, args[0])
	case len(args) == 0 && f.selection != (host.RunSelection{}):
		f.selection.Status = events.Status(strings.ToLower(string(f.selection.Status)))
		return f.cancelMany(cmd)
	}
	return errors.New("cancel takes either one run's ID, or any of --conversation, --tool and --status, or --all")
}

func (f *cancelFlags) cancelOne(cmd *cobra.Command, id string) error {
	s, err := openBareSession(cmd, &f.target)
	if err != nil {
		return err
	}
	defer s.close()
	result, err := s.host.Cancel(cmd.Context(), id, f.reason)
	if err != nil {
		return requestError(err)
	}
	result = awaitOutcome(cmd.Context(), s.host, result)
	late := result.Status.Ended() && result.Status != events.StatusCancelled
	switch {
	case f.json:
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
