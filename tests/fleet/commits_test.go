package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func tenInTurn(tool string) string {
	return fmt.Sprintf(`for (let i = 0; i < 10; i++) await tools.%s({id: "" + i})`, tool)
}

// A step that a crowded machine holds up costs a further commit, so each program is
// run until it has had its way once.
func TestWhatAProgramCostsInCommits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code        string
		least, most int
	}{
		"no call":                   {`return 1`, 1, 1},
		"ten effects":               {tenInTurn("pay"), 11, 11},
		"ten repeatable calls":      {tenInTurn("echo"), 11, 11},
		"ten reads ahead":           {tenInTurn("look"), 2, 2},
		"ten reads, then one pays":  {tenInTurn("look") + `; await tools.pay({id: "a"})`, 3, 3},
		"a hundred effects at once": {`await Promise.all(Array.from({length: 100}, (_, i) => tools.pay({id: "" + i})))`, 2, 6},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.node(patient)
			h := f.host()
			var counts []int
			defer func() { t.Logf("commits: %v", counts) }()
			f.until(fmt.Sprint("a run takes at most ", c.most), func() bool {
				id := fmt.Sprint("run", len(counts))
				f.want(await(f, f.start(h, id, c.code)), events.StatusOK)
				counts = append(counts, len(f.history(id).Commits))
				return slices.Min(counts) <= c.most
			})
			if slices.Min(counts) < c.least {
				t.Errorf("a call must have left before what led to it was stored: want %d commits", c.least)
			}
		})
	}
}

func TestAResultIsStoredWhileItsStepGoesOn(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(patient)
	h := f.host()
	running := f.start(h, "run", `await tools.pay({id: "a"}); for (;;);`)
	f.until("the result is stored", func() bool {
		record, _ := f.store.Tail(f.ctx, key("run"))
		return record.Tail().Last.Result != nil
	})
	_, err := h.Cancel(f.ctx, "run", "")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, `pay({"id":"a"}): ok`)
}

// keyLog is a hook that notes the key of every call.
type keyLog struct {
	mu    sync.Mutex
	calls []host.Call
}

func (l *keyLog) install(config *host.Config) {
	config.Hooks = append(config.Hooks, func(_ context.Context, call host.Call) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls = append(l.calls, call)
		return nil
	})
}

// The node dies with reads that it never stored. They now give another answer, so the
// program pays under a number that was a read's.
func TestARunMayTakeAnotherPathAfterReadsThatWereLost(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	var log keyLog
	stockLeft := host.Func("stock", "", func(context.Context, struct{}) (bool, error) {
		select {
		case <-first.cut:
			return false, nil
		default:
			return true, nil
		}
	}, host.ReadAhead())
	h := f.host(log.install, func(config *host.Config) {
		config.Tools = append(config.Tools, stockLeft)
		config.OnError = func(err error, _ host.ErrorInfo) { t.Error(err) }
	})
	first.setRule(func(m message) verdict {
		switch {
		case m.isCommit() && m.has(`"result"`):
			return dieBefore
		case m.isCall() && m.has(`"third"`):
			return dieAfter
		}
		return pass
	})
	running := f.start(h, "run", `
		if (await tools.stock({})) return await tools.look({id: "second"}) + await tools.look({id: "third"});
		await tools.pay({id: "a"});
		return tools.look({id: "other"})`)
	await(f, first.cut)
	f.node()
	f.want(await(f, running), events.StatusOK, "other")
	f.wantEffects("a")

	log.mu.Lock()
	defer log.mu.Unlock()
	argsOf := map[string]string{}
	for _, call := range log.calls {
		if args, seen := argsOf[call.Key]; seen && args != string(call.Args) {
			t.Errorf("the key %s was given to %s and to %s", call.Key, args, call.Args)
		}
		argsOf[call.Key] = string(call.Args)
	}
}

func TestAHookCanHoldAReadAheadForApproval(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(func(config *host.Config) {
		config.Hooks = []host.Hook{func(_ context.Context, call host.Call) error {
			if call.Number == 2 {
				return host.RequireApproval("private")
			}
			return nil
		}}
	})
	running := f.start(h, "run", `return await tools.look({id: "a"}) + await tools.look({id: "b"})`)
	f.untilParked("run", events.WaitApproval)
	_, err := h.Approve(f.ctx, "run", host.Decision{Calls: []int{2}, By: "ann"})
	f.must(err)
	f.want(await(f, running), events.StatusOK, "ab")
}

func TestNoCallRevealsTheSeed(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	sent := make(chan string, 1000)
	f.node(tapped(func(m message) verdict {
		if m.isCall() {
			sent <- string(m.body)
		}
		return pass
	}))
	var log keyLog
	h := f.host(log.install)
	for _, id := range []string{"one", "two"} {
		f.want(await(f, f.start(h, id, `await tools.pay({id: "a"}); await tools.echo({id: "b"}); await tools.look({id: "c"})`)), events.StatusOK)
		seed := f.history(id).Ledger.Header.Seed
		for calls := 0; calls < 3 || len(sent) > 0; calls++ {
			if body := await(f, sent); strings.Contains(body, seed[:8]) {
				t.Errorf("the seed is %s, and the host was sent %s", seed, body)
			}
		}
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	keys := map[string]bool{}
	for _, call := range log.calls {
		keys[call.Key] = true
	}
	if len(keys) != 6 {
		t.Errorf("six calls had the keys %v", keys)
	}
}
