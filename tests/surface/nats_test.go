package surface

import (
	"go/types"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/command/telemetry"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel"
)

// subjects lists what hosts and nodes send on.
func (s source) subjects() []string {
	const tenant = "TENANT"
	lines := []string{
		"box " + wire.HostBox(tenant, "INSTANCE"),
		"box " + wire.NodeBox(tenant, "NODE"),
		"box " + wire.NodeBox(tenant, wire.AllNodes),
		"subject " + wire.Pool(tenant, "POOL"),
		"subject " + wire.RunSubject(tenant, "ID.é"),
	}
	for prefix, spell := range map[string]func(string) string{
		"op":     func(op string) string { return "subject " + wire.API(tenant, op) },
		"kind":   func(kind string) string { return "subject BOX." + kind },
		"header": func(header string) string { return "header " + header },
	} {
		for _, folder := range []string{"internal/protocol/wire", "internal/transport/natswire"} {
			for _, value := range stringConstants(s[folder].Types, func(c *types.Const) bool { return strings.HasPrefix(strings.ToLower(c.Name()), prefix) }) {
				lines = append(lines, spell(value))
			}
		}
	}
	return lines
}

// node is a running node, which shows what it creates and registers.
type node struct {
	prometheus.Registerer
	collectors []prometheus.Collector
	server     *server.Server
	conn       *nats.Conn
}

func (n *node) Register(collector prometheus.Collector) error {
	n.MustRegister(collector)
	return nil
}

func (n *node) MustRegister(collectors ...prometheus.Collector) {
	n.collectors = append(n.collectors, collectors...)
}

// noEngine saves compiling QuickJS for a node that runs nothing.
type noEngine struct{ kernel.Runtime }

func (noEngine) Engine() string { return "none" }

// inCluster makes a node take its server for a member, on which it uses other queues.
func inCluster(options *server.Options) { options.Cluster.Name = "cluster" }

func startNode(t *testing.T, changes ...func(*server.Options)) *node {
	n := &node{server: natstest.Server(t, changes...)}
	n.conn = natstest.Connect(t, n.server)
	started, err := cluster.Start(t.Context(), cluster.Config{Conn: n.conn, Name: "NODE", Runtime: noEngine{}, Shards: 1, Metrics: n})
	must(t, err)
	t.Cleanup(started.Close)
	must(t, n.conn.Flush())
	return n
}

var identifier = regexp.MustCompile(`NODE[^.]*|[0-9a-f]{64}`)

// subjects lists what the nodes of two releases must agree on during an upgrade.
func (n *node) subjects(t *testing.T) (lines []string) {
	subscriptions, err := n.server.Subsz(&server.SubszOptions{Subscriptions: true, Account: server.DEFAULT_GLOBAL_ACCOUNT})
	must(t, err)
	client, err := n.conn.GetClientID()
	must(t, err)
	for _, sub := range subscriptions.Subs {
		if sub.Cid == client && strings.HasPrefix(sub.Subject, "fabric") {
			lines = append(lines, strings.TrimSpace("subscription "+identifier.ReplaceAllString(sub.Subject, "ID")+" "+sub.Queue))
		}
	}
	js, err := jetstream.New(n.conn)
	must(t, err)
	streams := js.ListStreams(t.Context())
	for info := range streams.Info() {
		lines = append(lines, "stream "+info.Config.Name+" "+strings.Join(info.Config.Subjects, " "))
		stream, err := js.Stream(t.Context(), info.Config.Name)
		must(t, err)
		consumers := stream.ListConsumers(t.Context())
		for consumer := range consumers.Info() {
			if consumer.Config.Durable != "" {
				lines = append(lines, "consumer "+info.Config.Name+" "+consumer.Config.Durable)
			}
		}
		must(t, consumers.Err())
	}
	must(t, streams.Err())
	return lines
}

// A Desc shows its name and labels only as text.
var fabricMetric = regexp.MustCompile(`fqName: "(fabric_\w+)".*variableLabels: (\{.*?\})`)

func (n *node) metrics() (lines []string) {
	n.MustRegister(telemetry.NewRegistry("test"))
	telemetry.WatchConnection(n, n.conn)
	telemetry.WatchServer(n, nil)
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		for _, collector := range n.collectors {
			collector.Describe(descriptions)
		}
	}()
	for description := range descriptions {
		if match := fabricMetric.FindStringSubmatch(description.String()); match != nil {
			lines = append(lines, "metric "+match[1]+strings.TrimSuffix(match[2], "{}"))
		}
	}
	return lines
}
