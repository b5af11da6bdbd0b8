//go:build external && unix

package upgrade_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// otherHost shares the shop's books, and has this configuration.
func (s *shop) otherHost(config host.Config) *host.Host {
	config.Tools = []host.Tool{host.Func("pay", "", s.pay)}
	h, err := host.New(s.conn, config)
	must(s.t, err)
	s.t.Cleanup(func() { _ = h.Close() })
	return h
}

func (s *shop) startOn(h *host.Host, program host.Program, options ...host.RunOption) <-chan host.Result {
	result := make(chan host.Result, 1)
	go func() { result <- h.Run(s.ctx, program, options...) }()
	return result
}

func TestAFleetInTheMiddleOfAnUpgradeNeverRunsAContinuationFromScratch(t *testing.T) {
	t.Parallel()
	url := startNATS(t)
	startNode(t, released, "--server", url)
	s := openShop(t, url)
	h := s.otherHost(host.Config{OfferContinues: true})
	pays := func(id string) string {
		return fmt.Sprintf(`await tools.pay({id: "%[1]s", note: [crypto.randomUUID(), Date.now()]});`, id)
	}
	continuation := func(id string) host.Program {
		return host.Program{ID: id + "-mended", Continues: id, Code: pays(id) + pays(id+"-rest")}
	}
	var ids, effects []string
	for i := range 8 {
		id := fmt.Sprint("old-", i)
		s.want(s.startOn(h, host.Program{ID: id, Code: pays(id) + "oops"}), events.StatusError)
		ids, effects = append(ids, id), append(effects, id, id+"-rest")
	}
	doubtful := s.startPaying("doubtful", `return tools.slowPay({id: "doubtful"})`)
	_, err := s.Cancel(s.ctx, "doubtful", "")
	must(t, err)
	s.want(doubtful, events.StatusCancelled)
	s.release()

	// The released node alone turns every try away.
	tries, err := s.conn.SubscribeSync(wire.API(host.DefaultTenant, wire.OpSubmit))
	must(t, err)
	early := s.startOn(h, continuation(ids[0]))
	for range 5 {
		_, err := tries.NextMsgWithContext(s.ctx)
		must(t, err)
	}
	s.wantEffects(append([]string{"doubtful"}, ids...)...)
	startNode(t, current, "--server", url)
	if result := receive(t, early); result.Status != events.StatusOK && result.Status != events.StatusRefused { // A slow start outlasts its patience.
		t.Fatalf("the early continuation gave %+v", result)
	}

	// Now half of the requests reach each.
	for _, id := range ids {
		s.want(s.startOn(h, continuation(id)), events.StatusOK)
	}
	for range 8 {
		_, err = h.Settle(s.ctx, "doubtful", host.Verdict{Call: 1, Ran: true, Value: json.RawMessage(`"by hand"`), By: "ann"})
		must(t, err)
	}
	s.want(s.startOn(h, host.Program{Continues: "doubtful", Code: "return 1"}), events.StatusOK, "by hand")

	// A host that has gained a conversation and the guard still finds its old run.
	guarded := s.otherHost(host.Config{Guard: true})
	s.want(s.startOn(guarded, host.Program{ID: ids[1], Conversation: "c", Code: pays(ids[1]) + "oops"}), events.StatusError, "oops")

	patient := s.otherHost(host.Config{MaxWait: time.Hour})
	const waits = `for (let i = 0; i < 6; i++) await tools.pay({id: await fabric.waitFor("next")})`
	s.want(s.startOn(patient, host.Program{ID: "waits", Code: waits}, host.ReturnWhenSleeping()), events.StatusSleeping)
	for i := range 6 {
		effects = append(effects, fmt.Sprint("event-", i))
		_, err := patient.Send(s.ctx, "waits", host.RunEvent{Name: "next", Value: fmt.Appendf(nil, `"event-%d"`, i)})
		must(t, err)
	}
	s.awaitStatus("waits", events.StatusOK)
	s.wantEffects(append(effects, "doubtful")...)
	run(current, "replay", "--all", "--server", url).want(t, 0)
}
