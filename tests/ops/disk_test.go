//go:build unix && external

package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/testkit/smalldisk"
)

func nodeOnSmallDisk(t *testing.T, bytes int, args ...string) (*node, smalldisk.Disk) {
	disk := smalldisk.Mount(t, bytes)
	return spawnNode(t, nil, append(args, "--data", string(disk), "--listen", anyPort)...), disk
}

func TestFullDiskRefusesNewRunsAndDamagesNone(t *testing.T) {
	t.Parallel()
	t.Run("one node", func(t *testing.T) {
		t.Parallel()
		n, _ := nodeOnSmallDisk(t, 32<<20, "--shards", "1")
		checkFullStore(t, n.is("ready").URL)
	})
	t.Run("three nodes", func(t *testing.T) {
		t.Parallel()
		routes := freeAddresses(t, 3)
		var nodes []*node
		for i, route := range routes {
			n, _ := nodeOnSmallDisk(t, 32<<20, "--name", fmt.Sprint("n", i), "--cluster", route, "--routes", strings.Join(routes, ","))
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
	n, disk := nodeOnSmallDisk(t, 24<<20)
	p := anonymousPayer(t, n.is("ready").URL)
	finish := p.startPayment("pay")
	p.requestRefund()

	must(t, disk.Fill())
	awaitStatus(t, n.HTTP+"/readyz", http.StatusServiceUnavailable)
	wantResult(t, p.run(bulky("late")), events.StatusRefused, "full")
	p.release() // Its result cannot be stored yet.
	wantResult(t, p.run(bulky("later")), events.StatusRefused, "full")
	if output, code := fabric(t, "", "cancel", refundProgram.ID, "--server", n.URL); code == 0 || !strings.Contains(output, "full") {
		t.Errorf("with no room even for an ending, a cancel gave the exit code %d and %q", code, output)
	}

	must(t, disk.Free())
	finish()
	expect(t, 0, "cancelled", "cancel", refundProgram.ID, "--server", n.URL)
	p.wantEffects(1)
	expect(t, 0, "", "replay", "pay", "--server", n.URL)
	awaitStatus(t, n.HTTP+"/readyz", http.StatusOK)
	wantResult(t, p.run(bulky("late")), events.StatusOK, "200000")
}

// Here the disk fills between two of the node's looks at it, so a write fails.
func TestRunsGoOnAfterAFailedWrite(t *testing.T) {
	t.Parallel()
	const runs = 10
	n, disk := nodeOnSmallDisk(t, 64<<20, "--shards", "2")
	conn, err := broker.Dial(n.is("ready").URL, broker.DialOptions{})
	must(t, err)
	t.Cleanup(conn.Close)
	var (
		paid     sync.Map
		started  sync.WaitGroup
		finished atomic.Bool
	)
	started.Add(runs)
	type payment struct{ Run, Number int }
	limits := host.DefaultLimits()
	limits.Timeout = patience
	h, err := host.New(conn, host.Config{Limits: limits, Tools: []host.Tool{host.Func("pay", "", func(_ context.Context, in payment) (bool, error) {
		if _, twice := paid.LoadOrStore(in, true); twice {
			t.Errorf("%+v was paid twice", in)
		} else if in.Number == 0 {
			started.Done()
		}
		return finished.Load(), nil
	})}})
	must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	outcomes := make(chan host.Result, runs)
	for i := range runs {
		code := fmt.Sprintf(`for (let Number = 0; !await tools.pay({Run: %d, Number}); Number++) await new Promise(r => setTimeout(r, 20)); return "done"`, i)
		go func() { outcomes <- h.Run(t.Context(), host.Program{ID: fmt.Sprint("run-", i), Code: code}) }()
	}
	started.Wait()

	for failed := false; !failed; { // The node may see the disk first, and avoid the write.
		must(t, disk.Fill())
		awaitStatus(t, n.HTTP+"/readyz", http.StatusServiceUnavailable)
		_, why := get(t, n.HTTP+"/readyz")
		failed = strings.Contains(why, "no space left")
		must(t, disk.Free())
		awaitStatus(t, n.HTTP+"/readyz", http.StatusOK)
	}
	finished.Store(true)
	for range runs {
		wantResult(t, receive(t, outcomes), events.StatusOK, "done")
	}
	expect(t, 0, "is verified", "replay", "run-0", "--server", n.URL)
}
