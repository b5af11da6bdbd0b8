package datadir

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/internal/storage/broker"
)

var quiet = slog.New(slog.DiscardHandler)

func open(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Open(t.Context(), path, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOthersKeepTheirConnectionsAndDataWhenTheOwnerLeaves(t *testing.T) {
	path := t.TempDir()
	owner, a, b := open(t, path), open(t, path), open(t, path)
	must(must(jetstream.New(owner.Conn)).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "kept"}))
	inbox := must(a.Conn.SubscribeSync("hello"))
	aBack, bBack := a.Conn.StatusChanged(nats.CONNECTED), b.Conn.StatusChanged(nats.CONNECTED)

	owner.Close()
	<-aBack
	<-bBack
	if err := errors.Join(a.Conn.Flush(), b.Conn.Publish("hello", nil)); err != nil {
		t.Fatal(err)
	}
	must(inbox.NextMsgWithContext(t.Context()))
	must(must(jetstream.New(b.Conn)).KeyValue(t.Context(), "kept"))
}

func TestCommandsComeAndGoTogether(t *testing.T) {
	const commands, rounds = 8, 4
	path := t.TempDir()
	first := open(t, path)
	must(must(jetstream.New(first.Conn)).CreateStream(t.Context(), jetstream.StreamConfig{Name: "log"}))
	first.Close()

	var group sync.WaitGroup
	for command := range commands {
		group.Go(func() {
			for round := range rounds {
				d, err := Open(t.Context(), path, quiet)
				if err != nil {
					t.Error(err)
					return
				}
				for err = nats.ErrTimeout; err != nil && t.Context().Err() == nil; {
					ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
					_, err = must(jetstream.New(d.Conn)).Publish(ctx, "log", nil, jetstream.WithMsgID(fmt.Sprint(command, "-", round)))
					cancel()
				}
				d.Close()
			}
		})
	}
	group.Wait()
	stream := must(must(jetstream.New(open(t, path).Conn)).Stream(t.Context(), "log"))
	if stored := stream.CachedInfo().State.Msgs; stored != commands*rounds {
		t.Fatalf("%d messages are stored, want %d", stored, commands*rounds)
	}
}

func TestOnlyTheOwnerOfTheDirectoryCanConnect(t *testing.T) {
	path := t.TempDir()
	if err := os.WriteFile(filepath.Join(path, endpointFile), []byte("left by a crash"), 0o644); err != nil {
		t.Fatal(err)
	}
	open(t, path)
	endpoint := must(readEndpoint(path))
	if !strings.HasPrefix(endpoint.Address, "127.0.0.1:") {
		t.Errorf("it listens on %s", endpoint.Address)
	}
	if _, err := nats.Connect(endpoint.Address); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("without the token: %v", err)
	}
	for _, name := range []string{endpointFile, storeDir} {
		if mode := must(os.Stat(filepath.Join(path, name))).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", name, mode)
		}
	}
}

func TestCommandsJoinANode(t *testing.T) {
	path := t.TempDir()
	lock := must(Acquire(t.Context(), path))
	server := must(broker.Start(broker.Options{DataDir: lock.StoreDir(), Listen: "127.0.0.1:0", Name: "the-node"}))
	defer lock.Release(server.Close)
	if err := lock.Publish(Endpoint{Address: strings.TrimPrefix(server.URL(), "nats://")}); err != nil {
		t.Fatal(err)
	}
	d := open(t, path)
	defer d.Close()
	if name := d.Conn.ConnectedServerName(); name != "the-node" {
		t.Fatalf("connected to %q", name)
	}
}

func TestADedicatedStoreIsLeftAlone(t *testing.T) {
	path := t.TempDir()
	lock := must(Acquire(t.Context(), path))
	if err := lock.Publish(Endpoint{Address: "127.0.0.1:0", Dedicated: true}); err != nil {
		t.Fatal(err)
	}
	lock.Release(nil)
	for range 2 {
		if _, err := Open(t.Context(), path, quiet); err == nil || !strings.Contains(err.Error(), "start that node") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAFileIsNoDirectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path, quiet); err == nil || !strings.Contains(err.Error(), "cannot use "+path) {
		t.Fatalf("got %v", err)
	}
}

func TestWaitingAtTheGateEndsWithTheContext(t *testing.T) {
	path := t.TempDir()
	defer must(Acquire(t.Context(), path)).Release(nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, path, quiet); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}
