package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/engine"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// ownerHolds is a node's answer to a peer whose request it has given to its run.
const ownerHolds = "held"

func ownerSubject(writer string) string { return "fabric_node." + wire.Token(writer) }

// engineSubject reaches one of the nodes that have an engine.
func engineSubject(name string) string { return "fabric_engine." + events.Hash([]byte(name)) }

// route brings a request to its run's owner. Unless it returns an error, the
// request gets its reply.
func (n *Node) route(ctx context.Context, request owner.Request) error {
	route, work := placement.NewRoute(&n.placement, request)
	return n.follow(ctx, route, work)
}

// follow takes a route to its end.
func (n *Node) follow(ctx context.Context, route *placement.Route, work placement.RouteWork) error {
	for n.send(work); work.Task != nil; n.send(work) {
		result := n.do(ctx, work)
		work = route.Step(n.actors.Now(), result)
	}
	return work.Err
}

// followAlone is follow for a route that nobody waits for.
func (n *Node) followAlone(route *placement.Route, work placement.RouteWork) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	_ = n.follow(ctx, route, work) // Its message comes again.
}

func (n *Node) send(work placement.RouteWork) {
	if work.Announce != nil {
		n.actors.Announce(work.Request.Tenant, work.Announce)
	}
	if work.Reply != nil {
		n.actors.Reply(work.Request.Tenant, *work.Reply)
	}
	if work.Lease != nil {
		n.actors.AnswerLease(*work.Lease)
	}
	if work.ToEngine != "" {
		_ = n.config.Conn.Publish(engineSubject(work.ToEngine), plainjson.MustMarshal(work.Request)) // The next review repeats it.
	}
}

func (n *Node) do(ctx context.Context, work placement.RouteWork) (result placement.Result) {
	switch task := work.Task.(type) {
	case placement.Offer:
		result.Err = n.actors.Offer(work.Request)
	case placement.Take:
		result.Err = n.actors.Take(work.Request, task.Cause)
	case placement.ReadTail:
		result.Tail, result.Err = n.tail(ctx, work.Request.Key())
	case placement.AskOwner:
		result.Err = n.askOwner(ctx, task.Writer, work.Request)
	case placement.AskPool:
		result.Host = n.actors.AskPool(ctx, work.Request.Tenant, task.Pool)
	}
	return result
}

func (n *Node) tail(ctx context.Context, key stored.Key) (stored.Tail, error) {
	record, err := n.store.Tail(ctx, key)
	if _, damaged := errors.AsType[*events.DamageError](err); damaged {
		err = nil // The run's next owner ends it for that.
	}
	return record.Tail(), err
}

func (n *Node) askOwner(ctx context.Context, writer string, request owner.Request) error {
	ctx, cancel := context.WithTimeout(ctx, placement.OwnerTimeout)
	defer cancel()
	reply, err := n.config.Conn.RequestWithContext(ctx, ownerSubject(writer), plainjson.MustMarshal(request))
	if err == nil && string(reply.Data) != ownerHolds {
		return placement.ErrNotHere
	}
	return err
}

func (n *Node) answerPeer(msg *nats.Msg) {
	var request owner.Request
	answer := "not here"
	if json.Unmarshal(msg.Data, &request) == nil && n.actors.Offer(request) == nil {
		answer = ownerHolds
	}
	_ = msg.Respond([]byte(answer)) // Unanswered, the peer takes the run over, which is safe.
}

func (n *Node) takeEngineOffer(msg *nats.Msg) {
	var request owner.Request
	if json.Unmarshal(msg.Data, &request) == nil {
		n.reroute(request)
	}
}

// reroute routes a request that a run gave back.
func (n *Node) reroute(request owner.Request) {
	go func() {
		ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
		defer cancel()
		err := owner.ErrStopping
		if !n.draining.Load() {
			err = n.route(ctx, request)
		}
		if err != nil {
			n.refuse(call{tenant: request.Tenant, msg: &nats.Msg{Reply: request.ReplyTo}}, err)
		}
	}()
}

func leaseOf(delivery journal.Delivery) owner.Lease {
	return owner.Lease{Subject: string(delivery.Lease), Sequence: delivery.Sequence, Repeats: delivery.Repeats}
}

// takeLease offers a delivery to this node's runs at once, since that never waits.
// Only what is left goes to the backlog.
func (n *Node) takeLease(delivery journal.Delivery) {
	route, work := placement.NewRoute(&n.placement, owner.Request{Tenant: delivery.Key.Tenant, Run: delivery.Key.Run, Lease: new(leaseOf(delivery))})
	if work = route.Step(n.actors.Now(), n.do(n.ctx, work)); work.Task == nil {
		n.send(work)
		return
	}
	n.queues.leases.add(delivery.Key, delivery.Sequence, func() { n.followAlone(route, work) })
}

func (n *Node) takePark(delivery journal.Delivery) {
	n.queues.reviews.add(delivery.Key, delivery.Sequence, func() {
		n.followAlone(placement.NewReview(&n.placement, delivery.Key, leaseOf(delivery)))
	})
}

func (c *Config) placement(writer string) placement.Config {
	var earlier []string
	if c.Runtime.Engine() == engine.Stock {
		earlier = engine.Earlier
	}
	return placement.Config{
		Config: owner.Config{
			Writer: writer, Engine: c.Runtime.Engine(), EarlierEngines: earlier, Lease: c.Lease, HostGrace: c.HostGrace,
			HostWait: c.HostWait, ApprovalWait: c.ApprovalWait, EngineWait: c.EngineWait,
			MaxFaults: owner.DefaultMaxFaults, Jitter: rand.N[time.Duration],
		},
		MaxRuns: c.MaxRuns, MaxRunsPerTenant: c.MaxRunsPerTenant, MaxMemoryBytes: c.MaxMemoryBytes,
	}
}
