//go:build external && unix

package protocol_test

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/natstest"
)

// TestWalkThrough runs the shell blocks of the protocol's page. It needs bash, nats and jq.
func TestWalkThrough(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	must(t, err)
	script := ""
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script += string(block[1])
	}
	for _, tool := range []string{"bash", "nats", "jq"} {
		_, err = exec.LookPath(tool)
		must(t, err)
	}

	server := natstest.Server(t)
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: natstest.Connect(t, server)})
	must(t, err)
	defer node.Close()

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-e", "-c", script)
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "NATS_URL="+server.ClientURL(), "XDG_CONFIG_HOME="+shell.Dir)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // So that a timeout ends the responders too.
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	shell.WaitDelay = patience
	if output, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(output), "\n42\n") {
		_ = shell.Cancel()
		t.Fatalf("%v\n%s", err, output)
	}
}
