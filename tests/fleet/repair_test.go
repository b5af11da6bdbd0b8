package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

const (
	withTypo  = `const receipt = await tools.pay({id: "a"}); return recipt + ", " + await tools.pay({id: "b"})`
	corrected = `const receipt = await tools.pay({id: "a"}); return receipt + ", " + await tools.pay({id: "b"})`
)

func offerContinues(config *host.Config) { config.OfferContinues = true }

func moreTools(tools ...host.Tool) func(*host.Config) {
	return func(config *host.Config) { config.Tools = append(config.Tools, tools...) }
}

// turn runs a program of the conversation "c".
func (f *fleet) turn(h *instance, id, continues, code string, again ...string) host.Result {
	return h.Run(f.ctx, host.Program{ID: id, Conversation: "c", Continues: continues, Again: again, Code: code})
}

// wantNothingStored checks a refusal that leaves its ID free.
func (f *fleet) wantNothingStored(h *instance, result host.Result, part string) {
	f.t.Helper()
	if result.Status != events.StatusRefused || !strings.Contains(result.Text, part) {
		f.t.Fatalf("got %s: %s\nwant a refusal with %q", result.Status, result.Text, part)
	}
	if state, err := h.Status(f.ctx, result.ID); !errors.Is(err, host.ErrNotFound) {
		f.t.Fatalf("the refused run %s exists: %+v, %v", result.ID, state, err)
	}
}

func (f *fleet) purgeRun(id string) {
	f.t.Helper()
	f.must(f.store.Purge(f.ctx, key(id)))
}

func TestAChainLosesNothingToASyntaxError(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(offerContinues)
	f.want(f.turn(h, "1", "", withTypo), events.StatusError, `"paid a"`, `continues: "1"`)
	f.want(f.turn(h, "2", "1", corrected+")"), events.StatusError, "Error (syntax)", `continues: "2"`)
	done := f.turn(h, "3", "2", corrected)
	f.want(done, events.StatusOK, "paid a, paid b")
	if again := f.turn(h, "3", "2", corrected); again.Hash != done.Hash {
		t.Errorf("a resent continuation gave %+v", again)
	}
	f.wantEffects("a", "b")

	f.purgeRun("1")
	f.purgeRun("2")
	f.replay("3")
}

func TestOnlyAnEndedRunOfOnesOwnCanBeContinued(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h, neighbour := f.host(offerContinues), f.host(func(config *host.Config) { config.Tenant = "neighbour" })
	const broken = `await tools.echo({id: "secret"}); oops`
	for _, program := range []host.Program{
		{ID: "purged", Conversation: "c"},
		{ID: "conversation", Conversation: "other"},
		{ID: "none"},
		{ID: "scope", Conversation: "c", Scope: map[string]string{"customer": "ann"}},
	} {
		program.Code = broken
		f.want(h.Run(f.ctx, program), events.StatusError)
	}
	if result := f.turn(neighbour, "tenant", "", broken); result.Status != events.StatusError {
		t.Fatal(result)
	}
	f.purgeRun("purged")

	unknown := f.turn(h, "next", "unknown", corrected)
	f.wantNothingStored(h, unknown, "no such run")
	for _, id := range []string{"purged", "conversation", "none", "scope", "tenant", "*", "a.>"} {
		if got, want := f.turn(h, "next", id, corrected).Text, strings.Replace(unknown.Text, "unknown", id, 1); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	h.Submit(f.ctx, host.Program{ID: "running", Conversation: "c", Code: `await tools.wait({id: "w"}); oops`})
	await(f, f.entered)
	f.wantNothingStored(h, f.turn(h, "next", "running", corrected), "has not ended")
	f.wantEffects()
	close(f.gate)
	f.untilEnded("running")
	f.want(f.turn(h, "next", "running", corrected), events.StatusOK)
}

func TestOneOfRacingContinuationsWins(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	f.node()
	hosts := []*instance{f.host(offerContinues), f.host(offerContinues)}
	f.want(f.turn(hosts[0], "first", "", withTypo), events.StatusError)

	results := make([]host.Result, 12)
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() { results[i] = f.turn(hosts[i%2], fmt.Sprint("racer-", i), "first", corrected) })
	}
	racers.Wait()
	var winners []string
	for _, result := range results {
		if result.Status == events.StatusOK {
			winners = append(winners, result.ID)
		}
	}
	if len(winners) != 1 {
		t.Fatalf("the winners are %v: %+v", winners, results)
	}
	claim := fmt.Sprintf("the run %q has continued it", winners[0])
	for _, result := range results {
		if result.ID != winners[0] && (result.Status != events.StatusRefused || !strings.Contains(result.Text, claim)) {
			t.Errorf("a loser got %+v", result)
		}
	}

	// The claim outlives its holder, whose effects nothing would otherwise record.
	f.purgeRun(winners[0])
	f.wantNothingStored(hosts[0], f.turn(hosts[0], "late", "first", corrected), claim)
	if resent := f.turn(hosts[0], winners[0], "first", corrected); resent.Status != events.StatusRefused {
		t.Errorf("the purged successor, resent, gave %+v", resent)
	}
	f.wantEffects("a", "b")
}

func TestAContinuationMakesUpTheSameIDsAndDates(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(offerContinues)
	const pays = `
		const ids = [[crypto.randomUUID(), Math.random(), new Date().toISOString()].join()];
		await tools.pay({id: ids[0]});
		await new Promise(wake => setTimeout(wake, 20));
		ids.push([crypto.randomUUID(), Date.now(), performance.now()].join());
		await tools.pay({id: ids[1]});`
	f.want(f.turn(h, "1", "", pays+"oops"), events.StatusError)
	f.want(f.turn(h, "2", "1", "print(1);\n"+pays+"oops"), events.StatusError, "oops")
	result := f.turn(h, "3", "2", pays+`return ids.join("|")`)
	f.want(result, events.StatusOK)
	ids, _, _ := strings.Cut(result.Text, "\n")
	f.wantEffects(strings.Split(ids, "|")...)
}

func TestAFailedCallIsTriedAgainUnderItsKeyUnlessTheProgramWentOn(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	keys := make(chan string, 10)
	h := f.host(offerContinues, moreTools(host.Func("card", "", func(ctx context.Context, _ input) (string, error) {
		keys <- host.CallFrom(ctx).Key
		return "", errors.New("declined")
	})))
	f.want(f.turn(h, "1", "", `await tools.card({id: "a"})`), events.StatusError)
	f.want(f.turn(h, "2", "1", `await tools.card({id: "a"})`), events.StatusError)
	const fallsBack = `try { await tools.card({id: "other"}) } catch { await tools.pay({id: "bank"}) };`
	f.want(f.turn(h, "3", "2", fallsBack+"oops"), events.StatusError)
	f.want(f.turn(h, "4", "3", fallsBack), events.StatusOK)
	if first, same, changed := await(f, keys), await(f, keys), await(f, keys); first != same || changed == first || len(keys) > 0 {
		t.Errorf("the card got the keys %s, %s, %s and %d more", first, same, changed, len(keys))
	}
	f.wantEffects("bank")
}

func TestAChangedEffectIsStoppedUnlessItsToolIsNamedInAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	var written []string
	h := f.host(offerContinues, moreTools(host.Func("write-file", "", func(_ context.Context, in input) (string, error) {
		written = append(written, in.ID)
		return "", nil
	})))
	const writes = `await tools.pay({id: "a"}); await tools.write_file({id: %q});`
	f.want(f.turn(h, "1", "", fmt.Sprintf(writes, "draft")+"oops"), events.StatusError)
	f.want(f.turn(h, "2", "1", fmt.Sprintf(writes, "final")), events.StatusError, "was not sent", `"draft"`, `"final"`)
	f.want(f.turn(h, "3", "2", fmt.Sprintf(writes, "final"), "tools.write_file"), events.StatusOK)
	if fmt.Sprint(written) != "[draft final]" {
		t.Errorf("written: %v", written)
	}
	f.wantEffects("a")
}

func TestAnEffectWhoseResultCouldNotBeKeptIsNotRepeated(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	runs := 0
	h := f.host(offerContinues, moreTools(host.Tool{Name: "garbled", Run: func(context.Context, host.Call) (host.Output, error) {
		runs++
		return host.Output{JSON: json.RawMessage("{")}, nil
	}}))
	f.want(f.turn(h, "1", "", `await tools.garbled()`), events.StatusError, "garbled ran, but")
	f.want(f.turn(h, "2", "1", `return tools.garbled().catch(e => e.message)`), events.StatusOK, "garbled ran, but")
	if runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestInheritedCallsNeedNoSecondApproval(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(offerContinues)
	const first = `await tools.refund({id: "a"});`
	f.must(approve(f.ctx, h, h.Run(f.ctx, host.Program{ID: "1", Code: first + "oops"}, host.ReturnWhenWaiting())))
	f.untilEnded("1")
	waiting := h.Run(f.ctx, host.Program{ID: "2", Continues: "1", Code: first + `await tools.refund({id: "b"})`}, host.ReturnWhenWaiting())
	if len(waiting.Pending) != 1 || string(waiting.Pending[0].Args) != `{"id":"b"}` {
		t.Fatalf("got %+v", waiting)
	}
	f.wantEffects("a")
}

func TestAnEffectInDoubtIsSettledBeforeItsRunIsContinued(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	const code = `return await tools.slowPay({id: "a"}) + ", " + await tools.pay({id: "b"})`
	lost, h := f.host(offerContinues), f.host(offerContinues)
	lost.Submit(f.ctx, host.Program{ID: "1", Conversation: "c", Code: code})
	await(f, f.entered)
	verdict := host.Verdict{Call: 1, Ran: true, Value: json.RawMessage(`"by hand"`), By: "ann", Reason: "seen"}
	if _, err := h.Settle(f.ctx, "1", verdict); err == nil || !strings.Contains(err.Error(), "has not ended") {
		t.Fatalf("settling a running run: %v", err)
	}
	lost.kill()
	interrupted := f.turn(h, "1", "", code)
	if f.want(interrupted, events.StatusInterrupted, "settled"); fmt.Sprint(interrupted.InDoubt) != "[1]" {
		t.Errorf("in doubt: %v", interrupted.InDoubt)
	}
	f.wantNothingStored(h, f.turn(h, "2", "1", code), "may have run")

	for _, given := range []host.Verdict{verdict, {Call: 1, By: "bob"}} {
		if standing, err := h.Settle(f.ctx, "1", given); err != nil || !standing.Ran || standing.By != "ann" || standing.Reason != "seen" || standing.At == 0 {
			t.Fatalf("after %s's verdict, %+v stands: %v", given.By, standing, err)
		}
	}
	f.want(f.turn(h, "2", "1", code), events.StatusOK, "by hand, paid b")
	f.wantEffects("a", "b")
}

func TestALivingHostOutranksAVerdict(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	h := f.host(offerContinues, moreTools(host.Func("deaf", "", func(context.Context, struct{}) (string, error) {
		f.entered <- ""
		<-f.gate
		return "done late", nil
	})))
	running := f.start(h, "1", `await tools.deaf()`)
	await(f, f.entered)
	_, err := h.Cancel(f.ctx, "1", "")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, "may have run")
	if _, err := h.Settle(f.ctx, "1", host.Verdict{Call: 1, By: "ann"}); err == nil || !strings.Contains(err.Error(), "still running") {
		t.Errorf("while the call runs: %v", err)
	}
	close(f.gate)
	f.until("the call returns", func() bool { return h.Stats().RunningCalls == 0 })
	if _, err := h.Settle(f.ctx, "1", host.Verdict{Call: 1, By: "ann"}); err == nil || !strings.Contains(err.Error(), "done late") {
		t.Errorf("once the call has returned: %v", err)
	}
}

func TestTheGuardStopsAProgramThatIsSentAfresh(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node()
	puts := 0
	h := f.host(func(config *host.Config) { config.Guard = true },
		moreTools(host.Func("put", "", func(context.Context, struct{}) (string, error) { puts++; return "", nil }, host.Idempotent())))
	const put = "await tools.put();"
	f.want(f.turn(h, "1", "", put+withTypo), events.StatusError)
	f.want(f.turn(h, "afresh", "", put+corrected), events.StatusError, `already ran in run "1"`, `continues: "1"`, `again: ["pay"]`)
	if f.wantEffects("a"); puts != 2 {
		t.Errorf("the idempotent tool ran %d times", puts)
	}
	f.want(f.turn(h, "2", "1", put+corrected), events.StatusOK)
	f.wantEffects("a", "b")

	// A chain that has ended well is watched no more, and neither is another conversation's.
	f.want(f.turn(h, "later", "", withTypo), events.StatusError, "recipt")
	f.want(h.Run(f.ctx, host.Program{Conversation: "other", Code: corrected}), events.StatusOK)
	f.want(f.turn(h, "on-purpose", "", corrected, "pay"), events.StatusOK)
	f.wantNothingStored(h, h.Run(f.ctx, host.Program{Code: corrected}), "needs a conversation")
}
