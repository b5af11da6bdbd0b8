package fleet

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/kernel"
)

const paysTwice = `await tools.pay({id: "a"}); return tools.slowPay({id: "b"})`

// orphan leaves a run in its second payment, with its node dead.
func (f *fleet) orphan(id string) <-chan host.Result {
	first := f.node()
	running := f.start(f.host(), id, paysTwice)
	await(f, f.entered)
	first.kill()
	return running
}

// successor starts a node, and waits until it has taken a run over.
func (f *fleet) successor() *node {
	f.t.Helper()
	next := f.node()
	f.until("the run is taken over", func() bool { return next.metric("fabric_runs_resumed_total") > 0 })
	return next
}

// addDeadOwners records owners that died as soon as they had claimed the run.
func (f *fleet) addDeadOwners(count int) {
	for range count {
		f.append("run", events.Event{Resume: &events.Resume{Cause: events.ResumeTakeover}})
	}
}

func (f *fleet) untilSteady(id string) {
	f.until("an owner vouches for the run", func() bool { return strings.HasSuffix(f.story(id), "resume steady") })
}

func TestASuccessorPicksUpTheCallInFlight(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	running := f.orphan("run")
	f.successor()
	close(f.gate)
	f.want(await(f, running), events.StatusOK, "released b")
	f.wantEffects("a", "b")
}

func TestARunWhoseOwnersAllDieAtOnceIsEnded(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	running := f.orphan("run")
	f.addDeadOwners(31)
	f.node()
	f.want(await(f, running), events.StatusInternal, `slowPay({"id":"b"})`)
	if fault := f.history("run").Tail.Last.Outcome.Fault; !strings.Contains(fault, "lost 32 owners") {
		t.Errorf("the fault is %q", fault)
	}
}

func TestAWaitingRunOutlivesAnyNumberOfOwners(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	running := f.orphan("run")
	f.addDeadOwners(30)
	survivor := f.node()
	f.untilSteady("run")
	survivor.kill()
	f.addDeadOwners(30)
	f.node()
	f.untilSteady("run")
	close(f.gate)
	f.want(await(f, running), events.StatusOK, "released b")
	f.wantEffects("a", "b")
}

// With this lease, the wait before the claim is up to seven hours.
func TestASuspectWaitsToBeClaimedUnlessItIsCancelled(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first, h := f.node(endlessLease), f.host()
	running := f.start(h, "run", paysTwice)
	await(f, f.entered)
	first.drain()
	f.addDeadOwners(31)
	second := f.node(endlessLease)
	f.until("the node holds the run", func() bool { return second.metric("fabric_runs_live") == 1 })
	_, err := h.Cancel(f.ctx, "run", "stuck")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, "stuck")
}

func TestADrainedNodeHandsOverWithoutWaitingForTheLease(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node(endlessLease)
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	f.node(endlessLease)
	first.drain()
	close(f.gate)
	f.want(await(f, running), events.StatusOK, "released b")
	f.wantEffects("a", "b")
}

func TestAnIdleOwnerNoticesThatItWasFenced(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	first.freeze()
	f.successor()
	first.thaw()
	f.until("the old owner lets go", func() bool { return first.metric("fabric_runs_fenced_total") == 1 })
	close(f.gate)
	f.want(await(f, running), events.StatusOK, "released b") // So it cancelled nothing.
}

func TestARedeliveryLeavesALiveOwnerAlone(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	var answers atomic.Int32
	first.setRule(func(m message) verdict {
		if string(m.body) == "held" {
			answers.Add(1)
		}
		if string(m.body) == "+WPI" {
			return drop
		}
		return pass
	})
	second := f.node()
	f.until("the owner was asked twice", func() bool { return answers.Load() >= 2 || second.metric("fabric_runs_resumed_total") > 0 })
	close(f.gate)
	f.want(await(f, running), events.StatusOK)
	if answers.Load() < 2 {
		t.Errorf("the run was taken from a live owner: %s", f.story("run"))
	}
}

func TestRandomNumbersDatesAndTimersSurviveATakeover(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(), "run", `
		await new Promise(r => setTimeout(r, 5));
		const mark = [Math.random(), Date.now(), crypto.randomUUID()].join();
		const late = new Promise(r => setTimeout(r, 700));
		await tools.slowPay({id: mark}); await late;
		return mark`)
	mark := await(f, f.entered)
	first.kill()
	f.node()
	close(f.gate)
	f.want(await(f, running), events.StatusOK, mark)
	f.wantEffects(mark)
}

func TestTimeWithoutANodeIsNotCharged(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(timeout(2*time.Second)), "run", paysTwice)
	await(f, f.entered)
	first.kill()
	close(f.gate)
	<-time.After(2200 * time.Millisecond) // The outage is the input here.
	f.node()
	f.want(await(f, running), events.StatusOK)
}

func TestLostMessagesAreSentAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n, h := f.node(), f.host()
	n.on(message.isCall, drop)
	h.on(message.isAnswer, drop)
	f.want(await(f, f.start(h, "run", `return tools.pay({id: "a"})`)), events.StatusOK, "paid a")
	f.wantEffects("a")
}

// otherEngine is the stock runtime under another identity, and may misbehave.
type otherEngine struct {
	name string
	load func(kernel.Program) (kernel.Guest, error)
}

func (e otherEngine) Engine() string { return e.name }

func (e otherEngine) Load(program kernel.Program) (kernel.Guest, error) {
	if e.load != nil {
		return e.load(program)
	}
	return stock().Load(program)
}

func engine(runtime kernel.Runtime) func(*cluster.Config) {
	return func(config *cluster.Config) { config.Runtime = runtime }
}

func TestARunWaitsForANodeWithItsEngine(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	old := f.node()
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	f.node(engine(otherEngine{name: "next"}))
	old.drain()
	f.untilParked("run", events.WaitEngine)
	close(f.gate)
	f.node()
	f.want(await(f, running), events.StatusOK, "released b")
	f.wantEffects("a", "b")
}

func TestNoNodeWithTheEngineRefusesTheRun(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	old := f.node()
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	old.kill()
	f.node(engine(otherEngine{name: "next"}), func(config *cluster.Config) { config.EngineWait = 50 * time.Millisecond })
	f.want(await(f, running), events.StatusRefused, "fabric_exec could not resume after an interruption: ", "engine", `pay({"id":"a"}): ok`, `slowPay({"id":"b"}): unfinished (may have run)`)
}

func TestADivergingReplayMakesNoFurtherCall(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(), "run", paysTwice)
	await(f, f.entered)
	first.kill()
	f.node(engine(otherEngine{name: stock().Engine(), load: func(program kernel.Program) (kernel.Guest, error) {
		program.Code = strings.Replace(program.Code, `"b"`, `"c"`, 1)
		return stock().Load(program)
	}}))
	f.want(await(f, running), events.StatusRefused, `the journal has slowPay({"id":"b"}), but the program called slowPay({"id":"c"})`)
	f.wantEffects("a", "b")
}

// panicky panics when it is given a result, while panics lasts.
type panicky struct {
	kernel.Guest
	panics *atomic.Int32
}

func (p panicky) Step(input kernel.Input, world kernel.World) (kernel.State, error) {
	if input.Call != 0 && p.panics.Add(-1) >= 0 {
		panic("secret " + string(input.Value))
	}
	return p.Guest.Step(input, world)
}

func panicking(times int32) func(*cluster.Config) {
	var panics atomic.Int32
	panics.Store(times)
	return engine(otherEngine{name: stock().Engine(), load: func(program kernel.Program) (kernel.Guest, error) {
		guest, err := stock().Load(program)
		return panicky{guest, &panics}, err
	}})
}

func TestAPanicRestartsTheRunByReplay(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(panicking(4))
	f.want(await(f, f.start(f.host(), "run", `await tools.pay({id: "a"}); return tools.pay({id: "b"})`)), events.StatusOK, "paid b")
	f.wantEffects("a", "b")
	if crashes := f.history("run").Ledger.Crashes; crashes != 4 {
		t.Errorf("the journal records %d crashes, want 4: %s", crashes, f.story("run"))
	}
}

func TestARunThatAlwaysPanicsEndsWithTheInternalError(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(panicking(1000))
	causes := make(chan error, 1)
	h := f.host(func(config *host.Config) { config.OnError = func(err error, _ host.ErrorInfo) { causes <- err } })
	result := await(f, f.start(h, "run", `return tools.pay({id: "a"})`))
	f.want(result, events.StatusInternal, "fabric_exec failed with an internal error. The program may not have run.\n", `pay({"id":"a"}): ok`)
	if cause := await(f, causes).Error(); !strings.Contains(cause, "crashed") || strings.Contains(cause+result.Text, "secret") {
		t.Errorf("the host was told %q", cause)
	}
}
