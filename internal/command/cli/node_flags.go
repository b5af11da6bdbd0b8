package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats-server/v2/server/sysmem"
	"github.com/spf13/cobra"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/storage/broker"
	"github.com/fabricfleet/fabric/internal/support/spell"
)

// nodeFlags are the settings of a node process.
type nodeFlags struct {
	configFile, server, data, http, wasm string
	logLevel                             slog.Level
	logFormat                            string
	natsOnly, stopWithStdin              bool
	maxTimeout                           time.Duration

	credentials broker.Credentials
	embedded    broker.Options
	node        cluster.Config
}

// embeddedFlags configure the embedded server, so --server rules them out.
var embeddedFlags = []string{"data", "listen", "cluster", "routes", "cluster-secret", "durability", "tenants", "nats-config", "nats-only"}

func (f *nodeFlags) addFlags(cmd *cobra.Command) {
	flags, defaults := cmd.Flags(), cluster.DefaultConfig()
	flags.SortFlags = false
	flags.StringVar(&f.configFile, "config", "", "YAML or JSON `file` whose keys are these flags' names")
	flags.StringVar(&f.node.Name, "name", "", "the node's `name`; in a cluster it must be unique and never change (default: the host's name)")
	flags.StringVar(&f.http, "http", "", "serve /healthz, /readyz and /metrics on this `HOST:PORT`")

	flags.StringVar(&f.data, "data", "", "keep runs in this `directory` (default: fabric in your state directory)")
	flags.StringVar(&f.embedded.Listen, "listen", "", "`HOST:PORT` of the embedded NATS; beyond loopback it needs authentication (default "+broker.DefaultListen+")")
	flags.StringVar(&f.credentials.Token, "token", "", "NATS `token` to require of clients, or to present to --server; FABRIC_TOKEN keeps it out of the process list")
	flags.StringVar(&f.embedded.TenantsFile, "tenants", "", "the tenants.conf `file` that \"fabric tenant\" writes; changes apply within a second")
	flags.StringVar(&f.embedded.ConfigFile, "nats-config", "", "nats-server configuration `file`, for TLS, encryption or WebSocket; SIGHUP reloads it")
	flags.StringVar((*string)(&f.embedded.Durability), "durability", string(broker.DurabilitySync), "`mode`: sync survives a loss of power; buffered is faster, and may lose a second to one")
	flags.StringVar(&f.embedded.ClusterListen, "cluster", "", "`HOST:PORT` on which the other nodes' servers reach this one")
	flags.StringSliceVar(&f.embedded.Routes, "routes", nil, "the --cluster `addresses` of the fleet's servers, with commas between")
	flags.StringVar(&f.embedded.ClusterSecret, "cluster-secret", "", "`secret` that the servers share; prefer FABRIC_CLUSTER_SECRET")
	flags.BoolVar(&f.natsOnly, "nats-only", false, "run the embedded NATS and no programs: to restore a backup, or to store for nodes that use --server")

	flags.StringVar(&f.server, "server", "", "use the NATS at this `URL` (several: URL,URL), and embed none")
	flags.StringVar(&f.credentials.File, "creds", "", "the node's NATS credentials `file`")
	flags.StringVar(&f.credentials.File, "nkey", "", "the node's NKey seed `file`")
	flags.StringVar(&f.credentials.CA, "tls-ca", "", "PEM `file` of the authorities to trust for --server")
	flags.StringVar(&f.credentials.Cert, "tls-cert", "", "PEM `file` of a client certificate for --server")
	flags.StringVar(&f.credentials.Key, "tls-key", "", "PEM `file` of that certificate's key")

	flags.IntVar(&f.node.Replicas, "replicas", 0, "copies of each journal; a later start can raise it (default: 3 in a cluster, else 1)")
	flags.IntVar(&f.node.Shards, "shards", 0, "streams to spread journals over, for a new store (default: chosen by the store)")
	flags.Var((*nodeSize)(&f.node.MaxStoreBytes), "max-store", "refuse new runs as the store nears this size, such as 200GiB")
	flags.Var((*nodeSize)(&f.node.MaxStoreBytesPerTenant), "max-store-per-tenant", "refuse a tenant's new runs past this size (default: among several tenants, three quarters of the store's limit)")
	for _, wait := range []struct {
		name     string
		value    *time.Duration
		standard time.Duration
		usage    string
	}{
		{"retention", &f.node.Retention, defaults.Retention, "how long a finished run is kept"},
		{"lease", &f.node.Lease, defaults.Lease, "how long a silent node keeps its runs"},
		{"host-grace", &f.node.HostGrace, defaults.HostGrace, "how long a host may be silent before another replaces it"},
		{"host-wait", &f.node.HostWait, defaults.HostWait, "how long a run waits for its host"},
		{"approval-wait", &f.node.ApprovalWait, defaults.ApprovalWait, "how long a call waits for a decision"},
		{"engine-wait", &f.node.EngineWait, defaults.EngineWait, "how long a run waits for a node with its engine"},
		{"ceiling-timeout", &f.maxTimeout, time.Duration(defaults.Ceilings.TimeoutMS) * time.Millisecond, "the most that a run may ask for as its timeout"},
		{"ceiling-max-wait", &f.node.MaxWaitCeiling, defaults.MaxWaitCeiling, "the most that a run may ask for as its time to sleep or wait for events"},
	} {
		*wait.value = wait.standard
		flags.Var((*nodeDuration)(wait.value), wait.name, wait.usage)
	}
	f.node.Ceilings = defaults.Ceilings
	ceilings := &f.node.Ceilings
	flags.Var((*nodeSize)(&ceilings.MemoryLimitBytes), "ceiling-memory-limit", "the most that a run may ask for as its heap")
	flags.IntVar(&ceilings.MaxLogChars, "ceiling-log-chars", ceilings.MaxLogChars, "the most characters of logs that a run may ask for")
	flags.IntVar(&ceilings.MaxResultChars, "ceiling-result-chars", ceilings.MaxResultChars, "the most characters of result that a run may ask for")
	flags.IntVar(&ceilings.MaxArgumentBytes, "ceiling-argument-bytes", ceilings.MaxArgumentBytes, "the most bytes of a call's arguments that a run may ask for")
	flags.IntVar(&f.node.MaxRuns, "max-runs", defaults.MaxRuns, "runs in this node's memory, past which it is busy")
	flags.IntVar(&f.node.MaxRunsPerTenant, "max-runs-per-tenant", 0, "the same for one tenant (default: three quarters of --max-runs)")
	flags.Var((*nodeSize)(&f.node.MaxMemoryBytes), "max-memory", "memory for programs, past which the node is busy (default: half of the machine's or container's)")

	flags.StringVar(&f.wasm, "wasm", "", "run programs on this build of the QuickJS wasm `file`")
	flags.BoolVar(&f.node.FinishOnly, "finish-only", false, "start no new runs, and finish those of this node's engine: for the last old node of an upgrade")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.StringVar(&f.logFormat, "log-format", "text", "the `format` of logs: text or json")
	flags.BoolVar(&f.stopWithStdin, "stop-with-stdin", false, "drain and exit when stdin closes, as under a parent that may be killed")

	for _, name := range embeddedFlags {
		exclusive(cmd, "server", name)
	}
	exclusive(cmd, "creds", "nkey")
	exclusive(cmd, "nats-only", "finish-only")
	_ = cmd.MarkFlagDirname("data")
	for _, name := range []string{"config", "tenants", "nats-config", "creds", "nkey", "tls-ca", "tls-cert", "tls-key", "wasm"} {
		_ = cmd.MarkFlagFilename(name)
	}
}

// complete checks the settings, and fills in those that depend on the machine.
func (f *nodeFlags) complete(cmd *cobra.Command) error {
	for _, name := range []string{"replicas", "shards", "max-runs", "max-runs-per-tenant", "ceiling-log-chars", "ceiling-result-chars", "ceiling-argument-bytes"} {
		if value, _ := cmd.Flags().GetInt(name); cmd.Flags().Changed(name) && value <= 0 {
			return fmt.Errorf("--%s must be positive, not %d", name, value)
		}
	}
	if f.server == "" && (f.credentials.Cert != "" || f.credentials.Key != "") {
		return errors.New("--tls-cert and --tls-key are a client's, for --server; the embedded server's TLS is set in --nats-config")
	}
	if f.node.Name == "" {
		host, _ := os.Hostname()
		f.node.Name = nodeNameFor(host)
	}
	if f.node.MaxMemoryBytes == 0 {
		f.node.MaxMemoryBytes = availableMemory() / 2
	}
	f.node.Ceilings.TimeoutMS = f.maxTimeout.Milliseconds()
	return wire.CheckName("node name", f.node.Name)
}

func (f *nodeFlags) logger(to io.Writer) (*slog.Logger, error) {
	options := &slog.HandlerOptions{Level: f.logLevel}
	switch strings.ToLower(f.logFormat) {
	case "text":
		return slog.New(slog.NewTextHandler(to, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(to, options)), nil
	}
	return nil, fmt.Errorf("the log format %q must be text or json", f.logFormat)
}

func nodeNameFor(host string) string {
	name := regexp.MustCompile(`[^\w-]`).ReplaceAllString(host, "-")
	return cmp.Or(name[:min(len(name), 64)], cluster.DefaultConfig().Name)
}

// availableMemory is the machine's memory, or the limit of the process's cgroup,
// as a container or systemd sets it, if that is less.
func availableMemory() int64 {
	memory := sysmem.Memory()
	if limit, err := memlimit.FromCgroup(); err == nil {
		return int64(min(uint64(memory), limit))
	}
	return memory
}

// nodeSize is a flag's number of bytes, which may have a unit.
type nodeSize int64

func (s *nodeSize) Type() string { return "size" }

func (s *nodeSize) String() string {
	if *s == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*s))
}

func (s *nodeSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	// The parser drops commas, so it would read "1,5GiB" as 15 GiB.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("it must be a positive size, such as 1048576, 512MiB or 1.5GB")
	}
	*s = nodeSize(size)
	return nil
}

// nodeDuration is a flag's duration, which may also be in whole days.
type nodeDuration time.Duration

const nodeDay = 24 * time.Hour

func (d *nodeDuration) Type() string { return "duration" }

func (d *nodeDuration) String() string {
	if *d == 0 {
		return "0"
	}
	if duration := time.Duration(*d); duration%nodeDay != 0 {
		return duration.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*d)/nodeDay)
}

func (d *nodeDuration) Set(text string) error {
	duration, err := spell.ParseDuration(text)
	if err != nil {
		return err
	}
	*d = nodeDuration(duration)
	return nil
}
