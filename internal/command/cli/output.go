package cli

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// printJSON writes v to stdout as one line.
func printJSON(cmd *cobra.Command, v any) error {
	line, err := plainjson.Marshal(v)
	if err != nil {
		return err
	}
	return terminal.Print(cmd.OutOrStdout(), string(line)+"\n")
}

// printText writes a result to stdout, and ends its last line.
func printText(cmd *cobra.Command, text string) error {
	return terminal.Print(cmd.OutOrStdout(), text+"\n")
}

// notef writes a line for the user to stderr.
func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), terminal.Text(fmt.Sprintf(format, args...)))
}

// logger reports to stderr what goes wrong in a command's own NATS and node.
func logger(cmd *cobra.Command) *slog.Logger { return loggerFrom(cmd, slog.LevelError) }

func loggerFrom(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
