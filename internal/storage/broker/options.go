package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Options configure an embedded server. What is set here wins over ConfigFile.
type Options struct {
	// DataDir holds JetStream's files, in its folder "jetstream".
	DataDir string
	// Listen is HOST:PORT for clients; port 0 picks a free one. If it is empty, a
	// server with a ConfigFile listens where that says, or else on DefaultListen,
	// and one without can be reached only by Connect.
	Listen string
	// Token, if set, is what clients must present.
	Token string
	// Name must be unique within a cluster, and the same after a restart.
	Name       string
	Durability Durability

	// ClusterListen is HOST:PORT for the other servers of a cluster.
	ClusterListen string
	// Routes are the ClusterListen addresses of the cluster's servers. This
	// server's own may be among them.
	Routes []string
	// ClusterSecret, if set, is what the cluster's servers present to each other.
	ClusterSecret string

	// ConfigFile is a nats-server configuration file.
	ConfigFile string
	// TenantsFile is a second such file, which holds the accounts.
	TenantsFile string
	// Credentials are those of Connect. Only a server in operator mode, or one
	// whose accounts do not include NodeAccount, needs them.
	Credentials Credentials

	// Logger gets the server's warnings and errors, and its notices at debug level.
	Logger *slog.Logger
}

// Durability says when an acknowledged commit is on disk.
type Durability string

// The modes of Durability. The zero value is DurabilitySync.
const (
	// DurabilitySync syncs each commit before acknowledging it.
	DurabilitySync Durability = "sync"
	// DurabilityBuffered syncs once a second. A commit survives the death of the
	// process, but not a loss of power within that second.
	DurabilityBuffered Durability = "buffered"
)

// DefaultListen is where a node's server listens unless told otherwise.
const DefaultListen = "127.0.0.1:4222"

const (
	clusterName     = "fabric"
	routeUser       = "fabric"
	bufferedSync    = time.Second
	serverPingEvery = 5 * time.Second
	routePingEvery  = 2 * time.Second
	serverPingsOut  = 3
	dataDirMode     = 0o700
	privateFileMode = 0o600
)

// settings reads the files, lays the options over them and checks the result.
// It also returns what Connect logs in with.
func (s *Server) settings() (*server.Options, []nats.Option, error) {
	o := s.options
	settings := &server.Options{}
	for _, file := range []string{o.TenantsFile, o.ConfigFile} {
		if err := readConfig(settings, file); err != nil {
			return nil, nil, err
		}
	}
	settings.NoSigs, settings.NoLog = true, true
	settings.Trace, settings.TraceVerbose = false, false
	settings.ServerName = cmp.Or(o.Name, settings.ServerName)
	// A frozen peer keeps its share of a queue group until the server drops it.
	settings.PingInterval = cmp.Or(settings.PingInterval, serverPingEvery)
	settings.MaxPingsOut = cmp.Or(settings.MaxPingsOut, serverPingsOut)

	for _, apply := range []func(*server.Options) error{o.applyListen, o.applyCluster, refuseOpenListeners, o.applyStore} {
		if err := apply(settings); err != nil {
			return nil, nil, err
		}
	}
	login, err := s.admitSelf(settings)
	return settings, login, err
}

func readConfig(settings *server.Options, file string) error {
	if file == "" {
		return nil
	}
	content, err := os.ReadFile(file)
	if text, marked := strings.CutPrefix(string(content), "\ufeff"); marked {
		err = settings.ProcessConfigString(text) // NATS takes a byte order mark for part of a key.
	} else if err == nil {
		err = settings.ProcessConfigFile(file)
	}
	if err != nil {
		var problems interface{ Errors() []error }
		if !errors.As(err, &problems) || len(problems.Errors()) > 0 { // Else there are only warnings.
			return fmt.Errorf("read the NATS configuration %s: %s", file, strings.TrimSpace(err.Error()))
		}
	}
	return nil
}

func (o Options) applyStore(settings *server.Options) error {
	settings.JetStream, settings.DisableJetStreamBanner = true, true
	if settings.JetStreamMaxStore <= 0 && len(settings.TrustedOperators) == 0 {
		settings.JetStreamMaxStore = unboundedStore
	}
	switch o.Durability {
	case "", DurabilitySync:
		settings.SyncAlways = true
	case DurabilityBuffered:
		settings.SyncAlways, settings.SyncInterval = false, bufferedSync
	default:
		return fmt.Errorf("the durability %q must be %q or %q", o.Durability, DurabilitySync, DurabilityBuffered)
	}
	if o.DataDir != "" && settings.StoreDir != "" && o.DataDir != settings.StoreDir {
		return fmt.Errorf("the data directory is %s, but the NATS configuration has the store_dir %s; remove store_dir", o.DataDir, settings.StoreDir)
	}
	if settings.StoreDir = cmp.Or(o.DataDir, settings.StoreDir); settings.StoreDir == "" {
		return errors.New("the NATS server needs a data directory")
	}
	if err := os.MkdirAll(settings.StoreDir, dataDirMode); err != nil {
		return fmt.Errorf("create the data directory: %w", err)
	}
	return nil
}

func (o Options) applyListen(settings *server.Options) (err error) {
	if o.Token != "" {
		if len(settings.Users)+len(settings.Nkeys)+len(settings.TrustedOperators) > 0 || settings.Username != "" {
			return errors.New("a token cannot be combined with tenants or other NATS users; remove the token")
		}
		settings.Authorization = o.Token
	}
	switch {
	case o.Listen != "":
		settings.Host, settings.Port, err = splitAddress("listen address", o.Listen)
	case o.ConfigFile == "":
		settings.DontListen = true
	case settings.Host == "" && settings.Port == 0:
		settings.Host, settings.Port, err = splitAddress("listen address", DefaultListen)
	}
	return err
}

func (o Options) applyCluster(settings *server.Options) (err error) {
	cluster := &settings.Cluster
	if o.ClusterListen != "" {
		if cluster.Host, cluster.Port, err = splitAddress("cluster address", o.ClusterListen); err != nil {
			return err
		}
	}
	if o.ClusterSecret != "" {
		cluster.Username, cluster.Password = routeUser, o.ClusterSecret
	}
	if len(o.Routes) > 0 {
		settings.Routes = nil
	}
	for _, route := range o.Routes {
		if strings.ContainsAny(route, "@/") {
			return errors.New("a route must be HOST:PORT, with no scheme or password")
		}
		if _, _, err := splitAddress("route", route); err != nil {
			return err
		}
		settings.Routes = append(settings.Routes, &url.URL{Scheme: "nats-route", Host: route})
	}
	switch {
	case cluster.Port == 0 && len(settings.Routes) == 0:
		return nil
	case cluster.Port == 0:
		return errors.New("a server with routes needs a cluster address to listen on")
	case len(settings.Routes) == 0:
		return errors.New("a server with a cluster address needs routes to the other servers")
	case settings.DontListen:
		return errors.New("a server in a cluster needs a listen address")
	case settings.ServerName == "":
		return errors.New("a server in a cluster needs a name of its own")
	}
	for _, route := range settings.Routes {
		if route.User == nil && cluster.Username != "" {
			route.User = url.UserPassword(cluster.Username, cluster.Password)
		}
	}
	// A reload sorts these in place while the server reads them, unless they are in order.
	slices.SortFunc(settings.Routes, func(a, b *url.URL) int { return strings.Compare(a.String(), b.String()) })
	cluster.Name = cmp.Or(cluster.Name, clusterName)
	cluster.PingInterval = cmp.Or(cluster.PingInterval, routePingEvery)
	return nil
}

func splitAddress(what, address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil {
		return "", 0, fmt.Errorf("the %s %q must be HOST:PORT", what, address)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil
}
