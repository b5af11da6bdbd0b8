package host

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	closeGrace = 5 * time.Second
	// stopGrace is the time that a call gets to answer once its context has ended.
	stopGrace = 500 * time.Millisecond
	// confirmGrace is the wait for the journal to take results that were sent.
	confirmGrace = 4 * time.Second
	// quietBeforeGoodbye lets the last answers out, and a call that is on its way
	// be told "unserved". After the goodbye, its fate would be unknown.
	quietBeforeGoodbye = 200 * time.Millisecond
	flushGrace         = time.Second
	closePoll          = 5 * time.Millisecond
)

// Close is Shutdown with five seconds for the effects that are running.
func (h *Host) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	return h.Shutdown(ctx)
}

// Shutdown ends every wait, starts no more calls, and tells the fleet that this
// instance is gone. It cancels no run: another host can attach to each.
//
// Effects that are running get until ctx ends, and are then signalled to stop.
// If any has still not returned, the error says so, and its run is interrupted
// unless another host recovers the call. Calling Shutdown again does nothing.
func (h *Host) Shutdown(ctx context.Context) (err error) {
	h.shutdown.Do(func() { err = h.leave(ctx) })
	return err
}

func (h *Host) leave(ctx context.Context) error {
	if h.pool != nil {
		_ = h.pool.Unsubscribe() // It fails only on a closed connection.
	}
	h.memory.close()
	held := h.Stats()
	busy := h.pool != nil || held.Runs+held.RestingRuns+held.RunningCalls > 0
	h.stopOpen(ErrClosed)
	h.memory.signalAll(false)

	idle := func() bool { return h.memory.stats().Active == 0 }
	if !poll(ctx, math.MaxInt64, idle) {
		h.memory.signalAll(true)
		poll(context.Background(), stopGrace, idle)
	}
	if busy {
		h.lastLeft.Store(h.memory.clock())
	}
	settled := func() bool { return h.memory.stats().Unconfirmed == 0 || !h.conn.IsConnected() }
	poll(ctx, confirmGrace, settled)
	poll(context.Background(), stopGrace, func() bool {
		left := h.lastLeft.Load()
		return left == 0 || h.memory.clock()-max(left, h.lastCall.Load()) >= quietBeforeGoodbye.Milliseconds()
	})

	// Without a connection the fleet learns of the loss from this host's silence.
	tenant := h.config.Tenant
	if h.conn.Publish(wire.NodeBox(tenant, wire.AllNodes)+"."+wire.KindGoodbye+"."+h.instance, nil) == nil && h.conn.IsConnected() {
		_ = h.conn.FlushTimeout(flushGrace)
	}
	_ = h.box.Unsubscribe()
	h.perish(ErrClosed)

	if running := h.memory.stats().Active; running > 0 {
		return fmt.Errorf("%s: closed with %d calls still running", h.config.Name, running)
	}
	return nil
}

// poll reports whether the condition came true in time.
func poll(ctx context.Context, limit time.Duration, condition func() bool) bool {
	for start := time.Now(); !condition(); {
		if time.Since(start) >= limit || !sleep(ctx, closePoll) {
			return condition()
		}
	}
	return true
}
