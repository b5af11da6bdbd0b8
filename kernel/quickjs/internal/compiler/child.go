// Package compiler runs source.Compile in child processes, where it can be stopped.
// A few hundred bytes can keep esbuild busy for years or make it fill the memory,
// and Go has no way to stop a goroutine.
//
// A child is the running executable, started again with an argument that this
// package's init answers. So any program that links the engine has its compiler.
package compiler

import (
	"bufio"
	"encoding/gob"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

var childArgs = []string{"fabric-compiler", "--serve-parent"}

// greeting ends whatever other packages printed as they were initialised.
const greeting = "fabric-compiler " + source.Version + " " + source.ESBuildVersion + "\n"

const (
	reportEvery = 5 * time.Millisecond
	// maxStackBytes has room for the deepest nesting that source.Compile lets through.
	maxStackBytes = 128 << 20

	// A pass of esbuild may allocate the run's heap limit, or minBudgetBytes if that
	// is more, and on top of that what ordinary code of its size needs.
	minBudgetBytes = 32 << 20
	bytesPerToken  = 512
	bytesPerByte   = 32
)

type request struct {
	Code      string
	HeapLimit int64
}

// reply is a compilation's outcome, or a sign of life if none of the last three is set.
type reply struct {
	// Bytes is the memory that the compilation occupies.
	Bytes       int64
	Script      *source.Script
	SyntaxError *source.SyntaxError
	OutOfMemory bool
}

func init() {
	if slices.Equal(os.Args, childArgs) {
		go serve() // The goroutine that runs init is tied to a thread, which makes it slow to wake.
		select {}
	}
}

// child is the state of a child process.
type child struct {
	// mu guards all below, and keeps replies apart.
	mu      sync.Mutex
	out     *bufio.Writer
	replies *gob.Encoder
	// budget is zero between compilations.
	budget int64
	// passBegan is how much the process had allocated when the present pass began.
	passBegan int64
	watchdog  *time.Timer
}

// serve compiles until the parent is gone, which shows as a failed read or write.
func serve() {
	debug.SetMaxStack(maxStackBytes)
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Linux should kill this before the node.
	c := &child{out: bufio.NewWriter(os.Stdout)}
	c.replies = gob.NewEncoder(c.out)
	c.watchdog = time.AfterFunc(time.Hour, c.watch)
	_, _ = c.out.WriteString(greeting)
	if c.out.Flush() != nil {
		os.Exit(0)
	}
	for requests := gob.NewDecoder(os.Stdin); ; {
		var asked request
		if requests.Decode(&asked) != nil {
			os.Exit(0)
		}
		c.compile(asked)
	}
}

func (c *child) compile(asked request) {
	budget := min(max(asked.HeapLimit, minBudgetBytes), 1<<40) + int64(bytesPerToken*source.CountTokens(asked.Code)+bytesPerByte*len(asked.Code))
	c.mu.Lock()
	c.budget, c.passBegan = budget, allocated()
	c.watchdog.Reset(reportEvery)
	c.mu.Unlock()

	script, err := source.Compile(asked.Code, c.endPass)
	c.endPass()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.budget = 0
	c.watchdog.Stop()
	c.send(reply{Bytes: occupied(), Script: script, SyntaxError: err})
}

// endPass judges a pass by all that it allocated, freed or not. Unlike the size
// of the heap, that does not depend on when the collector ran, so a replay agrees.
func (c *child) endPass() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := allocated()
	if now-c.passBegan > c.budget {
		c.giveUp()
	}
	c.passBegan = now
}

// watch stops a pass early only if endPass would refuse it too. One that merely
// makes garbage harms nobody's memory, and is left to the run's deadline.
func (c *child) watch() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.budget == 0 {
		return
	}
	bytes := occupied()
	if bytes > c.budget && allocated()-c.passBegan > c.budget {
		c.giveUp()
	}
	c.send(reply{Bytes: bytes})
	c.watchdog.Reset(reportEvery)
}

func (c *child) giveUp() {
	c.send(reply{OutOfMemory: true})
	os.Exit(0)
}

func (c *child) send(r reply) {
	if c.replies.Encode(r) != nil || c.out.Flush() != nil {
		os.Exit(0)
	}
}

// allocated is exact, as the runtime's cheaper metrics are not.
func allocated() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.TotalAlloc)
}

func occupied() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}
