//go:build unix && external

package install_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	module  = "github.com/fabricfleet/fabric"
	version = "v0.99.0"
	anyPort = "127.0.0.1:0"
)

// stranger is a user who has Go, and to whom the module's URL leads to a local
// git repository. Other modules come from what this machine has downloaded.
type stranger struct {
	env []string
	// clone is a checkout of that repository.
	clone string
}

// newStranger publishes the working tree as the release named by version.
func newStranger(t *testing.T) stranger {
	home := t.TempDir()
	origin := filepath.Join(home, "origin.git")
	s := stranger{env: os.Environ(), clone: filepath.Join(home, "clone")}
	s.run(t, "../..", "go", "mod", "download")
	caches := strings.Split(s.run(t, "", "go", "env", "GOCACHE", "GOMODCACHE", "GOROOT"), "\n")

	s.env = append(slices.DeleteFunc(s.env, func(entry string) bool {
		return slices.ContainsFunc([]string{"FABRIC_", "OTEL_", "XDG_", "GIT_", "GO"}, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	}),
		"HOME="+home, "PATH="+filepath.Join(caches[2], "bin")+":"+os.Getenv("PATH"),
		"GOCACHE="+caches[0], "GOFLAGS=-trimpath -modcacherw "+os.Getenv("GOFLAGS"), "CGO_ENABLED=0", "GOTOOLCHAIN=local",
		"GOPROXY=file://"+caches[1]+"/cache/download", "GOSUMDB=off", "GOPRIVATE="+module, "GIT_ALLOW_PROTOCOL=file")
	for key, value := range map[string]string{"user.name": "test", "user.email": "test@example.invalid", "url.file://" + origin + ".insteadOf": "https://" + module} {
		s.run(t, "", "git", "config", "--global", key, value)
	}
	s.run(t, "", "go", "telemetry", "off") // Its uploader would write to HOME during the clean-up.
	s.run(t, "", "git", "init", "--bare", origin)
	for _, args := range [][]string{{"add", "."}, {"commit", "-m", "Release"}, {"tag", version}} {
		s.run(t, "../..", append([]string{"git", "--git-dir", origin, "--work-tree", "."}, args...)...)
	}
	s.run(t, "", "git", "clone", "https://"+module, s.clone)
	return s
}

func (s stranger) with(env ...string) stranger {
	s.env = slices.Concat(s.env, env)
	return s
}

// run returns the stdout of a command that must succeed.
func (s stranger) run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, s.env, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

type node struct {
	cmd *exec.Cmd
	// urls gives the node's address once it is ready, and is closed if it ends first.
	urls chan string
	log  strings.Builder
}

// startNode needs a node that logs in JSON.
func (s stranger) startNode(t *testing.T, command ...string) *node {
	n := &node{cmd: exec.Command(command[0], command[1:]...), urls: make(chan string, 1)}
	n.cmd.Env = append(slices.Clone(s.env), "FABRIC_STOP_WITH_STDIN=true") // So it does not outlive a crashed test.
	_, err := n.cmd.StdinPipe()
	must(t, err)
	log, err := n.cmd.StderrPipe()
	must(t, err)
	must(t, n.cmd.Start())
	go func() {
		defer close(n.urls)
		for lines := bufio.NewScanner(log); lines.Scan(); {
			n.log.WriteString(lines.Text() + "\n")
			var entry struct{ Msg, URL string }
			if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "the node is ready" {
				n.urls <- entry.URL
			}
		}
	}()
	t.Cleanup(func() { _ = n.stop(syscall.SIGKILL) })
	return n
}

func (n *node) awaitURL(t *testing.T) string {
	t.Helper()
	url, ready := <-n.urls
	if !ready {
		t.Fatalf("the node ended:\n%s", &n.log)
	}
	return url
}

func (n *node) stop(signal syscall.Signal) error {
	_ = n.cmd.Process.Signal(signal) // It may have ended.
	for range n.urls {
		continue // Wait closes the log, so that is read first.
	}
	return n.cmd.Wait()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.2000s", part, text)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
