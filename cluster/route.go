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
	// ownerTimeout is how long a run's recorded owner has to say that it holds it.
	ownerTimeout = 500 * time.Millisecond
	// maxTries bounds how often a request follows a run that is changing hands.
	maxTries = 6

	ownerHolds = "held"
)

func ownerSubject(writer string) string { return "fabric_node." + wire.Token(writer) }

func (n *Node) tail(ctx context.Context, key journal.Key) (core.Tail, error) {
	record, err := n.store.Tail(ctx, key)
	if _, damaged := errors.AsType[*events.DamageError](err); damaged {
		err = nil // The run's next owner ends it for that.
	}
	return core.ReadTail(record), err
}

// route brings a request to its run's owner. If the run has none, this node
// becomes the owner. Unless route returns an error, the request gets its reply.
func (n *Node) route(ctx context.Context, request core.Request) error {
	if request.Tries++; request.Tries > maxTries {
		return errUnavailable
	}
	if (request.Cancel != nil || request.Decide != nil) && n.actors.Offer(request) == nil {
		return nil
	}
	tail, err := n.tail(ctx, request.Key())
	if err != nil {
		return err
	}
	if n.settledBy(tail, request) {
		return nil
	}

	cause := events.ResumeHandover
	if !tail.AtRest() {
		if request.Attach != nil {
			// The owner may be busy computing. If this attach gets lost, the host
			// attaches again.
			request.Reply(n.courier, tail.State(request.Run))
			request.ReplyTo = ""
		}
		held, silent := n.askOwner(ctx, tail.Writer, request)
		if held {
			return nil
		}
		if silent {
			cause = events.ResumeTakeover
		}
	}
	request.Seen = tail.Sequence
	err = n.actors.Take(request, cause)
	if err != nil && request.Attach != nil && request.ReplyTo == "" {
		return nil
	}
	return err
}

// settledBy deals with a request if the journal's last commit is enough for that.
func (n *Node) settledBy(tail core.Tail, request core.Request) bool {
	park, attach := tail.Last.Park, request.Attach
	switch {
	case !tail.AtRest():
		// Only a parked run is looked at again.
		return attach == nil && request.Cancel == nil && request.Decide == nil && request.Lease == nil
	case request.Lease != nil:
		if tail.Sequence < request.Lease.Sequence {
			return true // The read predates the message, which will be delivered again.
		}
		if request.Lease.Repeats > 0 { // Its owner may have died before announcing it.
			core.Announce(n.courier, request.Tenant, tail.State(request.Run))
		}
		n.store.Ack(request.Lease.Subject)
		return true
	case park == nil && request.Decide == nil,
		park != nil && attach != nil && !request.Wakes(park, n.config.Runtime.Engine()) && !request.Rehosts(park):
		request.Reply(n.courier, tail.State(request.Run))
		return true
	}
	return false
}

// askOwner offers a request to the node that last wrote to its run's journal.
func (n *Node) askOwner(ctx context.Context, writer string, request core.Request) (held, silent bool) {
	if writer == n.writer || writer == "" {
		return false, false // Take finds the run if it is here.
	}
	ctx, cancel := context.WithTimeout(ctx, ownerTimeout)
	defer cancel()
	reply, err := n.config.Conn.RequestWithContext(ctx, ownerSubject(writer), plainjson.MustMarshal(request))
	return err == nil && string(reply.Data) == ownerHolds, err != nil
}

func (n *Node) answerPeer(msg *nats.Msg) {
	var request core.Request
	answer := "not here"
	if json.Unmarshal(msg.Data, &request) == nil && n.actors.Offer(request) == nil {
		answer = ownerHolds
	}
	_ = msg.Respond([]byte(answer)) // Unanswered, the peer takes the run over, which is safe.
}

// reroute routes a request that a run gave back.
func (n *Node) reroute(request core.Request) {
	go func() {
		ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
		defer cancel()
		err := core.ErrClosed
		if !n.draining.Load() {
			err = n.route(ctx, request)
		}
		if err != nil {
			n.refuse(call{request.Tenant, &nats.Msg{Reply: request.ReplyTo}}, err)
		}
	}()
}
