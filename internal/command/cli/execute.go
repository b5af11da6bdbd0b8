package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/internal/command/terminal"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// The causes with which a command's context ends.
var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

// errReported exits with 1 and prints nothing: the command's output has said why.
var errReported = failure(errors.New("failed"))

type failureError struct{ error }

func (e *failureError) Unwrap() error { return e.error }

// failure marks an error as the answer to a well-formed command, which exits with 1.
func failure(err error) error { return &failureError{err} }

// Execute runs a command as the whole process, and returns the exit code. It
// reads unset flags from the environment. The command's context ends at the
// first Ctrl-C or SIGTERM, and the second ends the process.
func Execute(root *cobra.Command) int {
	ctx, stop := signalContext()
	defer stop()

	parsed := false
	root.Version = releaseVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := readEnvironment(cmd.Flags()); err != nil {
			return err
		}
		parsed = true
		return nil
	}
	if root.HasSubCommands() {
		refuseUnknownTopics(root)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if errors.Is(err, errReported) {
		return exitFailure
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = failure(context.Cause(ctx))
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), terminal.Text(err.Error()))
	if line := advice(cmd, err); line != "" {
		notef(cmd, "%s", line)
	}
	if _, ok := errors.AsType[*failureError](err); ok {
		return exitFailure
	}
	if !parsed {
		fmt.Fprintf(root.ErrOrStderr(), "See \"%s --help\".\n", cmd.CommandPath())
	}
	return exitUsage
}

// refuseUnknownTopics makes bad usage of what Cobra answers with help and success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion": // Cobra checks the arguments only of a command that can run.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

func signalContext() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			if received == os.Interrupt {
				cancel(errInterrupted)
			} else {
				cancel(errTerminated)
			}
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// oneArgument requires a single argument, which the error calls what.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, but got %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}
