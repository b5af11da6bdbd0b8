package messages

import (
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// FuzzCall sends a host two calls, twice each, and then a ping. It must answer
// the ping, and start no effect twice, unapproved or with invalid arguments.
func FuzzCall(f *testing.F) {
	const call = `{"key":"k","run":"r","pool":"p","call":1,"effect":true,"startBy":9000000000000000,`
	for _, second := range []string{
		`"name":"pay","args":{"cents":5},"attempt":2}`,
		`"name":"pay","args":{"cents":"5"},"attempt":1,"key":"l"}`,
		`"name":"pay","args":null,"attempt":1,"mode":"revoke"}`,
		`"name":"pay","args":{"cents":5},"attempt":1,"mode":"recover","trace":{"traceparent":""}}`,
		`"name":"pay","args":{"cents":5},"attempt":1,"key":"l","effect":false}`,
		`"name":"refund","args":{"cents":5},"attempt":1,"key":"l","approved":{"call":1,"approved":false}}`,
		`"name":"refund","args":{"cents":5},"attempt":1,"key":"l","approved":{"call":1,"approved":true,"by":"ann"}}`,
	} {
		f.Add([]byte(call+`"name":"pay","args":{"cents":5},"attempt":1}`), []byte(call+second), []byte(`{"confirm":["k",""]}`))
	}
	srv := natstest.Server(f, func(o *server.Options) { o.JetStream = false })
	node := natstest.Connect(f, srv)

	f.Fuzz(func(t *testing.T, first, second, ping []byte) {
		if len(first)+len(second)+len(ping) > maxBody {
			t.Skip()
		}
		var started sync.Map
		effect := func(_ context.Context, call host.Call) (host.Output, error) {
			var args map[string]any
			_ = json.Unmarshal(call.Args, &args)
			_, valid := args["cents"].(float64)
			_, again := started.LoadOrStore(call.Key, true)
			if approved := call.Approved != nil && call.Approved.Approved; again || !valid || !call.Effect || call.Name == "refund" && !approved {
				t.Errorf("started %+v (again: %t)", call, again)
			}
			return host.Output{Text: "done"}, nil
		}
		schema := json.RawMessage(`{"type":"object","required":["cents"],"properties":{"cents":{"type":"number"}}}`)
		// The host ends with its connection. Close would wait for a node to confirm the results.
		conn := natstest.Connect(t, srv)
		h, err := host.New(conn, host.Config{Tenant: tenant, Pool: "p", Tools: []host.Tool{
			{Name: "pay", InputSchema: schema, Run: effect},
			{Name: "refund", InputSchema: schema, Run: effect, NeedsApproval: true},
		}})
		must(t, err)
		must(t, conn.Flush())

		ctx, box := patient(t), wire.HostBox(tenant, h.Instance())+"."
		for _, body := range [][]byte{first, second, first, second} {
			must(t, node.PublishRequest(box+wire.KindCall, wire.NodeBox(tenant, "n.answer.h"), body))
			_, err = node.RequestWithContext(ctx, box+wire.KindPing, ping)
			must(t, err)
		}
		for h.Stats().RunningCalls > 0 {
			must(t, ctx.Err())
			runtime.Gosched()
		}
	})
}
