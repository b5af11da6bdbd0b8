package mcp_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

func TestServersShowsWhereEachServerAndToolStands(t *testing.T) {
	w := newWorkspace(t)
	good := w.fake.Entry(mcptest.Plain, object{"disabledTools": []string{"raw", "dump", "env"}, "fabric": object{"requireApproval": "pay", "deferred": "echo"}})
	w.configure(object{"t": good, "sick": w.fake.Entry(mcptest.Sick, nil), "old": object{"disabled": true}, "bad\x1b": object{}})
	output, err := w.fabric("servers", "--mcp", w.config, "--require-approval", "t_read").Output()
	w.equal(string(output), `bad\u001b: failed
  its entry in the config is wrong: it needs a "command" or a "url"
sick: failed
  it exited (exit status 7)
  no licence in /secret/path
t: ready
  t_echo  repeatable, deferred
  t_read  repeatable, needs approval
  t_pay   effect, needs approval
  t_grow  effect
  t_raw   hidden
  t_dump  hidden
  t_env   hidden
old: off
  its entry has "disabled": true
`)
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 1 {
		t.Fatalf("it ended with %v", err)
	}

	w.configure(object{"t": good})
	w.contains(w.output(w.fabric("servers", "--mcp", w.config, "--tools", "t_pay", "--json")),
		`{"name":"t","state":"ready","tools":[{"name":"t_pay","effect":true,"needsApproval":true},`, `{"name":"t_grow","hidden":true}`)
}

func TestLoginSaysWhyAServerHasNone(t *testing.T) {
	w := newWorkspace(t)
	w.configure(object{"t": w.fake.Entry(mcptest.Plain, nil), "keyed": object{"url": "https://keyed.example", "bearerToken": "k"}})
	for server, want := range map[string]string{"t": "is a command", "keyed": "its own Authorization header", "kyed": `its remote servers are ["keyed"]`} {
		login := w.fabric("login", server, "--mcp", w.config)
		login.Stderr = nil
		output, _ := login.CombinedOutput()
		w.contains(string(output), want)
	}
}

func TestServersMarksWhatTheSectionHasNoRoomFor(t *testing.T) {
	w := newWorkspace(t)
	report := w.output(w.fabric("servers", "--mcp", w.config, "--token-budget", "40"))
	_, undeclared, _ := strings.Cut(w.output(w.fabric("section", "--mcp", w.config, "--token-budget", "40")), "more tools can be called")
	w.contains(report, "effect, over the token budget")
	w.equal(fmt.Sprint(strings.Count(report, "over the token budget")), fmt.Sprint(strings.Count(undeclared, "t_")))
}
