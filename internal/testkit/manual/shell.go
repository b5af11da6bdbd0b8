//go:build unix

package manual

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// Shell prepares a script that stops at its first failure. The shell leads a
// group of its own, so that Cancel ends its background jobs too.
func Shell(ctx context.Context, shell, script, dir string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, shell, "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
