package actors

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/core"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/section"
)

const (
	renewalsPerLease = 3
	// tailCheckSpacing keeps idle runs, however many, from flooding the store
	// with checks that they still own their journals.
	tailCheckSpacing = 4 * time.Millisecond
	// maxQueuedRequests bounds the requests in one run's mailbox.
	maxQueuedRequests = 64
)

// The supervisor's messages.
type (
	opening struct {
		header   *events.Header
		catalog  *section.Catalog
		host     wire.Host
		deadline time.Time
		stored   chan error
	}
	posted struct {
		request core.Request
		// cause is empty if the run must not be taken over.
		cause events.ResumeCause
		done  chan error
	}
	departure struct {
		handle *handle
		// rested is the sequence of the run's stored outcome or park, if it has one.
		rested uint64
		// retryIn is when the queue should offer the run again, the first time.
		retryIn time.Duration
	}
	renew struct{}
	drain struct{ released chan<- int }
)

// lapse, as a departure's retryIn, leaves the leases to whoever now owns the run.
const lapse time.Duration = -1

// handle is what the supervisor and a run's actor share. It outlives a panic of
// the actor.
type handle struct {
	key     journal.Key
	account *account

	// The supervisor's own.
	pid    *actor.PID
	leases []core.Lease

	// cancel is set, and cancelled closed, ahead of the request in the mailbox,
	// since a computing guest reads no mail.
	cancel    atomic.Pointer[events.Cancel]
	cancelled chan struct{}
	queued    atomic.Int32
	// confirmed is when the run last proved that it owns the journal.
	confirmed atomic.Int64

	// The actor's own. It starts from opening if the run is new, else from first.
	opening *opening
	first   core.Request
	cause   events.ResumeCause
	crashes int
	fault   string
	gone    bool
}

// supervisor starts run actors, restarts them, and keeps their leases. It never
// blocks, so no run can delay another's renewal.
type supervisor struct {
	system *System
	runs   map[journal.Key]*handle
	// rested remembers recent departures, for two renewals. A quick run ends
	// before its queue message arrives, and this saves reading its tail.
	rested [2]map[journal.Key]uint64
	full   bool
}

func (s *supervisor) Receive(ctx actor.Context) {
	defer s.system.logPanic("supervisor", nil)
	switch message := ctx.Message().(type) {
	case *opening:
		if err := s.open(ctx, message); err != nil {
			message.stored <- err
		}
	case posted:
		message.done <- s.post(ctx, message)
	case departure:
		s.depart(ctx, message)
	case renew:
		s.renew(ctx)
	case drain:
		count := len(s.runs)
		for _, h := range s.runs {
			s.depart(ctx, departure{handle: h})
		}
		message.released <- count
	default:
		return
	}
	if full := s.system.capacity.full(s.full); full != s.full {
		s.full = full
		s.system.config.OnFull(full)
	}
}

// HandleFailure restarts a run actor that panicked. The new one decides, from
// its journal, whether the run has crashed too often.
func (s *supervisor) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	parent.RestartChildren(child)
}

func (s *supervisor) open(ctx actor.Context, opening *opening) error {
	key := journal.Key{Tenant: opening.header.Tenant, Run: opening.header.Run}
	if s.runs[key] != nil {
		return core.ErrExists
	}
	return s.spawn(ctx, &handle{key: key, opening: opening})
}

func (s *supervisor) post(ctx actor.Context, message posted) error {
	request := message.request
	h := s.runs[request.Key()]
	switch {
	case h != nil && request.Lease != nil:
		h.hold(*request.Lease)
	case h != nil && h.queued.Load() >= maxQueuedRequests && request.Cancel == nil:
		request.Refuse(s.system.config.Courier, wire.CodeBusy, "the run has too many requests waiting")
	case h != nil:
		h.noteCancel(request)
		if h.queued.Add(1) > 2*maxQueuedRequests {
			h.queued.Add(-1) // The cancel stands; only its reply is dropped.
			return nil
		}
		ctx.Send(h.pid, request)
	case request.Lease != nil && max(s.rested[0][request.Key()], s.rested[1][request.Key()]) > request.Lease.Sequence:
		s.system.config.Store.Ack(request.Lease.Subject)
	case message.cause == "" && !s.system.capacity.fits(request.Tenant):
		return core.ErrBusy
	case message.cause == "":
		return core.ErrNotHere
	default:
		h = &handle{key: request.Key(), first: request, cause: message.cause}
		return s.spawn(ctx, h)
	}
	return nil
}

func (s *supervisor) spawn(ctx actor.Context, h *handle) error {
	if s.system.ctx.Err() != nil {
		return core.ErrClosed
	}
	// A cancel needs no guest, and is how an operator makes room.
	if h.account = s.system.capacity.admit(h.key.Tenant, h.first.Cancel != nil); h.account == nil {
		return core.ErrBusy
	}
	h.cancelled = make(chan struct{})
	h.noteCancel(h.first)
	if h.first.Lease != nil {
		h.hold(*h.first.Lease)
	}
	h.confirmed.Store(int64(s.system.clock.now()))
	s.runs[h.key] = h
	s.system.running.Add(1)
	h.pid = ctx.Spawn(actor.PropsFromProducer(func() actor.Actor { return newRun(s.system, h) }, apart))
	return nil
}

func (h *handle) hold(lease core.Lease) {
	h.leases = append(slices.DeleteFunc(h.leases, func(held core.Lease) bool { return held.Sequence == lease.Sequence }), lease)
}

func (h *handle) noteCancel(request core.Request) {
	if request.Cancel != nil && h.cancel.CompareAndSwap(nil, &events.Cancel{Reason: request.Cancel.Reason}) {
		close(h.cancelled)
	}
}

func (s *supervisor) depart(ctx actor.Context, message departure) {
	h, store := message.handle, s.system.config.Store
	if s.runs[h.key] != h {
		return // Already drained.
	}
	delete(s.runs, h.key)
	s.system.capacity.dismiss(h.account)
	for _, lease := range h.leases {
		switch {
		// A later message is a wake that somebody else stored, and must not be lost.
		case lease.Sequence < message.rested:
			store.Ack(lease.Subject)
		case message.retryIn == 0:
			store.Release(lease.Subject)
		case message.retryIn != lapse:
			store.Delay(lease.Subject, lease.Backoff(message.retryIn))
		}
	}
	if message.rested != 0 && len(h.leases) == 0 {
		if s.rested[0] == nil {
			s.rested[0] = map[journal.Key]uint64{}
		}
		s.rested[0][h.key] = message.rested
	}
	// Poison lets the actor pass on the requests that are still in its mailbox.
	ctx.Poison(h.pid)
}

func (s *supervisor) renew(ctx actor.Context) {
	s.rested = [2]map[journal.Key]uint64{nil, s.rested[0]}
	config := &s.system.config
	now := s.system.clock.now()
	checks := max(int(config.Lease/renewalsPerLease/tailCheckSpacing), 1)
	idle := max(config.Lease, time.Duration(len(s.runs))*tailCheckSpacing)
	for _, h := range s.runs {
		for _, lease := range h.leases {
			config.Store.Renew(lease.Subject)
		}
		if checks > 0 && now-time.Duration(h.confirmed.Load()) > idle {
			checks--
			h.confirmed.Store(int64(now))
			ctx.Send(h.pid, checkTail{})
		}
	}
}
