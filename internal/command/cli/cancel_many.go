package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// cancellation is a host.Cancellation as --json prints it.
type cancellation struct {
	Cancelled []string          `json:"cancelled"`
	Ended     []string          `json:"ended"`
	Failed    map[string]string `json:"failed"`
}

func (f *cancelFlags) cancelMany(cmd *cobra.Command) error {
	if err := wire.CheckUnfinished(f.selection.Status); err != nil {
		return err
	}
	if err := f.checkExists(); err != nil {
		return err
	}
	s, err := openBareSession(cmd, &f.target)
	if err != nil {
		return err
	}
	defer s.close()
	var done host.Cancellation
	agreed, err := f.agree(cmd, s.host)
	if err != nil {
		return err
	}
	if agreed {
		done, err = s.host.CancelRuns(cmd.Context(), f.selection, f.reason)
	}
	report := cancellation{append([]string{}, done.Cancelled...), append([]string{}, done.Ended...), map[string]string{}}
	for id, cause := range done.Failed {
		report.Failed[id] = cause.Error()
	}
	found := len(done.Cancelled)+len(done.Ended)+len(done.Failed) > 0
	if err != nil && !found {
		return requestError(err)
	}
	printErr := f.print(cmd, report, report.describe)
	if err != nil {
		return failure(err)
	}
	if !found {
		notef(cmd, "No unfinished run matches for %s.", searched(cmd))
	}
	return printErr
}

// agree counts the runs and gets the user's consent. It reports false if there are none.
func (f *cancelFlags) agree(cmd *cobra.Command, h *host.Host) (bool, error) {
	if f.yes {
		return true, nil // Counting first would only let the runs go on for longer.
	}
	filter := host.RunFilter{Conversation: f.selection.Conversation, Tool: f.selection.Tool, Status: f.selection.Status, Unfinished: true}
	count, bar := 0, newProgress(cmd)
	for _, err := range h.Runs(cmd.Context(), filter) {
		if err != nil {
			bar.clear()
			return false, requestError(err)
		}
		count++
		bar.found(count)
	}
	if bar.clear(); count == 0 {
		return false, nil
	}
	deed := fmt.Sprintf("cancel %s of tenant %s, and any that come to match meanwhile", counted(count, "run"), f.tenant)
	return true, confirm(cmd, deed, "nothing was cancelled")
}

func (c cancellation) describe(out *sheet) {
	for _, id := range slices.Sorted(maps.Keys(c.Failed)) {
		out.line("Run %s may still be going: %s", id, c.Failed[id])
	}
	if len(c.Ended) > 0 {
		out.line("%s came to another end first.", counted(len(c.Ended), "run"))
	}
	out.line("Cancelled %s.", counted(len(c.Cancelled), "run"))
}
