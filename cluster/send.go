package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func (n *Node) sendMessage(ctx context.Context, c call) error {
	var send wire.Send
	if err := n.decode(ctx, c, &send); err != nil {
		return err
	}
	err := errors.Join(wire.CheckID("run ID", send.ID), wire.CheckID("event's name", send.Name), checkValue("event's value", send.Value, events.MaxMessageBytes))
	if send.EventID != "" {
		err = errors.Join(err, wire.CheckID("event's ID", send.EventID))
	}
	if err != nil {
		return invalid(err)
	}
	send.EventID = cmp.Or(send.EventID, rand.Text()) // The nodes may route it more than once.
	if len(send.Value) == 0 {
		send.Value = json.RawMessage("null")
	}
	key := stored.Key{Tenant: c.tenant, Run: send.ID}
	if err := n.checkTakesMessages(ctx, key, send.EventID); err != nil {
		return err
	}
	return n.route(ctx, owner.Request{Tenant: c.tenant, Run: send.ID, Send: &send, ReplyTo: c.msg.Reply})
}

// checkTakesMessages also keeps a message from a node of an earlier release, which
// would acknowledge it and store nothing: such a node owns no run that may wait.
func (n *Node) checkTakesMessages(ctx context.Context, key stored.Key, eventID string) error {
	first, err := n.store.First(ctx, key)
	if err != nil {
		return err
	}
	if header := first.Header(); header == nil || header.Policy.MaxWaitMS == 0 {
		return invalid(errors.New("the run takes no events, because its host set no maxWait"))
	}
	tail, err := n.tail(ctx, key)
	if err != nil || tail.Last.Outcome == nil {
		return err
	}
	run, err := n.readRun(ctx, key)
	if err != nil || run.Successor == "" || run.Ledger.HasMessage(eventID) {
		return err
	}
	return &wire.Error{Code: wire.CodeEnded, Message: fmt.Sprintf("the run has ended, and the run %q continues it; send the event there", run.Successor)}
}
