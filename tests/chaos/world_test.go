//go:build unix

package chaos

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/testkit/smalldisk"
)

// world is three NATS servers, three nodes and two hosts, each a process. The
// nodes have default settings but for how long a call waits for approval.
type world struct {
	t   testing.TB
	ctx context.Context
	log *log.Logger
	// off names the guards that are turned off.
	off    string
	ledger string

	servers, nodes, hosts []*process
	cables                []*cable
	metrics               []string
	disks                 []smalldisk.Disk

	conn     *nats.Conn
	store    *journal.Store
	approver *host.Host
	load     *load
}

const approvalWait = 2 * time.Second

// newWorld gives each server one of the disks, if there are any.
func newWorld(t testing.TB, off string, disks ...smalldisk.Disk) *world {
	dir := t.TempDir()
	logFile, err := os.Create(filepath.Join(t.ArtifactDir(), "processes.log"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	w := &world{t: t, ctx: ctx, log: log.New(logFile, "", log.Lmicroseconds), off: off, disks: disks, ledger: filepath.Join(dir, "ledger")}
	w.load = newLoad(w)
	t.Cleanup(func() {
		cancel()
		for _, p := range w.everything() {
			if p.cmd != nil {
				p.stop(syscall.SIGKILL)
			}
		}
		_ = logFile.Close()
	})

	addresses := w.freeAddresses(9)
	clients, routes := addresses[:3], addresses[3:6]
	// Told of the other servers, a node would reconnect around its cable.
	config := filepath.Join(dir, "nats.conf")
	w.must(os.WriteFile(config, []byte("cluster { no_advertise: true }\n"), 0o600))
	for i := range 3 {
		name := fmt.Sprint("nats", i)
		data := filepath.Join(dir, name)
		if disks != nil {
			data = string(disks[i])
		}
		w.servers = append(w.servers, &process{world: w, name: name, command: []string{"node", "--stop-with-stdin", "--nats-only", "--name", name,
			"--data", data, "--listen", clients[i], "--cluster", routes[i], "--routes", strings.Join(routes, ","), "--nats-config", config}})

		cable, name := &cable{}, fmt.Sprint("node", i)
		var through []string
		for _, server := range clients {
			through = append(through, cable.to(w, server))
		}
		w.cables, w.metrics = append(w.cables, cable), append(w.metrics, "http://"+addresses[6+i]+"/metrics")
		w.nodes = append(w.nodes, &process{world: w, name: name, command: []string{"node", "--stop-with-stdin", "--name", name,
			"--server", strings.Join(through, ","), "--replicas", "3", "--http", addresses[6+i], "--approval-wait", approvalWait.String()}})
	}
	for i := range 2 {
		w.hosts = append(w.hosts, &process{world: w, name: fmt.Sprint("host", i), command: []string{"shop", strings.Join(clients, ","), w.ledger},
			hear: w.load.hear, started: func() { w.load.resubmit(i) }})
	}
	w.startEverything()

	w.conn, err = broker.Dial(strings.Join(clients, ","), broker.DialOptions{})
	w.must(err)
	t.Cleanup(w.conn.Close)
	w.store, err = journal.OpenExisting(ctx, w.conn)
	w.must(err)
	w.approver, err = host.New(w.conn, host.Config{})
	w.must(err)
	t.Cleanup(func() { _ = w.approver.Close() })
	return w
}

func (w *world) everything() []*process { return slices.Concat(w.hosts, w.nodes, w.servers) }

func (w *world) startEverything() {
	for _, tier := range [][]*process{w.servers, w.nodes, w.hosts} {
		for _, p := range tier {
			p.start()
		}
		for _, p := range tier {
			p.awaitReady()
		}
	}
	w.must(w.ctx.Err())
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// pause is how long a fault lasts, or the calm between two.
func (w *world) pause(duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-w.ctx.Done():
	}
}

func (w *world) freeAddresses(count int) (addresses []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		w.must(err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}
