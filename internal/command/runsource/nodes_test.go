package runsource

import (
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestARepeatedPurgeStillSaysThatTheRunWasCancelled(t *testing.T) {
	conn := natstest.Connect(t, natstest.Server(t))
	for op, reply := range map[string]string{wire.OpStatus: `{"id":"r","status":"running"}`, wire.OpPurge: `{"id":"r"}`} {
		if _, err := conn.Subscribe(wire.API("acme", op), func(msg *nats.Msg) { _ = msg.Respond([]byte(reply)) }); err != nil {
			t.Fatal(err)
		}
	}
	nodes, err := Dial(conn, "acme")
	if err != nil {
		t.Fatal(err)
	}
	if cancelled, err := nodes.Purge(t.Context(), "r"); !cancelled || err != nil {
		t.Errorf("got %v, %v", cancelled, err)
	}
}
