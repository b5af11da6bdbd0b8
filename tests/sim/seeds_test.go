package sim

import (
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

var (
	seeds     = flag.Uint64("seeds", 2000, "how many seeds to try")
	firstSeed = flag.Uint64("first", 1, "the first of them")
	oneSeed   = flag.Uint64("seed", 0, "try only this seed, and print its trace")
)

const (
	runsPerSeed = 12
	// Runs start and faults strike during the storm.
	storm = 20 * time.Second
)

// simulate plays one seed to its end.
func simulate(seed uint64, off safeguards, tracing bool) (w *world) {
	w = newWorld(seed)
	w.off, w.tracing = off, tracing
	defer func() {
		if reason := recover(); reason != nil {
			stack := make([]byte, 4096)
			w.failf("panic: %v\n%s", reason, stack[:runtime.Stack(stack, false)])
		}
	}()

	// In some fleets an upgrade is under way: a node that restarts has the new engine.
	engine := newEngine
	if w.chance(0.2) {
		engine = oldEngine
	}
	for _, role := range []string{"a", "b", "c"}[:1+w.random.IntN(3)] {
		w.startNode(role, engine)
	}
	w.startHost("solo", "")
	w.startHost("left", "pool")
	w.startHost("right", "pool")
	for i := range runsPerSeed {
		w.after(w.between(0, storm), func() { w.startRun(fmt.Sprint("r", i)) })
	}
	// Each seed has its own few kinds of fault, so that rare combinations are common in some.
	var kinds []func(*world)
	for _, kind := range faultKinds {
		if w.chance(0.4) || off != (safeguards{}) {
			kinds = append(kinds, kind)
		}
	}
	for range len(kinds) * (1 + w.random.IntN(4)) {
		w.after(w.between(0, storm), func() {
			w.faults++
			kinds[w.random.IntN(len(kinds))](w)
		})
	}
	w.after(storm+10*time.Second, func() { // The upgrade ends.
		for _, n := range slices.Clone(w.nodes) {
			if n.config.Engine == oldEngine {
				n.drain()
				w.startNode(n.role, newEngine)
			}
		}
	})
	w.runUntil(storm+15*time.Second, nil)
	w.finish()
	return w
}

func (w *world) startRun(id string) {
	h, found := pick(w, w.hosts, func(h *host) bool { return !h.closing })
	if !found {
		return
	}
	s := &submission{id: id, conversation: fmt.Sprint("c", w.random.IntN(3)), host: h}
	if w.chance(0.3) {
		s.policy.MaxWaitMS = time.Hour.Milliseconds()
	}
	if s.conversation == "c0" {
		s.policy.Caps = simulatedCaps
	}
	s.code = w.program(id, s.policy.MaxWaitMS > 0)
	w.launch(s)
}

// launch submits a run, which may then be cancelled, purged or sent events.
func (w *world) launch(s *submission) {
	w.runs = append(w.runs, s)
	w.logf("%s submits %s: %s", s.host.name, s.id, s.code)
	s.host.after(0, func() { s.host.submit(s) })
	for range strings.Count(s.code, "wait:") {
		if w.chance(0.7) {
			w.after(w.between(0, 20*time.Second), func() { w.sendMessage(s, "parcel") })
		}
	}
	if w.chance(0.12) {
		w.after(w.between(0, 4*time.Second), func() { w.cancel(s) })
	}
	if w.chance(0.04) {
		w.after(w.between(0, 4*time.Second), func() { w.purge(s) })
	}
}

var (
	commonWords = strings.Fields("pay pay pay slowPay safePay safePay refund refund decline denied read read peek peek peek timer:5 timer:1500 slow:150 grow:50 late:50")
	waitWords   = strings.Fields("sleep:500 sleep:5000 sleep:30000 wait:parcel wait:parcel")
	rareWords   = strings.Fields("lose throw throw throw throw spin crash poison timer:30000 grow:100")
)

func (w *world) program(run string, waits bool) string {
	var words []string
	for stage := range 1 + w.random.IntN(4) {
		if stage > 0 {
			words = append(words, "|")
		}
		if w.chance(0.25) {
			words = append(words, "race")
		}
		for range 1 + w.random.IntN(3) {
			word := commonWords[w.random.IntN(len(commonWords))]
			if waits && w.chance(0.3) {
				word = waitWords[w.random.IntN(len(waitWords))]
			}
			if w.chance(0.05) {
				word = rareWords[w.random.IntN(len(rareWords))]
			}
			if w.chance(0.0005) {
				word, w.hasKiller = "kill", true
			}
			if _, isTool := catalog.Tool(word); isTool {
				word = fmt.Sprint(word, ":", run, ".", len(words))
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func (w *world) span() time.Duration { return w.between(100*ms, 9*time.Second).Round(ms) }

func onNode(strike func(*world, *node)) func(*world) {
	return func(w *world) {
		if n, found := pick(w, w.nodes, func(*node) bool { return true }); found {
			strike(w, n)
		}
	}
}

func onHost(strike func(*world, *host)) func(*world) {
	return func(w *world) {
		if h, found := pick(w, w.hosts, func(h *host) bool { return !h.closing }); found {
			w.hostsFailed = true
			strike(w, h)
		}
	}
}

// replaceHost starts the next process, which mostly takes up its predecessor's runs.
func (w *world) replaceHost(old *host) {
	w.after(w.span(), func() {
		h := w.startHost(old.role, old.pool)
		for _, s := range w.runs {
			if s.host == old && old.serving[s.id] && !w.chance(0.2) {
				h.submit(s)
			}
		}
	})
}

var faultKinds = []func(*world){
	onNode(func(w *world, n *node) {
		n.kill()
		w.after(w.span(), func() { w.startNode(n.role, newEngine) })
	}),
	onNode(func(w *world, n *node) {
		n.drain()
		w.after(w.span(), func() { w.startNode(n.role, newEngine) })
	}),
	onNode(func(w *world, n *node) { n.pause(w.span()) }),
	onNode(func(w *world, n *node) { n.cutOff(w.span()) }),
	onNode(func(w *world, n *node) {
		n.skewMS = w.between(-time.Minute, time.Minute).Milliseconds()
		w.clocksStepped = true
		w.logf("the wall clock of %s is %d ms off", n.name, n.skewMS)
		w.after(w.span(), func() { n.skewMS = 0 })
	}),
	onHost(func(w *world, h *host) {
		h.kill()
		w.replaceHost(h)
	}),
	onHost(func(w *world, h *host) {
		h.close()
		w.replaceHost(h)
	}),
	onHost(func(w *world, h *host) { h.pause(w.span()) }),
	onHost(func(w *world, h *host) { h.cutOff(w.span()) }),
	func(w *world) {
		w.store.downUntil = max(w.store.downUntil, w.now+w.span())
		w.store.staleUntil = w.store.downUntil + 2*time.Second
		w.logf("the store elects a leader for %s", w.store.downUntil-w.now)
	},
	func(w *world) { w.fillStore(w.span()) },
	func(w *world) {
		w.logf("the network is lossy")
		w.loss, w.hostsFailed = 0.05+0.3*w.random.Float64(), true // A host that cannot be heard is as good as dead.
		w.after(w.span(), func() { w.loss = 0 })
	},
}

func TestSeeds(t *testing.T) {
	if *oneSeed != 0 {
		w := simulate(*oneSeed, safeguards{}, true)
		if fmt.Print(w.printTrace()); w.failure != "" {
			t.Fatal(w.failure)
		}
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // The heap is tiny, and collecting it would take a quarter of the time.
	var (
		next, failures        atomic.Uint64
		workers               sync.WaitGroup
		mu                    sync.Mutex
		runs, effects, faults int
		seen                  = map[string]int{}
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for tried := next.Add(1); tried <= *seeds && failures.Load() < 10; tried = next.Add(1) {
				seed := *firstSeed + tried - 1
				w := simulate(seed, safeguards{}, false)
				if w.failure != "" {
					failures.Add(1)
					t.Errorf("seed %d: %s\nSee its trace with: go test ./tests/sim -run TestSeeds -seed %d", seed, w.failure, seed)
				}
				mu.Lock()
				runs, effects, faults = runs+len(w.store.journals), effects+len(w.effects), faults+w.faults
				w.tally(seen)
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("%d seeds: %d runs, %d effects, %d faults; %v", *seeds, runs, effects, faults, seen)
	for _, kind := range eventTypes() {
		if seen[kind] == 0 && *seeds >= 1000 && !t.Failed() {
			t.Errorf("no seed stored an event of the type %s", kind)
		}
	}
}

func eventTypes() (types []string) {
	for field := range reflect.TypeFor[events.Event]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Type.Kind() == reflect.Pointer {
			types = append(types, key)
		}
	}
	return types
}

func (w *world) tally(seen map[string]int) {
	for _, j := range w.store.journals {
		for _, commit := range j.commits {
			for _, event := range commit.Events {
				if seen[event.Type()]++; event.Outcome != nil {
					seen["outcome "+string(event.Outcome.Status)]++
				}
			}
		}
	}
}

func TestASeedGivesTheSameTraceTwice(t *testing.T) {
	for seed := range uint64(50) {
		if first, second := simulate(seed, safeguards{}, true), simulate(seed, safeguards{}, true); len(first.trace) < runsPerSeed || !slices.Equal(first.trace, second.trace) {
			t.Fatalf("seed %d gave\n%s\nand then\n%s", seed, first.printTrace(), second.printTrace())
		}
	}
}

func TestEachSafeguardIsNeeded(t *testing.T) {
	for name, c := range map[string]struct {
		off  safeguards
		want string
	}{
		"fencing":             {safeguards{noFencing: true}, "effect r"},
		"the host's memory":   {safeguards{noHostMemory: true}, "ran twice"},
		"the start-by time":   {safeguards{noStartBy: true}, "effect r"},
		"the bound on faults": {safeguards{noFaultBound: true}, "does not end"},
		"the one successor":   {safeguards{manySuccessors: true}, "ran twice"},
		"the tally's fence":   {safeguards{noTallyFence: true}, "passes a cap"},
		"storing first":       {safeguards{earlyCalls: true}, "before what led to it was stored"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3000) {
				if failure := simulate(seed, c.off, false).failure; strings.Contains(failure, c.want) {
					t.Logf("seed %d: %s", seed, failure)
					return
				}
			}
			t.Errorf("no seed failed with %q", c.want)
		})
	}
}
