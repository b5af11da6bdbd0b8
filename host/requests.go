package host

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// The errors of requests about a run. Match them with errors.Is.
var (
	// ErrNotFound means that no run has the ID, or that it was purged.
	ErrNotFound = errors.New("no such run")
	// ErrUnavailable means that no node took the request within 15 seconds. It
	// may have taken effect all the same.
	ErrUnavailable = errors.New("no node took the request")
	// ErrEnded means that an event came too late for its run. The error names the
	// run that continues it, if one does.
	ErrEnded = errors.New("the run has ended")
	// ErrClosed means that the host was closed.
	ErrClosed = errors.New("the host is closed")
)

const (
	firstBackoff = 10 * time.Millisecond
	// firstBusyBackoff keeps a crowd that was turned away from coming straight back.
	firstBusyBackoff = 100 * time.Millisecond
	lastBackoff      = time.Second
	// lastTooOldBackoff gives many tries at the one node that may have been upgraded.
	lastTooOldBackoff = 100 * time.Millisecond
)

// tooOld has the words with which a node of the first release refuses what it does
// not know. This SDK gives it no other cause for them.
var tooOld = map[string]string{
	wire.OpSubmit: `the run ID ""`,
	wire.OpDecide: "a decision must name its calls",
	wire.OpSend:   "there is no operation",
}

func codeOf(err error) wire.Code {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Code
	}
	return ""
}

var errDisconnected = errors.New("the connection to NATS is down")

// exchange sends a request once, and decodes the reply.
func (h *Host) exchange(ctx context.Context, timeout time.Duration, op string, request, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(h.link.Load(), cancel)() // The request or its reply was probably lost.
	// The client would keep the request and send it on reconnecting, however long
	// after the caller was told that it failed.
	if h.conn.IsReconnecting() {
		return errDisconnected
	}
	subject, before := wire.API(h.config.Tenant, op), h.conn.LastError()
	err := h.courier.Request(ctx, h.config.Tenant, subject, request, reply)
	if err == nil {
		return nil
	}
	// NATS reports a forbidden publish only on the connection, and the request times out.
	denial := h.conn.LastError()
	if errors.Is(denial, nats.ErrPermissionViolation) && !errors.Is(denial, before) && strings.Contains(denial.Error(), strconv.Quote(subject)) {
		return fmt.Errorf("these NATS credentials may not use %s: %w", op, denial)
	}
	return err
}

// try is exchange for a reply that is a State. A node's refusal is a *wire.Error.
func (h *Host) try(ctx context.Context, timeout time.Duration, op string, request any) (wire.State, error) {
	var state wire.State
	if err := h.exchange(ctx, timeout, op, request, &state); err != nil {
		return wire.State{}, err
	}
	if state.Error != nil {
		if words := tooOld[op]; words != "" && state.Error.Code == wire.CodeInvalid && strings.HasPrefix(state.Error.Message, words) {
			return wire.State{}, &wire.Error{Code: wire.CodeUnsupported, Message: "the node is too old for this request, and must be upgraded"}
		}
		return wire.State{}, state.Error
	}
	if state.Status == "" {
		return wire.State{}, fmt.Errorf("%w: the reply has no status", natswire.ErrMalformed)
	}
	return state, nil
}

func retriable(err error) bool {
	if code := codeOf(err); code != "" {
		return code == wire.CodeBusy || code == wire.CodeUnavailable || code == wire.CodeUnsupported
	}
	return !errors.Is(err, natswire.ErrMalformed) && !errors.Is(err, nats.ErrConnectionClosed) && !errors.Is(err, nats.ErrPermissionViolation)
}

// retry repeats an exchange until it succeeds or fails for good. The first try
// is short, since a node may have died holding the request.
func (h *Host) retry(ctx context.Context, exchange func(context.Context, time.Duration) (wire.State, error)) (wire.State, error) {
	caller := ctx
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.open, cancel)()
	patience, giveUp := context.WithTimeout(ctx, h.timing.acknowledge)
	defer giveUp()

	var cause error
	timeout := h.timing.try
	for backoff := firstBackoff; patience.Err() == nil && h.open.Err() == nil; backoff = min(2*backoff, lastBackoff) {
		limit := patience
		if code := codeOf(cause); code == wire.CodeBusy || code == wire.CodeUnsupported {
			limit = ctx // The fleet is answering, and a try that was cut short would leave a doubt.
		}
		state, err := exchange(limit, timeout)
		if err == nil || !retriable(err) {
			return state, err
		}
		if cause == nil || limit.Err() == nil {
			cause = err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			timeout += h.timing.try / 2 // The fleet may only be slow.
		}
		switch codeOf(err) {
		case wire.CodeBusy:
			backoff = max(backoff, firstBusyBackoff)
		case wire.CodeUnsupported:
			backoff = min(backoff, lastTooOldBackoff)
		}
		sleep(patience, backoff/2+rand.N(backoff/2))
	}
	switch {
	case caller.Err() != nil:
		return wire.State{}, caller.Err()
	case h.open.Err() != nil:
		return wire.State{}, context.Cause(h.open)
	}
	return wire.State{}, fmt.Errorf("%w in %v: %s", ErrUnavailable, h.timing.acknowledge, fmt.Sprint(cause))
}

// request asks the fleet about one run. The message is made anew for each try.
func (h *Host) request(ctx context.Context, id, op string, message func() any) (wire.State, error) {
	if err := wire.CheckID("run ID", id); err != nil {
		return wire.State{}, err
	}
	state, err := h.retry(ctx, func(ctx context.Context, timeout time.Duration) (wire.State, error) {
		return h.try(ctx, timeout, op, message())
	})
	switch codeOf(err) {
	case wire.CodeNotFound:
		return state, fmt.Errorf("%w: %q", ErrNotFound, id)
	case wire.CodePurged:
		return state, fmt.Errorf("%w: %q was purged", ErrNotFound, id)
	}
	return state, err
}

func (h *Host) ask(ctx context.Context, id, op string, message any) (Result, error) {
	state, err := h.request(ctx, id, op, func() any { return message })
	if err != nil {
		return Result{}, err
	}
	return h.result(id, state), nil
}

// Status returns where a run stands, and changes nothing. It returns
// ErrNotFound, ErrUnavailable, ErrClosed or the context's error.
func (h *Host) Status(ctx context.Context, id string) (Result, error) {
	return h.ask(ctx, id, wire.OpStatus, wire.Status{ID: id})
}

// Cancel stops a run, whichever host serves it. It returns once the cancel is
// stored, which may be before the outcome. Its errors are those of Status.
func (h *Host) Cancel(ctx context.Context, id, reason string) (Result, error) {
	return h.ask(ctx, id, wire.OpCancel, wire.Cancel{ID: id, Reason: reason})
}

// Decision says which calls are decided, by whom and why.
type Decision struct {
	// Calls are the numbers of the calls that the person saw, so that a call
	// made since is not decided with them.
	Calls []int
	// By is recorded as given.
	By     string
	Reason string
}

// PendingCalls returns the numbers of the calls that await a decision.
func (r Result) PendingCalls() []int {
	numbers := make([]int, len(r.Pending))
	for i, pending := range r.Pending {
		numbers[i] = pending.Number
	}
	return numbers
}

// Approve lets calls start. The first decision on a call wins, and the result's
// Decisions say what stands. Its errors are those of Status.
func (h *Host) Approve(ctx context.Context, id string, decision Decision) (Result, error) {
	return h.decide(ctx, id, decision, true)
}

// Deny rejects calls with the reason, which the program may catch. It is
// otherwise like Approve.
func (h *Host) Deny(ctx context.Context, id string, decision Decision) (Result, error) {
	return h.decide(ctx, id, decision, false)
}

func (h *Host) decide(ctx context.Context, id string, decision Decision, approve bool) (Result, error) {
	if len(decision.Calls) == 0 {
		return Result{}, errors.New("a decision must name its calls")
	}
	if decision.By == "" {
		return Result{}, errors.New("a decision must say who made it")
	}
	return h.ask(ctx, id, wire.OpDecide, wire.Decide{ID: id, Calls: decision.Calls, Approve: approve, By: decision.By, Reason: decision.Reason})
}
