package cli

import (
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/mcp"
)

// serverConfig holds the flags that say which MCP servers there are.
type serverConfig struct {
	mcpConfig, loginDir string
}

func (c *serverConfig) addFlags(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVar(&c.mcpConfig, "mcp", "", usage)
	cmd.Flags().StringVar(&c.loginDir, "logins", "", "keep the logins to MCP servers in this `directory` (default: fabric/logins in the user's config directory)")
	_ = cmd.MarkFlagFilename("mcp", "json", "jsonc", "toml")
	_ = cmd.MarkFlagDirname("logins")
}

func (c *serverConfig) require() (*mcp.Config, error) {
	if c.mcpConfig == "" {
		return nil, errors.New("name the MCP config with --mcp")
	}
	return mcp.LoadConfig(c.mcpConfig)
}

func (c *serverConfig) options(cmd *cobra.Command) mcp.Options {
	return mcp.Options{Logger: loggerFrom(cmd, slog.LevelWarn), Version: releaseVersion(), LoginDir: c.loginDir, LoginCommand: func(server string) string {
		// It is pasted in another folder than a client's gateway runs in.
		options := []string{"--mcp", absolute(c.mcpConfig)}
		if c.loginDir != "" {
			options = append(options, "--logins", absolute(c.loginDir))
		}
		return spellCommand(cmd, "login", server, options)
	}}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}
