package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fabricfleet/fabric/host"
)

func init() { register(newSectionCommand) }

func newSectionCommand() *cobra.Command {
	var (
		t target
		g grants
	)
	cmd := &cobra.Command{
		Use:     "section",
		GroupID: groupPrograms,
		Short:   "Print the prompt section that declares the granted tools",
		Long: `Print the part of a model's prompt that explains programs and declares the
granted tools. It needs no node and no data directory.`,
		Example: `  fabric section --mcp mcp.json
  fabric section --mcp mcp.json --tools fs_read_file,fs_list_directory --token-budget 500`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := g.hostConfig(cmd, host.DefaultTenant)
			if err != nil {
				return err
			}
			servers, err := g.startServers(cmd)
			if err != nil {
				return err
			}
			defer servers.Close()
			if config.Tools, err = g.awaitTools(cmd, servers, ""); err != nil {
				return err
			}
			text, err := config.Section()
			if err != nil {
				return err
			}
			if t.json {
				return printJSON(cmd, map[string]string{"text": text})
			}
			return printText(cmd, strings.TrimSuffix(text, "\n"))
		},
	}
	t.addIgnoredFlags(cmd)
	g.addFlags(cmd)
	g.addBudgetFlag(cmd)
	return cmd
}

// addIgnoredFlags accepts a target that the command does not need, so that one
// set of flags serves every command. Call it before adding any other flag.
func (t *target) addIgnoredFlags(cmd *cobra.Command) {
	t.addFlags(cmd)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "json" })
}
