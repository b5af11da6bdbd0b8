package actors

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// spans is a run's part of its submitter's trace, for as long as this node owns it.
type spans struct {
	started bool
	// run is nil unless the trace is recorded.
	run   trace.Span
	calls map[int]trace.Span
}

func (r *run) startSpan() {
	if r.spans.started {
		return
	}
	r.spans.started = true
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier(r.machine.Header().Trace))
	_, span := r.system.config.Tracer.Start(parent, "fabric.run", trace.WithSpanKind(trace.SpanKindServer))
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("fabric.tenant", r.key.Tenant),
		attribute.String("fabric.run", r.key.Run),
		attribute.String("fabric.node", r.system.config.Writer),
	)
	r.spans.run, r.spans.calls = span, map[int]trace.Span{}
}

// traceCall returns the trace context that a call carries to its host.
func (r *run) traceCall(call events.Call) map[string]string {
	span := r.spans.calls[call.Number]
	if span == nil {
		_, span = r.system.config.Tracer.Start(trace.ContextWithSpan(context.Background(), r.spans.run), "fabric.call "+call.Name,
			trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.Int("fabric.call", call.Number), attribute.Bool("fabric.effect", call.Effect)))
		r.spans.calls[call.Number] = span
	}
	carried := map[string]string{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), propagation.MapCarrier(carried))
	return carried
}

func (s *spans) answered(notice hostlink.Notice) {
	if answer := notice.Answer; answer != nil && (answer.Fate == wire.FateDone || answer.Fate == wire.FateUnknown) {
		s.endCall(notice.Call, answer.Error != nil || answer.Fate == wire.FateUnknown)
	}
}

func (s *spans) endCall(number int, failed bool) {
	span := s.calls[number]
	if span == nil {
		return
	}
	if failed {
		span.SetStatus(codes.Error, "") // The tool's words may quote its arguments.
	}
	span.End()
	delete(s.calls, number)
}

func (s *spans) setStatus(status events.Status) {
	if s.run == nil {
		return
	}
	s.run.SetAttributes(attribute.String("fabric.status", string(status)))
	if status != events.StatusOK {
		s.run.SetStatus(codes.Error, string(status))
	}
}

func (s *spans) end() {
	for number := range s.calls {
		s.endCall(number, false)
	}
	if s.run != nil {
		s.run.End()
	}
}
