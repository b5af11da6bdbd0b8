package fleet

import (
	"context"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

func pool(config *host.Config) { config.Pool = "workers" }

// The replica has no caller that waits for the run, so only the node can stop it.
func TestNoRecoveryStartsAfterTheOutcome(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*fleet, *node){
		"revoked": func(*fleet, *node) {},
		"revoke lost": func(_ *fleet, n *node) {
			n.setRule(func(m message) verdict {
				if m.isCall() {
					return drop
				}
				return pass
			})
		},
		"taken over": func(f *fleet, n *node) { n.kill(); f.node() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			n, first := f.node(), f.host(pool)
			f.start(first, "run", `return tools.safePay({id: "a"})`)
			await(f, f.entered)
			first.kill()
			inHook := make(chan struct{}, 10)
			replica := f.host(pool, func(config *host.Config) {
				config.Hooks = []host.Hook{func(context.Context, host.Call) error { inHook <- struct{}{}; <-f.gate; return nil }}
				pay := func(context.Context, input) (string, error) {
					t.Error("the recovery started after the outcome")
					return "", nil
				}
				config.Tools = []host.Tool{host.Func("safePay", "", pay, host.RecoverWith(pay))}
			})
			await(f, inHook)
			fault(f, n)
			_, err := replica.Cancel(f.ctx, "run", "")
			f.must(err)
			f.untilEnded("run")
			close(f.gate)
			f.until("the call is over", func() bool { return replica.Stats().RunningCalls == 0 })
			result, err := replica.Status(f.ctx, "run")
			f.must(err)
			f.want(result, events.StatusCancelled, `safePay({"id":"a"}): unfinished (may have run)`)
		})
	}
}

func TestAHostThatComesBackCannotDenyARecovery(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	first := f.host()
	lost := make(chan struct{}, 100)
	f.node(tapped(func(m message) verdict {
		if m.isCall() && strings.Contains(m.subject, first.Instance()) && !m.has(`"revoke"`) {
			lost <- struct{}{}
			return drop
		}
		return pass
	}))
	const code = `return tools.safePay({id: "a"})`
	f.start(first, "run", code)
	await(f, lost)
	first.freeze()
	second := f.host(func(config *host.Config) {
		pay := func(context.Context, input) (string, error) { f.entered <- ""; <-f.gate; return "", nil }
		config.Tools = []host.Tool{host.Func("safePay", "", pay, host.RecoverWith(pay))}
	})
	defer close(f.gate)
	running := f.start(second, "run", code)
	await(f, f.entered)
	first.thaw()
	_, err := second.Cancel(f.ctx, "run", "")
	f.must(err)
	f.want(await(f, running), events.StatusCancelled, `safePay({"id":"a"}): unfinished (may have run)`)
}

func TestARecoveryThatCameTooLateIsAskedForAgain(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.node(tapped(f.answering(func(call wire.Call) wire.Fate {
		if call.Mode == wire.ModeRecover && call.Attempt == 2 {
			return wire.FateNotStarted
		}
		return ""
	})))
	const code = `return tools.safePay({id: "a"})`
	first := f.host()
	f.start(first, "run", code)
	await(f, f.entered)
	first.kill()
	f.want(await(f, f.start(f.host(), "run", code)), events.StatusOK, "recovered a")
	if story := f.story("run"); !strings.HasSuffix(story, "recover recover result outcome") {
		t.Errorf("the journal has: %s", story)
	}
}
