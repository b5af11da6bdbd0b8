// Package datadir lets several commands use one data directory at a time.
//
// The process that holds the directory's lock runs its NATS server, and leaves
// the address and a token in a file that only the user can read. The others
// connect to it. When it exits or is killed, one of them takes its place.
//
// A second lock, the gate, is held while a server starts or stops. Whoever is
// through the gate therefore finds either a free lock or a listening server,
// and nobody polls.
package datadir

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile     = "owner.lock"
	gateFile     = "gate.lock"
	endpointFile = "endpoint.json"
	storeDir     = "nats"
)

const (
	// gateWait covers a server's recovery of a large store.
	gateWait = time.Minute
	// leaveWait bounds an exit's wait for a process that is stuck in the gate.
	leaveWait = time.Second
	// acquireWait is how long a node waits for a passing command to end.
	acquireWait  = 5 * time.Second
	acquireRetry = 50 * time.Millisecond
)

// Endpoint says how to reach the directory's NATS server.
type Endpoint struct {
	// Address is HOST:PORT.
	Address string `json:"address"`
	Token   string `json:"token,omitempty"`
	// Dedicated marks a store that needs its node's configuration, such as a
	// cluster member's. No command opens it while that node is down.
	Dedicated bool `json:"dedicated,omitempty"`
	// Node is set if the owner takes new runs, so that a command need bring no node.
	Node bool `json:"node,omitempty"`
	// PID is the owner's process. Publish sets it.
	PID int `json:"pid"`
}

// Default returns Fabric's directory within the user's state directory.
func Default() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "fabric"), nil
	}
	locate, below := os.UserHomeDir, ".local/state/fabric"
	switch runtime.GOOS {
	case "darwin":
		locate, below = os.UserConfigDir, "fabric"
	case "windows":
		locate, below = os.UserCacheDir, "fabric/data" // %LocalAppData%, which does not roam.
	}
	base, err := locate()
	if err != nil {
		return "", fmt.Errorf("there is no state directory (%w); name one with --data", err)
	}
	return filepath.Join(base, below), nil
}

// prepare creates the directory, which is Default if path is empty. The store
// is private even where the user made the directory itself for all to read.
func prepare(path string) (string, error) {
	var err error
	if path == "" {
		if path, err = Default(); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(filepath.Join(path, storeDir), 0o700); err != nil {
		return "", fmt.Errorf("cannot use %s as the data directory: %w", path, err)
	}
	return filepath.Abs(path)
}

// Lock is the ownership of a directory. Others wait from the moment that it is
// taken until Publish or Release.
type Lock struct {
	dir         string
	owner, gate *flock.Flock
}

// Acquire takes the directory for a node, which must run the server itself. It
// waits a few seconds for another owner to end. An empty path means Default.
func Acquire(ctx context.Context, path string) (*Lock, error) {
	dir, err := prepare(path)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(acquireWait); ; {
		lock, owner, err := claim(ctx, dir)
		if lock != nil || err != nil {
			return lock, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("the data directory %s is in use by process %d; stop it, or choose another with --data", dir, owner.PID)
		}
		select {
		case <-time.After(acquireRetry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// claim returns the lock if it is free. It also returns the endpoint: that of
// the present owner, or else what the last one left behind.
func claim(ctx context.Context, dir string) (*Lock, Endpoint, error) {
	gate, err := enterGate(ctx, dir, gateWait)
	if err != nil {
		return nil, Endpoint{}, err
	}
	owner := flock.New(filepath.Join(dir, lockFile))
	free, err := owner.TryLock()
	if err != nil {
		gate.Close()
		return nil, Endpoint{}, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	endpoint, err := readEndpoint(dir)
	if free {
		return &Lock{dir: dir, owner: owner, gate: gate}, endpoint, nil
	}
	gate.Close()
	return nil, endpoint, err
}

func enterGate(ctx context.Context, dir string, wait time.Duration) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, wait,
		fmt.Errorf("another command has been opening or closing the data directory %s for %s; is it suspended?", dir, wait))
	defer cancel()
	gate := flock.New(filepath.Join(dir, gateFile))
	entered := make(chan error)
	go func() {
		err := gate.Lock() // The system call cannot be interrupted.
		select {
		case entered <- err:
		case <-ctx.Done():
			gate.Close()
		}
	}()
	select {
	case err := <-entered:
		if err != nil {
			return nil, fmt.Errorf("cannot lock the data directory: %w", err)
		}
		return gate, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// errNoEndpoint is passing if the owner was killed before it could publish, and
// the system has freed its gate but not yet its lock.
var errNoEndpoint = errors.New("its owner has left no address")

func readEndpoint(dir string) (Endpoint, error) {
	var endpoint Endpoint
	data, err := os.ReadFile(filepath.Join(dir, endpointFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Endpoint{}, err
	}
	if json.Unmarshal(data, &endpoint) != nil {
		return Endpoint{}, fmt.Errorf("the data directory %s is locked, but %w", dir, errNoEndpoint)
	}
	return endpoint, nil
}

// StoreDir is where the server keeps its streams.
func (l *Lock) StoreDir() string { return filepath.Join(l.dir, storeDir) }

// Publish tells other commands where the server listens, and lets them in.
func (l *Lock) Publish(endpoint Endpoint) error {
	endpoint.PID = os.Getpid()
	data, err := json.Marshal(endpoint)
	if err != nil {
		return err
	}
	// A new file, since one that exists would keep its permissions.
	path := filepath.Join(l.dir, endpointFile)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return l.gate.Close()
}

// Release stops the server, if stop is not nil, and then frees the directory.
func (l *Lock) Release(stop func()) {
	if !l.gate.Locked() {
		// Without the gate, others find a closed port and try again.
		if gate, err := enterGate(context.Background(), l.dir, leaveWait); err == nil {
			l.gate = gate
		}
	}
	if stop != nil {
		stop()
	}
	if endpoint, err := readEndpoint(l.dir); err != nil || !endpoint.Dedicated {
		_ = os.Remove(filepath.Join(l.dir, endpointFile)) // The next owner replaces it anyway.
	}
	l.owner.Close()
	l.gate.Close()
}
