package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// A parked run that waits for a pool or an engine is looked at again after a
	// quarter of its wait so far, within these bounds.
	firstReview = 500 * time.Millisecond
	lastReview  = 30 * time.Second
	// parkReview lets the queue forget the park of a run that has moved on.
	parkReview = 6 * time.Hour
)

// reviewPark wakes a parked run whose wait is over, and else says when to look again.
func (n *Node) reviewPark(delivery journal.Delivery) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	tail, err := n.tail(ctx, delivery.Key)
	park := tail.Last.Park
	switch {
	case errors.Is(err, journal.ErrPurged), err == nil && tail.Sequence > delivery.Sequence:
		n.store.Ack(delivery.Lease)
		return
	case err != nil, tail.Sequence < delivery.Sequence: // The read may be stale.
		n.putOff(core.LeaseRequest(delivery).Lease)
		return
	case park == nil: // The commit is damaged, and an owner must end the run for that.
		n.routeLease(core.LeaseRequest(delivery))
		return
	}

	request := core.Request{Tenant: delivery.Key.Tenant, Run: delivery.Key.Run}
	left := time.Until(time.UnixMilli(park.Expires))
	again := min(max(time.Since(time.UnixMilli(tail.Last.At))/4, firstReview), lastReview)
	// The next review makes up for a request that fails.
	switch {
	case left <= 0:
		_ = n.route(ctx, request)
		left = firstReview
	case park.For == events.WaitEngine:
		_ = n.config.Conn.Publish(engineSubject(park.Engine), plainjson.MustMarshal(request))
	case park.For == events.WaitHost && park.Pool != "":
		if host := core.AskPool(ctx, n.courier, request.Tenant, park.Pool); host != nil {
			request.Attach = &wire.Attach{ID: request.Run, Host: *host}
			_ = n.route(ctx, request)
		}
	default:
		again = parkReview
	}
	n.store.Delay(delivery.Lease, min(left, again))
}

// engineSubject reaches one of the nodes that have an engine.
func engineSubject(engine string) string { return "fabric_engine." + events.Hash([]byte(engine)) }

func (n *Node) takeEngineOffer(msg *nats.Msg) {
	var request core.Request
	if json.Unmarshal(msg.Data, &request) == nil {
		n.reroute(request)
	}
}
