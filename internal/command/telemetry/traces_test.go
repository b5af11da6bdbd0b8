package telemetry

import (
	"strings"
	"testing"
)

func TestTracesFollowTheStandardVariables(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "
	for variables, want := range map[string]string{
		"":                                       "off",
		endpoint:                                 "on",
		"EXPORTER_OTLP_TRACES_ENDPOINT=x":        "on",
		"TRACES_EXPORTER=OTLP":                   "on",
		endpoint + "TRACES_EXPORTER=none":        "off",
		endpoint + "SDK_DISABLED=TRUE":           "off",
		"TRACES_EXPORTER=zipkin":                 "zipkin",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc": "not gRPC",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf": "on",
	} {
		for name := range strings.FieldsSeq("SDK_DISABLED TRACES_EXPORTER EXPORTER_OTLP_ENDPOINT EXPORTER_OTLP_TRACES_ENDPOINT EXPORTER_OTLP_PROTOCOL EXPORTER_OTLP_TRACES_PROTOCOL") {
			t.Setenv("OTEL_"+name, "")
		}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv("OTEL_"+name, value)
		}
		switch wanted, err := tracesWanted(); {
		case want == "on" || want == "off":
			if err != nil || wanted != (want == "on") {
				t.Errorf("%s: got %v, %v; want %s", variables, wanted, err, want)
			}
		case err == nil || !strings.Contains(err.Error(), want):
			t.Errorf("%s: got %v, want an error with %q", variables, err, want)
		}
	}
}
