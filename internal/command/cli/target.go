package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/storage/datadir"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

// localHostGrace is short because hosts on one machine are never partitioned
// from their nodes.
const localHostGrace = 3 * time.Second

// target holds the flags that say where a command's runs are.
type target struct {
	server, data, tenant string
	credentials          broker.Credentials
	json                 bool
}

func (t *target) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.server, "server", "", "use the fleet at this NATS `URL` (several: URL,URL) instead of a data directory")
	flags.StringVar(&t.data, "data", "", "keep runs in this `directory` (default: fabric in your state directory)")
	flags.StringVar(&t.tenant, "tenant", wire.DefaultTenant, "the `name` of the tenant")
	flags.StringVar(&t.credentials.File, "creds", "", "NATS credentials `file` for --server")
	flags.StringVar(&t.credentials.File, "nkey", "", "NKey seed `file` for --server")
	flags.StringVar(&t.credentials.Token, "token", "", "NATS `token` for --server; FABRIC_TOKEN keeps it out of the process list")
	flags.StringVar(&t.credentials.CA, "tls-ca", "", "PEM `file` of the authorities to trust for --server")
	flags.StringVar(&t.credentials.Cert, "tls-cert", "", "PEM `file` of a client certificate for --server")
	flags.StringVar(&t.credentials.Key, "tls-key", "", "PEM `file` of that certificate's key")
	flags.BoolVar(&t.json, "json", false, "print JSON")
	exclusive(cmd, "server", "data")
	exclusive(cmd, "creds", "nkey")
	_ = cmd.MarkFlagDirname("data")
}

func (t *target) check() error {
	if t.server == "" && t.data == "" && t.credentials != (broker.Credentials{}) {
		return errors.New("credentials are for a fleet; name it with --server, or use a directory with --data")
	}
	return wire.CheckName("tenant", t.tenant)
}

// checkExists is for commands whose success on a mistyped directory would be
// taken for an audit passed, or for data erased.
func (t *target) checkExists() error {
	if _, err := os.Stat(t.data); t.data != "" && errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no data directory %s", t.data)
	}
	return nil
}

// link is a command's connection to its target.
type link struct {
	conn *nats.Conn
	// local is set for a data directory, where no node need be running.
	local bool

	dir  *datadir.Dir
	node *localNode
}

// connect reaches the target's NATS and takes no runs.
func (t *target) connect(cmd *cobra.Command) (*link, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	if t.server != "" {
		conn, err := broker.Dial(t.server, broker.DialOptions{Credentials: t.credentials, Name: cmd.CommandPath(), Logger: logger(cmd)})
		if err != nil {
			return nil, err
		}
		return &link{conn: conn}, nil
	}
	if _, err := os.Stat(filepath.Join(t.data, fleetLockFile)); t.data != "" && err == nil {
		return nil, fmt.Errorf("the directory %s belongs to a fleet; reach it with --server, at the addresses that \"fabric fleet\" prints", t.data)
	}
	dir, err := datadir.Open(cmd.Context(), t.data, logger(cmd))
	if err != nil {
		return nil, err
	}
	return &link{conn: dir.Conn, local: true, dir: dir}, nil
}

// connectWithNode is connect, and for a data directory also sees that there is a node.
func (t *target) connectWithNode(cmd *cobra.Command) (*link, error) {
	if t.server != "" {
		return t.connect(cmd)
	}
	loadRuntime := background(func() (kernel.Runtime, error) {
		return quickjs.New(quickjs.Config{CacheDir: cacheDir()})
	})
	l, err := t.connect(cmd)
	if err != nil {
		return nil, err
	}
	if err := l.startNode(cmd, loadRuntime); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// localNode is the node that a command brings to a data directory.
type localNode struct {
	cancel context.CancelFunc
	// settled is closed once running is set, or never will be.
	settled chan struct{}
	running *cluster.Node
}

// startNode stands by while the directory has a node of its own, whose settings
// must hold for every run.
func (l *link) startNode(cmd *cobra.Command, loadRuntime func(context.Context) (kernel.Runtime, error)) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	node, log := &localNode{cancel: cancel, settled: make(chan struct{})}, logger(cmd)
	start := func() error {
		runtime, err := loadRuntime(ctx)
		if err != nil {
			return fmt.Errorf("cannot load the engine: %w", err)
		}
		node.running, err = cluster.Start(ctx, cluster.Config{
			Conn: l.conn, Name: "local", Runtime: runtime, Shards: 1, HostGrace: localHostGrace, Logger: log,
		})
		return err
	}
	select {
	case <-l.dir.Nodeless():
		defer close(node.settled)
		if err := start(); err != nil {
			cancel()
			return err
		}
	default:
		go func() {
			defer close(node.settled)
			select {
			case <-l.dir.Nodeless():
				if err := start(); err != nil && ctx.Err() == nil {
					log.Error("cannot stand in for the directory's node", "error", err)
				}
			case <-ctx.Done():
			}
		}()
	}
	l.node = node
	return nil
}

func (n *localNode) close() {
	n.cancel()
	if <-n.settled; n.running != nil {
		n.running.Close()
	}
}

func (l *link) close() {
	if l.node != nil {
		l.node.close()
	}
	if l.conn.IsConnected() {
		_ = l.conn.FlushTimeout(time.Second) // Nothing depends on the last messages; they only save others a wait.
	}
	if l.dir != nil {
		l.dir.Close()
	} else {
		l.conn.Close()
	}
}

// cacheDir holds the compiled engine, which all data directories share. It is
// empty if the user has no cache directory that can be used.
func cacheDir() string {
	base, err := os.UserCacheDir()
	dir := filepath.Join(base, "fabric")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// background starts work, and returns a function that waits for it.
func background[T any](work func() (T, error)) func(context.Context) (T, error) {
	var (
		value T
		err   error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = work()
	}()
	return func(ctx context.Context) (none T, _ error) {
		select {
		case <-done:
			return value, err
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
}
