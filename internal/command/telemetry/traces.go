package telemetry

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout keeps an absent collector from holding up a node's exit.
const flushTimeout = 2 * time.Second

// StartTraces exports spans by OTLP over HTTP, as the OTEL_* variables say. If
// they name no endpoint and no exporter, the provider is nil. The function
// that it returns sends what is left.
//
// Those variables are often set for a whole machine. So, as their specification
// asks, a value that a node cannot use gets a warning and is ignored.
func StartTraces(ctx context.Context, node, version string, log *slog.Logger) (trace.TracerProvider, func()) {
	if !tracesWanted(log) {
		return nil, func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("cannot export traces", "error", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		otel.Handle(err)
		return nil, func() {}
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", "fabric-node"),
		attribute.String("service.version", version),
		attribute.String("service.instance.id", node),
	), resource.WithFromEnv())
	if err != nil {
		log.Warn("ignoring what is malformed in OTEL_RESOURCE_ATTRIBUTES", "error", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}
}

func tracesWanted(log *slog.Logger) bool {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	wanted := setting("ENDPOINT") != ""
	for name := range strings.SplitSeq(strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), ",") {
		switch name = strings.TrimSpace(name); name {
		case "":
		case "otlp":
			wanted = true
		case "none":
			return false
		default:
			log.Warn(`ignoring an exporter in OTEL_TRACES_EXPORTER, since a node has only "otlp" and "none"`, "exporter", name)
		}
	}
	if wanted && strings.EqualFold(setting("PROTOCOL"), "grpc") {
		log.Warn("exporting no traces, since a node does that over HTTP, not gRPC; set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf and name the collector's HTTP port")
		return false
	}
	return wanted
}
