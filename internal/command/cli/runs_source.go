package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// source reads the target's runs: directly if it can, else through the nodes.
func (l *link) source(cmd *cobra.Command, t *target) (*runsource.Source, error) {
	if l.local {
		return runsource.Direct(l.conn), nil
	}
	return runsource.Open(cmd.Context(), l.conn, t.tenant)
}

// readRun reads an export, or stdin for "-", or else the run with that ID.
func (t *target) readRun(cmd *cobra.Command, name string) (*forensics.Journal, error) {
	if name == "-" {
		return forensics.ReadExport(cmd.InOrStdin())
	}
	var fileErr error
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		j, err := forensics.OpenExport(name)
		if err == nil && !namesExport(name) && filepath.Base(name) == name {
			notef(cmd, "Reading the file %s, not a stored run of that ID.", terminal.Line(name))
		}
		// A run may be named like a file that lies here, such as its own program.
		if err == nil || namesExport(name) {
			return j, err
		}
		fileErr = err
	} else if namesExport(name) {
		fileErr = errors.New("there is no file " + name)
	}
	j, err := t.readStored(cmd, name)
	if fileErr != nil && (errors.Is(err, runsource.ErrNotFound) || errors.Is(err, runsource.ErrInvalid)) {
		return nil, fileErr
	}
	return j, err
}

func namesExport(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".jsonl" || extension == ".ndjson"
}

func (t *target) withSource(cmd *cobra.Command, use func(*runsource.Source) error) error {
	l, err := t.connect(cmd)
	if err != nil {
		return err
	}
	defer l.close()
	source, err := l.source(cmd, t)
	if err != nil {
		return err
	}
	return use(source)
}

func (t *target) readStored(cmd *cobra.Command, id string) (j *forensics.Journal, err error) {
	err = t.withSource(cmd, func(source *runsource.Source) error {
		j, err = source.Read(cmd.Context(), t.tenant, id)
		return err
	})
	return j, readingError(err)
}

// findRuns returns the ID of each run that a filter selects.
func findRuns(ctx context.Context, source *runsource.Source, filter journal.Filter, bar *progress) (ids []string, _ error) {
	for run, err := range source.All(ctx, filter) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, run.Run)
		bar.found(len(ids))
	}
	return ids, nil
}

func isLaterFormat(err error) bool {
	_, later := errors.AsType[*events.FormatError](err)
	return later
}

// readingError gives the exit code 1 to what is wrong with a run, not a command.
func readingError(err error) error {
	if _, damaged := errors.AsType[*events.DamageError](err); damaged || errors.Is(err, runsource.ErrNotFound) {
		return failure(err)
	}
	return err
}
