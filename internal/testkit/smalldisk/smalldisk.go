// Package smalldisk gives a test a real file system that it can fill, without root.
package smalldisk

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Disk is the path of a tmpfs.
type Disk string

// Mount skips the test where the system gives no mount namespace. A process holds
// the namespace until the test ends, and others reach the disk through its root.
func Mount(t testing.TB, bytes int) Disk {
	t.Helper()
	dir := t.TempDir()
	holder := exec.Command("unshare", "--map-root-user", "--mount",
		"sh", "-ec", `mount -t tmpfs -o size=$1 small "$0"; echo mounted; exec cat`, dir, fmt.Sprint(bytes))
	stdin, inErr := holder.StdinPipe()
	stdout, outErr := holder.StdoutPipe()
	holder.Stderr = holder.Stdout
	if err := errors.Join(inErr, outErr, holder.Start()); err != nil {
		t.Skipf("cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = holder.Wait()
	})
	if said, _ := bufio.NewReader(stdout).ReadString('\n'); said != "mounted\n" {
		t.Skipf("cannot mount a small disk: %s", said)
	}
	return Disk(fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir))
}

func (d Disk) hog() string { return filepath.Join(string(d), "hog") }

// Fill takes all the room that is left, as another program might.
func (d Disk) Fill() error {
	hog, err := os.OpenFile(d.hog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = hog.Write(chunk)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return hog.Close()
	}
	return err
}

// Free undoes Fill.
func (d Disk) Free() error { return os.Remove(d.hog()) }
