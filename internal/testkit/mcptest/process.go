package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const (
	dirVariable  = "MCPTEST_DIR"
	modeVariable = "MCPTEST_MODE"
)

// Mode is how a server's process behaves.
type Mode string

// The modes of a server's process.
const (
	Plain Mode = ""
	Noisy Mode = "noisy" // It writes other things to stdout.
	Gated Mode = "gated" // It reads nothing until the file "start" exists.
	Sick  Mode = "sick"  // It complains and exits unless the file "start" exists.
)

// Main turns the test binary into a server, if Entry started it. Call it first in TestMain.
func Main() {
	s := &Server{Dir: os.Getenv(dirVariable)}
	if s.Dir == "" {
		return
	}
	s.Quirk = Quirks[os.Getenv(modeVariable)]
	_, err := os.Stat(filepath.Join(s.Dir, "start"))
	switch Mode(os.Getenv(modeVariable)) {
	case Noisy:
		s.Noise = "listening\n\n{\"level\":\"info\",\"id\":2}\n[1,\n\xff\x00\nno newline... "
	case Gated:
		s.await(context.Background(), "start")
	case Sick:
		if err != nil {
			fmt.Fprintln(os.Stderr, "no licence in /secret/path")
			os.Exit(7)
		}
	}
	s.Serve(os.Stdin, os.Stdout)
	os.Exit(0)
}

// Entry returns a config's entry that starts the test binary as this server.
func (s *Server) Entry(mode Mode, more map[string]any) map[string]any {
	binary, _ := os.Executable()
	// The race detector would otherwise sleep for a second at exit.
	entry := map[string]any{"command": binary, "env": map[string]string{dirVariable: s.Dir, modeVariable: string(mode), "GORACE": "atexit_sleep_ms=0"}}
	maps.Copy(entry, more)
	return entry
}

// Config returns a config file's content.
func Config(servers map[string]any) []byte {
	data, _ := json.Marshal(map[string]any{"mcpServers": servers})
	return data
}

// Touch creates a file that the server may be waiting for.
func (s *Server) Touch(t testing.TB, file string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(s.Dir, file), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

// Await waits until the ledger holds the line.
func (s *Server) Await(t testing.TB, line string) {
	t.Helper()
	Eventually(t, "the ledger has "+line, func() bool { return slices.Contains(s.Ledger(), line) })
}

// Expect fails the test unless the ledger holds exactly these lines.
func (s *Server) Expect(t testing.TB, lines ...string) {
	t.Helper()
	if got := s.Ledger(); !slices.Equal(got, lines) {
		t.Fatalf("the server saw %q, want %q", got, lines)
	}
}

// Eventually waits for something that another process does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
