package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Runnable() && !cmd.Hidden && !cmd.HasSubCommands() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example of it", cmd.CommandPath())
		}
		for _, below := range cmd.Commands() {
			check(below)
		}
	}
	check(Root())
}

func parsedRun(t *testing.T, args ...string) (*cobra.Command, error) {
	cmd, _, err := Root().Find([]string{"run"})
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd, readEnvironment(cmd.Flags())
}

func TestVariablesFillTheFlagsLeftOut(t *testing.T) {
	t.Setenv("FABRIC_MAX_LOG_CHARS", "7")
	t.Setenv("FABRIC_TIMEOUT", "1s")
	t.Setenv("FABRIC_TENANT", "")
	t.Setenv("FABRIC_SERVER", "nats://fleet")
	cmd, err := parsedRun(t, "--timeout", "2s", "--data", "here")
	if err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]string{"max-log-chars": "7", "timeout": "2s", "tenant": "default", "server": "", "data": "here"} {
		if got := cmd.Flag(flag).Value.String(); got != want {
			t.Errorf("--%s is %q, want %q", flag, got, want)
		}
	}

	t.Setenv("FABRIC_DATA", "there")
	if _, err := parsedRun(t); err == nil || err.Error() != "FABRIC_DATA and FABRIC_SERVER cannot be used together" {
		t.Errorf("with both variables: %v", err)
	}
}

func TestASuggestedCommandIsQuotedAndHoldsNoSecret(t *testing.T) {
	cmd, err := parsedRun(t, "--server", "nats://ann:secret@fleet", "--token", "secret", "--tools", "", "--require-approval", "a,b*")
	if err != nil {
		t.Fatal(err)
	}
	got := commandLine(cmd, "attach", "-it's $(x)", "tools", "require-approval")
	if want := `fabric attach --tools '' --require-approval 'a,b*' --server nats://fleet -- '-it'\''s $(x)'`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestASuggestedDecisionNamesItsCallsAndAKeyThatMayDecide(t *testing.T) {
	cmd, err := parsedRun(t, "--server", "fleet", "--nkey", "keys/host.nk")
	if err != nil {
		t.Fatal(err)
	}
	state := host.Result{ID: "it's\u202e"}
	for _, number := range []int{7, 1, 3, 4, 5} {
		state.Pending = append(state.Pending, events.Pending{Call: events.Call{Number: number}})
	}
	got := decisionLine(cmd, "deny", state)
	if want := `fabric deny $'it\047s\342\200\256' --call 1,3-5,7 --server fleet --nkey keys/approver.nk`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestApprovalMatchesEitherSpelling(t *testing.T) {
	held := matchTools("t_look_up", "fs_write*", "a.b")
	for tool, want := range map[string]bool{"t_look-up": true, "fs_write_file": true, "a.b": true, "axb": false, "t_look_up2": false} {
		if held(tool) != want {
			t.Errorf("%s: want %v", tool, want)
		}
	}
}
