package actors

import (
	"log/slog"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// observe counts and logs a commit that was stored.
func (r *run) observe(commit events.Commit, took time.Duration) {
	m := r.system.metrics
	r.startSpan()
	m.commitSeconds.Observe(took.Seconds())
	for _, event := range commit.Events {
		switch {
		case event.Header != nil:
			m.started.Inc()
		case event.Result != nil:
			r.spans.endCall(event.Result.Call, event.Result.Error != nil)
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
	r.spans.setStatus(status)
}

func (r *run) observeDeparture(departure *owner.Departure) {
	switch departure.Why {
	case owner.Lost:
		r.system.metrics.fenced.Inc()
		r.log(slog.LevelInfo, "lost a run to another node")
	case owner.Outage:
		r.log(slog.LevelWarn, "gave a run back to the queue", "error", departure.Err)
	}
}
