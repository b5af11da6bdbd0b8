package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// listedHints bounds the commands that are suggested for one run.
const listedHints = 10

// follower is what run and attach share: serving a run until it ends or waits.
type follower struct {
	target       target
	grants       grants
	wait, noWait bool
	by           string
	// prompt is set once the command has a terminal to ask on.
	prompt *prompt
}

func (f *follower) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.wait, "wait", false, "when calls need approval, ask nothing and wait for someone to decide")
	cmd.Flags().BoolVar(&f.noWait, "no-wait", false, "ask nothing, and exit as waiting or sleeping once the run can only wait")
	addByFlag(cmd, &f.by)
	exclusive(cmd, "wait", "no-wait")
	f.target.addFlags(cmd)
}

// grant gives the host the tools that the code may need.
func (f *follower) grant(cmd *cobra.Command, s *session, code string) ([]host.Tool, error) {
	tools, err := f.grants.awaitTools(cmd, s.tools, code)
	if err != nil {
		return nil, err
	}
	return tools, s.host.SetTools(tools...)
}

type serveFunc func(context.Context, ...host.RunOption) (host.Result, error)

func (f *follower) follow(cmd *cobra.Command, s *session, stdinUsed bool, serve serveFunc) error {
	// Ending this context cancels the run. Closing the host only leaves it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer cancel()
	defer context.AfterFunc(cmd.Context(), func() {
		if errors.Is(context.Cause(cmd.Context()), errInterrupted) {
			cancel()
		} else {
			_ = s.host.Close()
		}
	})()

	whenWaiting := f.whenWaiting(cmd, s.host, stdinUsed)
	result, err := serve(ctx, whenWaiting, host.ReturnWhenSleeping())
	if err == nil && result.Status == events.StatusSleeping && !f.noWait && cmd.Context().Err() == nil {
		notef(cmd, "%s\nThis command stays to serve it. Ctrl-C cancels the run, and SIGTERM leaves it.", result.Text)
		if rest, err := s.host.Attach(ctx, result.ID, whenWaiting); err == nil { // Else it sleeps on, as reported.
			result = rest
		}
	}
	if f.prompt != nil { // Someone may have decided elsewhere.
		f.prompt.endLine()
	}
	if err != nil {
		return requestError(err)
	}
	return f.report(cmd, result)
}

func (f *follower) whenWaiting(cmd *cobra.Command, h *host.Host, stdinUsed bool) host.RunOption {
	if f.wait {
		return host.OnWaiting(func(_ context.Context, state host.Result) {
			notef(cmd, "Waiting for approval (%d):", len(state.Pending))
			listPending(cmd.ErrOrStderr(), state.Pending, listedArgumentChars)
			noteHowToDecide(cmd, state)
		})
	}
	if f.noWait {
		return host.ReturnWhenWaiting()
	}
	if f.prompt = openPrompt(cmd, stdinUsed); f.prompt == nil {
		return host.ReturnWhenWaiting()
	}
	return host.OnWaiting(func(ctx context.Context, state host.Result) {
		err := f.askUntilDecided(ctx, cmd, f.prompt, h, state)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errLater) {
			notef(cmd, "The decision may not have been recorded: %v", err)
		}
		_ = h.Close()
	})
}

func (f *follower) askUntilDecided(ctx context.Context, cmd *cobra.Command, p *prompt, h *host.Host, state host.Result) error {
	// A notice can be older than the answers to the one before it.
	pending := slices.DeleteFunc(slices.Clone(state.Pending), func(call events.Pending) bool { return p.answered[call.Number] })
	for len(pending) > 0 {
		chosen, err := p.ask(ctx, pending)
		if err != nil {
			return err
		}
		result, err := chosen.send(ctx, h, state.ID, f.by)
		if err != nil {
			return err
		}
		for _, decision := range result.Decisions {
			if decision.Approved != chosen.approve {
				notef(cmd, "Call %d was already %s", decision.Call, describeDecision(decision))
			}
		}
		for _, call := range chosen.calls {
			p.answered[call] = true
		}
		pending = slices.DeleteFunc(pending, func(call events.Pending) bool { return p.answered[call.Number] })
	}
	return nil
}

func (f *follower) report(cmd *cobra.Command, result host.Result) error {
	var err error
	if f.target.json {
		err = printJSON(cmd, result)
	} else {
		err = printText(cmd, result.Text)
		if len(result.Images) > 0 {
			notef(cmd, "The result has images (%d), which only --json prints.", len(result.Images))
		}
	}
	switch {
	case err != nil:
		return failure(err)
	case result.Status == events.StatusOK:
		return nil
	case f.target.json:
	case result.Status.Ended():
		notef(cmd, "Run %s: %s", result.ID, result.Status)
		noteHowToContinue(cmd, result)
	default:
		if result.Status == events.StatusWaiting {
			noteHowToDecide(cmd, result)
		}
		noteHowToSend(cmd, result)
		notef(cmd, "To go on:   %s", commandLine(cmd, "attach", result.ID, "mcp", "logins", "tools", "require-approval"))
	}
	return errReported
}

func noteHowToContinue(cmd *cobra.Command, result host.Result) {
	// The guard's stop names another run to continue.
	if result.Hash == "" || result.Status == events.StatusRefused || strings.Contains(result.Text, "with continues: ") {
		return
	}
	for _, call := range result.InDoubt[:min(len(result.InDoubt), listedHints)] {
		options := append([]string{"--call", strconv.Itoa(call)}, decidingFlags(cmd)...)
		notef(cmd, "To settle, with --ran JSON or --did-not-run: %s", spellCommand(cmd, "settle", result.ID, options))
	}
	if more := len(result.InDoubt) - listedHints; more > 0 {
		notef(cmd, "%d more calls are in doubt: %s", more, formatCalls(result.InDoubt[listedHints:]))
	}
	notef(cmd, "To finish it and repeat no effect, run the whole corrected program as a new run with --continues=%s", shellWord(result.ID))
}

func noteHowToSend(cmd *cobra.Command, state host.Result) {
	for _, wait := range state.Waits[:min(len(state.Waits), listedHints)] {
		if name := wait.MessageName(); name != "" {
			notef(cmd, "To send:    %s", spellCommand(cmd, "send", state.ID, givenFlags(cmd, targetFlags), name, "JSON"))
		}
	}
}

func noteHowToDecide(cmd *cobra.Command, state host.Result) {
	notef(cmd, "To approve: %s\nTo deny:    %s", decisionLine(cmd, "approve", state), decisionLine(cmd, "deny", state))
}
