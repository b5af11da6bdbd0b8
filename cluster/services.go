package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	nodeGroup = "fabric_nodes"
	// requestTimeout outlasts the election of a stream's leader.
	requestTimeout = 15 * time.Second

	maxReasonBytes = 4 << 10
	maxByBytes     = 256
	// maxDecidedCalls is as many as a program may have pending.
	maxDecidedCalls = 10_000
)

// call is one request of a host.
type call struct {
	tenant string
	msg    *nats.Msg
}

// operation serves a call and replies to it, unless it returns an error. That is
// sent as a State, by way of refusal.
type operation func(n *Node, ctx context.Context, c call) error

var operations = map[string]operation{
	wire.OpSubmit: (*Node).submit,
	wire.OpAttach: (*Node).attach,
	wire.OpStatus: (*Node).status,
	wire.OpCancel: (*Node).cancelRun,
	wire.OpDecide: (*Node).decide,
	wire.OpSend:   (*Node).sendMessage,

	wire.OpRuns:    (*Node).listRuns,
	wire.OpJournal: costly((*Node).readJournal),
	wire.OpCatalog: costly((*Node).readCatalog),
	wire.OpSection: costly((*Node).renderSection),
	wire.OpPurge:   (*Node).purge,
}

func (n *Node) accept(msg *nats.Msg) {
	tokens := strings.Split(msg.Subject, ".")
	c, serve := call{tokens[1], msg}, operations[tokens[3]]
	size := natswire.Size(msg)
	switch err := wire.CheckName("tenant", c.tenant); {
	case err != nil:
		n.refuse(c, invalid(err))
	case serve == nil:
		n.refuse(c, invalid(fmt.Errorf("there is no operation %.40q", tokens[3])))
	case n.draining.Load():
		n.refuse(c, owner.ErrStopping)
	case !n.traffic.enter(c.tenant, size):
		n.refuse(c, &wire.Error{Code: wire.CodeBusy, Message: "the node has too many requests in hand"})
	default:
		go func() {
			defer n.traffic.exit(c.tenant, size)
			ctx, cancel := context.WithTimeout(n.ctx, requestTimeout)
			defer cancel()
			if err := serve(n, ctx, c); err != nil {
				n.refuse(c, err)
			}
		}()
	}
}

func (n *Node) decode(ctx context.Context, c call, request any) error {
	return n.courier.Unpack(ctx, c.tenant, c.msg, request)
}

// reply reports no error: a host that gets no reply asks again.
func (n *Node) reply(c call, v any) { _ = n.courier.Respond(c.tenant, c.msg, v) }

func (n *Node) refuse(c call, err error) {
	refusal := refusalFor(err)
	n.refusals.WithLabelValues(string(refusal.Code)).Inc()
	if refusal == errUnavailable {
		n.config.Logger.Debug("could not serve a request", "tenant", c.tenant, "error", err)
	}
	n.reply(c, wire.State{Error: refusal})
}

var errUnavailable = &wire.Error{Code: wire.CodeUnavailable, Message: "the fleet cannot serve the request now; try again"}

func invalid(err error) error { return &wire.Error{Code: wire.CodeInvalid, Message: err.Error()} }

// refusalFor says what a host may know of an error.
func refusalFor(err error) *wire.Error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal
	}
	if used, ok := errors.AsType[*journal.ShareError](err); ok {
		return &wire.Error{Code: wire.CodeFull, Message: used.Error()}
	}
	switch {
	case errors.Is(err, natswire.ErrMalformed):
		return &wire.Error{Code: wire.CodeInvalid, Message: err.Error()}
	case errors.Is(err, journal.ErrPurged):
		return &wire.Error{Code: wire.CodePurged, Message: "the run was purged, and its ID is not yet free"}
	case errors.Is(err, journal.ErrNotFound):
		return &wire.Error{Code: wire.CodeNotFound, Message: "there is no such run"}
	case errors.Is(err, journal.ErrFull):
		return &wire.Error{Code: wire.CodeFull, Message: "the fleet's journal store is full, so it takes no new runs"}
	case errors.Is(err, placement.ErrBusy):
		return &wire.Error{Code: wire.CodeBusy, Message: err.Error()}
	}
	return errUnavailable
}

func checkHost(host wire.Host) error {
	if err := wire.CheckName("host instance", host.Instance); err != nil || host.Pool == "" {
		return err
	}
	return wire.CheckName("pool", host.Pool)
}

func checkLength(what, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("the %s has %d bytes, and the limit is %d", what, len(text), limit)
	}
	return nil
}

func (n *Node) status(ctx context.Context, c call) error {
	var status wire.Status
	if err := n.decode(ctx, c, &status); err != nil {
		return err
	}
	if err := wire.CheckID("run ID", status.ID); err != nil {
		return invalid(err)
	}
	key := journal.Key{Tenant: c.tenant, Run: status.ID}
	tail, err := n.tail(ctx, key)
	if err != nil {
		return err
	}
	state := tail.State(status.ID)
	// Only a park lists the calls that await a decision.
	if !tail.AtRest() && tail.Number > 1 {
		history, err := n.readLedger(ctx, key)
		if err != nil {
			return err
		}
		if state = history.Tail.State(status.ID); !history.Tail.AtRest() && history.Ledger.Stop == nil {
			state.Pending = history.Ledger.Pending()
		}
	}
	n.reply(c, state)
	return nil
}

func (n *Node) attach(ctx context.Context, c call) error {
	var attach wire.Attach
	if err := n.decode(ctx, c, &attach); err != nil {
		return err
	}
	if err := errors.Join(wire.CheckID("run ID", attach.ID), checkHost(attach.Host)); err != nil {
		return invalid(err)
	}
	request := owner.Request{Tenant: c.tenant, Run: attach.ID, Attach: &attach, ReplyTo: c.msg.Reply}
	err := n.route(ctx, request)
	// This host has seen the run, and stops waiting if it is told that there is none.
	if attach.Again && errors.Is(err, journal.ErrNotFound) && n.sleep(stored.RereadPause) {
		err = n.route(ctx, request)
	}
	return err
}

func (n *Node) cancelRun(ctx context.Context, c call) error {
	var cancel wire.Cancel
	if err := n.decode(ctx, c, &cancel); err != nil {
		return err
	}
	if err := errors.Join(wire.CheckID("run ID", cancel.ID), checkLength("reason", cancel.Reason, maxReasonBytes)); err != nil {
		return invalid(err)
	}
	return n.route(ctx, owner.Request{Tenant: c.tenant, Run: cancel.ID, Cancel: &cancel, ReplyTo: c.msg.Reply})
}

func (n *Node) decide(ctx context.Context, c call) error {
	// Whoever may not publish here could still name this subject for a reply, and
	// a reply has no reply subject of its own.
	if c.msg.Reply == "" {
		return nil
	}
	var decide wire.Decide
	if err := n.decode(ctx, c, &decide); err != nil {
		return err
	}
	err := errors.Join(wire.CheckID("run ID", decide.ID), checkLength("reason", decide.Reason, maxReasonBytes), checkLength("name in \"by\"", decide.By, maxByBytes))
	if decide.By == "" || (len(decide.Calls) == 0) == (decide.Settle == nil) {
		err = errors.New("a decision must name its calls, and who made it")
	}
	if len(decide.Calls) > maxDecidedCalls {
		err = fmt.Errorf("the decision names %d calls, and the limit is %d", len(decide.Calls), maxDecidedCalls)
	}
	if err != nil {
		return invalid(err)
	}
	if decide.Settle != nil {
		return n.settle(ctx, c, decide)
	}
	slices.Sort(decide.Calls)
	decide.Calls = slices.Compact(decide.Calls)
	return n.route(ctx, owner.Request{Tenant: c.tenant, Run: decide.ID, Decide: &decide, ReplyTo: c.msg.Reply})
}
