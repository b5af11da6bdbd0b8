// Package cluster is a Fabric node. It serves hosts' requests, runs their
// programs, and finishes the runs of nodes that died.
//
// A node keeps nothing that the journal does not hold, so any number may share
// one NATS cluster, and any of them may be killed at any moment.
package cluster

import (
	"context"
	"errors"
)

// Node is a running node.
type Node struct{}

// Start opens the journal, waiting for JetStream until ctx ends, and starts to
// serve. The node outlives ctx.
func Start(_ context.Context, config Config) (*Node, error) {
	if err := config.withDefaults().check(); err != nil {
		return nil, err
	}
	return nil, errors.ErrUnsupported
}

// Ready returns nil if the node can take runs.
func (n *Node) Ready(context.Context) error { return errors.ErrUnsupported }

// Close hands the node's runs to other nodes and stops it.
func (n *Node) Close() {}
