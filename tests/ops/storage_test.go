//go:build unix

package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

func bulky(id string) host.Program {
	return host.Program{ID: id, Code: "return π.text.length", Conversation: "bulk", Payloads: map[string]string{"text": strings.Repeat("x", 200_000)}}
}

// fill submits runs until one is refused, and returns how many were not.
func fill(t *testing.T, p *payer) int {
	t.Helper()
	for count := range 1000 {
		if result := p.run(bulky(fmt.Sprint("bulk-", count))); result.Status != events.StatusOK {
			wantResult(t, result, events.StatusRefused, "full")
			return count
		}
	}
	t.Fatal("the store never filled")
	return 0
}

// checkFullStore fills a store. Runs that it had accepted must finish
// and verify, and a purge must make room again.
func checkFullStore(t *testing.T, url string) {
	p := anonymousPayer(t, url)
	finish := p.startPayment("pay")
	p.requestRefund()
	count := fill(t, p)
	if count == 0 {
		t.Fatal("the first run was refused")
	}
	spawnNode(t, nil, "--server", url).is("ready").stop(syscall.SIGTERM) // A purge needs a node.
	finish()
	expect(t, 0, "", "approve", "refund", "--server", url)
	p.finishRefund()
	p.wantEffects(2)
	wantResult(t, p.run(bulky("bulk-0")), events.StatusOK, "200000")
	for _, id := range []string{"pay", "refund", "bulk-0", fmt.Sprint("bulk-", count-1)} {
		expect(t, 0, "", "replay", id, "--server", url)
	}
	expect(t, 0, "", "purge", "--conversation", "bulk", "--yes", "--server", url)
	eventually(t, "room for a run", func() bool { return p.run(bulky("")).Status == events.StatusOK })
}

func TestFullStoreRefusesNewRunsAndDamagesNone(t *testing.T) {
	t.Parallel()
	checkFullStore(t, startNode(t, t.TempDir(), "--max-store", "8MiB").URL)
}

// hoard is a run that stores results until it is stopped.
var hoard = host.Program{ID: "hoard", Code: `for (;;) await tools.text({size: 100_000})`}

// startHoarding returns once that run has filled its shard.
func startHoarding(t *testing.T, n *node) {
	conn, err := broker.Dial(n.URL, broker.DialOptions{})
	must(t, err)
	t.Cleanup(conn.Close)
	limits := host.DefaultLimits()
	limits.Timeout = patience
	text := func(_ context.Context, in struct {
		Size int `json:"size"`
	}) (string, error) {
		return strings.Repeat("x", in.Size), nil
	}
	h, err := host.New(conn, host.Config{Limits: limits, Tools: []host.Tool{host.Func("text", "", text)}})
	must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	go h.Run(t.Context(), hoard)
	eventually(t, "commits to fail", func() bool {
		status, why := get(t, n.HTTP+"/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(why, "are failing: the journal store is full")
	})
}

func TestAFullShardLeavesTheOthersGoingAndItsRunCanBeCancelled(t *testing.T) {
	t.Parallel()
	n := startNode(t, t.TempDir(), "--shards", "4", "--max-store", "16MiB")
	startHoarding(t, n)
	p, statuses := anonymousPayer(t, n.URL), map[events.Status]int{}
	for i := range 20 {
		statuses[p.run(host.Program{ID: fmt.Sprint("small-", i), Code: "return 1"}).Status]++
	}
	if statuses[events.StatusOK] != 14 || statuses[events.StatusRefused] != 6 {
		t.Errorf("six of these IDs belong to the full shard, and got %v", statuses)
	}
	_, metrics := get(t, n.HTTP+"/metrics")
	for _, want := range []string{"fabric_nats_store_limit_bytes 1.6777216e+07\n", "fabric_store_full_ratio 0.9"} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %q", want)
		}
	}

	expect(t, 0, "was cancelled", "cancel", hoard.ID, "--server", n.URL)
}

// leaveRuns stores a finished run and one that waits for approval.
func leaveRuns(t *testing.T, url string) {
	p := anonymousPayer(t, url)
	p.startPayment("pay")()
	p.requestRefund()
	must(t, p.Close())
}

// checkRestored requires what leaveRuns left, on a fleet that has never met its host.
func checkRestored(t *testing.T, url, key string) {
	p := newPayer(t, url, "", broker.Credentials{File: key})
	wantResult(t, p.run(host.Program{ID: "pay", Code: "return await tools.pay()"}), events.StatusOK, "paid")
	p.wantEffects(0)
	expect(t, 0, "", "approve", "refund", "--server", url, "--nkey", key)
	p.finishRefund()
	p.wantEffects(1)
	for _, id := range []string{"pay", "refund"} {
		expect(t, 0, "", "replay", id, "--server", url, "--nkey", key)
	}
}

func TestCopyOfAStoppedNodeIsABackup(t *testing.T) {
	t.Parallel()
	data, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	n := startNode(t, data)
	leaveRuns(t, n.URL)
	n.stop(syscall.SIGTERM)
	must(t, os.CopyFS(backup, os.DirFS(data)))
	checkRestored(t, startNode(t, backup, "--name", "another-machine").URL, "")
}
