package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

func init() { register(newRunsCommand) }

func newRunsCommand() *cobra.Command {
	var (
		t                  target
		filter             journal.Filter
		status             string
		follow, allTenants bool
	)
	cmd := &cobra.Command{
		Use:     "runs",
		GroupID: groupRuns,
		Short:   "List runs, newest first",
		Long: `List a tenant's runs, newest first. A time is an age such as 90m or 7d, or a date
such as 2026-03-17 or "2026-03-17 14:30", in UTC unless it names a zone.

--status waiting lists every run with a call to decide, even one that is still running.
--status unsettled lists the ended runs with an effect that may have run and has no verdict.`,
		Example: `  fabric runs --tool shop_refund --since 2026-03-17 --until 2026-03-18
  fabric runs --status waiting --follow`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if filter.Status = events.Status(strings.ToLower(status)); !allTenants {
				filter.Tenant = t.tenant
			}
			if err := checkRunFilter(filter); err != nil {
				return err
			}
			return t.withSource(cmd, func(source *runsource.Source) error {
				if allTenants && source.Tenant() != "" {
					return errors.New("--all-tenants needs access to the nodes' NATS account; these credentials read one tenant's runs")
				}
				table := &runTable{cmd: cmd, json: t.json, tenants: allTenants}
				if follow {
					return table.follow(source, filter)
				}
				return table.list(source, filter)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&status, "status", "", "only runs with this `status`: running, waiting, sleeping, parked, ok, error, interrupted, refused, cancelled, internal or unsettled")
	flags.StringVar(&filter.Conversation, "conversation", "", "only runs of the conversation with this `ID`")
	flags.StringVar(&filter.Tool, "tool", "", "only runs that called the tool or action with this `name`")
	flags.Var((*momentFlag)(&filter.Since), "since", "only runs that started at this time or later")
	flags.Var((*momentFlag)(&filter.Until), "until", "only runs that started before this time")
	flags.IntVar(&filter.Limit, "limit", journal.DefaultPageRuns, "the most runs to list")
	flags.StringVar(&filter.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	flags.BoolVarP(&follow, "follow", "f", false, "list oldest first, and then each run as it starts or changes")
	flags.BoolVar(&allTenants, "all-tenants", false, "list the runs of every tenant")
	t.addFlags(cmd)
	exclusive(cmd, "all-tenants", "tenant")
	exclusive(cmd, "follow", "cursor")
	return cmd
}

func checkRunFilter(filter journal.Filter) error {
	if filter.Limit < 1 {
		return fmt.Errorf("--limit must be positive, not %d", filter.Limit)
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return errors.New("--since must be earlier than --until; a date alone means the start of that day")
	}
	return filter.Check()
}

// fillPage joins the store's short pages until the filter's limit is reached, and
// returns the cursor of what is left.
func fillPage(ctx context.Context, source *runsource.Source, filter journal.Filter, found func([]journal.Summary) error) (next string, _ error) {
	for {
		page, err := source.List(ctx, filter)
		if err == nil {
			err = found(page.Runs)
		}
		filter.Limit, filter.Cursor = filter.Limit-len(page.Runs), page.Next
		if err != nil || filter.Limit <= 0 || page.Next == "" {
			return page.Next, err
		}
	}
}

func collectPage(ctx context.Context, source *runsource.Source, filter journal.Filter) (page journal.Page, err error) {
	page.Runs = []journal.Summary{}
	page.Next, err = fillPage(ctx, source, filter, func(runs []journal.Summary) error {
		page.Runs = append(page.Runs, runs...)
		return nil
	})
	return page, err
}

// runTable prints runs as they are found, so its columns only ever widen.
type runTable struct {
	cmd           *cobra.Command
	json, tenants bool
	widths        []int
	// running holds the runs last shown as running, if the table follows, each with
	// the number of its calls to decide.
	running map[journal.Key]int
}

// repeats reports whether a run's row would be the same as its last, as it is at
// each commit of a run that is running.
func (t *runTable) repeats(run journal.Summary) bool {
	// A filter can hide a run's end, so the oldest entries may be stale.
	const maxRemembered = 100_000
	key := journal.Key{Tenant: run.Tenant, Run: run.Run}
	if t.running == nil || run.Status != events.StatusRunning {
		delete(t.running, key)
		return false
	}
	if len(t.running) == maxRemembered {
		clear(t.running)
	}
	undecided, shown := t.running[key]
	t.running[key] = len(run.Pending)
	return shown && undecided == len(run.Pending)
}

func (t *runTable) list(source *runsource.Source, filter journal.Filter) error {
	if t.json {
		page, err := collectPage(t.cmd.Context(), source, filter)
		if err != nil {
			return err
		}
		return printJSON(t.cmd, page)
	}
	next, err := fillPage(t.cmd.Context(), source, filter, t.print)
	switch {
	case err != nil:
	case next != "":
		notef(t.cmd, "For older runs, add --cursor=%s", next)
	case t.widths == nil:
		noteNoRun(t.cmd)
	}
	return err
}

func noteNoRun(cmd *cobra.Command) { notef(cmd, "No run was found for %s.", searched(cmd)) }

func (t *runTable) follow(source *runsource.Source, filter journal.Filter) error {
	ctx := t.cmd.Context()
	t.running = map[journal.Key]int{}
	err := source.Follow(ctx, filter, runsource.Follower{
		Started: func() error {
			page, err := collectPage(ctx, source, filter)
			if err != nil {
				return err
			}
			slices.Reverse(page.Runs)
			return t.print(page.Runs)
		},
		Changed: func(run journal.Summary) error { return t.print([]journal.Summary{run}) },
		Outage: func(err error) {
			if err != nil {
				notef(t.cmd, "Still trying, but %v", err)
			} else {
				notef(t.cmd, "The fleet answers again.")
			}
		},
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // A signal is the only way to stop following.
	}
	return err
}

func (t *runTable) print(runs []journal.Summary) error {
	var rows [][]string
	for _, run := range runs {
		if t.json {
			if err := printJSON(t.cmd, run); err != nil {
				return err
			}
		} else if !t.repeats(run) {
			rows = append(rows, t.cells(run))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if t.widths == nil {
		heading := t.withTenant("TENANT", "RUN", "STARTED (UTC)", "STATUS", "TOOK", "CONVERSATION", "TOOLS")
		rows, t.widths = slices.Insert(rows, 0, heading), make([]int, len(heading))
	}
	for _, row := range rows {
		for i, cell := range row {
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			lines[n] += fmt.Sprintf("%-*s  ", t.widths[i], cell)
		}
		lines[n] = strings.TrimRight(lines[n], " ")
	}
	return printText(t.cmd, strings.Join(lines, "\n"))
}

func (t *runTable) cells(run journal.Summary) []string {
	const toolsChars = 80
	took := ""
	if !run.Ended.IsZero() {
		took = timeline.Duration(run.Ended.Sub(run.Started).Milliseconds())
	}
	tools := timeline.Brief(strings.Join(run.Tools(), ","), toolsChars)
	if len(run.Pending) > 0 {
		tools += fmt.Sprintf(" (%d to decide)", len(run.Pending))
	}
	if len(run.Unsettled) > 0 {
		tools += fmt.Sprintf(" (%d to settle)", len(run.Unsettled))
	}
	if wait := run.Wait; wait != nil && (wait.For != events.WaitApproval || len(wait.Events) > 0) {
		tools += " (waits for " + timeline.DescribeWait(wait) + ")"
	}
	cells := t.withTenant(run.Tenant, run.Run, run.Started.UTC().Format(time.DateTime), string(run.Status), took, run.Conversation, strings.TrimSpace(tools))
	for i, cell := range cells {
		if cells[i] = terminal.Line(cell); cell == "" {
			cells[i] = "-"
		}
	}
	return cells
}

func (t *runTable) withTenant(cells ...string) []string {
	if t.tenants {
		return cells
	}
	return cells[1:]
}
