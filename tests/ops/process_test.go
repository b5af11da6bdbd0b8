//go:build unix

// Package ops_test operates real node processes as the manual says to.
package ops_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricfleet/fabric/internal/command/cli"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = 90 * time.Second
	anyPort  = "127.0.0.1:0"
)

func TestMain(m *testing.M) {
	testscript.Main(warmed{m}, map[string]func(){
		"fabric":      func() { os.Exit(cli.Execute(cli.Root())) },
		"fabric-node": func() { os.Exit(cli.Execute(cli.NodeCommand())) },
	})
}

// warmed runs the tests away from the user's settings, with the engine compiled once.
type warmed struct{ *testing.M }

func (w warmed) Run() int {
	home, err := os.MkdirTemp("", "fabric-ops")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"FABRIC_", "OTEL_", "NATS_", "XDG_"} {
			if strings.HasPrefix(name, prefix) {
				os.Unsetenv(name)
			}
		}
	}
	os.Setenv("HOME", home)
	cache, _ := os.UserCacheDir()
	runtime, err := quickjs.New(quickjs.Config{CacheDir: filepath.Join(cache, "fabric")})
	if err != nil {
		panic(err)
	}
	runtime.Close()
	return w.M.Run()
}

// process is a command in the background. Its output goes to a file.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string
	ended  chan struct{}
}

func spawn(t *testing.T, env []string, command ...string) *process {
	t.Helper()
	p := &process{t, exec.Command(command[0], command[1:]...), filepath.Join(t.TempDir(), "output"), make(chan struct{})}
	output, err := os.Create(p.output)
	must(t, err)
	defer output.Close()
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append(os.Environ(), env...), output, output
	_, err = p.cmd.StdinPipe() // With --stop-with-stdin, a node does not outlive a crashed test.
	must(t, err)
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("%v:\n%.6000s", command, p.text())
		}
	})
	return p
}

func (p *process) text() string {
	text, _ := os.ReadFile(p.output)
	return string(text)
}

// await returns the first line that holds the text.
func (p *process) await(text string) (found string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("%q from %s", text, p.cmd.Args[0]), func() bool {
		ended := p.hasEnded()
		for line := range strings.Lines(p.text()) {
			if strings.Contains(line, text) && strings.HasSuffix(line, "\n") {
				found = line
				return true
			}
		}
		if ended {
			p.t.Fatalf("the process ended before it said %q", text)
		}
		return false
	})
	return found
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// stop sends the signal and returns the exit code.
func (p *process) stop(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // It may have ended.
	receive(p.t, p.ended)
	return p.cmd.ProcessState.ExitCode()
}

type node struct {
	*process
	URL, HTTP string
}

func spawnNode(t *testing.T, env []string, args ...string) *node {
	t.Helper()
	return &node{process: spawn(t, env, nodeCommand(args...)...)}
}

func nodeCommand(args ...string) []string {
	return append([]string{"fabric-node", "--http", anyPort, "--log-format", "json", "--stop-with-stdin"}, args...)
}

// is waits until the node logs that it is starting or ready, and learns its addresses.
func (n *node) is(state string) *node {
	n.t.Helper()
	must(n.t, json.Unmarshal([]byte(n.await("the node is "+state)), n))
	return n
}

// startNode returns a ready node with an embedded server.
func startNode(t *testing.T, data string, args ...string) *node {
	t.Helper()
	return spawnNode(t, nil, append([]string{"--data", data, "--listen", anyPort}, args...)...).is("ready")
}

// fabric runs a command to its end, and returns its output and exit code.
func fabric(t *testing.T, stdin string, args ...string) (string, int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "fabric", args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return string(bytes.TrimSpace(output)), cmd.ProcessState.ExitCode()
}

// expect runs a command, whose program is `return 6 * 7` if it reads one.
func expect(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	if output, got := fabric(t, "return 6 * 7", args...); got != code || !strings.Contains(output, text) {
		t.Fatalf("fabric %v: exit code %d, want %d and %q in:\n%s", args, got, code, text, output)
	}
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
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

// silentAddress is one that the test holds, and on which nothing answers.
func silentAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", anyPort)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func writeFile(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, []byte(content), 0o600))
	return file
}

// eventually is for what other processes do, which sends a test no signal.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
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
