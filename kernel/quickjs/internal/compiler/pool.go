package compiler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/source"
)

const (
	// maxFailures is how many new children may die under one job before it gives up.
	maxFailures = 5
	// maxKeptBytes is the size past which a child is ended after its job, to give the memory back.
	maxKeptBytes = 24 << 20
	maxIdle      = time.Minute
)

// ErrOutOfMemory is the outcome of a program that takes too much memory to compile.
var ErrOutOfMemory = errors.New("compiling takes too much memory")

// Pool compiles programs in a bounded number of children, which it starts as
// they are needed. It is safe for concurrent use.
type Pool struct {
	seats seats
	jobs  sync.WaitGroup

	mu sync.Mutex
	// idle has the child that was used last at its end.
	idle []*process
}

// NewPool returns a pool that has at most size children.
func NewPool(size int) *Pool { return &Pool{seats: seats{size: size}} }

// Job is the compilation of one program.
type Job struct {
	done   chan struct{}
	cancel context.CancelFunc
	bytes  atomic.Int64
	script *source.Script
	err    error
}

// Start begins to compile a program for a run with the given heap limit.
func (p *Pool) Start(code string, heapLimit int64) *Job {
	ctx, cancel := context.WithCancel(context.Background())
	job := &Job{done: make(chan struct{}), cancel: cancel}
	p.jobs.Go(func() {
		defer close(job.done)
		job.script, job.err = p.run(ctx, request{code, heapLimit}, job.bytes.Store)
	})
	return job
}

// Done is closed once the job has its result.
func (j *Job) Done() <-chan struct{} { return j.done }

// Result waits for the script. The error is the program's own if it is a
// *source.SyntaxError or ErrOutOfMemory.
func (j *Job) Result() (*source.Script, error) {
	<-j.done
	return j.script, j.err
}

// Bytes is the memory that the job occupies in its child.
func (j *Job) Bytes() int64 { return j.bytes.Load() }

// Cancel stops the job, if it is not done.
func (j *Job) Cancel() { j.cancel() }

func (p *Pool) run(ctx context.Context, asked request, occupies func(int64)) (*source.Script, error) {
	var longest time.Duration
	for failures := 0; ; {
		seat, err := p.seats.take(ctx, longest)
		if err != nil {
			return nil, err
		}
		child := p.takeIdle()
		script, err := p.attempt(seat.ctx, child, asked, func(bytes int64) {
			p.seats.noteWork(seat)
			occupies(bytes)
		})
		occupies(0)
		evicted := seat.ctx.Err() != nil
		held := p.seats.leave(seat)
		_, wrong := errors.AsType[*source.SyntaxError](err)
		switch {
		case err == nil, wrong, errors.Is(err, ErrOutOfMemory):
			return script, err
		case evicted:
			longest = held
		case child == nil: // An idle child may have died long ago, which says nothing about this job.
			if failures++; failures == maxFailures {
				return nil, fmt.Errorf("cannot compile in a child process: %w", err)
			}
		}
	}
}

// attempt compiles in the given child, or in a new one if that is nil.
func (p *Pool) attempt(ctx context.Context, child *process, asked request, occupies func(int64)) (_ *source.Script, err error) {
	if child == nil {
		if child, err = startProcess(); err != nil {
			return nil, err
		}
	}
	outcome, err := child.compile(ctx, asked, occupies)
	switch {
	case err != nil:
		return nil, err
	case outcome.OutOfMemory:
		child.end()
		return nil, ErrOutOfMemory
	case outcome.Bytes > maxKeptBytes:
		child.end()
	default:
		p.putIdle(child)
	}
	if outcome.SyntaxError != nil {
		return nil, outcome.SyntaxError
	}
	return outcome.Script, nil
}

func (p *Pool) takeIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	child := p.idle[len(p.idle)-1]
	p.idle = slices.Delete(p.idle, len(p.idle)-1, len(p.idle))
	child.expiry.Stop()
	return child
}

func (p *Pool) putIdle(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, child)
	child.expiry = time.AfterFunc(maxIdle, func() { p.expire(child) })
}

// expire ends an idle child, unless it is the last: the next program should not wait for a start.
func (p *Pool) expire(child *process) {
	p.mu.Lock()
	at := slices.Index(p.idle, child)
	spare := at >= 0 && len(p.idle) > 1
	if spare {
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	p.mu.Unlock()
	if spare {
		child.end()
	}
}

// Close ends the children. Every job must be done or cancelled.
func (p *Pool) Close() {
	p.jobs.Wait()
	for child := p.takeIdle(); child != nil; child = p.takeIdle() {
		child.end()
	}
}
