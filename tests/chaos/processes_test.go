//go:build unix

package chaos

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// binaries holds fabric-node and shop, built so that a guard can be turned off.
var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "fabric-chaos"); err != nil {
		panic(err)
	}
	if output, err := exec.Command("go", "build", "-tags", "faults", "-o", binaries, "../../cmd/node", "./shop").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, output))
	}
	code := m.Run()
	_ = os.RemoveAll(binaries)
	os.Exit(code)
}

// process is a command that can be killed and started again.
type process struct {
	world   *world
	name    string
	command []string
	// hear gets each line of the command's output, and is told of each start.
	hear    func(line []byte)
	started func()

	mu    sync.Mutex
	cmd   *exec.Cmd
	stdin io.WriteCloser
	ready chan struct{}
	ended chan struct{}
}

func (p *process) start() {
	cmd := exec.Command(filepath.Join(binaries, p.command[0]), p.command[1:]...)
	cmd.Env = append(os.Environ(), "FABRIC_FAULTS="+p.world.off)
	stdin, err := cmd.StdinPipe() // Every process exits when this closes, should the test be killed.
	p.world.must(err)
	output, err := cmd.StdoutPipe()
	p.world.must(err)
	cmd.Stderr = cmd.Stdout
	p.world.must(cmd.Start())

	ready, ended := make(chan struct{}), make(chan struct{})
	p.mu.Lock()
	p.cmd, p.stdin, p.ready, p.ended = cmd, stdin, ready, ended
	p.mu.Unlock()
	go func() {
		defer close(ended)
		isReady := sync.OnceFunc(func() { close(ready) })
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			if bytes.Contains(lines.Bytes(), []byte(`ready"`)) {
				isReady()
			}
			if p.hear != nil && bytes.HasPrefix(lines.Bytes(), []byte("{")) {
				p.hear(lines.Bytes())
			} else {
				p.world.log.Printf("%s: %s", p.name, lines.Bytes())
			}
		}
		_ = cmd.Wait()
	}()
}

// awaitReady starts the command again if it gives up, as a supervisor would: it
// does so when it finds no NATS server.
func (p *process) awaitReady() {
	for {
		select {
		case <-p.ready:
			if p.started != nil {
				p.started()
			}
			return
		case <-p.ended:
			p.start()
		case <-p.world.ctx.Done():
			return
		}
	}
}

func (p *process) signal(signal syscall.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.cmd.Process.Signal(signal)
}

func (p *process) stop(signal syscall.Signal) {
	p.signal(signal)
	<-p.ended
}

func (p *process) write(line []byte) {
	p.mu.Lock()
	stdin := p.stdin
	p.mu.Unlock()
	_, _ = stdin.Write(append(line, '\n')) // A restarted host is given its runs again.
}

// cable carries one node's connections to the NATS servers, and can be cut.
type cable struct {
	// Whoever holds cut stops every byte, as a partition would.
	cut   sync.RWMutex
	mu    sync.Mutex
	conns []net.Conn
}

func (c *cable) to(w *world, server string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			c.mu.Lock()
			c.conns = append(c.conns, near, far)
			c.mu.Unlock()
			go c.carry(near, far)
			go c.carry(far, near)
		}
	}()
	return listener.Addr().String()
}

func (c *cable) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		size, err := from.Read(buffer)
		if err != nil {
			return
		}
		c.cut.RLock()
		_, _ = to.Write(buffer[:size])
		c.cut.RUnlock()
	}
}

// reset loses whatever the cable holds.
func (c *cable) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
}
