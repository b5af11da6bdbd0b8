package host

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestClosedConnectionSaysWhichEffectsHaveRun(t *testing.T) {
	slow, started := blocks("ship")
	f := newFleet(t, Config{Tools: []Tool{says("pay", "paid"), slow}})
	result := f.started(f.ctx)
	same(t, f.call("pay", "{}"), `"paid"`)
	same(t, f.call("missing", "{}"), "error: missing is not granted")
	f.send(f.effect("ship", "{}"))
	receive(f, started)
	f.host.conn.Close()
	same(t, receive(f, result).Text, `fabric_exec has not finished. The run's ID is "r". Calls that it had started may have run, and it may yet go on. Do not send the program again.
Effects that this host started:
  pay({}): ok
  ship({}): unfinished (may have run)`)
}

// unplugged is a dialer that fails while it is set.
type unplugged struct{ atomic.Bool }

func (u *unplugged) Dial(network, address string) (net.Conn, error) {
	if u.Load() {
		return nil, errors.New("unplugged")
	}
	return net.Dial(network, address)
}

func TestARequestThatFailedDuringAnOutageIsNotSentAfterIt(t *testing.T) {
	f := newFleet(t, Config{})
	var cable unplugged
	conn, timing := natstest.Connect(t, f.server, nats.SetCustomDialer(&cable)), stockTiming
	timing.acknowledge = 50 * time.Millisecond
	h, err := start(conn, Config{Pool: "p"}, timing, uptimeMS)
	must(t, err)
	defer h.perish(ErrClosed)
	cable.Store(true)
	must(t, conn.ForceReconnect())

	same(t, h.Run(f.ctx, Program{}).Text, internalText)
	_, err = h.Approve(f.ctx, "r", Decision{Calls: []int{1}, By: "approver"})
	same(t, errors.Is(err, ErrUnavailable), true)

	cable.Store(false)
	f.until(conn.IsConnected)
	must(t, conn.Publish(wire.API(DefaultTenant, wire.OpStatus), []byte("{}")))
	f.reply(wire.OpStatus, running) // Nothing came before it.
}

func TestOverloadReadsAsOverload(t *testing.T) {
	const (
		certain   = "fabric_exec did not run the program: the fleet is overloaded; send it again later"
		uncertain = "fabric_exec was not acknowledged in time, because the fleet is overloaded. The program may not have run."
	)
	busy, absent := refusal(wire.CodeBusy, ""), refusal(wire.CodeNotFound, "")
	for name, c := range map[string]struct {
		id            string
		first, status wire.State
		want          string
	}{
		"a random ID":          {"", busy, running, certain},
		"an ID that is free":   {"r", busy, absent, certain},
		"an ID that has a run": {"r", busy, running, uncertain},
		"a try left in doubt":  {"", refusal(wire.CodeUnavailable, ""), absent, uncertain},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, Config{}, func(timing *timing) { timing.acknowledge = time.Second })
			result, reply := f.run(context.Background(), Program{ID: c.id}), c.first
			for {
				select {
				case got := <-result:
					same(t, got.Text, c.want)
					return
				case request := <-f.requests:
					if request.Subject == wire.API(DefaultTenant, wire.OpStatus) {
						reply = c.status
					}
					must(t, f.courier.Respond(DefaultTenant, request, reply))
					reply = busy
				}
			}
		})
	}
}
