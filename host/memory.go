package host

import (
	"context"
	"errors"
	"sync"

	"github.com/fabricfleet/fabric/internal/protocol/hostcalls"
	"github.com/fabricfleet/fabric/internal/support/faults"
)

// signalCauses are what context.Cause gives in a tool that was told to stop.
var signalCauses = map[hostcalls.Cause]error{
	hostcalls.Revoked:  errors.New("the call was revoked"),
	hostcalls.RunEnded: errors.New("the run has ended"),
	hostcalls.Closing:  ErrClosed,
}

// memory gives a hostcalls.Memory its lock and its clock, and turns its signals
// into the ends of contexts.
type memory struct {
	clock func() int64

	mu      sync.Mutex
	calls   *hostcalls.Memory
	cancels map[*hostcalls.Attempt]context.CancelCauseFunc
}

func newMemory(clock func() int64) *memory {
	return &memory{
		clock:   clock,
		calls:   hostcalls.New(hostcalls.Config{MemoryOff: faults.Off(faults.HostMemory)}),
		cancels: map[*hostcalls.Attempt]context.CancelCauseFunc{},
	}
}

// step gives the memory one input, and delivers the signals that follow. The
// context is that of the attempt to check, if there is one.
func (m *memory) step(input func(calls *hostcalls.Memory, now int64) hostcalls.Work) (work hostcalls.Work, ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work = input(m.calls, m.clock())
	for _, signal := range work.Signals {
		m.cancels[signal.Attempt](signalCauses[signal.Cause])
	}
	if work.Check != nil {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(context.Background())
		m.cancels[work.Check] = cancel
	}
	return work, ctx
}

// use is step for an input that gives no work.
func (m *memory) use(input func(calls *hostcalls.Memory)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	input(m.calls)
}

// release ends the context of an attempt for which nothing more is owed.
func (m *memory) release(a *hostcalls.Attempt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cancels[a](nil)
	delete(m.cancels, a)
}

func (m *memory) endRun(id string) {
	m.step(func(calls *hostcalls.Memory, _ int64) hostcalls.Work { return calls.EndRun(id) })
}

func (m *memory) leaveRun(id string) {
	m.step(func(calls *hostcalls.Memory, _ int64) hostcalls.Work { return calls.LeaveRun(id) })
}

func (m *memory) signalAll(effectsToo bool) {
	m.step(func(calls *hostcalls.Memory, _ int64) hostcalls.Work { return calls.SignalAll(effectsToo) })
}

func (m *memory) close() { m.use((*hostcalls.Memory).Close) }

func (m *memory) stats() (stats hostcalls.Stats) {
	m.use(func(calls *hostcalls.Memory) { stats = calls.Stats() })
	return stats
}
