package host

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// WatchWaiting calls notify, one call at a time, whenever calls of one of the
// tenant's runs start to await approval, whichever host submitted it. At its
// start and after each reconnection it also reports the runs that are already
// waiting, so a run may be reported more than once.
//
// It blocks until ctx ends or the host is closed, and returns that cause.
func (h *Host) WatchWaiting(ctx context.Context, notify func(Result)) error {
	return h.watch(ctx, "WatchWaiting", h.catchUp, func(result Result) {
		if len(result.Pending) > 0 {
			notify(result)
		}
	})
}

// WatchOutcomes calls notify, one call at a time, whenever one of the tenant's runs
// ends, whichever host submitted it. It may report a run more than once, and misses
// those that end while it is not connected: Status gives their outcomes. It blocks
// as WatchWaiting does.
func (h *Host) WatchOutcomes(ctx context.Context, notify func(Result)) error {
	return h.watch(ctx, "WatchOutcomes", func(context.Context, func(Result)) {}, func(result Result) {
		if result.Status.Ended() {
			notify(result)
		}
	})
}

// watch gives notify the tenant's announcements, and what catchUp finds meanwhile.
func (h *Host) watch(ctx context.Context, name string, catchUp func(context.Context, func(Result)), notify func(Result)) error {
	var catchingUp sync.WaitGroup
	defer catchingUp.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.open, func() { cancel(context.Cause(h.open)) })()

	subscription, err := h.conn.SubscribeSync(wire.AllRuns(h.config.Tenant))
	if err != nil {
		return err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.

	var turn sync.Mutex
	tell := func(result Result) {
		turn.Lock()
		defer turn.Unlock()
		notify(result)
	}
	catchingUp.Go(func() { catchUp(ctx, tell) })
	for {
		msg, err := subscription.NextMsgWithContext(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, nats.ErrSlowConsumer) {
			h.report(fmt.Errorf("%s missed announcements: %w", name, err), ErrorInfo{})
			continue
		}
		if err != nil {
			return err
		}
		if result, ok := h.announced(ctx, msg); ok {
			tell(result)
		}
	}
}

// catchUp makes up for the announcements that were sent while nobody listened.
func (h *Host) catchUp(ctx context.Context, tell func(Result)) {
	for ctx.Err() == nil {
		link := h.link.Load()
		err := h.eachWaiting(ctx, tell)
		if err != nil && ctx.Err() == nil {
			h.report(fmt.Errorf("listing the runs that wait for approval: %w", err), ErrorInfo{})
		}
		if errors.Is(err, ErrUnavailable) {
			continue // Its retries have paced it.
		}
		select {
		case <-link.Done():
		case <-ctx.Done():
		}
	}
}

func (h *Host) eachWaiting(ctx context.Context, tell func(Result)) error {
	for run, err := range h.Runs(ctx, RunFilter{Status: events.StatusWaiting}) {
		if err != nil {
			return err
		}
		if result, err := h.Status(ctx, run.ID); err == nil {
			tell(result)
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

func (h *Host) announced(ctx context.Context, msg *nats.Msg) (Result, bool) {
	id, err := url.PathUnescape(msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:])
	if err != nil {
		return Result{}, false
	}
	if natswire.IsParcel(msg) { // Its parts are served once, and the run's host needs them.
		result, err := h.Status(ctx, id)
		return result, err == nil
	}
	var state wire.State
	err = h.courier.Unpack(ctx, h.config.Tenant, msg, &state)
	return h.result(id, state), err == nil
}
