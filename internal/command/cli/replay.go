package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

func init() { register(newReplayCommand) }

type replayFlags struct {
	target
	all                 bool
	filter              journal.Filter
	until               int
	program, hash, wasm string
}

func newReplayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:     "replay ID|FILE",
		GroupID: groupRuns,
		Short:   "Verify a run by running its program against its journal",
		Long: `Verify a journal's hash chain, run its program again against the recorded results,
and compare every call and the outcome. No tool is reached, and nothing is stored.
It exits with 1 if the journal is damaged or the program diverges from it.`,
		Example: `  fabric replay refund-17
  fabric replay refund-17.jsonl --until 6
  fabric replay refund-17 --program edited.ts
  fabric replay --all --since 7d`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.until, "until", 0, "print the logs and the pending calls at the event with this `number`")
	flags.StringVar(&f.program, "program", "", "try the program in this `file` against the recorded results")
	flags.StringVar(&f.hash, "hash", "", "require the last commit to have this `hash`, which the host got with the outcome")
	flags.BoolVar(&f.all, "all", false, "verify every run of the tenant")
	flags.Var((*momentFlag)(&f.filter.Since), "since", "with --all, only runs that started at this time or later")
	flags.StringVar(&f.wasm, "wasm", "", "replay on this build of the QuickJS wasm `file`")
	f.addFlags(cmd)
	exclusive(cmd, "all", "until", "program")
	exclusive(cmd, "all", "hash")
	return cmd
}

var hashPattern = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func (f *replayFlags) check(cmd *cobra.Command, args []string) error {
	switch changed := cmd.Flags().Changed; {
	case f.all && len(args) > 0:
		return errors.New("--all takes no run's ID")
	case f.all:
		return f.checkExists()
	case changed("since"):
		return errors.New("--since needs --all")
	case changed("until") && f.until < 1:
		return fmt.Errorf("--until must be an event's number, from 1, not %d", f.until)
	case changed("hash") && !hashPattern.MatchString(f.hash):
		return fmt.Errorf("--hash must be 64 hex digits, not %.80q", f.hash)
	case len(args) == 1 && args[0] == stdinName && f.program == stdinName:
		return errors.New("standard input can be read only once")
	}
	return oneArgument(runOrExport)(cmd, args)
}

func (f *replayFlags) loadRuntime() (*quickjs.Runtime, error) {
	if f.wasm != "" {
		return loadWasm(f.wasm, cacheDir())
	}
	return quickjs.New(quickjs.Config{CacheDir: cacheDir()})
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	runtime, err := background(f.loadRuntime)(cmd.Context())
	if err != nil {
		return fmt.Errorf("cannot load the engine: %w", err)
	}
	if f.all {
		return f.audit(cmd, runtime)
	}
	j, err := f.readRun(cmd, args[0])
	if err != nil {
		return err
	}
	if f.hash != "" && j.Damage == nil && !strings.EqualFold(f.hash, j.Hash) {
		j.Damage = &events.DamageError{Commit: len(j.Commits), Problem: fmt.Sprintf(
			"its hash is %s, but --hash is %s: the journal was rewritten or cut short, or is another run's", j.Hash, f.hash)}
	}
	if j.Header != nil && j.Header.Engine != runtime.Engine() {
		notef(cmd, "Notice: the run used the engine %.80q, and this replay uses %q. A divergence may be the engine's doing.", j.Header.Engine, runtime.Engine())
	}
	if cmd.Flags().Changed("program") {
		return f.try(cmd, j, runtime)
	}
	report, err := j.Replay(cmd.Context(), runtime)
	if err != nil {
		return failure(err)
	}
	if f.until > 0 {
		return f.printStep(cmd, j, report)
	}
	if err := f.print(cmd, report, func(out *sheet) { out.report(report) }); err != nil || report.Verified {
		return err
	}
	return errReported
}

func (s *sheet) report(report *forensics.Report) {
	if !report.Verified {
		s.line("Run %s is NOT verified.", report.Run)
		s.problems(report.Problems)
		return
	}
	s.line("Run %s is verified: %s, %s, %s.", report.Run, counted(report.Commits, "commit"), counted(report.Events, "event"), counted(report.Calls, "call"))
	switch {
	case !report.Status.Ended():
		s.line("It has not ended: its status is %s. The program made the same calls so far.", report.Status)
	case report.Cut != "":
		s.line("It ended as %s: %s. The program made the same calls up to there.", report.Status, timeline.DescribeCut(report.Cut))
	default:
		s.line("It ended as %s. The program made the same calls, and reached the same outcome.", report.Status)
	}
	if report.Continues != "" {
		s.line("It continues run %s, and inherited %s from its chain. Only the earlier journals prove those.", report.Continues, counted(report.Inherited, "result"))
	}
	if report.Successor != "" {
		s.line("Run %s continues it.", report.Successor)
	}
	s.line("The last commit has the hash %s.", report.Hash)
}

func (s *sheet) problems(problems []forensics.Problem) {
	for _, problem := range problems {
		if problem.Kind != forensics.ProblemDivergence {
			s.line("  %s", problem.Message)
			continue
		}
		s.line("  the program diverges at commit %d (event %d):", problem.Commit, problem.Event)
		s.line("    the journal has %s", problem.Journal)
		s.line("    the program %s", problem.Program)
	}
}

// replayStep is a run as it stood at one event.
type replayStep struct {
	*forensics.Report
	At          timeline.Event      `json:"at"`
	Logs        []forensics.LogLine `json:"logs"`
	LogsDropped int                 `json:"logsDropped,omitempty"`
	Pending     []events.Call       `json:"pending"`
}

func (f *replayFlags) printStep(cmd *cobra.Command, j *forensics.Journal, report *forensics.Report) error {
	if f.until > report.Trace.Through {
		if !report.Verified {
			return failure(fmt.Errorf("the replay does not reach event %d: %s", f.until, report.Problems[len(report.Problems)-1].Message))
		}
		return failure(fmt.Errorf("run %s has no event %d; its journal holds %s", report.Run, f.until, counted(report.Events, "event")))
	}
	run := timeline.Build(j)
	step := replayStep{Report: report, At: run.Events[f.until-1]}
	if step.Logs, step.Pending = report.Trace.At(f.until); len(step.Logs) == len(report.Trace.Logs) {
		step.LogsDropped = report.Trace.LogsDropped
	}
	err := f.print(cmd, step, func(out *sheet) {
		out.line("Event %d of %d, %s: %s", f.until, report.Events, step.At.Type, step.At.Text)
		out.logs(step.Logs, step.LogsDropped)
		out.calls("Pending calls", step.Pending, run.Header.Code)
	})
	if err != nil || report.Verified {
		return err
	}
	return failure(errors.New(report.Problems[0].Message))
}

func (s *sheet) logs(logs []forensics.LogLine, dropped int) {
	s.line("")
	s.line("Logs (%d):", len(logs))
	for _, line := range logs {
		s.quote(line.Text)
	}
	if dropped > 0 {
		s.line("  and up to %s more than a replay keeps", counted(dropped, "line"))
	}
}

func (s *sheet) calls(title string, calls []events.Call, code string) {
	s.line("")
	s.line("%s (%d):", title, len(calls))
	lines := timeline.SourceLines(code)
	for _, call := range calls {
		s.line("%5d  %s", call.Number, describeCall(call))
		if call.Line > 0 && call.Line <= len(lines) {
			s.line("       line %d: %s", call.Line, timeline.Brief(strings.TrimSpace(lines[call.Line-1]), listedArgumentChars))
		}
	}
}

func describeCall(call events.Call) string {
	return describePending(events.Pending{Call: call}, listedArgumentChars)
}
