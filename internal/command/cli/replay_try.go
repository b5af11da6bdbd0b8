package cli

import (
	"reflect"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/kernel"
)

// replayTrial is what an edited program did, as --json prints it.
type replayTrial struct {
	*forensics.Trial
	Logs        []forensics.LogLine `json:"logs"`
	LogsDropped int                 `json:"logsDropped,omitempty"`
}

func (f *replayFlags) try(cmd *cobra.Command, j *forensics.Journal, runtime kernel.Runtime) error {
	code, err := (&inputs{cmd: cmd}).program(f.program)
	if err != nil {
		return err
	}
	trial, err := j.Try(cmd.Context(), runtime, code)
	if err != nil {
		return failure(err)
	}
	result := replayTrial{trial, trial.Trace.Logs, trial.Trace.LogsDropped}
	err = f.print(cmd, result, func(out *sheet) {
		if trial.Outcome == nil {
			out.unanswered(trial)
			return
		}
		out.line("The program ended as %s, with %s answered from the journal.", trial.Outcome.Status, counted(len(trial.Trace.Calls), "call"))
		out.section("Outcome", trial.Outcome.Text)
		if len(trial.Skipped) > 0 {
			out.calls("Recorded calls that it did not make", trial.Skipped, j.Header.Code)
		}
	})
	if err != nil || trial.Outcome != nil && trial.Outcome.Status == events.StatusOK {
		return err
	}
	return errReported
}

func (s *sheet) unanswered(trial *forensics.Trial) {
	call := trial.Unanswered
	s.line("The program stopped at its call %d, on line %d, which the journal cannot answer:", call.Number, call.Line)
	s.line("  the program called %s", describeCall(*call))
	switch {
	case trial.Recorded == nil:
		s.line("  the journal has no further call")
	case reflect.DeepEqual(trial.Recorded, call):
		s.line("  the journal has no result for it")
	default:
		s.line("  the journal has %s", describeCall(*trial.Recorded))
	}
	s.logs(trial.Trace.Logs, trial.Trace.LogsDropped)
}
