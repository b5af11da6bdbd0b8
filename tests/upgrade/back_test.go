//go:build external && unix

package upgrade_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func TestGoingBackHarmsNoNewRunAndFinishesOldOnes(t *testing.T) {
	t.Parallel()
	args := []string{"--data", t.TempDir(), "--listen", freeAddresses(t, 1)[0], "--lease", "300ms"}
	n := startNode(t, released, args...)
	s, url := openShop(t, n.URL), n.URL
	older := s.startWaiting("older", `await tools.refund({id: "older-1"}); return tools.refund({id: "older-2"})`)
	n.drain()

	n = startNode(t, current, args...)
	run(current, "approve", "older", "--server", url).want(t, 0)
	s.awaitStatus("older", events.StatusWaiting)
	finished := s.want(s.start("finished", paysAround("pay", "finished")), events.StatusOK)
	waiting := s.startWaiting("waiting", paysAround("refund", "waiting"))
	paying := s.startPaying("paying", paysAround("slowPay", "paying"))
	before := map[string]string{"waiting": s.journal("waiting").Hash, "paying": s.journal("paying").Hash}
	n.kill()

	n = startNode(t, released, args...)
	s.release()
	run(released, "approve", "older", "--server", url).want(t, 0)
	s.want(older, events.StatusOK, "paid older-2")
	s.want(s.start("meanwhile", paysAround("pay", "meanwhile")), events.StatusOK)
	if again := s.want(s.start("finished", paysAround("pay", "finished")), events.StatusOK); again.Hash != finished.Hash {
		t.Errorf("the finished run now gives %+v, and gave %+v", again, finished)
	}
	// A released node looks for the header at the end of the first commit, and so cannot compare.
	s.want(s.start("finished", "return 'other content'"), events.StatusOK, "paid finished-after")
	run(released, "runs", "--server", url).want(t, 0, "paying", "waiting", "finished")
	run(released, "replay", "older", "--server", url).want(t, 0, "is verified")
	run(released, "show", "finished", "--server", url).want(t, 2, "use a newer release")
	for subject, request := range map[string]string{
		"fabric.default.api.decide": `{"id":"waiting","calls":[3],"approve":true,"by":"ann"}`,
		"fabric.default.api.cancel": `{"id":"paying"}`,
	} {
		reply, err := s.conn.RequestWithContext(s.ctx, subject, []byte(request))
		if must(t, err); !bytes.Contains(reply.Data, []byte(wire.CodeUnavailable)) {
			t.Errorf("the reply to %s is %s", request, reply.Data)
		}
	}
	if !strings.Contains(n.log(), "use a newer release") {
		t.Error("the released node should say why it leaves the new runs")
	}
	for id, hash := range before {
		if s.journal(id).Hash != hash {
			t.Errorf("the released node wrote to the journal of %s", id)
		}
	}
	run(released, "purge", "meanwhile", "--yes", "--server", url).want(t, 0)
	n.drain()

	startNode(t, current, args...)
	run(current, "approve", "waiting", "--server", url).want(t, 0)
	s.want(waiting, events.StatusOK)
	s.want(paying, events.StatusOK)
	s.wantEffects(append(paymentsOf("finished", "waiting", "paying", "meanwhile"), "older-1", "older-2")...)
	run(current, "replay", "--all", "--server", url).want(t, 0)
}
