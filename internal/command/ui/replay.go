package ui

import (
	"fmt"
	"net/http"

	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

// replayView has the whole trace, so that the slider needs no further request.
type replayView struct {
	*forensics.Report
	Through     int                 `json:"through"`
	Logs        []forensics.LogLine `json:"logs"`
	LogsDropped int                 `json:"logsDropped"`
	Traced      []tracedCall        `json:"traced"`
	Ending      *endingView         `json:"ending,omitempty"`
}

type tracedCall struct {
	forensics.TracedCall
	Args string `json:"args"`
}

func (s *server) replay(r *http.Request) (any, error) {
	run, err := s.read(r)
	if err != nil {
		return nil, err
	}
	runtime, err := s.Runtime(r.Context())
	if err != nil {
		return nil, fmt.Errorf("cannot load the engine: %w", err)
	}
	select {
	case s.replays <- struct{}{}:
		defer func() { <-s.replays }()
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	report, err := run.journal.Replay(r.Context(), runtime)
	if err != nil {
		return nil, err
	}
	trace := report.Trace
	view := replayView{report, trace.Through, trace.Logs, trace.LogsDropped, make([]tracedCall, len(trace.Calls)), nil}
	if report.Verified && report.Stop != nil && report.Status.Ended() {
		view.Ending = viewEnding(report.Stop, run.timeline.Header.Code)
	}
	for i, call := range trace.Calls {
		view.Traced[i] = tracedCall{call, timeline.Brief(string(call.Args), briefChars)}
	}
	return view, nil
}
