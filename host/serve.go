package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.opentelemetry.io/otel/propagation"

	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

var traceContext propagation.TraceContext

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
	attempt *hostcalls.Attempt
	request *wire.Call
	call    Call
	ctx     context.Context
	grant   *grant
}

// serve runs in a goroutine of its own, and always answers.
func (h *Host) serve(ctx context.Context, a *hostcalls.Attempt, request *wire.Call, tools *Toolset) {
	s := &service{host: h, attempt: a, request: request, call: Call{
		Name: request.Name, Action: request.Action, Args: request.Args, Effect: request.Effect, Key: cmp.Or(request.IdempotencyKey, request.Key),
		Run: request.Run, Number: request.Number, Tenant: h.config.Tenant,
		Conversation: request.Conversation, Scope: request.Scope, Approved: request.Approved,
	}}
	s.ctx = context.WithValue(ctx, callKey{}, &s.call)
	if request.Trace != nil {
		s.ctx = traceContext.Extract(s.ctx, propagation.MapCarrier(request.Trace))
	}

	defer h.memory.release(a)

	// A hook or a tool may call runtime.Goexit, so the memory is told of that too.
	checked := false
	defer func() {
		if !checked {
			s.start(hostcalls.Verdict{Refusal: new(hostcalls.HostCallFailed)})
		}
	}()
	verdict := s.verdict(guarded(func() error { return s.check(tools) }))
	checked = true
	if waiter, started := s.start(verdict); started {
		s.run(waiter)
	}
}

func (s *service) recovering() bool { return s.request.Mode == wire.ModeRecover }

// verdict words the result of the checks for the memory.
func (s *service) verdict(err error) hostcalls.Verdict {
	if err == nil {
		return hostcalls.Verdict{Recoverable: s.grant.Recover != nil}
	}
	if approval, ok := errors.AsType[*approvalRequest](err); ok {
		return hostcalls.Verdict{NeedsApproval: true, Reason: approval.reason}
	}
	if s.ctx.Err() != nil { // It only obeyed the signal, which is no fault to report.
		return hostcalls.Verdict{Refusal: new(hostcalls.HostCallFailed)}
	}
	return hostcalls.Verdict{Refusal: s.hidden(err, hostcalls.HostCallFailed).Error}
}

// start asks the memory whether the tool may run. The run's waiter is nil if it has none here.
func (s *service) start(verdict hostcalls.Verdict) (_ *waiter, started bool) {
	waiter, served := s.host.runs.serving(s.request)
	work, _ := s.host.memory.step(func(calls *hostcalls.Memory, now int64) hostcalls.Work {
		return calls.Checked(now, s.attempt, verdict, served)
	})
	s.host.send(work.Replies)
	if work.Fault != nil {
		s.report(work.Fault)
	}
	return waiter, work.Start != nil
}

// run calls the tool, or its recovery function.
func (s *service) run(waiter *waiter) {
	ending, answer := hostcalls.Crashed, hostcalls.Failure(hostcalls.HostCallFailed)
	defer func() {
		work, _ := s.host.memory.step(func(calls *hostcalls.Memory, _ int64) hostcalls.Work {
			return calls.Finished(s.attempt, ending, answer)
		})
		s.host.send(work.Replies)
	}()
	finished := func(bool) {}
	if waiter != nil && s.call.Effect {
		finished = waiter.effects.add(s.call)
	}
	handler := s.grant.Run
	if s.recovering() {
		handler, waiter = s.grant.Recover, nil
	}
	waiter.report(Progress{Call: s.call})
	output, err := s.invoke(handler)
	waiter.report(Progress{Call: s.call, Done: true, Failed: err != nil})
	if err != nil {
		ending, answer = s.failed(err)
		if answer.Error != nil && len(output.Rest) > 0 && carriable(output.Rest) {
			answer.Rest = fitRest(output.Rest, len(*answer.Error))
		}
	} else {
		ending, answer = hostcalls.Answered, s.answer(output)
	}
	if ending == hostcalls.Answered || ending == hostcalls.Failed && answer.Error != nil {
		finished(err != nil)
	}
}

// check finds the tool, and returns what keeps the call from starting.
func (s *service) check(tools *Toolset) (err error) {
	if tools, err = s.host.toolsFor(s.ctx, tools, s.call.Conversation, s.call.Scope); err != nil {
		return err
	}
	s.grant = tools.grants[grantName{s.call.Name, s.call.Action}]
	if s.grant == nil {
		return Refuse("%s is not granted", s.call.Name)
	}
	if !s.call.Effect && !s.grant.repeatable() {
		return Refuse("%s was repeatable when this run started and no longer is, so it was not called", s.call.Name)
	}
	if s.request.Ahead && !s.grant.ReadAhead {
		return Refuse("%s could be read ahead when this run started and no longer can, so it was not called", s.call.Name)
	}
	if problem := s.grant.validator().problem(s.call.Args); problem != "" {
		return invalidArguments(s.call.Name, problem)
	}
	if s.attempt.SkipHooks {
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

// failed sorts the error of a tool that started, and words it for the program.
func (s *service) failed(err error) (ending hostcalls.Ending, answer wire.Answer) {
	_, refused := errors.AsType[*Refusal](err)
	_, crashed := errors.AsType[hostFault](err)
	switch {
	case s.call.Effect && errors.Is(err, ErrInterrupted):
		return hostcalls.Interrupted, answer
	case errors.Is(err, errUnencodable):
		return hostcalls.Answered, s.unusable(err)
	case refused:
		ending = hostcalls.Answered
	case crashed:
		ending = hostcalls.Crashed
	case s.ctx.Err() != nil: // The memory has signalled it, and has its own answer.
		return hostcalls.Failed, answer
	default:
		ending = hostcalls.Failed
	}
	switch {
	case s.recovering() && !refused:
		s.report(fmt.Errorf("recovery: %w", err))
	case crashed, s.recovering():
		answer = s.hidden(err, hostcalls.HostCallFailed)
	case s.call.Action:
		answer = s.hidden(err, "Fabric action "+s.call.Name+" failed")
	default:
		answer = s.bounded(err.Error())
	}
	return ending, answer
}

// hidden shows the program a Refusal, and only the given message for any other error.
func (s *service) hidden(err error, message string) wire.Answer {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal != nil {
		return s.bounded(refusal.Message)
	}
	s.report(err)
	return hostcalls.Failure(message)
}

func (s *service) report(err error) {
	s.host.report(fmt.Errorf("%s: %w", s.call.Name, err), ErrorInfo{s.call.Conversation, s.call.Run, s.call.Number})
}
