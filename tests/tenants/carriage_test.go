package tenants_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
)

func TestAccountsCarryTheProtocol(t *testing.T) {
	t.Parallel()
	onEachSize(t, func(t *testing.T, s *servers) {
		node := newNode(t, s.nodeConn())
		for _, tenant := range []string{"acme", "crux"} {
			node.echo(t, tenant, wire.API(tenant, wire.OpSubmit), "node:")
		}
		key := s.dir.Key("acme", tenants.Host)
		host, twin := newHost(t, s.dial(1, key), "acme", "h1"), newHost(t, s.dial(2, key), "acme", "h2")
		host.echo(t, "acme", wire.Pool("acme", "p"), "h1")
		twin.echo(t, "acme", wire.Pool("acme", "p"), "h2")
		host.reach(t, "acme", wire.API("acme", wire.OpSubmit))
		large := strings.Repeat("x", 3<<20)

		t.Run("a pool's members share its pings", func(t *testing.T) {
			answered := map[string]bool{}
			eventually(t, "both members", func() bool {
				if member, err := node.ask(t.Context(), time.Second, "acme", wire.Pool("acme", "p"), ""); err == nil {
					answered[member] = true
				}
				return len(answered) == 2
			})
			replies := wire.NodeBox("acme", "n1") + ".pong.x"
			for range 50 {
				must(t, node.Send("acme", wire.Pool("acme", "p"), replies, ""))
			}
			for range 50 {
				receive(t, node.inbox)
			}
			// An answer from each member follows whatever else it sent.
			for clear(answered); len(answered) < 2; {
				member, err := node.ask(t.Context(), patience, "acme", wire.Pool("acme", "p"), "")
				must(t, err)
				answered[member] = true
			}
			if extra := len(node.inbox); extra > 0 {
				t.Fatalf("%d pings reached both members", extra)
			}
		})

		t.Run("requests, small and in parcels", func(t *testing.T) {
			for _, text := range []string{"small", large} {
				answer, err := host.ask(t.Context(), patience, "acme", wire.API("acme", wire.OpSubmit), text)
				if must(t, err); answer != "node:"+text {
					t.Fatalf("got %.40q", answer)
				}
			}
		})

		t.Run("a request with a plain inbox", func(t *testing.T) {
			reply, err := host.conn.Request(wire.API("acme", wire.OpSubmit), []byte(`"x"`), patience)
			if must(t, err); string(reply.Data) != `"node:x"` {
				t.Fatalf("got %q", reply.Data)
			}
		})

		t.Run("a call gets several answers", func(t *testing.T) {
			replyTo := wire.NodeBox("acme", "n1") + ".answer.h1"
			must(t, node.Send("acme", wire.HostBox("acme", "h1")+".call", replyTo, large))
			call, text := receive(t, host.inbox), ""
			if must(t, host.Unpack(t.Context(), "acme", call, &text)); text != large || call.Reply != replyTo {
				t.Fatalf("got %.40q with the reply subject %s", text, call.Reply)
			}
			for _, want := range []string{"running", "running", large} {
				must(t, host.Respond("acme", call, want))
				if must(t, node.Unpack(t.Context(), "acme", receive(t, node.inbox), &text)); text != want {
					t.Fatalf("got %.40q, want %.40q", text, want)
				}
			}
		})

		t.Run("an outcome reaches every host", func(t *testing.T) {
			outcomes := make(chan *nats.Msg, 10000)
			for _, p := range []*party{host, twin} {
				seen, err := p.conn.ChanSubscribe(wire.AllRuns("acme"), outcomes)
				must(t, err)
				eventually(t, "an outcome", func() bool {
					must(t, node.Send("acme", wire.RunSubject("acme", "a.b"), "", "ok"))
					return len(outcomes) > 0
				})
				must(t, seen.Unsubscribe())
				outcomes = make(chan *nats.Msg, 10000)
			}
		})

		t.Run("both sides learn at once that nobody listens", func(t *testing.T) {
			for subject, from := range map[string]*party{
				wire.API("acme", wire.OpStatus):          host,
				wire.NodeBox("acme", "gone") + ".part.0": host,
				wire.HostBox("acme", "gone") + ".ping":   node,
				wire.Pool("acme", "empty"):               node,
			} {
				if _, err := from.ask(t.Context(), 5*time.Second, "acme", subject, ""); !errors.Is(err, nats.ErrNoResponders) {
					t.Errorf("%s: got %v", subject, err)
				}
			}
			leaver := newHost(t, s.dial(2, key), "acme", "h3")
			leaver.echo(t, "acme", wire.HostBox("acme", "h3")+".ping", "")
			node.reach(t, "acme", wire.HostBox("acme", "h3")+".ping")
			leaver.conn.Close()
			eventually(t, "the notice", func() bool {
				_, err := node.ask(t.Context(), 100*time.Millisecond, "acme", wire.HostBox("acme", "h3")+".ping", "")
				return errors.Is(err, nats.ErrNoResponders)
			})
		})

		t.Run("the servers keep no reply subjects", func(t *testing.T) {
			for i := range 500 {
				_, err := host.ask(t.Context(), patience, "acme", wire.API("acme", wire.OpSubmit), fmt.Sprint(i))
				must(t, err)
			}
			for _, server := range s.all {
				// The few tries of reach that nobody answered expire later.
				eventually(t, "reply subjects to be dropped", func() bool { return server.PendingReplies() < 20 })
			}
		})

		t.Run("traffic goes on while tenants come and go", func(t *testing.T) {
			must(t, s.dir.Add("crux"))
			s.reload()
			for i := range s.all {
				newcomer := newHost(t, s.dial(i, s.dir.Key("crux", tenants.Host)), "crux", fmt.Sprint("h", i))
				ping := wire.HostBox("crux", fmt.Sprint("h", i)) + ".ping"
				newcomer.echo(t, "crux", ping, "")
				newcomer.reach(t, "crux", wire.API("crux", wire.OpSubmit))
				node.reach(t, "crux", ping)
			}
			must(t, s.dir.Revoke("bolt"))
			s.reload()
			for range 20 {
				_, err := host.ask(t.Context(), 5*time.Second, "acme", wire.API("acme", wire.OpSubmit), "")
				must(t, err)
				_, err = node.ask(t.Context(), 5*time.Second, "acme", wire.Pool("acme", "p"), "")
				must(t, err)
			}
			must(t, node.Send("acme", wire.HostBox("acme", "h1")+".call", "", ""))
			receive(t, host.inbox)
			if host.conn.Stats().Reconnects+node.conn.Stats().Reconnects > 0 {
				t.Error("the reload dropped a connection")
			}
		})
	})
}
