package host

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/stack"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	// maxFetches bounds the large messages that are being fetched at once.
	maxFetches = 4096
	// maxPendingBytes bounds the messages that have arrived and are not yet read.
	maxPendingBytes = 256 << 20
	// Answers larger than this are encoded outside the goroutine that reads the box.
	maxPromptAnswerBytes = 64 << 10
	resendEvery          = 250 * time.Millisecond
	resendFor            = time.Minute
)

func (h *Host) subscribe(box string) (err error) {
	ready := make(chan struct{}) // The handlers read h.box.
	defer close(ready)
	h.box, err = h.conn.Subscribe(box+".>", func(msg *nats.Msg) { <-ready; h.receive(msg) })
	if err != nil {
		return err
	}
	err = h.box.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxPendingBytes)
	if err == nil && h.config.Pool != "" {
		h.pool, err = h.conn.QueueSubscribe(wire.Pool(h.config.Tenant, h.config.Pool), h.config.Pool, func(msg *nats.Msg) { <-ready; h.unpackThen(msg, h.onPing) })
	}
	if err != nil {
		return errors.Join(err, h.box.Unsubscribe())
	}
	return nil
}

func (h *Host) receive(msg *nats.Msg) {
	address, ours := h.courier.Sort(msg)
	switch {
	case !ours:
	case address.Kind == wire.KindCall:
		h.unpackThen(msg, h.onCall)
	case address.Kind == wire.KindPing:
		h.unpackThen(msg, h.onPing)
	}
}

// unpackThen handles a message at once, in the order of arrival, unless it has
// parts to fetch.
func (h *Host) unpackThen(msg *nats.Msg, handle func(*nats.Msg)) {
	switch {
	case !natswire.IsParcel(msg):
		handle(msg)
	case h.fetching.Add(1) > maxFetches:
		h.fetching.Add(-1)
		h.lost.Add(1)
	default:
		go func() {
			defer h.fetching.Add(-1)
			handle(msg)
		}()
	}
}

func (h *Host) onPing(msg *nats.Msg) {
	var ping wire.Ping
	if len(msg.Data) > 0 || natswire.IsParcel(msg) {
		_ = h.courier.Unpack(h.alive, h.config.Tenant, msg, &ping) // It shows the host alive all the same.
	}
	h.memory.use(func(calls *hostcalls.Memory) { calls.Confirm(ping.Confirm) })
	dropped, _ := h.box.Dropped()
	pong := wire.Pong{Host: h.identity(), Reconnects: h.conn.Stats().Reconnects + h.lost.Load() + uint64(max(dropped, 0))}
	_ = h.courier.Respond(h.config.Tenant, msg, pong) // The node pings again.
}

func (h *Host) onCall(msg *nats.Msg) {
	call := new(wire.Call)
	if err := h.courier.Unpack(h.alive, h.config.Tenant, msg, call); err != nil {
		if !errors.Is(err, natswire.ErrMalformed) {
			h.lost.Add(1)
		}
		return
	}
	h.lastCall.Store(h.memory.clock())

	waiter, served := h.runs.serving(call)
	if waiter != nil && waiter.rest != nil {
		h.rouse(waiter, wire.State{Status: events.StatusRunning, Commit: waiter.state.Commit + 1})
	}
	work, ctx := h.memory.step(func(calls *hostcalls.Memory, now int64) hostcalls.Work {
		return calls.Receive(now, call, msg.Reply, served)
	})
	if work.Check != nil {
		stack.Go(func() { h.serve(ctx, work.Check, call, waiter.toolset()) })
	}
	if work.Fault != nil {
		go h.report(work.Fault, ErrorInfo{call.Conversation, call.Run, call.Number})
	}
	if work.Dropped {
		h.lost.Add(1)
	}
	if len(work.Replies) > 0 && hostcalls.Size(&work.Replies[0].Answer) > maxPromptAnswerBytes {
		go h.send(work.Replies)
	} else {
		h.send(work.Replies)
	}
}

func (h *Host) send(replies []hostcalls.Reply) {
	for _, reply := range replies {
		if h.sendOnce(reply) != nil {
			go h.resend(reply)
		}
	}
}

func (h *Host) sendOnce(reply hostcalls.Reply) error {
	return h.courier.Respond(h.config.Tenant, &nats.Msg{Reply: reply.Subject}, &reply.Answer)
}

// resend outlasts a full store of parcels or a full reconnect buffer. After
// that, the next Pong tells the node to ask again.
func (h *Host) resend(reply hostcalls.Reply) {
	ctx, cancel := context.WithTimeout(h.alive, resendFor)
	defer cancel()
	for pause := resendEvery; sleep(ctx, pause); pause *= 2 {
		if h.sendOnce(reply) == nil {
			return
		}
	}
	h.lost.Add(1)
}

// sleep returns false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
