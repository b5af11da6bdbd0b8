package cli

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/command/telemetry"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/datadir"
	"github.com/fabricfleet/fabric/internal/support/processors"
)

const (
	nodeDialRetry    = 250 * time.Millisecond
	nodeDialWarnings = 10 * time.Second
	nodeFlushTimeout = time.Second
	tenantsPoll      = 250 * time.Millisecond
)

// nodeLink is a node process's NATS: its connection, and its server if it embeds one.
type nodeLink struct {
	conn *nats.Conn
	url  string
	// closed is closed when the connection has given up.
	closed chan struct{}

	server     *broker.Server
	stopServer func()
}

func (f *nodeFlags) openNATS(ctx context.Context, log *slog.Logger) (*nodeLink, error) {
	link := &nodeLink{closed: make(chan struct{}), stopServer: func() {}}
	options := []nats.Option{nats.Name("fabric node " + f.node.Name), nats.ClosedHandler(func(*nats.Conn) { close(link.closed) })}
	var err error
	if f.server != "" {
		link.url = broker.Redact(f.server)
		link.conn, err = f.dialWhenUp(ctx, log, options)
		return link, err
	}
	if link.server, link.stopServer, err = f.startServer(ctx, log); err != nil {
		return nil, err
	}
	link.url = link.server.URL()
	if link.conn, err = link.server.Connect(options...); err != nil {
		link.stopServer()
		return nil, err
	}
	return link, nil
}

// dialWhenUp waits for a server, since nodes and servers start in any order. A
// server that answers and refuses the node is an error.
func (f *nodeFlags) dialWhenUp(ctx context.Context, log *slog.Logger, options []nats.Option) (*nats.Conn, error) {
	var warned time.Time
	for {
		conn, err := broker.Dial(f.server, broker.DialOptions{Credentials: f.credentials, Logger: log}, options...)
		network, isNetwork := errors.AsType[*net.OpError](err)
		if absent := errors.Is(err, nats.ErrNoServers) || isNetwork && network.Op == "dial"; !absent {
			return conn, err
		}
		if time.Since(warned) > nodeDialWarnings {
			warned = time.Now()
			log.Warn("waiting for NATS", "error", err)
		}
		select {
		case <-time.After(nodeDialRetry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (f *nodeFlags) startServer(ctx context.Context, log *slog.Logger) (*broker.Server, func(), error) {
	lock, err := datadir.Acquire(ctx, f.data)
	if err != nil {
		return nil, nil, err
	}
	processors.MakeRoomForSyncs()
	options := f.embedded
	options.DataDir, options.Name, options.Logger = lock.StoreDir(), f.node.Name, log
	options.Token, options.Credentials = f.credentials.Token, broker.Credentials{File: f.credentials.File}
	if options.Listen == "" && options.ConfigFile == "" {
		options.Listen = broker.DefaultListen
	}
	loaded, _ := os.ReadFile(options.TenantsFile) // Read first, so that no later change is missed.
	server, err := broker.Start(options)
	if err != nil {
		lock.Release(nil)
		return nil, nil, err
	}
	configured := options.ConfigFile != "" || options.TenantsFile != ""
	// Once this node stops, a command that uses the directory brings one with the default
	// settings, which would sweep away runs that this one was told to keep.
	endpoint := datadir.Endpoint{Address: localAddress(server.URL()), Node: !f.natsOnly && !f.node.FinishOnly}
	endpoint.Dedicated = configured || options.ClusterListen != "" || f.wasm != "" || f.node.Retention > cluster.DefaultConfig().Retention
	if !endpoint.Dedicated {
		endpoint.Token = options.Token
	}
	if err := lock.Publish(endpoint); err != nil {
		lock.Release(server.Close)
		return nil, nil, err
	}
	if configured {
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		go reloadNATS(ctx, server, hangups, options.TenantsFile, loaded, log)
	}
	return server, func() { lock.Release(server.Close) }, nil
}

// localAddress is where a process on this machine reaches a server's URL.
func localAddress(serverURL string) string {
	parsed, err := url.Parse(serverURL)
	if err != nil {
		return serverURL
	}
	if net.ParseIP(parsed.Hostname()).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", parsed.Port())
	}
	return parsed.Host
}

// reloadNATS reloads at each hang-up, and when the tenants' file has changed.
// Polling also sees a file that is swapped by a link or shared over a network.
func reloadNATS(ctx context.Context, server *broker.Server, hangups <-chan os.Signal, tenantsFile string, loaded []byte, log *slog.Logger) {
	var polls <-chan time.Time
	if tenantsFile != "" {
		polls = time.Tick(tenantsPoll)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		case <-polls:
			content, _ := os.ReadFile(tenantsFile) // The reload reports a file that cannot be read.
			if bytes.Equal(content, loaded) {
				continue
			}
			loaded = content
		}
		if err := server.Reload(); err != nil {
			log.Error("kept the previous NATS configuration", "error", err)
		} else {
			log.Info("reloaded the NATS configuration")
		}
	}
}

func (l *nodeLink) watch(registry prometheus.Registerer) {
	telemetry.WatchConnection(registry, l.conn)
	if l.server != nil {
		telemetry.WatchServer(registry, l.server)
	}
}

// fault is why the embedded server, if there is one, has stopped storing.
func (l *nodeLink) fault() error {
	if l.server == nil {
		return nil
	}
	return l.server.Fault()
}

func (l *nodeLink) close() {
	if l.conn.IsConnected() {
		_ = l.conn.FlushTimeout(nodeFlushTimeout) // Without the last messages, leases merely run out.
	}
	l.conn.Close()
	l.stopServer()
}
