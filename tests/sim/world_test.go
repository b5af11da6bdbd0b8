package sim

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

const (
	tenant = "t"
	ms     = time.Millisecond
	// epochMS is the true wall clock at the start.
	epochMS = 1_800_000_000_000
)

// safeguards can be switched off, to show that the checks notice.
type safeguards struct {
	noFencing, noHostMemory, noStartBy, noFaultBound, earlyCalls bool
	manySuccessors, noTallyFence                                 bool
}

// world is everything, with true time.
type world struct {
	now    time.Duration
	agenda agenda
	order  int
	random *rand.Rand
	// scripted makes every delay fixed, and every choice the first.
	scripted bool
	// policy is that of a script's next run.
	policy events.Policy
	off    safeguards

	store *store
	nodes []*node
	hosts []*host
	runs  []*submission
	// loss is how often the network drops, repeats or holds up a message.
	loss float64
	// names counts the processes that have had each name.
	names map[string]int

	inboxes map[string]inbox
	effects map[string]*effect
	spent   spending
	// hostsFailed is set once an effect may rightly be in doubt.
	hostsFailed bool
	// hasKiller is set if a program kills its nodes, and so may take others with it.
	hasKiller bool
	// clocksStepped is set once a wall clock has been wrong.
	clocksStepped bool
	faults        int

	tracing bool
	trace   []string
	failure string
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), names: map[string]int{}, effects: map[string]*effect{}, inboxes: map[string]inbox{}}
	w.store = &store{w: w, journals: map[stored.Key]*journal{}, messages: map[string]*message{}, tallies: map[string][]caps.Record{}}
	return w
}

type appointment struct {
	at    time.Duration
	order int
	do    func()
}

type agenda []appointment

func (a agenda) Len() int { return len(a) }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(any)     { panic("use world.after") }
func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}

func (w *world) after(delay time.Duration, do func()) {
	w.order++
	w.agenda = append(w.agenda, appointment{w.now + max(delay, 0), w.order, do})
	heap.Fix(&w.agenda, len(w.agenda)-1)
}

// runUntil stops at a time, at a failure, or once done holds.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	for w.failure == "" && len(w.agenda) > 0 && w.agenda[0].at <= limit {
		next := w.agenda[0]
		heap.Pop(&w.agenda)
		w.now = next.at
		if next.do(); done != nil && done() {
			return true
		}
	}
	if w.failure == "" {
		w.now = limit
	}
	return false
}

func (w *world) logf(format string, args ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%7.3f ", w.now.Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *world) failf(format string, args ...any) {
	if w.failure == "" {
		w.failure = fmt.Sprintf(format, args...)
		w.logf("FAILED: %s", w.failure)
	}
}

func (w *world) chance(p float64) bool { return !w.scripted && p > 0 && w.random.Float64() < p }

func (w *world) between(low, high time.Duration) time.Duration {
	if w.scripted {
		return low
	}
	return low + time.Duration(w.random.Int64N(int64(high-low)+1))
}

func pick[T any](w *world, all []T, fits func(T) bool) (chosen T, found bool) {
	count := 0
	for _, each := range all {
		if !fits(each) {
			continue
		}
		if count++; count == 1 || !w.scripted && w.random.IntN(count) == 0 {
			chosen = each
		}
	}
	return chosen, count > 0
}

// process is a node or a host. It can be killed, paused or cut off.
type process struct {
	w *world
	// name is its role's, with a suffix from the second process on.
	name, role            string
	dead                  bool
	born                  time.Duration
	pausedUntil, cutUntil time.Duration
	reconnects            uint64
	// drift is how much faster than true time its monotonic clock runs.
	drift float64
}

func (w *world) newProcess(role string) process {
	p := process{w: w, name: role, role: role, born: w.now}
	if w.names[role]++; w.names[role] > 1 {
		p.name = fmt.Sprint(role, "-", w.names[role])
	}
	if !w.scripted {
		p.drift = (w.random.Float64() - 0.5) / 1000
	}
	return p
}

func (p *process) monotonic() time.Duration {
	age := p.w.now - p.born
	return age + time.Duration(float64(age)*p.drift)
}

// after has the process do something, unless it dies first.
func (p *process) after(delay time.Duration, do func()) {
	p.w.after(delay, func() {
		switch {
		case p.dead:
		case p.w.now < p.pausedUntil:
			p.after(p.pausedUntil-p.w.now, do)
		default:
			do()
		}
	})
}

func (p *process) every(period time.Duration, do func()) {
	p.after(period, func() {
		do()
		p.every(period, do)
	})
}

func (p *process) connected() bool { return !p.dead && p.w.now >= p.cutUntil }

func (p *process) cutOff(span time.Duration) {
	p.w.logf("%s is cut off for %s", p.name, span)
	p.cutUntil = max(p.cutUntil, p.w.now+span)
	p.w.after(span, func() { p.reconnects++ })
}

// send carries a message. A nil end is NATS itself, or a client that never fails. What
// a process sends while it is cut off may wait in its buffer, and arrive very late.
func (w *world) send(from, to *process, deliver func()) {
	delay := w.between(ms/2, 2*ms)
	if from != nil && !from.connected() {
		if !w.chance(0.5) {
			return
		}
		delay += from.cutUntil - w.now
	}
	if w.chance(min(3*w.loss, 0.7)) {
		switch w.random.IntN(3) {
		case 0:
			return
		case 1:
			delay += w.between(0, 8*time.Second)
		default:
			w.arrive(delay+w.between(0, 15*time.Second), to, deliver)
		}
	}
	w.arrive(delay, to, deliver)
}

func (w *world) arrive(delay time.Duration, to *process, deliver func()) {
	w.after(delay, func() {
		switch {
		case to == nil:
			deliver()
		case !to.connected():
		case w.now < to.pausedUntil:
			to.after(0, deliver)
		default:
			deliver()
		}
	})
}

func (w *world) printTrace() string { return strings.Join(w.trace, "\n") + "\n" }
