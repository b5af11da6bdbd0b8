//go:build unix

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/fabricfleet/fabric/host"
)

// run is one program of the load, and what its host has said of it.
type run struct {
	ID, Code string
	host     int
	// cents is what its three payments add up to.
	cents int
	// refunds is set if it ends with a call that needs approval.
	refunds bool
	// recovers is set if its payments have a recovery function.
	recovers bool

	acknowledged, cancelled bool
	result                  *host.Result
}

// load keeps a number of runs under way.
type load struct {
	world *world
	room  chan struct{}
	idle  chan idleHost

	mu     sync.Mutex
	random *rand.Rand
	runs   map[string]*run
}

type idleHost struct {
	Stats      host.Stats
	Goroutines int
}

func newLoad(w *world) *load {
	return &load{world: w, room: make(chan struct{}, *width), idle: make(chan idleHost, 1), random: rand.New(rand.NewPCG(*seed, 1)), runs: map[string]*run{}}
}

func (l *load) newRun() *run {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &run{ID: fmt.Sprint("run", len(l.runs)), host: l.random.IntN(2), refunds: l.random.IntN(10) == 0, recovers: l.random.IntN(2) == 0}
	tool := "pay"
	if r.recovers {
		tool = "payRecoverably"
	}
	a, b, ms := l.random.IntN(1000), l.random.IntN(1000), func() int { return l.random.IntN(250) }
	r.cents = a + b + (a + b)
	// The random number and the race's winner become arguments, so a replay that
	// differs in either diverges.
	r.Code = fmt.Sprintf(`
		const pay = (step: string, cents: number, ms: number) => tools.%s({id: %q + "/" + step, cents, ms});
		const both = [pay("a", %d, %d), pay("b", %d, %d)];
		const first = await Promise.race([...both, new Promise(r => setTimeout(r, %d, -1))]);
		await tools.price({id: "" + Math.random() + Date.now(), cents: first, ms: 0});
		const [a, b] = await Promise.all(both);
		const total = a + b + await pay("c", a + b, %d);`, tool, r.ID, a, ms(), b, ms(), ms(), ms())
	if r.refunds {
		r.Code += fmt.Sprintf("\nawait tools.refund({id: %q, cents: 0, ms: 0}).catch(() => {});", r.ID+"/refund")
	}
	r.Code += "\nreturn total;"
	l.runs[r.ID] = r
	return r
}

// feed starts runs until enough returns true, and then waits for them to end.
func (l *load) feed(enough func(runs int) bool) (ended bool) {
	take := func() bool {
		select {
		case l.room <- struct{}{}:
			return true
		case <-l.world.ctx.Done():
			return false
		}
	}
	for runs := 0; !enough(runs) && take(); runs++ {
		l.submit(l.newRun())
	}
	for range cap(l.room) {
		take()
	}
	return l.world.ctx.Err() == nil
}

func (l *load) submit(r *run) {
	line, _ := json.Marshal(r)
	l.world.hosts[r.host].write(line)
}

// resubmit does what a restarted host does: it submits its unfinished runs again.
func (l *load) resubmit(host int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.runs {
		if r.host == host && r.result == nil {
			go l.submit(r)
		}
	}
}

func (l *load) hear(line []byte) {
	var report struct {
		Acknowledged   string
		Waiting, Ended *host.Result
		Idle           *idleHost
	}
	if json.Unmarshal(line, &report) != nil {
		return // Cut short by a kill.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case report.Acknowledged != "":
		l.runs[report.Acknowledged].acknowledged = true
	case report.Waiting != nil:
		l.race(l.runs[report.Waiting.ID], *report.Waiting)
	case report.Idle != nil:
		l.idle <- *report.Idle
	case report.Ended == nil:
	case report.Ended.Hash == "":
		// No node acknowledged it in time, or the store was full. That promises nothing, and may be retried.
		r := l.runs[report.Ended.ID]
		time.AfterFunc(100*time.Millisecond, func() { l.submit(r) })
	case l.runs[report.Ended.ID].result == nil:
		l.runs[report.Ended.ID].result = report.Ended
		<-l.room
	}
}

// race sets an approval, a denial and sometimes a cancel against one another and
// against the request's expiry.
func (l *load) race(r *run, waiting host.Result) {
	ctx, approver := l.world.ctx, l.world.approver
	decision := host.Decision{Calls: waiting.PendingCalls(), By: "approver"}
	at := []time.Duration{0, 0, approvalWait - 20*time.Millisecond}[l.random.IntN(3)]
	soon := func(do func()) { time.AfterFunc(at+time.Duration(l.random.IntN(20))*time.Millisecond, do) }
	soon(func() { _, _ = approver.Approve(ctx, r.ID, decision) })
	soon(func() { _, _ = approver.Deny(ctx, r.ID, decision) })
	if l.random.IntN(4) == 0 {
		r.cancelled = true
		soon(func() { _, _ = approver.Cancel(ctx, r.ID, "") })
	}
}
