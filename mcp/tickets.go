package mcp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// resumeWindow is how long after its gateway last attended to it a run is
	// resumed by the same program.
	resumeWindow = time.Hour
	// collectWindow is the same for an unfinished run whose ID its client was given.
	// It outlasts the wait for a decision.
	collectWindow = 8 * 24 * time.Hour
	// handoverTime is how long a held ticket is waited for. A client that gives up
	// and sends again at once can overtake the end of its own first request.
	handoverTime = 250 * time.Millisecond
	// sweepAge keeps a sweep from taking a ticket that is just being made.
	sweepAge = time.Minute
)

// tickets remembers the runs whose outcome no client has been given. MCP has no
// name for a call that outlasts a connection, and a journal cannot know whether
// its outcome was delivered.
//
// A ticket is an empty file named "<program's digest>.<run ID>". Its
// modification time is its expiry. A gateway locks it while a client waits for
// the run, so an unlocked ticket is an orphan's.
type tickets struct {
	dir string
	// prefix starts the ID of each run that is made here.
	prefix string
}

type ticket struct {
	id string
	// resumed is set if an earlier request made the ticket.
	resumed bool
	// lock is nil if the ticket is gone, or another request holds it.
	lock *flock.Flock
}

func openTickets(dir string) (*tickets, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("the gateway's state directory cannot be used: %w", err)
	}
	return &tickets{dir: dir, prefix: "mcp-" + events.Hash([]byte(dir))[:6] + "-"}, nil
}

// digestOf must stay as it is, or a resent program would miss the ticket that a release made.
func digestOf(program host.Program) string {
	return events.Hash(plainjson.MustMarshal(struct {
		Code      string            `json:"code"`
		Payloads  map[string]string `json:"payloads,omitempty"`
		Continues string            `json:"continues,omitempty"`
		Again     []string          `json:"again,omitempty"`
	}{program.Code, program.Payloads, program.Continues, program.Again}))
}

// claim returns the ticket of an orphan of the program that is allowed, or else one for a new run.
func (ts *tickets) claim(program host.Program, newID string, allowed func(id string) bool) (*ticket, error) {
	digest := digestOf(program)
	for deadline := time.Now().Add(handoverTime); ; time.Sleep(handoverTime / 50) {
		held := false
		t, err := ts.find(func(d, id string) bool {
			held = held || d == digest
			return d == digest && allowed(id)
		})
		if t != nil || err != nil {
			return t, err
		}
		if !held || time.Now().After(deadline) {
			break
		}
	}
	t := &ticket{id: newID}
	t.lock = flock.New(filepath.Join(ts.dir, digest+"."+t.id))
	if err := t.lock.Lock(); err != nil {
		return nil, err
	}
	if err := errors.Join(t.extend(resumeWindow), ts.sync(t.lock.Path())); err != nil {
		t.redeem()
		return nil, err
	}
	return t, nil
}

// claimID returns the ticket of a run.
func (ts *tickets) claimID(id string) (*ticket, error) {
	t, err := ts.find(func(_, other string) bool { return other == id })
	if t == nil {
		t = &ticket{id: id}
	}
	return t, err
}

// find locks the first orphan that matches, and removes the expired ones that it meets.
func (ts *tickets) find(matches func(digest, id string) bool) (*ticket, error) {
	files, err := os.ReadDir(ts.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, os.MkdirAll(ts.dir, 0o700)
	}
	for _, file := range files {
		digest, id, _ := strings.Cut(file.Name(), ".")
		info, err := file.Info()
		if err != nil || !strings.HasPrefix(id, "mcp-") {
			continue
		}
		left := time.Until(info.ModTime())
		if left > -sweepAge && (left <= 0 || !matches(digest, id)) {
			continue
		}
		t, err := ts.take(file.Name(), id)
		switch {
		case err != nil:
			return nil, err
		case t == nil:
		case left <= 0:
			t.redeem()
		default:
			return t, nil
		}
	}
	return nil, err
}

// take returns nil if the ticket is held or gone.
func (ts *tickets) take(name, id string) (*ticket, error) {
	t := &ticket{id: id, resumed: true, lock: flock.New(filepath.Join(ts.dir, name), flock.SetFlag(os.O_RDWR))}
	locked, err := t.lock.TryLock()
	if locked {
		if _, err = os.Stat(t.lock.Path()); err == nil {
			return t, nil
		}
		t.release()
	}
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return nil, err
}

// sync makes a ticket as durable as the run that it will name.
func (ts *tickets) sync(path string) error {
	if runtime.GOOS == "windows" {
		return syncFile(path, os.O_RDWR) // A directory cannot be synced there.
	}
	return errors.Join(syncFile(path, os.O_RDWR), syncFile(ts.dir, os.O_RDONLY))
}

func syncFile(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// extend never takes back time that a client was promised.
func (t *ticket) extend(window time.Duration) error {
	if t.lock == nil {
		return nil
	}
	expiry := time.Now().Add(window)
	if info, err := os.Stat(t.lock.Path()); err != nil || info.ModTime().After(expiry) {
		return err
	}
	return os.Chtimes(t.lock.Path(), time.Time{}, expiry)
}

// release leaves the run to whoever sends its program next.
func (t *ticket) release() {
	if t.lock != nil {
		_ = t.lock.Unlock()
	}
}

// redeem forgets the run, so that its program starts a new one.
func (t *ticket) redeem() {
	if t.lock == nil {
		return
	}
	err := os.Remove(t.lock.Path())
	t.release()
	if err != nil { // Windows removes no open file.
		_ = os.Remove(t.lock.Path())
	}
}
