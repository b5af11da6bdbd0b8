package telemetry

import (
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/fabricfleet/fabric/internal/storage/broker"
)

// NewRegistry returns a registry with the metrics of the process itself.
func NewRegistry(version string) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "fabric_build_info", Help: "Always 1. The label is the release.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	return registry
}

// WatchConnection adds the metrics of a node's connection to NATS.
func WatchConnection(registry prometheus.Registerer, conn *nats.Conn) {
	gauge(registry, "fabric_nats_connected", "1 while the node is connected to NATS.", func() float64 {
		if conn.IsConnected() {
			return 1
		}
		return 0
	})
	promauto.With(registry).NewCounterFunc(
		prometheus.CounterOpts{Name: "fabric_nats_reconnects_total", Help: "Times that the node has reconnected to NATS."},
		func() float64 { return float64(conn.Stats().Reconnects) })
}

// WatchServer adds the metrics of an embedded NATS server.
func WatchServer(registry prometheus.Registerer, server *broker.Server) {
	gauge(registry, "fabric_nats_store_bytes", "Bytes that the embedded server stores.", func() float64 {
		used, _ := server.StoreBytes()
		return float64(used)
	})
	gauge(registry, "fabric_nats_store_limit_bytes", "Bytes that the embedded server may store.", func() float64 {
		_, limit := server.StoreBytes()
		return float64(limit)
	})
	gauge(registry, "fabric_nats_pending_replies", "Tenants' requests that the embedded server has seen no answer to.", func() float64 {
		return float64(server.PendingReplies())
	})
}

func gauge(registry prometheus.Registerer, name, help string, value func() float64) {
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
}
