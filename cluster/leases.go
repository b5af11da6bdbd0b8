package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// firstDelay is about how long a run waits that this node could not take.
const firstDelay = 400 * time.Millisecond

// takeLease gives a delivery to its run, if that is here, and else has it routed.
func (n *Node) takeLease(delivery journal.Delivery) {
	request := core.LeaseRequest(delivery)
	switch err := n.actors.Offer(request); {
	case err == nil:
	case errors.Is(err, core.ErrBusy) && delivery.Repeats > 0:
		// A full tenant may have any number of runs queued, so they must cost no read.
		n.putOff(request.Lease)
	default:
		n.queues.leases.add(delivery.Key, delivery.Sequence, func() { n.routeLease(request) })
	}
}

// routeLease finds the owner of a run from the queue, or becomes it.
func (n *Node) routeLease(request core.Request) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	switch err := n.route(ctx, request); {
	case errors.Is(err, journal.ErrPurged):
		n.store.Ack(request.Lease.Subject)
	// A read that finds nothing may be stale. If the run is gone, so is its message.
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, core.ErrBusy):
		n.putOff(request.Lease)
	case errors.Is(err, core.ErrClosed):
		n.store.Release(request.Lease.Subject)
	}
}

func (n *Node) putOff(lease *core.Lease) {
	delay := lease.Backoff(firstDelay)
	n.store.Delay(lease.Subject, delay/2+rand.N(delay))
}
