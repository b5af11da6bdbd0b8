//go:build unix

package tether

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// The watchdog leads the process group and reads a pipe that only this process
// can write. However this process ends, the kernel closes the pipe, and the
// watchdog ends the group. PR_SET_PDEATHSIG would reach no grandchild.
const watchdogScript = `trap '' HUP INT TERM TTIN TTOU; read _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// family is a process group. Its ID cannot be reused until the watchdog is
// reaped, so no signal goes astray.
type family struct {
	watchdog *exec.Cmd
	lifeline io.Closer
	leader   *os.Process

	mu       sync.Mutex
	released bool
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	watchdog.Dir = "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, fmt.Errorf("supervising a child process needs /bin/sh: %s", err.Error())
	}
	f := &family{watchdog: watchdog, lifeline: lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		f.release()
		return nil, err
	}
	f.leader = cmd.Process
	return f, nil
}

func (f *family) terminate() { f.signal(syscall.SIGTERM) }

func (f *family) kill() {
	f.signal(syscall.SIGKILL)
	_ = f.leader.Kill() // In case it has left the group.
}

func (f *family) signal(signal syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.released {
		_ = syscall.Kill(-f.watchdog.Process.Pid, signal) // It fails only if nobody is left.
	}
}

func (f *family) release() {
	f.signal(syscall.SIGKILL)
	f.mu.Lock()
	f.released = true
	f.mu.Unlock()
	_ = f.lifeline.Close()
	_ = f.watchdog.Wait() // It reports the kill.
}
