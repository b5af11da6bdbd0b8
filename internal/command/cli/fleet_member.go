package cli

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	fleetStartWait = 2 * time.Minute
	fleetPoll      = 50 * time.Millisecond
	// fleetStopWait is how long a node has to drain before it is killed.
	fleetStopWait = 15 * time.Second
	// fleetSignalWait lets a Ctrl-C that a node heard first reach this process too.
	fleetSignalWait = 100 * time.Millisecond
)

// fleetMember is one node process of `fabric fleet`, as --json prints it.
type fleetMember struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	URL  string `json:"url"`
	HTTP string `json:"http"`
	Log  string `json:"log"`
	// Command starts the node again.
	Command []string `json:"command"`

	process *exec.Cmd
	stdin   io.Closer
	ended   chan struct{}
}

// start ties the node to this process by a pipe. Closing it stops the node on
// every platform, even if this process is killed.
func (m *fleetMember) start(exits chan<- *fleetMember) error {
	log, err := os.OpenFile(m.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	process := exec.Command(m.Command[0], slices.Concat(m.Command[1:], []string{"--stop-with-stdin"})...)
	process.Stdout, process.Stderr = log, log
	// These variables would override what the node's configuration file says.
	process.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"name", "listen", "http", "cluster", "routes", "cluster-secret"}, func(flag string) bool {
			return strings.HasPrefix(entry, variableName(flag)+"=")
		})
	})
	if m.stdin, err = process.StdinPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	m.process, m.PID, m.ended = process, process.Process.Pid, make(chan struct{})
	go func() {
		_ = process.Wait() // ProcessState says how it ended.
		close(m.ended)
		exits <- m
	}()
	return nil
}

func (m *fleetMember) ready(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.HTTP+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (m *fleetMember) stoppedByInterrupt(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	case <-time.After(fleetSignalWait):
		return false
	}
}

// lastWords is the error with which the node ended.
func (m *fleetMember) lastWords() string {
	log, _ := os.ReadFile(m.Log)
	if at := strings.LastIndex("\n"+string(log), "\nfabric: "); at >= 0 && m.process.ProcessState.ExitCode() > 0 {
		line, _, _ := strings.Cut(string(log[at+len("fabric: "):]), "\n")
		return line
	}
	return m.process.ProcessState.String() + "; see " + m.Log
}

func stopFleet(members []*fleetMember) {
	started := slices.DeleteFunc(slices.Clone(members), func(m *fleetMember) bool { return m.process == nil })
	for _, m := range started {
		m.stdin.Close()
		defer time.AfterFunc(fleetStopWait, func() { _ = m.process.Process.Kill() }).Stop()
	}
	for _, m := range started {
		<-m.ended
	}
}
