package tenants_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/tenants"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 30 * time.Second

// servers are NATS servers that have the tenants acme and bolt.
type servers struct {
	t   *testing.T
	dir tenants.Directory
	all []*broker.Server
}

func startServers(t *testing.T, count int) *servers {
	s := &servers{t: t, dir: tenants.Directory(t.TempDir())}
	must(t, s.dir.Add("acme"))
	must(t, s.dir.Add("bolt"))
	var routes []string
	for count > 1 && len(routes) < count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		routes = append(routes, listener.Addr().String())
		must(t, listener.Close())
	}
	for i := range count {
		options := broker.Options{DataDir: t.TempDir(), Listen: "127.0.0.1:0", TenantsFile: s.dir.ConfigFile(), Durability: broker.DurabilityBuffered}
		if count > 1 {
			options.Name, options.ClusterListen, options.Routes, options.ClusterSecret = fmt.Sprint("n", i), routes[i], routes, "secret"
		}
		server, err := broker.Start(options)
		must(t, err)
		t.Cleanup(server.Close)
		s.all = append(s.all, server)
	}
	return s
}

// onEachSize runs a test on one server and on a cluster of three.
func onEachSize(t *testing.T, test func(*testing.T, *servers)) {
	for _, count := range []int{1, 3} {
		t.Run(fmt.Sprint(count, " servers"), func(t *testing.T) {
			t.Parallel()
			test(t, startServers(t, count))
		})
	}
}

func (s *servers) nodeConn() *nats.Conn {
	conn, err := s.all[0].Connect()
	must(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

// dial connects to the server at an index, wrapped to the cluster's size.
func (s *servers) dial(index int, key string, options ...nats.Option) *nats.Conn {
	conn, err := broker.Dial(s.all[index%len(s.all)].URL(), broker.DialOptions{Credentials: broker.Credentials{File: key}}, options...)
	must(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

func (s *servers) reload() {
	for _, server := range s.all {
		must(s.t, server.Reload())
	}
}

// party is a host instance or a node, reduced to its courier.
type party struct {
	*natswire.Courier
	conn  *nats.Conn
	inbox chan *nats.Msg
}

func newParty(t *testing.T, conn *nats.Conn, tenant string, box func(string) string) *party {
	p := &party{natswire.NewCourier(conn, box), conn, make(chan *nats.Msg, 1000)}
	_, err := conn.Subscribe(box(tenant)+".>", func(msg *nats.Msg) {
		if _, ok := p.Sort(msg); ok {
			p.inbox <- msg
		}
	})
	must(t, err)
	must(t, conn.Flush())
	return p
}

func newHost(t *testing.T, conn *nats.Conn, tenant, instance string) *party {
	return newParty(t, conn, tenant, func(tenant string) string { return wire.HostBox(tenant, instance) })
}

func newNode(t *testing.T, conn *nats.Conn) *party {
	return newParty(t, conn, "*", func(tenant string) string { return wire.NodeBox(tenant, "n1") })
}

// echo answers each string sent to the subject with the prefix and that string.
func (p *party) echo(t *testing.T, tenant, subject, prefix string) {
	_, err := p.conn.QueueSubscribe(subject, "group", func(msg *nats.Msg) {
		var text string
		if p.Unpack(t.Context(), tenant, msg, &text) == nil {
			_ = p.Respond(tenant, msg, prefix+text)
		}
	})
	must(t, err)
	must(t, p.conn.Flush())
}

func (p *party) ask(ctx context.Context, wait time.Duration, tenant, subject, text string) (answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err = p.Request(ctx, tenant, subject, text, &answer)
	return answer, err
}

// reach waits until a subscription, which routes pass on in their own time, answers.
func (p *party) reach(t *testing.T, tenant, subject string) {
	t.Helper()
	eventually(t, "an answer on "+subject, func() bool {
		_, err := p.ask(t.Context(), 200*time.Millisecond, tenant, subject, "")
		return err == nil
	})
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
