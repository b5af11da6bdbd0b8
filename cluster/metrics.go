package cluster

import (
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

var refusalCodes = []wire.Code{
	wire.CodeInvalid, wire.CodeNotFound, wire.CodePurged, wire.CodeFull, wire.CodeNeedCatalog, wire.CodeBusy, wire.CodeUnavailable,
}

// registerMetrics starts each count of refusals at zero, or a rate would miss the first.
func (n *Node) registerMetrics() error {
	n.refusals = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "fabric_requests_refused_total", Help: "Requests that this node answered with an error.",
	}, []string{"code"})
	for _, code := range refusalCodes {
		n.refusals.WithLabelValues(string(code))
	}
	if n.config.Metrics == nil {
		return nil
	}
	fullness := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "fabric_store_full_ratio", Help: "How much of its limit the fullest shard, or the NATS account, has used.",
	}, n.room.ratio)
	if err := errors.Join(n.config.Metrics.Register(n.refusals), n.config.Metrics.Register(fullness), n.config.Metrics.Register(&census{node: n})); err != nil {
		return fmt.Errorf("registering the node's metrics: %w", err)
	}
	return nil
}
