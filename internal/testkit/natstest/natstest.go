// Package natstest starts real NATS servers, with JetStream, for tests.
// Everything it starts stops when the test ends.
package natstest

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// startTimeout is generous, because test machines are often busy.
const startTimeout = time.Minute

// Server starts one server on a free loopback port. Each change is applied to
// its options first.
func Server(t testing.TB, changes ...func(*server.Options)) *server.Server {
	t.Helper()
	return start(t, options(t), changes)
}

// Cluster starts size servers joined by routes, and waits until all of them can
// hold a replica.
func Cluster(t testing.TB, size int, changes ...func(*server.Options)) []*server.Server {
	t.Helper()
	// A clustered server must be given a route, so the first one names itself.
	seed := freePort(t)
	servers := make([]*server.Server, size)
	for i := range servers {
		opts := options(t)
		opts.ServerName = fmt.Sprintf("nats-%d", i+1)
		opts.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT}
		opts.Routes = []*url.URL{{Scheme: "nats", Host: fmt.Sprintf("127.0.0.1:%d", seed)}}
		if i == 0 {
			opts.Cluster.Port = seed
		}
		servers[i] = start(t, opts, changes)
	}
	formed := func(s *server.Server) bool { return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == size }
	for deadline := time.Now().Add(startTimeout); !slices.ContainsFunc(servers, formed); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the NATS cluster did not form")
		}
	}
	return servers
}

// Connect returns a TCP connection to the server. It reconnects, to any server
// of the cluster, for as long as the test lasts.
func Connect(t testing.TB, srv *server.Server, options ...nats.Option) *nats.Conn {
	t.Helper()
	defaults := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond), nats.Timeout(startTimeout)}
	conn, err := nats.Connect(srv.ClientURL(), append(defaults, options...)...)
	if err != nil {
		t.Fatalf("connect to NATS: %v", err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func options(t testing.TB) *server.Options {
	return &server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT,
		JetStream: true, StoreDir: t.TempDir(),
		NoLog: true, NoSigs: true,
	}
}

func start(t testing.TB, opts *server.Options, changes []func(*server.Options)) *server.Server {
	t.Helper()
	for _, change := range changes {
		change(opts)
	}
	srv, err := server.NewServer(opts)
	if err != nil {
		t.Fatalf("configure NATS: %v", err)
	}
	srv.Start()
	t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(startTimeout) {
		t.Fatal("NATS did not start")
	}
	return srv
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("find a free port: %v", err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}
