package cluster

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/journal"
)

// routeLease finds the owner of a run from the queue, or becomes it.
func (n *Node) routeLease(request core.Request) {
	ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
	defer cancel()
	switch err := n.route(ctx, request); {
	case errors.Is(err, journal.ErrNotFound), errors.Is(err, journal.ErrPurged):
		n.store.Ack(request.Lease.Subject)
	case errors.Is(err, core.ErrBusy):
		n.store.Delay(request.Lease.Subject, busyDelay/2+rand.N(busyDelay))
	case errors.Is(err, core.ErrClosed):
		n.store.Release(request.Lease.Subject)
	}
}
