package actors

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/fabricfleet/fabric/events"
)

// observe counts and logs a commit that was stored.
func (r *run) observe(commit events.Commit, took time.Duration) {
	m := r.system.metrics
	m.commitSeconds.Observe(took.Seconds())
	for _, event := range commit.Events {
		switch {
		case event.Intent != nil && event.Intent.Effect:
			m.calls.WithLabelValues("effect").Inc()
		case event.Intent != nil:
			m.calls.WithLabelValues("repeatable").Inc()
		case event.Resume != nil:
			m.resumed.WithLabelValues(string(event.Resume.Cause)).Inc()
			r.log(slog.LevelInfo, "resumed a run", "cause", string(event.Resume.Cause))
		case event.Wake != nil:
			m.resumed.WithLabelValues("wake").Inc()
		case event.Park != nil:
			m.parked.WithLabelValues(string(event.Park.For)).Inc()
			r.log(slog.LevelDebug, "parked a run", "for", string(event.Park.For))
		case event.Outcome != nil:
			r.observeOutcome(event.Outcome.Status, commit.ChargedMS)
		}
	}
}

func (r *run) observeOutcome(status events.Status, chargedMS int64) {
	r.system.metrics.ended.WithLabelValues(string(status)).Inc()
	r.system.metrics.chargedSeconds.Observe(float64(chargedMS) / 1000)
	level := slog.LevelDebug
	if status == events.StatusInterrupted || status == events.StatusRefused || status == events.StatusInternal {
		level = slog.LevelWarn
	}
	r.log(level, "a run ended", "status", string(status))
	if r.span != nil {
		r.span.SetAttributes(attribute.String("fabric.status", string(status)))
		if status != events.StatusOK {
			r.span.SetStatus(codes.Error, string(status))
		}
	}
}

func (r *run) log(level slog.Level, message, key, value string) {
	r.system.config.Logger.LogAttrs(context.Background(), level, message,
		slog.String("tenant", r.handle.key.Tenant), slog.String("run", r.handle.key.Run), slog.String(key, value))
}

// startSpan continues the submitter's trace for as long as this node owns the run.
func (r *run) startSpan() {
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier(r.ledger.Header.Trace))
	ctx, span := r.system.config.Tracer.Start(parent, "fabric.run", trace.WithSpanKind(trace.SpanKindServer))
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("fabric.tenant", r.handle.key.Tenant),
		attribute.String("fabric.run", r.handle.key.Run),
		attribute.String("fabric.node", r.system.config.Writer),
	)
	r.spanCtx, r.span = ctx, span
}

// traceCall returns the trace context that a call carries to its host.
func (r *run) traceCall(f *flight) map[string]string {
	if r.span == nil {
		return r.ledger.Header.Trace
	}
	if f.span == nil {
		var ctx context.Context
		ctx, f.span = r.system.config.Tracer.Start(r.spanCtx, "fabric.call "+f.call.Name, trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(attribute.Int("fabric.call", f.call.Number), attribute.Bool("fabric.effect", f.call.Effect)))
		f.trace = map[string]string{}
		propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(f.trace))
	}
	return f.trace
}

// endCallSpan ends a call's span. A nil result is one that this node did not see.
func endCallSpan(f *flight, result *events.Result) {
	if f.span == nil {
		return
	}
	if result != nil && (result.Error != nil || result.Unknown) {
		f.span.SetStatus(codes.Error, "") // The tool's words may quote its arguments.
	}
	f.span.End()
}

func (r *run) endSpans() {
	if r.span == nil {
		return
	}
	for _, f := range r.calls.queue {
		endCallSpan(f, nil)
	}
	for _, unsettled := range []map[int]*flight{r.calls.flying, r.calls.awaiting} {
		for _, f := range unsettled {
			endCallSpan(f, nil)
		}
	}
	r.span.End()
	r.span = nil
}
