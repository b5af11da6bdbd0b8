//go:build unix && external

package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/internal/storage/tenants"
	"github.com/fabricfleet/fabric/internal/testkit/manual"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const installNATS = "go install github.com/nats-io/natscli/nats@v0.5.1"

// followManual runs the sh blocks that stand under a heading of a page, in one
// shell. Together they must print what its text blocks show, if it has any.
func followManual(t *testing.T, page, heading, dir string, env ...string) {
	t.Helper()
	read := manual.Read(t, filepath.Join("../../docs", page))
	script, shown := read.Joined("sh", heading), read.Joined("text", heading)
	if script == "" {
		t.Fatalf("%s has no commands under %q", page, heading)
	}
	if _, err := exec.LookPath("nats"); err != nil {
		t.Fatalf("%v; get it with: %s", err, installNATS)
	}

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	shell := manual.Shell(ctx, "bash", script, dir, env...)
	shell.Stdout, shell.Stderr = &stdout, &stderr
	err := shell.Run()
	if err != nil && shell.Process != nil {
		_ = shell.Cancel()
	}
	if err != nil || shown != "" && !manual.Shows(shown, stdout.String()) {
		t.Fatalf("%s, %q: %v\nstdout:\n%s\nstderr:\n%s", page, heading, err, &stdout, &stderr)
	}
}

func TestProtocolWalkThrough(t *testing.T) {
	t.Parallel()
	n := startNode(t, t.TempDir(), "--shards", "2")
	followManual(t, "protocol-walkthrough.md", "# The protocol by hand", t.TempDir(), "NATS_URL="+n.URL)
	expect(t, 0, "", "replay", "order-17", "--server", n.URL)
}

func TestLiveBackupMovesRunsToAFleetWithTenants(t *testing.T) {
	t.Parallel()
	work, data := t.TempDir(), t.TempDir()
	n := startNode(t, t.TempDir(), "--shards", "2")
	leaveRuns(t, n.URL)
	followManual(t, "operations.md", "### Back up a running fleet", work, "NATS_URL="+n.URL)
	n.stop(syscall.SIGKILL)

	dir := tenants.Directory(t.TempDir())
	addTenant(t, dir, "default")
	empty := startFleet(t, data, "--tenants", dir.ConfigFile(), "--nats-only")
	followManual(t, "operations.md", "### Restore", work, "NATS_URL="+empty.Server, "NATS_NKEY="+dir.NodeKey())
	empty.stop(syscall.SIGTERM)

	restored := startFleet(t, data, "--tenants", dir.ConfigFile())
	checkRestored(t, restored.Server, dir.Key("default", tenants.Admin))
	awaitThreeCopies(t, restored.Server, dir.NodeKey())
}

// The node gets a /proc of the test's making, which puts it in a cgroup of the test's making.
func TestMaxMemoryFollowsTheCgroup(t *testing.T) {
	t.Parallel()
	if output, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
		t.Skipf("cannot make a mount namespace: %v %s", err, output)
	}
	for _, c := range []struct{ member, mount, file string }{
		{"0::/system.slice/fabric.service", "cgroup2 cgroup2 rw", "memory.max"},
		{"4:memory:/system.slice/fabric.service", "cgroup cgroup rw,memory", "memory.limit_in_bytes"},
	} {
		root := t.TempDir()
		for name, content := range map[string]string{
			"proc/self/cgroup":                      c.member,
			"proc/self/mountinfo":                   "36 27 0:32 / " + root + " rw - " + c.mount,
			"system.slice/fabric.service/" + c.file: "536870912",
		} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(root, name), []byte(content+"\n"), 0o600))
		}
		within := []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", `mount --bind "$0/proc" /proc; exec "$@"`, root}
		n := spawn(t, nil, append(within, nodeCommand("--data", t.TempDir(), "--listen", anyPort)...)...)
		if line := n.await("the node is starting"); !strings.Contains(line, `"maxMemory":"256 MiB"`) {
			t.Errorf("%s: got %s", c.file, line)
		}
	}
}

// installOldNATS builds the last release that could miss the fence.
const installOldNATS = "go install github.com/nats-io/nats-server/v2@v2.11.6, and put it on the PATH as nats-server-old"

func TestAnOldServerIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("nats-server-old"); err != nil {
		t.Fatalf("%v; get it with: %s", err, installOldNATS)
	}
	store, address := t.TempDir(), freeAddresses(t, 1)[0]
	startCurrent := func() *server.Server {
		return natstest.Server(t, func(o *server.Options) {
			o.StoreDir = store
			_, err := fmt.Sscanf(address, "127.0.0.1:%d", &o.Port)
			must(t, err)
		})
	}
	current := startCurrent()
	n := spawnNode(t, nil, "--server", address, "--shards", "1").is("ready")
	p := anonymousPayer(t, address)
	finish := p.startPayment("pay")
	current.Shutdown()
	current.WaitForShutdown()

	old := spawn(t, nil, "nats-server-old", "--jetstream", "--store_dir", store, "--addr", "127.0.0.1", "--port", strings.TrimPrefix(address, "127.0.0.1:"))
	old.await("Server is ready")
	const refusal = "is version 2.11.6, and a node needs nats-server 2.14 or later"
	expect(t, 2, refusal, "node", "--server", address)
	before, _ := fabric(t, "", "export", "pay", "--server", address)
	p.release()
	n.await(refusal)
	eventually(t, "the node to try a commit", func() bool { return p.Stats().RunningCalls == 0 })
	if status, why := get(t, n.HTTP+"/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(why, refusal) {
		t.Errorf("readyz %d: %s", status, why)
	}
	if after, _ := fabric(t, "", "export", "pay", "--server", address); after != before || !strings.Contains(after, "intent") {
		t.Errorf("on the old server the journal went from\n%s\nto\n%s", before, after)
	}

	old.stop(syscall.SIGTERM)
	startCurrent()
	finish()
	p.wantEffects(1)
	awaitStatus(t, n.HTTP+"/readyz", http.StatusOK)
}

func TestAStreamLostOnAnExternalServerIsMadeOnlyByItsOperator(t *testing.T) {
	t.Parallel()
	url := natstest.Server(t).ClientURL()
	n := spawnNode(t, nil, "--server", url, "--shards", "2").is("ready")
	expect(t, 0, "42", "run", "-", "--server", url)
	for _, stream := range []string{"FABRIC_JOURNAL_1", "FABRIC_CATALOGS"} {
		n.stop(syscall.SIGTERM)
		shell := func(script string) {
			if output, err := manual.Shell(t.Context(), "bash", script, t.TempDir(), "NATS_URL="+url).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", script, err, output)
			}
		}
		shell("nats stream rm --force " + stream)
		report, code := fabric(t, "", "node", "--server", url)
		_, command, advised := strings.Cut(report, "make an empty one: ")
		if code != 2 || !advised {
			t.Fatalf("exit code %d: %s", code, report)
		}
		shell(command)
		n = spawnNode(t, nil, "--server", url).is("ready")
		for range 8 {
			expect(t, 0, "42", "run", "-", "--server", url)
		}
	}
}
