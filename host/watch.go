package host

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/wire"
)

// WatchWaiting calls notify, one call at a time, whenever calls of one of the
// tenant's runs start to await approval, whichever host submitted it. A run may
// be reported more than once, and is missed while this host is disconnected.
//
// It blocks until ctx ends or the host is closed, and returns that cause.
func (h *Host) WatchWaiting(ctx context.Context, notify func(Result)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.open, func() { cancel(context.Cause(h.open)) })()

	subscription, err := h.conn.SubscribeSync(wire.AllRuns(h.config.Tenant))
	if err != nil {
		return err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	for {
		msg, err := subscription.NextMsgWithContext(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, nats.ErrSlowConsumer) {
			h.report(fmt.Errorf("WatchWaiting missed announcements: %w", err), ErrorInfo{})
			continue
		}
		if err != nil {
			return err
		}
		if result, ok := h.announced(ctx, msg); ok && len(result.Pending) > 0 {
			notify(result)
		}
	}
}

func (h *Host) announced(ctx context.Context, msg *nats.Msg) (Result, bool) {
	id, err := url.PathUnescape(msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:])
	if err != nil {
		return Result{}, false
	}
	if wire.IsParcel(msg) { // Its parts are served once, and the run's host needs them.
		result, err := h.Status(ctx, id)
		return result, err == nil
	}
	var state wire.State
	err = h.courier.Unpack(ctx, h.config.Tenant, msg, &state)
	return h.result(id, state), err == nil
}
