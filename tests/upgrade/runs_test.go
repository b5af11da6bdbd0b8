//go:build external && unix

package upgrade_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/support/engine"
)

// paysAround has a call between two payments. A replay with other random numbers or
// dates would not match its journal.
func paysAround(tool, id string) string {
	return fmt.Sprintf(`
		print(await tools.pay({id: "%[2]s-before", note: [Math.random(), Date.now(), crypto.randomUUID()]}));
		await new Promise(r => setTimeout(r, 1));
		await tools.%[1]s({id: await tools.look({id: %[2]q})});
		return tools.pay({id: "%[2]s-after"})`, tool, id)
}

func paymentsOf(ids ...string) (effects []string) {
	for _, id := range ids {
		effects = append(effects, id+"-before", id, id+"-after")
	}
	return effects
}

func TestReleasedRunsOpenAndFinish(t *testing.T) {
	t.Parallel()
	args := []string{"--data", t.TempDir(), "--listen", freeAddresses(t, 1)[0]}
	old := startNode(t, released, args...)
	s, url := openShop(t, old.URL), old.URL
	finished := s.want(s.start("finished", paysAround("pay", "finished")), events.StatusOK)
	s.want(s.start("failed", `await tools.look({id: "a"}); null.field`), events.StatusError)
	s.want(s.start("unparsed", `return (`), events.StatusError)
	waiting := s.startWaiting("waiting", paysAround("refund", "waiting"))
	killed := s.startPaying("killed", paysAround("slowPay", "killed"))
	old.kill()

	startNode(t, current, args...)
	s.release()
	run(current, "approve", "waiting", "--server", url).want(t, 0)
	s.want(killed, events.StatusOK, "paid killed-before", "paid killed-after")
	s.want(waiting, events.StatusOK, "paid waiting-before", "paid waiting-after")
	if again := s.want(s.start("finished", paysAround("pay", "finished")), events.StatusOK); again.Hash != finished.Hash {
		t.Errorf("the finished run now gives %+v, and gave %+v", again, finished)
	}
	s.want(s.start("finished", "return 'other content'"), events.StatusRefused)
	s.wantEffects(paymentsOf("finished", "waiting", "killed")...)

	for id, changes := range map[string][]string{"finished": nil, "failed": nil, "unparsed": nil, "waiting": {engine.Stock}, "killed": {engine.Stock}} {
		j := s.journal(id)
		if got := changesOfEngine(j); j.Header.Format != 1 || !slices.Contains(engine.Earlier, j.Header.Engine) || !slices.Equal(got, changes) {
			t.Errorf("%s began in format %d on %s, and went on under %v", id, j.Header.Format, j.Header.Engine, got)
		}
		run(current, "replay", id, "--server", url).want(t, 0, "is verified")
	}
	run(current, "show", "killed", "--server", url).want(t, 0, "goes on under engine "+engine.Stock)
}

// The released engine sends arguments this deep, and this one refuses them. A replay
// here therefore asks for a payment that the run never made.
func differsUnderThisEngine(id string) string {
	return fmt.Sprintf(`
		let note = [];
		for (let i = 0; i < 2000; i++) note = [note];
		await tools.pay({id: "%[1]s-before", note}).catch(() => tools.pay({id: "%[1]s-instead"}));
		await tools.refund({id: %[1]q});
		return tools.pay({id: "%[1]s-after"})`, id)
}

func TestAReleasedRunWhoseReplayDiffersIsRefusedWithNoCallMade(t *testing.T) {
	t.Parallel()
	url := startNATS(t)
	old, s := startNode(t, released, "--server", url, "--shards", "1"), openShop(t, url)
	waiting := s.startWaiting("run", differsUnderThisEngine("run"))
	run(current, "replay", "--all", "--server", url).want(t, 1, "diverges")
	old.drain()

	startNode(t, current, "--server", url, "--engine-wait", "1s")
	_, err := s.Approve(s.ctx, "run", host.Decision{Calls: []int{2}, By: "ann"})
	must(t, err)
	s.want(waiting, events.StatusRefused, "no node has that engine any more", `pay({"id":"run-before"`)
	s.wantEffects("run-before")
	j := s.journal("run")
	waited := slices.ContainsFunc(j.Commits, func(commit events.Commit) bool {
		park := commit.Events[len(commit.Events)-1].Park
		return park != nil && park.For == events.WaitEngine && park.Engine == j.Header.Engine
	})
	if !waited || changesOfEngine(j) != nil {
		t.Errorf("the run must wait for its engine, and go on under no other: %.3000s", j.Record.Commits[2:])
	}
}

func TestAReleasedNodeFinishesARunWhoseReplayDiffers(t *testing.T) {
	t.Parallel()
	url := startNATS(t)
	old, s := startNode(t, released, "--server", url, "--shards", "1"), openShop(t, url)
	waiting := s.startWaiting("run", differsUnderThisEngine("run"))
	old.drain()

	startNode(t, current, "--server", url)
	run(current, "approve", "run", "--server", url).want(t, 0)
	s.awaitStatus("run", events.StatusParked)
	s.wantEffects("run-before")
	startNode(t, released, "--server", url, "--finish-only")
	s.want(waiting, events.StatusOK, "paid run-after")
	s.wantEffects(paymentsOf("run")...)
}
