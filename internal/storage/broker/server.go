// Package broker runs a NATS server inside the process, and connects to NATS
// with the client settings that Fabric needs.
package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// maxReloadPasses allows for accounts that are added while a reload is under way.
const maxReloadPasses = 8

// Server is an embedded NATS server with JetStream.
type Server struct {
	options Options
	// nats is replaced when the server restarts after a full disk.
	nats    atomic.Pointer[instance]
	witness witness
	// self is the key of this process's own connections. It never leaves memory.
	self  nkeys.KeyPair
	login []nats.Option

	// operated is set in operator mode.
	operated     bool
	stopWatching context.CancelFunc

	// changing is held while the configuration or the account's limit changes.
	changing     sync.Mutex
	accountLimit int64
	closed       bool
}

// Start returns once the server accepts connections. In a cluster, JetStream
// answers only later, when a majority of the servers is up. Start refuses a store
// that has lost messages, with an error that says how to go on.
func Start(options Options) (*Server, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	self, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, self: self}
	settings, login, err := s.settings()
	if err != nil {
		return nil, err
	}
	s.login, s.operated = login, len(settings.TrustedOperators) > 0
	s.witness.path = filepath.Join(settings.StoreDir, sequencesFile)
	if err := s.boot(); err != nil {
		return nil, err
	}
	var watching context.Context
	watching, s.stopWatching = context.WithCancel(context.Background())
	go s.watchDisk(watching)
	return s, nil
}

// Connect opens a connection to the nodes' account that uses no socket.
func (s *Server) Connect(extra ...nats.Option) (*nats.Conn, error) {
	options := append(clientOptions(s.options.Logger), nats.InProcessServer(s))
	options = append(options, s.login...)
	conn, err := nats.Connect("", append(options, extra...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to the embedded NATS server: %w", err)
	}
	return conn, nil
}

// InProcessConn makes the server a provider for nats.InProcessServer.
func (s *Server) InProcessConn() (net.Conn, error) { return s.nats.Load().InProcessConn() }

// PendingReplies counts the requests from other accounts whose reply subjects
// the server still holds.
func (s *Server) PendingReplies() int {
	account := s.storeAccount()
	if account == nil {
		return 0
	}
	return account.NumPendingAllResponses()
}

// URL is where clients connect, without credentials. It is empty if the server
// does not listen.
func (s *Server) URL() string {
	running := s.nats.Load()
	if running.port == 0 {
		return ""
	}
	return running.ClientURL()
}

// Reload reads the configuration files again and applies them without dropping
// the clients that they still admit. After an error, nothing has changed.
func (s *Server) Reload() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.options.ConfigFile == "" && s.options.TenantsFile == "" {
		return errors.New("the NATS server has no configuration file to reload")
	}
	if !s.nats.Load().Running() {
		return errors.New("the NATS server has stopped")
	}
	// The reload that creates an account leaves its service imports unsubscribed
	// (nats-server 2.15.3, configureAccounts). The next one subscribes them.
	for pass, created := 0, true; created && pass < maxReloadPasses; pass++ {
		settings, _, err := s.settings()
		if err != nil {
			return err
		}
		created = slices.ContainsFunc(settings.Accounts, func(account *server.Account) bool {
			_, err := s.nats.Load().LookupAccount(account.Name)
			return err != nil
		})
		if err := s.nats.Load().ReloadOptions(settings); err != nil {
			return fmt.Errorf("reload NATS: %w", err)
		}
		s.noteAccountLimit()
	}
	return nil
}

// Close hands the server's leaderships to its peers, flushes the store and
// returns when the data directory is free. It may be called more than once.
func (s *Server) Close() {
	s.stopWatching()
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	running := s.nats.Load()
	if s.Fault() == nil {
		s.observe()
	}
	s.witness.close()
	if running.stop(); s.Fault() == nil {
		_ = writeManifest(running.settings) // Without it, the next start reads every block.
	}
}
