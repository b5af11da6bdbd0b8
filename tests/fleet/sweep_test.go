package fleet

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

var randomPrograms = flag.Int("programs", 2, "how many seeded random programs the crash sweep cuts")

// sweepWidth is how many cuts run at once. Each mostly waits for a lease.
const sweepWidth = 12

type sweptProgram struct {
	name, code string
	status     events.Status
	text       []string
	effects    []string
	// slow makes each step outlast the time that its input waits for a commit.
	slow bool
	// onWaiting decides on the program's calls.
	onWaiting func(context.Context, *instance, host.Result) error
}

func approve(ctx context.Context, h *instance, waiting host.Result) error {
	_, err := h.Approve(ctx, waiting.ID, host.Decision{Calls: waiting.PendingCalls(), By: "approver"})
	return err
}

func deny(ctx context.Context, h *instance, waiting host.Result) error {
	_, err := h.Deny(ctx, waiting.ID, host.Decision{Calls: waiting.PendingCalls(), By: "approver", Reason: "too much"})
	return err
}

func cancel(ctx context.Context, h *instance, waiting host.Result) error {
	_, err := h.Cancel(ctx, waiting.ID, "no longer needed")
	return err
}

var sweptPrograms = []sweptProgram{
	{name: "chain", status: events.StatusOK, text: []string{"paid b"}, effects: []string{"a", "b"}, code: `
		await tools.pay({id: await tools.echo({id: "a"})});
		return tools.pay({id: "b"})`},
	{name: "race", status: events.StatusOK, text: []string{"paid c"}, effects: []string{"a", "b", "c"}, code: `
		const calls = [tools.pay({id: "a"}), tools.pay({id: "b"}), new Promise(r => setTimeout(r, 1, "timer"))];
		// The journal records these arguments, so a replay with another winner, number or date diverges.
		await tools.echo({id: await Promise.race(calls) + Math.random() + Date.now()});
		await Promise.all(calls);
		return tools.pay({id: "c"})`},
	{name: "failure", status: events.StatusError, effects: []string{"a", "b"}, code: `
		print(await tools.decline({id: "a"}).catch(e => e.message));
		await tools.decline({id: "b"})`,
		text: []string{"declined a\nError (runtime): ", `decline({"id":"a"}): failed`, `decline({"id":"b"}): failed`}},
	{name: "unawaited", status: events.StatusOK, text: []string{"sent"}, effects: []string{"a", "b"}, code: `
		tools.pay({id: "a"}).then(() => tools.pay({id: "b"}));
		return "sent"`},
	{name: "ahead", status: events.StatusOK, text: []string{"paid b"}, effects: []string{"a", "b"}, code: `
		await tools.pay({id: await tools.look({id: await tools.look({id: "a"})})});
		const [first] = await Promise.all([tools.look({id: "b"}), tools.look({id: "" + Date.now()})]);
		return tools.pay({id: first})`},
	{name: "slow", status: events.StatusOK, text: []string{"paid b"}, effects: []string{"a", "b"}, slow: true, code: `
		await tools.pay({id: "a"});
		for (let i = 0; i < 1e5; i++); // The node hears from a guest only while it computes.
		return tools.pay({id: "b"})`},
	{name: "approved", status: events.StatusOK, text: []string{"paid a"}, effects: []string{"a"}, onWaiting: approve, code: `
		return tools.refund({id: "a"})`},
	{name: "denied", status: events.StatusOK, text: []string{"refund was denied: too much"}, onWaiting: deny, code: `
		return tools.refund({id: "a"}).catch(e => e.message)`},
	{name: "cancelled", status: events.StatusCancelled, text: []string{"no longer needed", "never started"}, onWaiting: cancel, code: `
		return tools.refund({id: "a"})`},
}

func randomProgram(seed uint64) sweptProgram {
	random := rand.New(rand.NewPCG(seed, 0))
	program := sweptProgram{name: fmt.Sprint("seed-", seed), status: events.StatusOK, text: []string{"done"}}
	var expression func(depth int) string
	expression = func(depth int) string {
		id := fmt.Sprint("e", len(program.effects))
		switch choice := random.IntN(4 + 3*min(depth, 1)); choice {
		case 0:
			return `tools.echo({id: seen.join() + Math.random() + Date.now()})`
		case 1:
			return fmt.Sprintf(`new Promise(r => setTimeout(r, %d, "timer"))`, random.IntN(4))
		case 2, 3:
			program.effects = append(program.effects, id)
			return fmt.Sprintf(`tools.%s({id: %q}).catch(e => e.message)`, []string{"pay", "decline"}[choice-2], id)
		case 4:
			return fmt.Sprintf(`track(%s).then(() => %s)`, expression(depth-1), expression(depth-1))
		default:
			return fmt.Sprintf(`Promise.%s([track(%s), track(%s)])`, []string{"all", "race"}[choice-5], expression(depth-1), expression(depth-1))
		}
	}
	program.code = fmt.Sprintf(`const seen = [], all = [];
		const track = p => (all.push(p), p.then(v => (seen.push(String(v).slice(0, 9)), v)));
		await track(%s); await track(%s);
		while (all.length) await all.pop();
		await tools.echo({id: seen.join()});
		return "done"`, expression(2), expression(1))
	return program
}

// The node dies, or stalls and later goes on, before and after each commit,
// call, announcement and acknowledgement in turn.
func TestCrashSweep(t *testing.T) {
	t.Parallel()
	programs := sweptPrograms
	for seed := range uint64(*randomPrograms) {
		programs = append(programs, randomProgram(seed+1))
	}
	var cuts atomic.Int64
	var group sync.WaitGroup
	slots := make(chan struct{}, sweepWidth)
	for _, program := range programs {
		for name, how := range map[string]verdict{"die-before": dieBefore, "die-after": dieAfter, "stall-before": freezeBefore, "stall-after": freezeAfter} {
			group.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				// The sweep ends at the first place that the run does not reach.
				for place, reached := 1, true; reached; place++ {
					reached = false
					t.Run(fmt.Sprintf("%s/%s-%d", program.name, name, place), func(t *testing.T) {
						if reached = cutOnce(newFleet(t), program, place, how); reached {
							cuts.Add(1)
						}
					})
				}
			})
		}
	}
	group.Wait()
	t.Logf("%d cuts in %d programs", cuts.Load(), len(programs))
}

func cutOnce(f *fleet, program sweptProgram, place int, how verdict) (reached bool) {
	if place == 1 && how >= freezeBefore {
		how = dieAfter // Until the header is acknowledged, only a death makes the host try another node.
	}
	first, h := f.node(engine(watching(func(what string) {
		if program.slow && (what == "start" || what == "result") {
			time.Sleep(110 * time.Millisecond)
		}
	}))), f.host()
	seen := 0
	first.on(func(m message) bool {
		if m.isCommit() || m.isCall() || m.isAnnouncement() || m.isAck() {
			seen++
		}
		return seen == place
	}, how)

	running := f.start(h, "run", program.code, host.OnWaiting(func(ctx context.Context, waiting host.Result) {
		for program.onWaiting(ctx, h, waiting) != nil && ctx.Err() == nil {
			f.t.Log("deciding again")
		}
	}))
	var result host.Result
	select {
	case result = <-running:
	case <-first.cut:
		reached = true
		f.node()
		result = await(f, running)
	}

	if reached && how >= freezeBefore {
		first.thaw()
		f.until("the stalled node lets the run go", func() bool { return first.metric("fabric_runs_live") == 0 })
	}
	f.want(result, program.status, program.text...)
	f.wantEffects(program.effects...)
	if strings.Contains(result.Text, "may have run") {
		f.t.Errorf("the loss of a node left an effect in doubt:\n%s", result.Text)
	}
	if commits := f.history("run").Commits; program.slow && !reached && !slices.ContainsFunc(commits, endsInResult) {
		f.t.Errorf("no result was stored during its step: %s", f.story("run"))
	}
	if place < 4 && !reached {
		f.t.Errorf("the tap saw only %d messages, so the sweep cuts nothing", place-1)
	}
	return reached
}

func endsInResult(commit events.Commit) bool {
	return commit.Events[len(commit.Events)-1].Result != nil
}
