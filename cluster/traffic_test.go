package cluster

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func TestALargeSubmissionWaitsOnlyBehindItsOwnTenantsLargeOnes(t *testing.T) {
	var traffic traffic
	large := &nats.Msg{Reply: "reply", Header: nats.Header{"Fabric-Parcel": {"source"}, "Fabric-Size": {"8000000"}}}
	turn := func(ctx context.Context, tenant string, msg *nats.Msg) func() {
		traffic.enter(tenant, 0)
		done, err := traffic.awaitTurn(ctx, call{tenant, msg})
		if err != nil && refusalFor(err).Code != wire.CodeBusy {
			t.Fatal(err)
		}
		return done
	}
	first, second := turn(t.Context(), "a", large), turn(t.Context(), "a", large)
	brief, cancel := context.WithTimeout(t.Context(), firstTurnWait/20)
	defer cancel()
	if first == nil || second == nil || turn(brief, "a", large) != nil {
		t.Fatal("two should be served at once, and no third")
	}
	if turn(t.Context(), "a", &nats.Msg{}) == nil || turn(t.Context(), "b", large) == nil {
		t.Error("a small submission, or another tenant's, had to wait")
	}
	if first(); turn(t.Context(), "a", large) == nil {
		t.Error("the third was not served after the first")
	}
}
