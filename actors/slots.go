package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/section"
)

// maxQueuedRequests bounds the requests in one run's mailbox.
const maxQueuedRequests = 64

// handle is the node's way to a run's actor. It outlives a panic of the actor.
type handle struct {
	slot *placement.Slot[*handle]
	pid  *actor.PID
	// ctx ends with a cancel, ahead of the request in the mailbox, since a guest
	// that computes reads no mail.
	ctx    context.Context
	cancel context.CancelCauseFunc
	queued atomic.Int32

	// The actor starts from submission until that is answered, and else from takeOver.
	submission *Submission
	takeOver   owner.TakeOver
	gone       bool
}

// Submission is a new run.
type Submission struct {
	Open    owner.Open
	Catalog *section.Catalog
	// Deadline is when the storing of its header is given up.
	Deadline time.Time

	opened chan owner.Opened
}

// Submit starts a new run here, and returns its state once its header is stored.
// The errors are those of placement.Node.Open, and of an append.
func (s *System) Submit(submission Submission) (wire.State, error) {
	submission.opened = make(chan owner.Opened, 1)
	if err := s.open(&submission); err != nil {
		return wire.State{}, err
	}
	select {
	case opened := <-submission.opened:
		if errors.Is(opened.Err, stored.ErrFenced) {
			opened.Err = placement.ErrExists
		}
		return opened.State, opened.Err
	case <-s.ctx.Done():
		return wire.State{}, owner.ErrStopping
	}
}

func (s *System) open(submission *Submission) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	header := submission.Open.Header
	slot, err := s.node.Open(s.clock.now(), stored.Key{Tenant: header.Tenant, Run: header.Run})
	if err == nil {
		s.spawn(&handle{slot: slot, submission: submission})
	}
	return err
}

// Offer gives a request to its run, if that is here. The errors are those of
// placement.Node.Offer.
func (s *System) Offer(request owner.Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offer(request)
}

func (s *System) offer(request owner.Request) error {
	slot, work, err := s.node.Offer(request)
	s.perform(work)
	if slot == nil || request.Lease != nil {
		return err
	}
	h := slot.Run
	firstCancel := request.Cancel != nil && h.ctx.Err() == nil
	if firstCancel {
		h.cancel(owner.CancelledError{Reason: request.Cancel.Reason})
	} else if h.queued.Load() >= maxQueuedRequests {
		busy := &wire.Error{Code: wire.CodeBusy, Message: "the run has too many requests waiting"}
		s.Reply(request.Tenant, owner.Reply{To: request.ReplyTo, State: wire.State{ID: request.Run, Error: busy}})
		return nil
	}
	h.queued.Add(1)
	s.root.Send(h.pid, request)
	return nil
}

// Take gives a request to its run, and first takes the run over if it is not
// here. The errors are those of placement.Node.Take.
func (s *System) Take(request owner.Request, cause events.ResumeCause) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offer(request) == nil {
		return nil
	}
	slot, err := s.node.Take(s.clock.now(), request)
	if err == nil {
		s.spawn(&handle{slot: slot, takeOver: owner.TakeOver{Request: request, Cause: cause}})
	}
	return err
}

func (s *System) spawn(h *handle) {
	h.slot.Run = h
	h.ctx, h.cancel = context.WithCancelCause(s.ctx)
	s.running.Add(1)
	h.pid = s.root.Spawn(actor.PropsFromProducer(func() actor.Actor { return newRun(s, h) }, actor.WithGuardian(restartAlways{}), apart))
	s.perform(placement.Work[*handle]{})
}

func (s *System) depart(h *handle, departure owner.Departure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node.Holds(h.slot) {
		s.perform(s.node.Depart(h.slot, departure))
		h.cancel(owner.ErrStopping)
		// Poison lets the actor pass on the requests that are still in its mailbox.
		s.root.Poison(h.pid)
	}
}

// resize records what a run occupies, and reports whether it may keep that.
func (s *System) resize(h *handle, bytes int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.perform(placement.Work[*handle]{})
	return s.node.Resize(h.slot, bytes)
}

func (s *System) unload(h *handle, bytes, wanted int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.perform(s.node.Unload(h.slot, bytes, wanted))
}

func (s *System) renew() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.perform(s.node.Renew(s.clock.now()))
}

func (s *System) load() (runs int, bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.node.Load()
}

// perform follows each change to the node, while mu is held.
func (s *System) perform(work placement.Work[*handle]) {
	for _, answer := range work.Leases {
		s.AnswerLease(answer)
	}
	for _, h := range work.Reserved {
		s.root.Send(h.pid, owner.MemoryReserved{})
	}
	for _, h := range work.CheckOwnership {
		s.root.Send(h.pid, owner.CheckOwnership{})
	}
	if full, changed := s.node.Full(); changed {
		s.config.OnFull(full)
	}
}

// AnswerLease answers a message of either queue.
func (s *System) AnswerLease(answer placement.LeaseAnswer) {
	switch store, lease := s.config.Store, journal.Lease(answer.Subject); answer.Verb {
	case placement.Renew:
		store.Renew(lease)
	case placement.Ack:
		store.Ack(lease)
	case placement.Release:
		store.Release(lease)
	case placement.Delay:
		store.Delay(lease, answer.After)
	}
}
