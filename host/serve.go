package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.opentelemetry.io/otel/propagation"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const hostCallFailed = "Fabric host call failed"

var traceContext propagation.TraceContext

// leftToRecovery is the last word of a closing host on an effect that another
// may recover. The goodbye follows, where "unknown" would end the run.
var leftToRecovery = wire.Answer{Fate: wire.FateRunning}

func failure(message string) wire.Answer {
	return wire.Answer{Fate: wire.FateDone, Error: &message}
}

// guarded turns a panic into a hostFault.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = hostFault{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}
		}
	}()
	return work()
}

// service is one attempt's way through the checks, the hooks and the tool.
type service struct {
	host    *Host
	attempt *attempt
	request *wire.Call
	call    Call
	ctx     context.Context
	grant   *grant
}

// serve runs in a goroutine of its own, and always answers.
func (h *Host) serve(a *attempt, request *wire.Call, tools *Toolset) {
	s := &service{host: h, attempt: a, request: request, call: Call{
		Name: request.Name, Action: request.Action, Args: request.Args, Effect: request.Effect, Key: request.Key,
		Run: request.Run, Number: request.Number, Tenant: h.config.Tenant,
		Conversation: request.Conversation, Scope: request.Scope, Approved: request.Approved,
	}}
	s.ctx = context.WithValue(a.ctx, callKey{}, &s.call)
	if request.Trace != nil {
		s.ctx = traceContext.Extract(s.ctx, propagation.MapCarrier(request.Trace))
	}

	answer := failure(hostCallFailed) // It stands if the tool calls runtime.Goexit.
	defer func() { h.send(h.memory.finish(a, answer)) }()
	if request.Mode == wire.ModeRecover {
		answer = wire.Answer{Fate: wire.FateUnknown}
		if answer = s.recover(tools); answer.Fate == wire.FateUnknown && s.closed() {
			answer = leftToRecovery
		}
	} else {
		answer = s.run(tools)
	}
}

func (s *service) run(tools *Toolset) wire.Answer {
	err := guarded(func() error { return s.clear(tools) })
	if s.ctx.Err() != nil {
		return wire.Answer{Fate: wire.FateUnserved} // A revoke has already been answered.
	}
	if approval, ok := errors.AsType[*approvalRequest](err); ok {
		return wire.Answer{Fate: wire.FateNeedsApproval, Reason: approval.reason}
	}
	if err != nil {
		return s.hidden(err, hostCallFailed)
	}

	waiter, started := s.start()
	if !started {
		return wire.Answer{Fate: wire.FateNotStarted}
	}
	waiter.report(Progress{Call: s.call})
	output, err := s.invoke(s.grant.Run)
	waiter.report(Progress{Call: s.call, Done: true, Failed: err != nil})
	if err != nil {
		return s.failed(err)
	}
	return s.answer(output)
}

// start makes the last check. The run's waiter is nil if it has none here.
func (s *service) start() (_ *waiter, started bool) {
	waiter, served := s.host.runs.serving(s.request)
	started, replies := s.host.memory.start(s.attempt, served)
	s.host.send(replies)
	return waiter, started
}

// clear finds the tool and decides whether the call may start.
func (s *service) clear(tools *Toolset) (err error) {
	if tools, err = s.host.toolsFor(s.ctx, tools, s.call.Conversation, s.call.Scope); err != nil {
		return err
	}
	s.grant = tools.grants[grantName{s.call.Name, s.call.Action}]
	if s.grant == nil {
		return Refuse("%s is not granted", s.call.Name)
	}
	if !s.call.Effect && !s.grant.Repeatable {
		return Refuse("%s was repeatable when this run started and no longer is, so it was not called", s.call.Name)
	}
	if problem := s.grant.validator().problem(s.call.Args); problem != "" {
		return invalidArguments(s.call.Name, problem)
	}
	if s.attempt.cleared {
		return nil
	}

	var approval *approvalRequest
	for _, hook := range s.host.config.Hooks {
		err := hook(s.ctx, s.call)
		if request, ok := errors.AsType[*approvalRequest](err); ok {
			approval = cmp.Or(approval, request) // A later hook may still refuse.
		} else if err != nil {
			return err
		}
	}
	if approval == nil && s.grant.NeedsApproval {
		approval = &approvalRequest{}
	}
	if approval != nil && (s.call.Approved == nil || !s.call.Approved.Approved) {
		return approval
	}
	return nil
}

func (s *service) invoke(handler Handler) (output Output, err error) {
	err = guarded(func() (err error) {
		if output, err = handler(s.ctx, s.call); err != nil {
			_ = err.Error() // A nil pointer in an error panics here, where it is caught.
		}
		return err
	})
	return output, err
}

// failed answers for a tool that started and returned an error.
func (s *service) failed(err error) wire.Answer {
	_, refused := errors.AsType[*Refusal](err)
	_, fault := errors.AsType[hostFault](err)
	stopped := s.ctx.Err() != nil && !refused && !fault
	switch {
	case s.call.Effect && stopped && s.grant.Recover != nil && s.closed():
		return leftToRecovery
	case s.call.Effect && (stopped || errors.Is(err, ErrInterrupted)):
		return wire.Answer{Fate: wire.FateUnknown}
	case stopped && errors.Is(context.Cause(s.ctx), errRevoked):
		return failure(errRevoked.Error())
	case stopped: // Another instance can run it again.
		return wire.Answer{Fate: wire.FateUnserved}
	case fault:
		return s.hidden(err, hostCallFailed)
	case s.call.Action:
		return s.hidden(err, "Fabric action "+s.call.Name+" failed")
	}
	return s.bounded(err.Error())
}

func (s *service) closed() bool { return errors.Is(context.Cause(s.ctx), ErrClosed) }

// hidden shows the program a Refusal, and only the given message for any other error.
func (s *service) hidden(err error, message string) wire.Answer {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal != nil {
		return s.bounded(refusal.Message)
	}
	s.report(err)
	return failure(message)
}

func (s *service) report(err error) {
	s.host.report(fmt.Errorf("%s: %w", s.call.Name, err), ErrorInfo{s.call.Conversation, s.call.Run, s.call.Number})
}

// recover asks a tool about an effect that went to another instance. A recovery
// function may complete the effect, so the hooks come first. Their refusal says
// nothing of what the other instance did.
func (s *service) recover(tools *Toolset) wire.Answer {
	unknown := wire.Answer{Fate: wire.FateUnknown}
	err := guarded(func() error { return s.clear(tools) })
	if s.ctx.Err() != nil {
		return wire.Answer{Fate: wire.FateUnserved} // A revoke has already been answered.
	}
	if err != nil {
		_, refused := errors.AsType[*Refusal](err)
		_, held := errors.AsType[*approvalRequest](err)
		if !refused && !held {
			s.report(err)
		}
		return unknown
	}
	if s.grant.Recover == nil {
		return unknown
	}
	if _, started := s.start(); !started {
		return wire.Answer{Fate: wire.FateNotStarted}
	}
	output, err := s.invoke(s.grant.Recover)
	if err == nil {
		return s.answer(output)
	}
	if _, refused := errors.AsType[*Refusal](err); refused {
		return s.hidden(err, hostCallFailed)
	}
	if !errors.Is(err, ErrInterrupted) && s.ctx.Err() == nil {
		s.report(fmt.Errorf("recovery: %w", err))
	}
	return unknown
}
