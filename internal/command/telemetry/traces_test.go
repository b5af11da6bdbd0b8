package telemetry

import (
	"log/slog"
	"strings"
	"testing"
)

func TestTracesFollowTheStandardVariables(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "
	for variables, want := range map[string]struct {
		on    bool
		warns string
	}{
		"":                                       {},
		endpoint:                                 {on: true},
		"EXPORTER_OTLP_TRACES_ENDPOINT=x":        {on: true},
		"TRACES_EXPORTER=OTLP":                   {on: true},
		endpoint + "TRACES_EXPORTER=none":        {},
		endpoint + "SDK_DISABLED=TRUE":           {},
		"TRACES_EXPORTER=zipkin":                 {warns: "zipkin"},
		"TRACES_EXPORTER=otlp,console":           {on: true, warns: "console"},
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc": {warns: "not gRPC"},
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf": {on: true},
	} {
		for name := range strings.FieldsSeq("SDK_DISABLED TRACES_EXPORTER EXPORTER_OTLP_ENDPOINT EXPORTER_OTLP_TRACES_ENDPOINT EXPORTER_OTLP_PROTOCOL EXPORTER_OTLP_TRACES_PROTOCOL") {
			t.Setenv("OTEL_"+name, "")
		}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv("OTEL_"+name, value)
		}
		var log strings.Builder
		on := tracesWanted(slog.New(slog.NewTextHandler(&log, nil)))
		if on != want.on || !strings.Contains(log.String(), want.warns) || want.warns == "" && log.Len() > 0 {
			t.Errorf("%s: got %v and %q, want %+v", variables, on, &log, want)
		}
	}
}
