package surface

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

// flags lists the commands of both binaries, and their flags. The environment
// variables and the keys of a node's config file follow from those.
func flags() []string { return append(flagsOf(cli.Root()), flagsOf(cli.NodeCommand())...) }

func flagsOf(command *cobra.Command) []string {
	path := command.CommandPath()
	lines := []string{path}
	add := func(flag *pflag.Flag) {
		lines = append(lines, path+" --"+flag.Name+" "+flag.Value.Type())
		if flag.Shorthand != "" {
			lines = append(lines, path+" -"+flag.Shorthand+" is --"+flag.Name)
		}
	}
	command.LocalFlags().VisitAll(add)
	command.InheritedFlags().VisitAll(add)
	for _, child := range command.Commands() {
		lines = append(lines, flagsOf(child)...)
	}
	return lines
}
