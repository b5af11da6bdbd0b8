package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/runsource"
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

func (t *target) readStored(cmd *cobra.Command, id string) (*forensics.Journal, error) {
	l, err := t.connect(cmd)
	if err != nil {
		return nil, err
	}
	defer l.close()
	source, err := l.source(cmd, t)
	if err != nil {
		return nil, err
	}
	j, err := source.Read(cmd.Context(), t.tenant, id)
	return j, readingError(err)
}

// readingError gives the exit code 1 to what is wrong with a run, not a command.
func readingError(err error) error {
	if _, damaged := errors.AsType[*events.DamageError](err); damaged || errors.Is(err, runsource.ErrNotFound) {
		return failure(err)
	}
	return err
}
