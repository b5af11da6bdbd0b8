package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/terminal"
)

func init() { register(newExportCommand) }

func newExportCommand() *cobra.Command {
	var (
		t    target
		path string
	)
	cmd := &cobra.Command{
		Use:     "export ID",
		GroupID: groupRuns,
		Short:   "Write a run to one self-contained file",
		Long: `Write a run's journal and its catalog of tools as JSON Lines, which show, replay and
ui open offline. The file holds the program, its payloads, and every argument and
result. A damaged journal is written as it is, and the command then exits with 1.`,
		Example:           `  fabric export refund-17 --output refund-17.jsonl`,
		Args:              oneArgument("a run's ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := t.readStored(cmd, args[0])
			if err != nil {
				return err
			}
			if path == stdinName {
				err = printExport(cmd, j)
			} else if err = saveExport(path, j); err == nil {
				notef(cmd, "Wrote %s of run %s to %s. The last has the hash %s.", counted(len(j.Commits), "commit"), j.Record.Run, path, j.Hash)
			}
			switch {
			case err != nil:
				return err
			case j.Damage != nil:
				return failure(j.Damage)
			case j.Record.Catalog == nil:
				return failure(errors.New("the run's catalog of tools is missing, so the export can be shown but not replayed"))
			case !j.Status().Ended():
				notef(cmd, "The run has not ended: its status is %s.", j.Status())
			}
			return nil
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", stdinName, "write to this new `file`, which only you can read, instead of stdout")
	t.addFlags(cmd)
	_ = cmd.Flags().MarkHidden("json") // An export is JSON either way.
	return cmd
}

func printExport(cmd *cobra.Command, j *forensics.Journal) error {
	if !terminal.Is(cmd.OutOrStdout()) {
		return j.Export(cmd.OutOrStdout())
	}
	var text strings.Builder
	return errors.Join(j.Export(&text), terminal.Print(cmd.OutOrStdout(), text.String()))
}

func saveExport(path string, j *forensics.Journal) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and an export replaces no file; remove it or choose another name", path)
	}
	if err == nil {
		if err = errors.Join(j.Export(file), file.Close()); err != nil {
			_ = os.Remove(path) // Half a file would pass for a damaged run.
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the export: %w", pathProblem(err))
	}
	return nil
}
