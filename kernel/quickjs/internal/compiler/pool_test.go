package compiler

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var endless = "let a: any = 0, b = 1; const r = " + strings.Repeat("a ? (b) : c => ", 40) + "1"

func newPool(t *testing.T, size int) *Pool {
	pool := NewPool(size)
	t.Cleanup(pool.Close)
	return pool
}

func expectScript(t *testing.T, job *Job, part string) {
	t.Helper()
	if script, err := job.Result(); err != nil || !strings.Contains(script.Text, part) {
		t.Fatalf("got %.200v, %v; want a script with %q", script, err, part)
	}
}

func TestManyJobsShareFewChildren(t *testing.T) {
	pool := newPool(t, 2)
	var jobs []*Job
	for i := range 100 {
		jobs = append(jobs, pool.Start(fmt.Sprintf("const n: number = %d", i), 0))
	}
	for i, job := range jobs {
		expectScript(t, job, fmt.Sprintf("const n = %d;", i))
	}
	if len(pool.idle) > 2 {
		t.Errorf("the pool has %d children", len(pool.idle))
	}
}

func TestEndlessJobsShutNoOtherOut(t *testing.T) {
	pool := newPool(t, 1)
	for range 2 {
		defer pool.Start(endless, 1<<30).Cancel()
	}
	expectScript(t, pool.Start("const n: number = 1", 0), "const n = 1")
	// This one needs more than a first turn.
	expectScript(t, pool.Start(strings.Repeat("n;", 100_000)+"last", 0), "last")
}

func TestAJobOutlivesTheDeathOfAnIdleChild(t *testing.T) {
	pool := newPool(t, 1)
	for range maxFailures + 1 {
		expectScript(t, pool.Start("const n: number = 1", 0), "const n = 1")
		pool.idle[0].kill()
	}
}

func TestOneIdleChildIsKept(t *testing.T) {
	pool := newPool(t, 2)
	for range 2 {
		child, err := startProcess()
		if err != nil {
			t.Fatal(err)
		}
		pool.putIdle(child)
	}
	first, second := pool.idle[0], pool.idle[1]
	pool.expire(first)
	pool.expire(second)
	if first.cmd.ProcessState == nil || second.cmd.ProcessState != nil || len(pool.idle) != 1 {
		t.Errorf("the children are %v and %v, and %d are idle", first.cmd.ProcessState, second.cmd.ProcessState, len(pool.idle))
	}
}

// BenchmarkCompile also reports the child's processor time, which a busy machine changes less.
func BenchmarkCompile(b *testing.B) {
	for name, fresh := range map[string]bool{"in a new child": true, "in an idle child": false} {
		b.Run(name, func(b *testing.B) {
			pool := NewPool(1)
			var spent time.Duration
			endChild := func() {
				if child := pool.takeIdle(); child != nil {
					child.end()
					spent += child.cmd.ProcessState.UserTime() + child.cmd.ProcessState.SystemTime()
				}
			}
			for b.Loop() {
				if _, err := pool.Start("const n: number = 1; return n", 0).Result(); err != nil {
					b.Fatal(err)
				}
				if fresh {
					endChild()
				}
			}
			endChild()
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N), "child-ns/op")
		})
	}
}
