package actors

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// Reply answers a request. If that is lost, its sender asks again.
func (s *System) Reply(tenant string, reply owner.Reply) {
	_ = s.config.Courier.Respond(tenant, &nats.Msg{Reply: reply.To}, reply.State)
}

// Announce publishes a run's state. A host that misses it learns it when it
// next attaches.
func (s *System) Announce(tenant string, state *wire.State) {
	_ = s.config.Courier.Send(tenant, wire.RunSubject(tenant, state.ID), "", state)
}

// AskPool returns an instance of the pool that is alive, or nil.
func (s *System) AskPool(ctx context.Context, tenant, pool string) *wire.Host {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var pong wire.Pong
	if s.config.Courier.Request(ctx, tenant, wire.Pool(tenant, pool), wire.Ping{}, &pong) != nil || wire.CheckName("instance", pong.Instance) != nil {
		return nil
	}
	return &pong.Host
}
