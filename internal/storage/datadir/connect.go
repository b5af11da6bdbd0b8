package datadir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/storage/broker"
)

const (
	// connectWait covers owners that end or stall while a command connects.
	connectWait = 15 * time.Second
	dialTimeout = 2 * time.Second
	maxBackoff  = 250 * time.Millisecond
	// placeholderURL is never dialled: the directory knows the real address.
	placeholderURL = "nats://data-directory"
)

// Dir is one process's use of a data directory.
type Dir struct {
	// Conn reaches the directory's server, whichever process runs it.
	Conn *nats.Conn

	path   string
	logger *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	// nodeless is closed by markNodeless.
	nodeless     chan struct{}
	markNodeless func()

	mu       sync.Mutex
	endpoint Endpoint
	// lock and server are set once this process is the owner.
	lock   *Lock
	server atomic.Pointer[broker.Server]
	// failure is why the last dial could not even be tried.
	failure error
}

// Open connects to the directory's NATS server, and starts it if no other
// process has. An empty path means Default. The context bounds only the opening.
func Open(ctx context.Context, path string, logger *slog.Logger) (*Dir, error) {
	path, err := prepare(path)
	if err != nil {
		return nil, err
	}
	d := &Dir{path: path, logger: logger, nodeless: make(chan struct{})}
	d.markNodeless = sync.OnceFunc(func() { close(d.nodeless) })
	d.ctx, d.cancel = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, d.cancel)()

	deadline := time.Now().Add(connectWait)
	for attempt := 1; ; attempt++ {
		d.Conn, err = broker.Dial(placeholderURL, broker.DialOptions{Logger: logger},
			nats.SkipHostLookup(), nats.SetCustomDialer(dialer{d}), nats.CustomReconnectDelay(backoff),
			nats.TokenHandler(d.token))
		switch {
		case err == nil:
			return d, nil
		case ctx.Err() != nil:
			err = ctx.Err()
		case d.failure != nil && !errors.Is(d.failure, errNoEndpoint):
			err = d.failure
		case time.Now().After(deadline) && d.failure != nil:
			err = d.failure
		case time.Now().After(deadline):
			err = fmt.Errorf("process %d holds the data directory %s but does not answer; is it suspended? (%w)", d.endpoint.PID, path, errors.Unwrap(err))
		default:
			time.Sleep(backoff(attempt))
			continue
		}
		d.Close()
		return nil, err
	}
}

// backoff does not wait before the first attempt, since the gate does.
func backoff(attempt int) time.Duration {
	return min(time.Duration(attempt-1)*5*time.Millisecond, maxBackoff)
}

// Close closes the connection and, if this process is the owner, leaves the
// directory to the others.
func (d *Dir) Close() {
	d.cancel()
	if d.Conn != nil {
		d.Conn.Close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lock != nil {
		d.lock.Release(d.server.Load().Close)
		d.lock = nil
	}
}

// Nodeless is closed once the directory has had an owner that is no node: from
// the start, or since its node stopped.
func (d *Dir) Nodeless() <-chan struct{} { return d.nodeless }

func (d *Dir) token() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.endpoint.Token
}

// dialer makes each reconnection a chance to become the owner.
type dialer struct{ *Dir }

func (d dialer) Dial(_, _ string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.failure
	if d.failure = d.locate(); d.failure != nil {
		if before == nil && d.endpoint.Address != "" && d.ctx.Err() == nil && !errors.Is(d.failure, errNoEndpoint) {
			d.logger.Error("waiting for the data directory", "error", d.failure)
		}
		return nil, d.failure
	}
	if !d.endpoint.Node {
		d.markNodeless()
	}
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(d.ctx, "tcp", d.endpoint.Address)
}

// Acknowledged passes what the journal has stored on to the server, if that is in this process.
func (d dialer) Acknowledged(stream string, sequence uint64) {
	if server := d.server.Load(); server != nil {
		server.Acknowledged(stream, sequence)
	}
}

// locate sets the endpoint, to that of a new server if there is no owner.
func (d *Dir) locate() error {
	if err := d.ctx.Err(); err != nil || d.lock != nil {
		return err
	}
	lock, endpoint, err := claim(d.ctx, d.path)
	switch {
	case err != nil:
		return err
	case lock != nil && endpoint.Dedicated:
		lock.Release(nil)
		return fmt.Errorf("the data directory %s belongs to a node with its own configuration; start that node, or choose another directory with --data", d.path)
	case lock != nil:
		return d.serve(lock)
	case endpoint.Dedicated && endpoint.Token == "":
		return fmt.Errorf("the data directory %s belongs to a node with its own configuration; reach it with --server nats://%s", d.path, endpoint.Address)
	}
	d.endpoint = endpoint
	return nil
}

func (d *Dir) serve(lock *Lock) error {
	token := rand.Text()
	server, err := broker.Start(broker.Options{DataDir: lock.StoreDir(), Listen: "127.0.0.1:0", Token: token, Logger: d.logger})
	if err != nil {
		lock.Release(nil)
		return err
	}
	endpoint := Endpoint{Address: strings.TrimPrefix(server.URL(), "nats://"), Token: token}
	if err := lock.Publish(endpoint); err != nil {
		lock.Release(server.Close)
		return err
	}
	d.endpoint, d.lock = endpoint, lock
	d.server.Store(server)
	return nil
}
