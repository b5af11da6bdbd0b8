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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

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

// process is a connection to a child process. Unlike the SDK's, it skips
// noise, survives an oversized message, and can give up a blocked write.
type process struct {
	child  *tether.Child
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	stderr tail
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
			return nil, &Failure{"its command or directory was not found", err.Error()}
		}
		return nil, &Failure{"its command could not be started", err.Error()}
	}
	go func() {
		<-p.child.Exited()
		time.AfterFunc(drainTime, func() { _ = stdout.Close() })
	}()
	return p, nil
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *process) SessionID() string { return "" }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line := frame{limit: maxMessageBytes}
		err := copyLine(&line, p.lines)
		if msg := line.message(); msg != nil {
			return msg, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *process) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	e := exchangeOf(ctx)
	if err := ctx.Err(); err != nil {
		<-p.turn
		return err
	}
	if e == nil {
		e = &exchange{}
	}
	e.sent.Store(true)
	written := make(chan error, 1)
	go func() {
		n, err := p.stdin.Write(append(data, '\n'))
		e.sent.Store(n >= len(data))
		<-p.turn
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *process) Close() error {
	p.stop.Do(func() {
		_ = p.stdin.Close()
		p.child.Stop(exitPatience, exitGrace)
	})
	return nil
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
	return &Failure{reason, p.stderr.String()}
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxStderrBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
