//go:build external && unix

package upgrade_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = 2 * time.Minute
	anyPort  = "127.0.0.1:0"
)

type node struct {
	t         *testing.T
	cmd       *exec.Cmd
	logFile   string
	ended     chan struct{}
	URL, HTTP string
}

func spawnNode(t *testing.T, binary string, args ...string) *node {
	t.Helper()
	fixed := []string{"node", "--http", anyPort, "--log-format", "json", "--stop-with-stdin"}
	n := &node{t: t, cmd: exec.Command(binary, append(fixed, args...)...), logFile: filepath.Join(t.TempDir(), "log"), ended: make(chan struct{})}
	output, err := os.Create(n.logFile)
	must(t, err)
	defer output.Close()
	n.cmd.Stdout, n.cmd.Stderr = output, output
	_, err = n.cmd.StdinPipe() // So the node does not outlive a crashed test.
	must(t, err)
	must(t, n.cmd.Start())
	go func() {
		_ = n.cmd.Wait()
		close(n.ended)
	}()
	t.Cleanup(func() {
		if n.kill(); t.Failed() {
			t.Logf("%v:\n%.4000s", n.cmd.Args, n.log())
		}
	})
	return n
}

func startNode(t *testing.T, binary string, args ...string) *node {
	t.Helper()
	return spawnNode(t, binary, args...).ready()
}

// startNATS returns the URL of a released server that runs no programs.
func startNATS(t *testing.T) string {
	t.Helper()
	return startNode(t, released, "--data", t.TempDir(), "--listen", anyPort, "--nats-only").URL
}

func (n *node) log() string {
	text, _ := os.ReadFile(n.logFile)
	return string(text)
}

// ready waits until the node says that it is, and learns its addresses.
func (n *node) ready() *node {
	n.t.Helper()
	eventually(n.t, "a ready node", func() bool {
		select {
		case <-n.ended:
			n.t.Fatal("the node ended before it was ready")
		default:
		}
		for line := range strings.Lines(n.log()) {
			if strings.Contains(line, "the node is ready") {
				return json.Unmarshal([]byte(line), n) == nil
			}
		}
		return false
	})
	return n
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill() // It may have ended.
	<-n.ended
}

func (n *node) drain() {
	n.t.Helper()
	must(n.t, n.cmd.Process.Signal(syscall.SIGTERM))
	if receive(n.t, n.ended); !n.cmd.ProcessState.Success() {
		n.t.Fatalf("the node ended with %v", n.cmd.ProcessState)
	}
}

// command is one that runs to its end.
type command struct {
	args  []string
	env   []string
	stdin string
}

func run(args ...string) command { return command{args: args} }

func (c command) output(t *testing.T) (text string, exitCode int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env, cmd.Stdin = append(os.Environ(), c.env...), strings.NewReader(c.stdin)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

func (c command) want(t *testing.T, exitCode int, parts ...string) {
	t.Helper()
	output, got := c.output(t)
	if got != exitCode {
		t.Fatalf("%v: exit code %d, want %d:\n%.4000s", c.args, got, exitCode, output)
	}
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Fatalf("%v: the output lacks %q:\n%.4000s", c.args, part, output)
		}
	}
}

func freeAddresses(t *testing.T, count int) (addresses []string) {
	for range count {
		listener, err := net.Listen("tcp", anyPort)
		must(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// eventually is for what other processes do, which sends a test no signal.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
