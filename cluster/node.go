// Package cluster is a Fabric node. It serves hosts' requests, runs their
// programs, and finishes the runs of nodes that died.
//
// A node keeps nothing that the journal does not hold, so any number may share
// one NATS cluster, and any of them may be killed at any moment.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/actors"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/catalogs"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

const (
	// drainFlush bounds each wait for NATS during a drain.
	drainFlush = 250 * time.Millisecond
	// handoverWait is how long a drained node stays to tell the new owners of its
	// runs that it has let them go.
	handoverWait = 50 * time.Millisecond
)

// Node is a running node.
type Node struct {
	config Config
	// writer names this process: the node's name and a random suffix.
	writer    string
	placement placement.Config
	// ctx ends when the node has drained.
	ctx    context.Context
	cancel context.CancelFunc
	// stock is the runtime, if the node made it.
	stock *quickjs.Runtime

	store    *journal.Store
	shares   *journal.Shares
	catalogs *catalogs.Cache
	courier  *natswire.Courier
	actors   *actors.System
	queues   queues
	traffic  traffic
	refusals *prometheus.CounterVec

	// intake brings new work, and boxes the messages of work under way.
	intake, boxes []*nats.Subscription
	room          room
	draining      atomic.Bool
	closing       sync.Once
}

// Start opens the journal, waiting for JetStream until ctx ends, and starts to
// serve. The node outlives ctx.
func Start(ctx context.Context, config Config) (*Node, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, writer: config.Name + "-" + strings.ToLower(rand.Text()[:8])}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	err := n.open(ctx)
	if err == nil {
		err = n.serve(ctx)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	go n.retain()
	go n.watchRoom()
	return n, nil
}

func (n *Node) open(ctx context.Context) error {
	config := &n.config
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		n.store, err = journal.Open(ctx, config.Conn, journal.Config{Replicas: config.Replicas, Shards: config.Shards, MaxBytes: config.MaxStoreBytes})
		return err
	})
	if config.Runtime == nil {
		group.Go(func() (err error) {
			n.stock, err = quickjs.New(quickjs.Config{CacheDir: config.CacheDir})
			config.Runtime = n.stock
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	if err := n.registerMetrics(); err != nil {
		return err
	}
	if err := n.keepShares(); err != nil {
		return err
	}
	n.catalogs = catalogs.New(n.store)
	n.courier = natswire.NewCourier(config.Conn, func(tenant string) string { return wire.NodeBox(tenant, n.writer) })
	var err error
	n.placement = config.placement(n.writer)
	n.actors, err = actors.Start(actors.Config{
		Config: &n.placement, Conn: config.Conn, Courier: n.courier, Store: n.store, Catalogs: n.catalogs, Runtime: config.Runtime,
		Reroute: n.reroute, OnFull: n.queues.setFull,
		Logger: config.Logger, Metrics: config.Metrics, Tracer: config.Tracer.Tracer("github.com/fabricfleet/fabric"),
	})
	return err
}

func (n *Node) serve(ctx context.Context) error {
	var failed error
	listen := func(into *[]*nats.Subscription, subject, queue string, handle nats.MsgHandler) {
		subscription, err := n.config.Conn.QueueSubscribe(subject, queue, handle)
		if failed = errors.Join(failed, err); err == nil {
			*into = append(*into, subscription)
		}
	}
	listen(&n.boxes, wire.NodeBox("*", n.writer)+".>", "", n.hear)
	listen(&n.boxes, wire.NodeBox("*", wire.AllNodes)+".>", "", n.hear)
	listen(&n.boxes, ownerSubject(n.writer), "", n.answerPeer)
	listen(&n.boxes, forgetCatalogsSubject, "", n.forgetCatalogs)
	if err := errors.Join(failed, n.joinQueues(ctx)); err != nil {
		return err
	}
	listen(&n.intake, engineSubject(n.config.Runtime.Engine()), nodeGroup, n.takeEngineOffer)
	if !n.config.FinishOnly {
		listen(&n.intake, wire.API("*", "*"), nodeGroup, n.accept)
	}
	if failed != nil {
		return failed
	}
	// A failed flush is a lost connection, and the subscriptions return with it.
	_ = n.config.Conn.FlushTimeout(time.Second)
	return nil
}

func (n *Node) hear(msg *nats.Msg) {
	if address, forActors := n.courier.Sort(msg); forActors {
		n.actors.Hear(address, msg)
	}
}

// Ready returns nil if the node can take runs, and else says why not.
func (n *Node) Ready(ctx context.Context) error {
	switch {
	case n.draining.Load():
		return errors.New("the node is draining")
	case !n.config.Conn.IsConnected():
		return errors.New("the node is not connected to NATS")
	}
	return n.checkStore(ctx)
}

// Close hands the node's runs to other nodes and stops it. It waits for no run
// to finish.
func (n *Node) Close() {
	n.closing.Do(func() {
		n.draining.Store(true)
		for _, subscription := range n.intake {
			_ = subscription.Drain() // Requests on their way are told to try again.
		}
		n.queues.close()
		if n.actors != nil {
			// The runs must not be given back to this node.
			_ = n.config.Conn.FlushTimeout(drainFlush)
			handedOver := n.actors.Close()
			n.store.SendDelays()
			_ = n.config.Conn.FlushTimeout(drainFlush)
			if handedOver > 0 {
				time.Sleep(handoverWait)
			}
		}
		for _, subscription := range n.boxes {
			_ = subscription.Unsubscribe()
		}
		n.cancel()
		if n.stock != nil {
			n.stock.Close()
		}
	})
}
