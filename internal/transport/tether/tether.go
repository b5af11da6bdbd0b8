// Package tether starts child processes that cannot outlive their parent, even
// if it is killed. The same holds for the processes that they start in turn.
package tether

import (
	"os/exec"
	"time"
)

// Child is a running process with its descendants.
type Child struct {
	family *family
	exited chan struct{}
	err    error
}

// Start starts cmd. When its process exits, the descendants are killed.
func Start(cmd *exec.Cmd) (*Child, error) {
	family, err := startFamily(cmd)
	if err != nil {
		return nil, err
	}
	child := &Child{family: family, exited: make(chan struct{})}
	go func() {
		child.err = cmd.Wait()
		family.release()
		close(child.exited)
	}()
	return child, nil
}

// Exited is closed once the process has exited and its descendants are killed.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Wait waits for Exited, and returns what exec.Cmd.Wait did.
func (c *Child) Wait() error {
	<-c.exited
	return c.err
}

// Stop gives the process some patience to exit by itself, then asks it to, and
// kills it after the grace.
func (c *Child) Stop(patience, grace time.Duration) {
	if c.exitsWithin(patience) {
		return
	}
	c.family.terminate()
	if c.exitsWithin(grace) {
		return
	}
	c.family.kill()
	<-c.exited
}

func (c *Child) exitsWithin(d time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(d):
		return false
	}
}
