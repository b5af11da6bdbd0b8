package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/internal/transport/tether"
)

const (
	// A server has exitPatience to leave once its input is closed, and
	// exitGrace after SIGTERM.
	exitPatience = 500 * time.Millisecond
	exitGrace    = 2 * time.Second
	// drainTime bounds reading from an exited server, whose pipes may be held
	// open by a process that escaped.
	drainTime      = time.Second
	maxStderrBytes = 2 << 10
)

// process is the transport to a child process. It skips noise, survives an
// oversized message, and can give up a blocked write.
type process struct {
	child  *tether.Child
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	// noise is what the server wrote to stdout besides messages.
	stderr, noise tail
	// turn holds a token while a message is being written.
	turn chan struct{}
	stop sync.Once
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	// Unlike StdoutPipe, this stays open at exit until the last answers are read.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childStdout.Close() }()
	p := &process{stdout: stdout, lines: bufio.NewReaderSize(stdout, 64<<10), turn: make(chan struct{}, 1)}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, &p.stderr, exitPatience
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		p.child, err = tether.Start(cmd)
	}
	if err != nil {
		_ = stdout.Close()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return nil, &Failure{Reason: "its command or directory was not found", Detail: err.Error()}
		}
		return nil, &Failure{Reason: "its command could not be started", Detail: err.Error()}
	}
	go func() {
		<-p.child.Exited()
		time.AfterFunc(drainTime, func() { _ = stdout.Close() })
	}()
	return p, nil
}

// read passes on the server's messages until its output ends.
func (p *process) read(receive func(*message)) {
	for {
		line := frame{limit: maxMessageBytes}
		err := copyLine(&line, p.lines)
		if msg := line.message(); msg != nil {
			receive(msg)
		} else {
			_, _ = p.noise.Write(line.data)
		}
		if err != nil {
			return
		}
	}
}

func (p *process) send(ctx context.Context, out *outgoing) *LostError {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return &LostError{Cause: ctx.Err()}
	}
	if err := ctx.Err(); err != nil {
		<-p.turn
		return &LostError{Cause: err}
	}
	written := make(chan *LostError, 1)
	go func() {
		defer func() { <-p.turn }()
		if n, err := p.stdin.Write(append(out.data, '\n')); err != nil {
			written <- &LostError{Sent: n >= len(out.data), Spent: true, Cause: err}
		}
		close(written)
	}()
	select {
	case lost := <-written:
		return lost
	case <-ctx.Done():
		return &LostError{Sent: true, Cause: ctx.Err()}
	}
}

func (p *process) close() {
	p.stop.Do(func() {
		_ = p.stdin.Close()
		p.child.Stop(exitPatience, exitGrace)
	})
}

// explain says how the process ended, or returns nil if it still runs.
func (p *process) explain() *Failure {
	select {
	case <-p.child.Exited():
	case <-time.After(exitPatience):
		return nil
	}
	reason := "it exited"
	if exit := new(exec.ExitError); errors.As(p.child.Wait(), &exit) {
		reason = fmt.Sprintf("it exited (%s)", exit)
	}
	return &Failure{Reason: reason, Detail: p.stderr.String()}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-maxStderrBytes):]...)
	t.text = t.text[max(0, len(t.text)-maxStderrBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
