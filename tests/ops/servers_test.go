//go:build unix

package ops_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestNodeOnALeaf(t *testing.T) {
	t.Parallel()
	address := freeAddresses(t, 1)[0]
	sharesJetStream := map[string]string{server.DEFAULT_GLOBAL_ACCOUNT: ""}
	hub := natstest.Server(t, func(o *server.Options) {
		o.LeafNode.Host, o.JsAccDefaultDomain = "127.0.0.1", sharesJetStream
		_, err := fmt.Sscanf(address, "127.0.0.1:%d", &o.LeafNode.Port)
		must(t, err)
	})
	leaf := natstest.Server(t, func(o *server.Options) {
		o.JetStream, o.ServerName, o.JsAccDefaultDomain = false, "leaf", sharesJetStream
		o.LeafNode.Remotes = []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: address}}}}
	})
	spawnNode(t, nil, "--server", leaf.ClientURL(), "--shards", "1").is("ready")
	link := func() uint64 {
		leafs, err := hub.Leafz(nil)
		must(t, err)
		if len(leafs.Leafs) == 0 {
			t.Fatal("the leaf has dropped its link")
		}
		return leafs.Leafs[0].ID
	}
	before, p := link(), anonymousPayer(t, leaf.ClientURL())
	for _, size := range []int{780_000, 900_000, 3_000_000} { // The first nearly fills one message.
		program := host.Program{ID: fmt.Sprint("run-", size), Code: "return π.text.length", Payloads: map[string]string{"text": strings.Repeat("x", size)}}
		wantResult(t, p.run(program), events.StatusOK, fmt.Sprint(size))
		expect(t, 0, fmt.Sprint(size), "show", program.ID, "--server", leaf.ClientURL())
	}
	if link() != before {
		t.Error("the leaf dropped its link")
	}
}
