//go:build unix

package tether

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// The shell and its child ignore SIGTERM and hold stdout open, so the pipe ends
// only when both are dead.
const stubborn = `trap '' TERM; sleep 300 & echo ready; wait`

func TestMain(m *testing.M) {
	if os.Getenv("TETHER_PARENT") == "" {
		os.Exit(m.Run())
	}
	cmd := exec.Command("sh", "-c", stubborn)
	cmd.Stdout = os.Stdout
	if child, err := Start(cmd); err == nil {
		_ = child.Wait()
	}
}

// watch starts a command, waits for its first line, and returns a function that
// waits until no process holds its stdout.
func watch(t *testing.T, cmd *exec.Cmd, start func() error) (awaitGone func()) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	cmd.Stdout = writer
	if err := start(); err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := bufio.NewReader(reader).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return func() {
		if _, err := io.ReadAll(reader); err != nil {
			t.Fatalf("a process is still alive: %v", err)
		}
	}
}

func TestNoDescendantOutlivesAKilledParent(t *testing.T) {
	for name, sign := range map[string]int{"the parent alone": 1, "its whole group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parent := exec.Command(os.Args[0])
			parent.Env = append(os.Environ(), "TETHER_PARENT=1")
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			awaitGone := watch(t, parent, parent.Start)
			if err := syscall.Kill(sign*parent.Process.Pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			_ = parent.Wait()
			awaitGone()
		})
	}
}

func TestStopKillsWhatIgnoresTheRequest(t *testing.T) {
	var child *Child
	cmd := exec.Command("sh", "-c", stubborn)
	awaitGone := watch(t, cmd, func() (err error) { child, err = Start(cmd); return err })
	child.Stop(0, 10*time.Millisecond)
	awaitGone()
}

func TestDescendantsEndWithTheChild(t *testing.T) {
	cmd := exec.Command("sh", "-c", `sleep 300 & echo ready`)
	watch(t, cmd, func() error { _, err := Start(cmd); return err })()
}
