package cli

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/kernel"
)

// tenantAudit is the verdict on many runs.
type tenantAudit struct {
	Tenant   string `json:"tenant"`
	Verified int    `json:"verified"`
	// OtherEngine counts the runs that another engine ran, and Removed those that
	// were purged or expired during the audit.
	OtherEngine int                 `json:"otherEngine"`
	Removed     int                 `json:"removed"`
	Failed      []*forensics.Report `json:"failed"`
	// Unchecked says why each of these runs got no verdict.
	Unchecked []uncheckedRun `json:"unchecked"`

	mu sync.Mutex
}

type uncheckedRun struct {
	Run   string `json:"id"`
	Error string `json:"error"`
}

func (f *replayFlags) audit(cmd *cobra.Command, runtime kernel.Runtime) error {
	audit := &tenantAudit{Tenant: f.tenant, Failed: []*forensics.Report{}, Unchecked: []uncheckedRun{}}
	f.filter.Tenant = f.tenant
	err := f.withSource(cmd, func(source *runsource.Source) error {
		bar := newProgress(cmd)
		defer bar.clear()
		runs, err := findRuns(cmd.Context(), source, f.filter, bar)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			noteNoRun(cmd)
		}
		group, ctx := errgroup.WithContext(cmd.Context())
		group.SetLimit(goruntime.GOMAXPROCS(0))
		for _, run := range runs {
			if ctx.Err() != nil {
				break
			}
			group.Go(func() error {
				defer bar.advance(len(runs))
				return audit.check(ctx, source, runtime, run)
			})
		}
		return errors.Join(group.Wait(), cmd.Context().Err())
	})
	if err != nil {
		return err
	}
	slices.SortFunc(audit.Failed, func(a, b *forensics.Report) int { return strings.Compare(a.Run, b.Run) })
	if audit.OtherEngine > 0 {
		notef(cmd, "Notice: %s used an engine other than this replay's, %q. A divergence may be the engine's doing.", counted(audit.OtherEngine, "run"), runtime.Engine())
	}
	if err := f.print(cmd, audit, audit.describe); err != nil || len(audit.Failed)+len(audit.Unchecked) == 0 {
		return err
	}
	return errReported
}

// check returns only an error that would befall the other runs too.
func (a *tenantAudit) check(ctx context.Context, source *runsource.Source, runtime kernel.Runtime, run string) error {
	var report *forensics.Report
	j, err := source.Read(ctx, a.Tenant, run)
	if err == nil {
		report, err = j.Replay(ctx, runtime)
	} else if !errors.Is(err, runsource.ErrNotFound) && !isLaterFormat(err) {
		return fmt.Errorf("read run %s: %w", run, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case errors.Is(err, runsource.ErrNotFound):
		a.Removed++
	case err != nil:
		a.Unchecked = append(a.Unchecked, uncheckedRun{run, err.Error()})
	case report.Verified:
		a.Verified++
	default:
		report.Trace = forensics.Trace{}
		a.Failed = append(a.Failed, report)
	}
	if report != nil && report.Engine != "" && report.Engine != report.ReplayEngine {
		a.OtherEngine++
	}
	return ctx.Err()
}

func (a *tenantAudit) describe(out *sheet) {
	for _, report := range a.Failed {
		out.report(report)
	}
	for _, run := range a.Unchecked {
		out.line("Run %s could not be checked: %s", run.Run, run.Error)
	}
	out.line("Verified %d of %s of tenant %s.", a.Verified, counted(a.Verified+len(a.Failed)+len(a.Unchecked), "run"), a.Tenant)
	if a.Removed > 0 {
		out.line("Purging or retention removed %d more during the audit.", a.Removed)
	}
}
