package cluster

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
)

// keepShares starts to count what each tenant has stored, for Admit.
func (n *Node) keepShares() error {
	n.shares = n.store.Shares(n.config.MaxStoreBytesPerTenant)
	go n.shares.Keep(n.ctx, storeCheckEvery)
	if n.config.Metrics == nil {
		return nil
	}
	fullest := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "fabric_store_share_ratio", Help: "How much of its share of the store the largest tenant has used.",
	}, n.shares.Fullest)
	if err := n.config.Metrics.Register(fullest); err != nil {
		return fmt.Errorf("registering the node's metrics: %w", err)
	}
	return nil
}
