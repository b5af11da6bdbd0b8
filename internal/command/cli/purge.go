package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// concurrentPurges overlaps the waits for cancelled runs to end.
const concurrentPurges = 8

func init() { register(newPurgeCommand) }

type purgeFlags struct {
	target
	conversation string
	all, yes     bool
}

// purged is what the command has erased.
type purged struct {
	Runs []string `json:"purged"`
	// Cancelled lists those of them that had not ended.
	Cancelled []string `json:"cancelled"`
	Missing   []string `json:"missing"`
	Catalogs  bool     `json:"catalogs"`
}

func newPurgeCommand() *cobra.Command {
	var f purgeFlags
	cmd := &cobra.Command{
		Use:     "purge [ID...]",
		GroupID: groupRuns,
		Short:   "Erase runs for good",
		Long: `Erase the named runs, a conversation's runs, or all that a tenant has stored. A run
that has not ended is cancelled first. Its program, payloads, arguments and results
are overwritten, and its ID stays taken for a day. A purge is safe to repeat.`,
		Example: `  fabric purge refund-17
  fabric purge --conversation c-42 --yes
  fabric purge --all --tenant acme`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	cmd.Flags().StringVar(&f.conversation, "conversation", "", "erase every run of the conversation with this `ID`")
	cmd.Flags().BoolVar(&f.all, "all", false, "erase every run of the tenant, and its catalogs of tools")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "with --conversation or --all, do not ask first")
	f.addFlags(cmd)
	exclusive(cmd, "all", "conversation")
	return cmd
}

func (f *purgeFlags) check(cmd *cobra.Command, ids []string) error {
	byConversation := cmd.Flags().Changed("conversation")
	if (len(ids) > 0) == (f.all || byConversation) {
		return errors.New("purge takes either runs' IDs, or --conversation, or --all")
	}
	if byConversation { // An empty one would select every run.
		return wire.CheckID("conversation ID", f.conversation)
	}
	for _, id := range ids {
		if err := wire.CheckID("run ID", id); err != nil {
			return err
		}
	}
	return nil
}

func (f *purgeFlags) run(cmd *cobra.Command, named []string) error {
	if err := f.check(cmd, named); err != nil {
		return err
	}
	if err := f.checkExists(); err != nil {
		return err
	}
	l, err := f.connectWithNode(cmd)
	if err != nil {
		return err
	}
	defer l.close()
	nodes, err := runsource.Dial(l.conn, f.tenant)
	if err != nil {
		return err
	}
	ids := slices.Compact(slices.Sorted(slices.Values(named)))
	if len(named) == 0 {
		if ids, err = f.choose(cmd, nodes.Source()); err != nil {
			return err
		}
	}
	result, err := purgeRuns(cmd, nodes, ids)
	if err == nil && f.all {
		err = nodes.PurgeCatalogs(cmd.Context())
		result.Catalogs = err == nil
	}
	if err != nil && len(result.Runs) > 0 {
		return failure(fmt.Errorf("purged %d of %s, and then: %w", len(result.Runs), counted(len(ids), "run"), err))
	}
	if err == nil {
		err = f.print(cmd, result, result.describe)
	}
	if err == nil && len(ids) == 0 {
		noteNoRun(cmd)
	}
	// A run that was found and is now gone has been removed by retention.
	if err == nil && len(named) > 0 && len(result.Missing) > 0 {
		return failure(fmt.Errorf("%w: %s", runsource.ErrNotFound, strings.Join(result.Missing, ", ")))
	}
	return err
}

// choose finds the runs that the flags select, and gets the user's consent.
func (f *purgeFlags) choose(cmd *cobra.Command, source *runsource.Source) ([]string, error) {
	bar := newProgress(cmd)
	ids, err := findRuns(cmd.Context(), source, journal.Filter{Tenant: f.tenant, Conversation: f.conversation}, bar)
	if bar.clear(); err != nil || len(ids) == 0 || f.yes {
		return ids, err
	}
	return ids, confirm(cmd, fmt.Sprintf("erase %s of tenant %s for good", counted(len(ids), "run"), f.tenant), "nothing was purged")
}

func purgeRuns(cmd *cobra.Command, nodes *runsource.Nodes, ids []string) (*purged, error) {
	var mu sync.Mutex
	result, bar := &purged{Runs: []string{}, Cancelled: []string{}, Missing: []string{}}, newProgress(cmd)
	defer bar.clear()
	purge := func(ctx context.Context, id string) error {
		cancelled, err := nodes.Purge(ctx, id)
		bar.advance(len(ids))
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(err, runsource.ErrNotFound) {
			result.Missing = append(result.Missing, id)
			return nil
		}
		if err == nil {
			result.Runs = append(result.Runs, id)
		}
		if cancelled {
			result.Cancelled = append(result.Cancelled, id)
		}
		return err
	}
	group, ctx := errgroup.WithContext(cmd.Context())
	group.SetLimit(concurrentPurges)
	for _, id := range ids {
		if ctx.Err() == nil {
			group.Go(func() error { return purge(ctx, id) })
		}
	}
	err := group.Wait()
	slices.Sort(result.Runs)
	slices.Sort(result.Cancelled)
	slices.Sort(result.Missing)
	if err == nil {
		err = cmd.Context().Err()
	}
	return result, err
}

func (p *purged) describe(out *sheet) {
	for _, id := range p.Cancelled {
		out.line("Cancelled run %s.", id)
	}
	if p.Catalogs {
		out.line("Purged %s, and the tenant's catalogs.", counted(len(p.Runs), "run"))
	} else {
		out.line("Purged %s.", counted(len(p.Runs), "run"))
	}
}
