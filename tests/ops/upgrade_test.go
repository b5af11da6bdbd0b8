//go:build unix

package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
)

func awaitThreeCopies(t *testing.T, url, key string) {
	t.Helper()
	conn, err := broker.Dial(url, broker.DialOptions{Credentials: broker.Credentials{File: key}})
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	must(t, err)
	for _, name := range []string{"FABRIC_CATALOGS", "FABRIC_JOURNAL_0"} {
		eventually(t, "three current copies of "+name, func() bool {
			stream, err := js.Stream(context.Background(), name)
			if err != nil {
				return false
			}
			followers := stream.CachedInfo().Cluster.Replicas
			return len(followers) == 2 && followers[0].Current && followers[1].Current
		})
	}
}

func TestRollingRestartWithALostDisk(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	f := startFleet(t, data)
	p := anonymousPayer(t, f.Server)
	p.requestRefund()
	finish := p.startPayment("pay")

	for i, n := range f.Nodes {
		awaitThreeCopies(t, f.Server, "")
		must(t, syscall.Kill(n.PID, syscall.SIGTERM))
		f.await(n.Name + " has ended (exit status 0)")
		wantResult(t, p.run(host.Program{Code: fmt.Sprint("return ", i)}), events.StatusOK, fmt.Sprint(i))
		command := slices.Concat(n.Command, []string{"--stop-with-stdin"})
		if i == 0 { // This is also how a cluster's member gets a new key.
			command = append(command, "--nats-config", writeFile(t, `jetstream { key: "a new key" }`))
			must(t, os.RemoveAll(filepath.Join(data, n.Name, "nats")))
		}
		spawn(t, nil, command...)
		awaitStatus(t, n.HTTP+"/readyz", http.StatusOK)
	}
	finish()
	expect(t, 0, "", "approve", "refund", "--server", f.Server)
	p.finishRefund()
	p.wantEffects(2)
	if onDisk(t, filepath.Join(data, f.Nodes[0].Name), "tools.refund") || !onDisk(t, filepath.Join(data, f.Nodes[1].Name), "tools.refund") {
		t.Error("the first node's copy, and only that, must be encrypted")
	}
}

func TestUpgradeAcrossEngines(t *testing.T) {
	t.Parallel()
	wasm, err := os.ReadFile("../../kernel/quickjs/wasm/quickjs.wasm")
	must(t, err)
	const customSection = "\x00\x04\x03old" // It changes the engine's identity and nothing else.
	url := startNode(t, t.TempDir(), "--nats-only").URL
	oldArgs := []string{"--server", url, "--shards", "1", "--wasm", writeFile(t, string(wasm)+customSection)}
	old := spawnNode(t, nil, oldArgs...).is("ready")
	p := anonymousPayer(t, url)
	finish := p.startPayment("pay")
	p.requestRefund()

	spawnNode(t, nil, "--server", url).is("ready")
	old.stop(syscall.SIGTERM)
	expect(t, 0, "42", "run", "-", "--server", url)
	eventually(t, "the run to park", func() bool {
		result, err := p.Status(t.Context(), "pay")
		return err == nil && result.Status == events.StatusParked
	})
	last := spawnNode(t, nil, append(oldArgs, "--finish-only")...).is("ready")
	finish()
	expect(t, 0, "", "approve", "refund", "--server", url)
	p.finishRefund()
	p.wantEffects(2)

	for range 20 {
		wantResult(t, p.run(host.Program{Code: "return 'new'"}), events.StatusOK, "new")
	}
	if _, metrics := get(t, last.HTTP+"/metrics"); !strings.Contains(metrics, "fabric_runs_started_total 0\n") ||
		!strings.Contains(metrics, `fabric_runs_ended_total{status="ok"} 2`+"\n") {
		t.Errorf("the old node must end its two runs and start none:\n%s", metrics)
	}
}

func TestServerWithAnotherSecretCannotJoin(t *testing.T) {
	t.Parallel()
	routes := freeAddresses(t, 2)
	var nodes []*node
	for i, secret := range []string{"first-secret", "second-secret"} {
		nodes = append(nodes, spawnNode(t, []string{"FABRIC_CLUSTER_SECRET=" + secret}, "--data", t.TempDir(), "--listen", anyPort, "--log-level", "debug",
			"--name", fmt.Sprint("n", i), "--cluster", routes[i], "--routes", strings.Join(routes, ",")))
	}
	for _, n := range nodes {
		if n.await("authentication error"); strings.Contains(n.text(), "-secret") {
			t.Error("the log holds a secret")
		}
	}
}
