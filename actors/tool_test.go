package actors

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// Nothing outside the node can make a tool actor panic, so this posts it a message that does.
func TestAToolActorThatPanicsKeepsItsCalls(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn := natstest.Connect(t, natstest.Server(t))
	calls, err := conn.SubscribeSync(wire.HostBox("tenant", "host") + "." + wire.KindCall)
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	config := Config{Config: &placement.Config{}, Conn: conn, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	config.Writer, config.Lease = "node", time.Hour
	config.Courier = natswire.NewCourier(conn, func(tenant string) string { return wire.NodeBox(tenant, config.Writer) })
	s, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()

	answered := make(chan int, 2)
	run := s.root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if heard, ok := ctx.Message().(notice); ok && heard.Answer != nil {
			answered <- heard.Call
		}
	}))
	l := s.links.acquire(linkName{"tenant", "host"})
	l.post(fromRun{run, hostlink.Watch{}})
	l.post(fromRun{run, hostlink.Send{Call: wire.Call{Key: "before", Attempt: 1, Call: events.Call{Number: 1}}}})
	l.post(answer{release: func() { panic("secret") }})
	l.post(fromRun{run, hostlink.Send{Call: wire.Call{Key: "after", Attempt: 1, Call: events.Call{Number: 2}}}})

	for range 2 {
		var call wire.Call
		msg, err := calls.NextMsgWithContext(ctx)
		if err != nil || json.Unmarshal(msg.Data, &call) != nil {
			t.Fatalf("no call came: %v", err)
		}
		l.post(answer{Answer: wire.Answer{Key: call.Key, Attempt: 1, Fate: wire.FateDone}, release: nothingToRelease})
		select {
		case number := <-answered:
			if number != call.Number {
				t.Errorf("the answer to call %d came as one to %d", call.Number, number)
			}
		case <-ctx.Done():
			t.Fatalf("the run never heard the answer to %q", call.Key)
		}
	}
	if text := log.String(); !strings.Contains(text, "an actor panicked") || strings.Contains(text, "secret") {
		t.Errorf("the log says: %s", text)
	}
}
