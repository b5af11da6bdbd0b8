package compiler

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

// maxSilence is how long a child may go without a sign of life, as when someone has suspended it.
const maxSilence = 5 * time.Second

// process is the parent's side of a child. One goroutine uses it at a time.
type process struct {
	cmd      *exec.Cmd
	out      *bufio.Reader
	requests *gob.Encoder
	// replies is nil until the child has greeted.
	replies   *gob.Decoder
	lastWords head
	// expiry ends the process once it has been idle for long.
	expiry *time.Timer
}

func startProcess() (*process, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{}
	// On one core esbuild's goroutines hand over fastest, and its collector takes no second one.
	env := append(os.Environ(), "GOMAXPROCS=1", "GOGC=200", "GOMEMLIMIT=off", "GOTRACEBACK=none")
	p.cmd = &exec.Cmd{Path: path, Args: childArgs, Env: env, Stderr: &p.lastWords, WaitDelay: time.Second}
	in, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.requests, p.out = gob.NewEncoder(in), bufio.NewReader(out)
	return p, p.cmd.Start()
}

func executable() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && (s.Value == "c-shared" || s.Value == "c-archive")
	}) {
		return "", errors.New("the engine is in a C library, and needs to be in a Go executable")
	}
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // This stays the same program when an upgrade replaces the file.
	}
	return os.Executable()
}

// compile returns the child's outcome. After an error the process has ended.
func (p *process) compile(ctx context.Context, asked request, occupies func(bytes int64)) (reply, error) {
	spare := context.AfterFunc(ctx, p.kill)
	outcome, err := p.exchange(asked, occupies)
	if killed := !spare(); err == nil && !killed {
		return outcome, nil
	}
	p.end()
	switch {
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case strings.Contains(string(p.lastWords), "fatal error: stack overflow"):
		return reply{}, &source.SyntaxError{Message: source.TooDeep}
	}
	// What it printed may quote the program, so that stays out of the logs.
	return reply{}, fmt.Errorf("the compiler's process ended (%s): %w", p.cmd.ProcessState, err)
}

func (p *process) exchange(asked request, occupies func(bytes int64)) (reply, error) {
	for p.replies == nil {
		line, err := p.out.ReadString('\n')
		switch {
		case err != nil:
			return reply{}, err
		case strings.HasSuffix(line, greeting):
			p.replies = gob.NewDecoder(p.out)
		case strings.Contains(line, childArgs[0]+" "):
			return reply{}, errors.New("the executable was replaced by another release")
		}
	}
	silence := time.AfterFunc(maxSilence, p.kill)
	defer silence.Stop()
	if err := p.requests.Encode(asked); err != nil {
		return reply{}, err
	}
	for {
		var r reply
		if err := p.replies.Decode(&r); err != nil || r.Script != nil || r.SyntaxError != nil || r.OutOfMemory {
			return r, err
		}
		occupies(r.Bytes)
		silence.Reset(maxSilence)
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) end() {
	p.kill()
	_ = p.cmd.Wait()
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(text []byte) (int, error) {
	const size = 4 << 10
	*h = append(*h, text[:min(len(text), size-len(*h))]...)
	return len(text), nil
}
