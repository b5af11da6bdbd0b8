//go:build unix

package chaos

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/internal/testkit/smalldisk"
)

// pastLease outlasts a default lease and the question to its owner.
const pastLease = 3500 * time.Millisecond

// fault harms the process that pick chooses, and returns once it has healed.
type fault struct {
	name string
	harm func(w *world, pick int)
}

func restart(p *process, signal syscall.Signal, down time.Duration) {
	p.stop(signal)
	p.world.pause(down)
	p.start()
	p.awaitReady()
}

var (
	killNode  = fault{"node killed", func(w *world, pick int) { restart(w.nodes[pick%3], syscall.SIGKILL, 0) }}
	drainNode = fault{"node drained", func(w *world, pick int) { restart(w.nodes[pick%3], syscall.SIGTERM, 0) }}
	killHost  = fault{"host killed", func(w *world, pick int) { restart(w.hosts[pick%2], syscall.SIGKILL, 0) }}

	pauseNode = fault{"node paused", func(w *world, pick int) {
		w.nodes[pick%3].signal(syscall.SIGSTOP)
		w.pause(pastLease)
		w.nodes[pick%3].signal(syscall.SIGCONT)
	}}

	// What was held up arrives late, or every other time is lost.
	cutNode = fault{"node cut off", func(w *world, pick int) {
		cable := w.cables[pick%3]
		cable.cut.Lock()
		defer cable.cut.Unlock()
		if w.pause(pastLease); pick%2 == 0 {
			cable.reset()
		}
	}}

	killLeader = fault{"stream leader killed", func(w *world, _ int) {
		leader := w.awaitReplicas()
		if index := slices.IndexFunc(w.servers, func(p *process) bool { return p.name == leader }); index >= 0 {
			restart(w.servers[index], syscall.SIGKILL, 2*time.Second)
		}
	}}

	fillOneDisk   = fault{"disk filled", func(w *world, pick int) { w.fill(w.disks[pick%3]) }}
	fillEveryDisk = fault{"every disk filled", func(w *world, _ int) { w.fill(w.disks...) }}

	killEverything = fault{"everything killed", func(w *world, _ int) {
		for _, p := range w.everything() {
			p.signal(syscall.SIGKILL)
		}
		for _, p := range w.everything() {
			<-p.ended
		}
		w.startEverything()
	}}
)

// fill leaves it to the servers to heal themselves.
func (w *world) fill(disks ...smalldisk.Disk) {
	for _, disk := range disks {
		if err := disk.Fill(); err != nil {
			w.t.Error(err)
		}
	}
	w.pause(pastLease)
	for _, disk := range disks {
		if err := disk.Free(); err != nil {
			w.t.Error(err)
		}
	}
	w.awaitReplicas()
}

// awaitReplicas returns the journal's leader once both followers have caught up.
func (w *world) awaitReplicas() (leader string) {
	js, _ := jetstream.New(w.conn)
	for ; w.ctx.Err() == nil; w.pause(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(w.ctx, time.Second)
		name, _ := js.StreamNameBySubject(ctx, "fabric_store.0.>")
		stream, err := js.Stream(ctx, name)
		cancel()
		if err != nil {
			continue
		}
		cluster := stream.CachedInfo().Cluster
		if cluster.Leader != "" && !slices.ContainsFunc(cluster.Replicas, func(peer *jetstream.PeerInfo) bool { return peer.Offline || peer.Lag > 100 }) {
			return cluster.Leader
		}
	}
	return ""
}
