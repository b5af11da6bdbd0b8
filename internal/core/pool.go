package core

import (
	"context"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// AskPool returns an instance of the pool that is alive, or nil.
func AskPool(ctx context.Context, courier *natswire.Courier, tenant, pool string) *wire.Host {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var pong wire.Pong
	if courier.Request(ctx, tenant, wire.Pool(tenant, pool), wire.Ping{}, &pong) != nil || wire.CheckName("instance", pong.Instance) != nil {
		return nil
	}
	return &pong.Host
}
