package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/command/telemetry"
	"github.com/fabricfleet/fabric/internal/storage/journal"
)

// fleetReplicas survives the loss of one server.
const fleetReplicas = 3

func init() {
	register(func() *cobra.Command {
		cmd := newNodeCommand("node", "fabric node")
		cmd.GroupID = groupFleet
		return cmd
	})
}

// NodeCommand returns the fabric-node command.
func NodeCommand() *cobra.Command { return newNodeCommand("fabric-node", "fabric-node") }

func newNodeCommand(use, typed string) *cobra.Command {
	var f nodeFlags
	cmd := &cobra.Command{
		Use:   use,
		Short: "Run a node, which runs hosts' programs",
		Long: `Run a node: a server that runs hosts' programs, and finishes those of nodes that died.

It embeds NATS, unless --server names one. SIGTERM or Ctrl-C hands its runs to other
nodes at once. A setting comes from its flag, else its FABRIC_* variable, else --config.
OTEL_EXPORTER_OTLP_ENDPOINT turns on the export of traces.`,
		Example: `  ` + typed + ` --data /var/lib/fabric --http 127.0.0.1:8222
  ` + typed + ` --server nats://nats-1:4222,nats://nats-2:4222 --nkey node.nk
  FABRIC_CLUSTER_SECRET=... ` + typed + ` --name a --listen :4222 --tenants tenants.conf \
    --cluster :6222 --routes a:6222,b:6222,c:6222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.configFile != "" {
				if err := readNodeConfig(cmd.Flags(), f.configFile); err != nil {
					return err
				}
			}
			if err := f.complete(cmd); err != nil {
				return err
			}
			log, err := f.logger(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			if f.stopWithStdin {
				go func() {
					_, _ = io.Copy(io.Discard, cmd.InOrStdin())
					stop()
				}()
			}
			if err := f.serve(ctx, log); ctx.Err() == nil {
				return err
			}
			log.Info("the node has stopped")
			return nil
		},
	}
	f.addFlags(cmd)
	return cmd
}

// serve runs the node until ctx ends. The deferred calls are the order of a
// drain: the runs leave while NATS is still there to carry them.
func (f *nodeFlags) serve(ctx context.Context, log *slog.Logger) error {
	config := f.node
	config.Logger, config.CacheDir = log, cacheDir()
	registry := telemetry.NewRegistry(releaseVersion())
	facts := []any{"name", config.Name, "version", releaseVersion(), "maxMemory", (*nodeSize)(&config.MaxMemoryBytes).String()}

	setReady := func(telemetry.Check) {}
	if f.http != "" {
		routes, err := telemetry.Serve(f.http, registry, notReady("the node is starting, or waiting for JetStream"))
		if err != nil {
			return err
		}
		defer routes.Close()
		config.Metrics, setReady = registry, routes.SetReady
		facts = append(facts, "http", routes.URL())
	}
	tracer, flushTraces := telemetry.StartTraces(ctx, config.Name, releaseVersion(), log)
	defer flushTraces()
	config.Tracer = tracer
	if f.wasm != "" {
		runtime, err := loadWasm(f.wasm, config.CacheDir)
		if err != nil {
			return err
		}
		defer runtime.Close()
		config.Runtime = runtime
	}

	link, err := f.openNATS(ctx, log)
	if err != nil {
		return err
	}
	defer link.close()
	link.watch(registry)
	facts = append(facts, "url", link.url)
	config.Conn = link.conn

	log.Info("the node is starting", facts...)
	node, err := f.start(ctx, config)
	if err != nil {
		return err
	}
	defer node.Close()
	setReady(func(ctx context.Context) error {
		if err := link.fault(); err != nil {
			return err
		}
		return node.Ready(ctx)
	})
	log.Info("the node is ready", facts...)

	select {
	case <-ctx.Done():
		log.Info("the node is draining")
	case <-link.closed:
		err = failure(errors.Join(errors.New("NATS closed the node's connection for good"), link.conn.LastError()))
	}
	setReady(notReady("the node is draining"))
	return err
}

// service is what a node process runs on top of NATS.
type service interface {
	Ready(context.Context) error
	Close()
}

func (f *nodeFlags) start(ctx context.Context, config cluster.Config) (service, error) {
	if !f.natsOnly {
		return startReplicated(ctx, config)
	}
	js, err := jetstream.New(config.Conn)
	if err != nil {
		return nil, err
	}
	for store := (bareStore{js}); ; {
		if store.Ready(ctx) == nil {
			return store, nil
		}
		select {
		case <-time.After(nodeDialRetry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// startReplicated asks for several replicas if JetStream may be a cluster. Behind
// a leaf only JetStream can tell, since a leaf may name a cluster of itself alone.
func startReplicated(ctx context.Context, config cluster.Config) (*cluster.Node, error) {
	local, _ := config.Conn.ConnectedServerJetStream()
	if config.Replicas == 0 && (!local || config.Conn.ConnectedClusterName() != "") {
		replicated := config
		replicated.Replicas = fleetReplicas
		if node, err := cluster.Start(ctx, replicated); !errors.Is(err, journal.ErrNotClustered) {
			return node, err
		}
	}
	return cluster.Start(ctx, config)
}

// bareStore is the service of --nats-only.
type bareStore struct{ js jetstream.JetStream }

func (s bareStore) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := s.js.AccountInfo(ctx)
	return err
}

func (bareStore) Close() {}

func notReady(reason string) telemetry.Check {
	return func(context.Context) error { return errors.New(reason) }
}
