package fleet

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// erase deletes the stream's messages whose subject or data has the text.
func (f *fleet) erase(text string) {
	f.t.Helper()
	js, err := jetstream.New(natstest.Connect(f.t, f.server))
	f.must(err)
	stream, err := js.Stream(f.ctx, "FABRIC_JOURNAL_0")
	f.must(err)
	erased := false
	for sequence := range stream.CachedInfo().State.LastSeq {
		if m, err := stream.GetMsg(f.ctx, sequence+1); err == nil && strings.Contains(m.Subject+string(m.Data), text) {
			f.must(stream.DeleteMsg(f.ctx, m.Sequence))
			erased = true
		}
	}
	if !erased {
		f.t.Fatalf("no message has %q", text)
	}
}

// paysLater gives its payment a commit that holds nothing of the call before.
const paysLater = `await tools.echo({id: ""}); await tools.slowPay({id: "b"})`

func (f *fleet) wantDamage(result host.Result, parts ...string) {
	f.t.Helper()
	for _, part := range append(parts, "could not resume after an interruption: the journal is damaged") {
		if result.Status != events.StatusRefused || !strings.Contains(result.Text, part) {
			f.t.Errorf("got %s, lacking %q:\n%s", result.Status, part, result.Text)
		}
	}
}

func TestADamagedJournalIsRefusedWithItsEffects(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first, h := f.node(), f.host()
	running := f.start(h, "run", `await tools.pay({id: "a"});`+paysLater)
	await(f, f.entered)
	f.until("the host has forgotten the first call", func() bool { return h.Stats().RememberedCalls == 1 })
	first.kill()
	f.erase("paid a")
	f.node()
	f.wantDamage(await(f, running), "at commit 2", `pay({"id":"a"}): unfinished (may have run)`, `slowPay({"id":"b"}): unfinished (may have run)`)
	f.wantEffects("a", "b")
}

func TestALostAttemptIsNotTakenForNone(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	running := f.start(f.host(), "run", `await tools.refund({id: "a"});`+paysLater)
	f.untilParked("run", events.WaitApproval)
	_, err := f.host().Approve(f.ctx, "run", host.Decision{Calls: []int{1}, By: "approver"})
	f.must(err)
	await(f, f.entered)
	first.kill()
	f.erase(`"attempt":2`)
	f.erase("paid a")
	f.node()
	f.wantDamage(await(f, running), `refund({"id":"a"}): unfinished (may have run)`)
}

func TestACommitThatLacksAPartEndsItsRun(t *testing.T) {
	t.Parallel()
	large := func(config *host.Config) {
		config.Limits = host.DefaultLimits()
		config.Limits.MaxArgumentBytes = 4 << 20
	}
	for name, c := range map[string]struct {
		code   string
		parks  bool
		listed []string
	}{
		"last":    {code: `await tools.echo({id: ""}); await tools.slowPay({id: big})`},
		"earlier": {code: `await tools.echo({id: ""}); await tools.pay({id: big});` + paysLater, listed: []string{`slowPay({"id":"b"}): unfinished (may have run)`}},
		"park":    {code: `await tools.refund({id: big})`, parks: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			// The first node cannot review the park, so its expiry is left to the second.
			parked := false
			first := f.node(tapped(func(m message) verdict {
				if parked = parked || m.isCommit() && strings.Contains(m.subject, ".park."); parked && m.isRead() {
					return drop
				}
				return pass
			}), func(config *cluster.Config) { config.ApprovalWait = 2 * time.Second })
			h := f.host(large)
			ctx, leave := context.WithCancel(f.ctx)
			defer leave()
			go h.Run(ctx, host.Program{ID: "run", Code: `const big = "x".repeat(1100000);` + c.code}, host.LeaveRunning())
			if c.parks {
				f.untilParked("run", events.WaitApproval)
				f.until("the run leaves memory", func() bool { return first.metric("fabric_runs_live") == 0 })
			} else {
				await(f, f.entered)
			}
			leave()
			first.drain()
			f.erase(".run.p.")
			f.node()
			f.untilEnded("run")
			result, err := h.Status(f.ctx, "run")
			f.must(err)
			f.wantDamage(result, c.listed...)
		})
	}
}

// stale returns a rule that answers reads for a while as a deposed leader would,
// which has never heard of the run.
func (f *fleet) stale(lasts time.Duration) func(message) verdict {
	conn := natstest.Connect(f.t, f.server)
	var since time.Time
	return func(m message) verdict {
		if !m.isRead() || !m.has("fabric_store") {
			return pass
		}
		if since.IsZero() {
			since = time.Now()
		} else if time.Since(since) > lasts {
			return pass
		}
		_ = conn.Publish(m.reply, []byte(`{"error":{"code":404,"err_code":10037}}`))
		return drop
	}
}

func TestAStaleReadLosesNoSubmission(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.node()
	first.on(message.isCommit, dieAfter)
	f.must(natstest.Connect(t, f.server).Publish("fabric.default.api.submit", []byte(`{"id":"run","code":"return 7","host":{"instance":"nobody"}}`)))
	await(f, first.cut)
	f.node(tapped(f.stale(100 * time.Millisecond)))
	f.untilEnded("run")
}

func TestAStaleReadLosesNoPark(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(tapped(f.stale(100*time.Millisecond)), func(config *cluster.Config) {
		config.ApprovalWait, config.Lease = 500*time.Millisecond, time.Hour
	})
	f.waiting(f.host(), "run", refunds)
	f.untilEnded("run")
}

func TestAStaleReadEndsNoWait(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	var reads atomic.Int32
	stale := f.stale(0)
	f.node(endlessLease, tapped(func(m message) verdict {
		if m.isRead() && m.has("fabric_store") {
			reads.Add(1)
		}
		return stale(m)
	}))
	running := f.start(f.host(), "run", paysTwice)
	f.until("the host has attached again", func() bool { return reads.Load() > 1 || len(running) > 0 })
	close(f.gate)
	f.want(await(f, running), events.StatusOK)
}

func TestAnElectionIsNotChargedToAnIdleRun(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node()
	running := f.start(f.host(timeout(3*time.Second)), "run", `return tools.wait({id: "a"})`)
	await(f, f.entered)
	n.setRule(func(m message) verdict {
		if m.isRead() {
			return drop
		}
		return pass
	})
	<-time.After(3200 * time.Millisecond) // The outage is the input here.
	close(f.gate)
	n.setRule(nil)
	f.want(await(f, running), events.StatusOK, "released a")
}

func TestTheStartWindowGrowsWhileAttemptsComeTooLate(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(tapped(f.answering(func(call wire.Call) wire.Fate {
		if call.Attempt < 4 {
			return wire.FateNotStarted
		}
		return ""
	})))
	f.want(await(f, f.start(f.host(), "run", `return tools.pay({id: "a"})`)), events.StatusOK, "paid a")
	history := f.history("run")
	first, last := history.Commits[0].Events[1], history.Ledger.Call(1).Intent
	if grown := last.StartBy - first.Intent.StartBy - (history.Ledger.At - first.At); grown < 6000 {
		t.Errorf("the fourth attempt had %d ms more than the first", grown)
	}
}

func TestARunThatKeepsBeingGivenBackIsOfferedLessOften(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	conn := natstest.Connect(t, f.server)
	delays := make(chan string, 100)
	f.node(tapped(func(m message) verdict {
		if m.has("-NAK ") {
			delays <- string(m.body)
		}
		if m.isCommit() && m.has(`"outcome"`) {
			_ = conn.Publish(m.reply, []byte(`{"error":{"code":400,"err_code":10047}}`)) // The store is full.
			return drop
		}
		return pass
	}))
	f.must(conn.Publish("fabric.default.api.submit", []byte(`{"id":"run","code":"await new Promise(r => setTimeout(r, 50))","host":{"instance":"nobody"}}`)))
	if first, _, third := await(f, delays), await(f, delays), await(f, delays); first == third {
		t.Errorf("the third delay is still %s", third)
	}
}
