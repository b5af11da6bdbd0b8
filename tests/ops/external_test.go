//go:build unix && external

package ops_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
	"github.com/fabricfleet/fabric/internal/testkit/manual"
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

// smallDisk starts a node whose data is on a tmpfs that only it has mounted. It
// also returns the path by which others reach that disk.
func smallDisk(t *testing.T, size string, args ...string) (*node, string) {
	data := t.TempDir()
	mount := []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", `mount -t tmpfs -o size=$1 small "$0"; shift; exec "$@"`, data, size}
	if output, err := exec.Command(mount[0], append(mount[1:], "true")...).CombinedOutput(); runtime.GOOS != "linux" || err != nil {
		t.Skipf("cannot mount a tmpfs: %v %s", err, output)
	}
	n := &node{process: spawn(t, nil, append(mount, nodeCommand(append(args, "--data", data, "--listen", anyPort)...)...)...)}
	return n, fmt.Sprintf("/proc/%d/root%s", n.cmd.Process.Pid, data)
}

func TestFullDiskRefusesNewRunsAndDamagesNone(t *testing.T) {
	t.Parallel()
	t.Run("one node", func(t *testing.T) {
		t.Parallel()
		n, _ := smallDisk(t, "32m", "--shards", "1")
		checkFullStore(t, n.is("ready").URL)
	})
	t.Run("three nodes", func(t *testing.T) {
		t.Parallel()
		routes := freeAddresses(t, 3)
		var nodes []*node
		for i, route := range routes {
			n, _ := smallDisk(t, "32m", "--name", fmt.Sprint("n", i), "--cluster", route, "--routes", strings.Join(routes, ","))
			nodes = append(nodes, n)
		}
		var urls []string
		for _, n := range nodes {
			urls = append(urls, n.is("ready").URL)
		}
		checkFullStore(t, strings.Join(urls, ","))
		awaitThreeCopies(t, urls[0], "")
	})
}

func TestDiskFilledByAnotherProgram(t *testing.T) {
	t.Parallel()
	n, disk := smallDisk(t, "24m")
	p := anonymousPayer(t, n.is("ready").URL)
	finish := p.startPayment("pay")

	hog := filepath.Join(disk, "hog")
	if err := os.WriteFile(hog, make([]byte, 24<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	awaitStatus(t, n.HTTP+"/readyz", http.StatusServiceUnavailable)
	wantResult(t, p.run(bulky("late")), events.StatusRefused, "full")
	p.release() // Its result cannot be stored yet.
	wantResult(t, p.run(bulky("later")), events.StatusRefused, "full")

	must(t, os.Remove(hog))
	finish()
	p.wantEffects(1)
	expect(t, 0, "", "replay", "pay", "--server", n.URL)
	awaitStatus(t, n.HTTP+"/readyz", http.StatusOK)
	wantResult(t, p.run(bulky("late")), events.StatusOK, "200000")
}
