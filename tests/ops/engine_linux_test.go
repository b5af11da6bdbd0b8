package ops_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// endlessSource takes esbuild 2^40 steps.
var endlessSource = "let a: any = 0, b = 1; const r = " + strings.Repeat("a ? (b) : c => ", 40) + "1"

// busyCompiler waits until a child of the node has computed for a while, and returns its process ID.
func (n *node) busyCompiler() (pid int) {
	n.t.Helper()
	eventually(n.t, "a busy compiler", func() bool {
		paths, _ := filepath.Glob("/proc/[0-9]*")
		for _, path := range paths {
			pid, _ = strconv.Atoi(filepath.Base(path))
			if state, parent, ticks := status(pid); state != 'Z' && parent == n.cmd.Process.Pid && ticks >= 5 {
				return true
			}
		}
		return false
	})
	return pid
}

// status gives a process that is gone the state of a zombie.
func status(pid int) (state byte, parent, userTicks int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(text), ") ")
	fields := strings.Fields(rest)
	if len(fields) < 12 {
		return 'Z', 0, 0
	}
	parent, _ = strconv.Atoi(fields[1])
	userTicks, _ = strconv.Atoi(fields[11])
	return fields[0][0], parent, userTicks
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the compiler's end", func() bool { state, _, _ := status(pid); return state == 'Z' })
}

func (n *node) expectRun(code, text string, args ...string) {
	n.t.Helper()
	if output, _ := fabric(n.t, code, append([]string{"run", "-", "--server", n.URL}, args...)...); !strings.Contains(output, text) {
		n.t.Fatalf("want %q in:\n%s", text, output)
	}
}

func (n *node) runInBackground(id, code string) *process {
	return spawn(n.t, nil, "fabric", "run", writeFile(n.t, code), "--server", n.URL, "--id", id, "--timeout", "10m")
}

func TestCompilingIsBoundedLikeRunning(t *testing.T) {
	t.Parallel()
	n := startNode(t, t.TempDir(), "--max-memory", "128MiB")

	n.expectRun(endlessSource, "Error (timeout)", "--timeout", "1s")

	members := []string{`a0 = "xxxxxxxxxxxxxxxx"`}
	for i := range 28 {
		members = append(members, fmt.Sprintf("a%d = a%d + a%d", i+1, i, i))
	}
	n.expectRun("enum E { "+strings.Join(members, ", ")+" }", "Error (memory)", "--id", "enum")
	expect(t, 0, "", "replay", "enum", "--server", n.URL)

	padded := n.runInBackground("padded", endlessSource+"\n//"+strings.Repeat("x", 20<<10))
	first := n.busyCompiler()
	n.expectRun("const n: number = 6; for (let i = 0; i < 1e6; i++); n * 7 + ' in all'", "42 in all")

	must(t, syscall.Kill(first, syscall.SIGKILL))
	awaitEnd(t, first)
	second := n.busyCompiler()
	expect(t, 0, "", "cancel", "padded", "--server", n.URL)
	padded.await("cancelled")
	awaitEnd(t, second)
}

func TestACompilerEndsWithItsNode(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		n := startNode(t, t.TempDir())
		n.runInBackground("endless", endlessSource)
		compiler := n.busyCompiler()
		if code := n.stop(signal); signal == syscall.SIGTERM && code != 0 {
			t.Errorf("the node exited with %d", code)
		}
		awaitEnd(t, compiler)
	}
}

// The node denies itself, as systemd would before it starts one.
func TestANodeRefusesToStartWithoutExecutableMemory(t *testing.T) {
	t.Parallel()
	if _, err := unix.PrctlRetInt(unix.PR_GET_MDWE, 0, 0, 0, 0); err != nil {
		t.Skip("needs Linux 6.3")
	}
	n := spawnNode(t, []string{denyExecutableMemory + "=1"}, "--data", t.TempDir(), "--listen", anyPort)
	n.await("executable memory is denied")
	receive(t, n.ended)
	if code := n.cmd.ProcessState.ExitCode(); code == 0 || strings.Contains(n.text(), "the node is ready") {
		t.Errorf("the node exited with %d", code)
	}
}

const denyExecutableMemory = "OPS_TEST_DENY_EXECUTABLE_MEMORY"

func init() {
	if os.Getenv(denyExecutableMemory) != "" {
		if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
			panic(err)
		}
	}
}
