// Package cli holds the commands of the fabric binary, one to a file.
//
// A command prints its result on stdout and everything else on stderr. An error
// that it returns means bad usage or set-up and exits with 2, unless it is
// wrapped by failure.
package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// The headings under which help lists commands.
const (
	groupPrograms = "programs"
	groupRuns     = "runs"
	groupFleet    = "fleet"
)

// version is set by a release build, with -ldflags -X.
var version string

var commands []func() *cobra.Command

// register adds a command to Root. A command's file calls it from init.
func register(command func() *cobra.Command) {
	commands = append(commands, command)
}

// Root returns the fabric command.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "fabric",
		Short: "Run a model's TypeScript program durably, in place of many tool calls",
		Long: `Fabric runs a TypeScript program in a sandbox, with the tools that you grant it.
Every step is journaled, so a run outlives a crash and repeats no effect.

Each flag has an environment variable: --max-log-chars is FABRIC_MAX_LOG_CHARS.
Exit codes: 0 for success, 1 for a run that is not ok, 2 for bad usage or set-up.`,
		Example: `  echo 'return 6 * 7' | fabric run -
  fabric run report.ts --mcp mcp.json --id report-1
  fabric show report-1`,
	}
	root.AddGroup(
		&cobra.Group{ID: groupPrograms, Title: "Run programs:"},
		&cobra.Group{ID: groupRuns, Title: "Manage runs:"},
		&cobra.Group{ID: groupFleet, Title: "Operate a fleet:"},
	)
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// releaseVersion is the release, or else the module version that Go recorded.
func releaseVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
