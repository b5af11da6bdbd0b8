package fleet

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

// rewind deletes the stream's first message that has the text, and all after it.
func (f *fleet) rewind(text string) {
	f.t.Helper()
	js, err := jetstream.New(natstest.Connect(f.t, f.server))
	f.must(err)
	stream, err := js.Stream(f.ctx, "FABRIC_JOURNAL_0")
	f.must(err)
	found := false
	for sequence := range stream.CachedInfo().State.LastSeq {
		if m, err := stream.GetMsg(f.ctx, sequence+1); err == nil && (found || strings.Contains(string(m.Data), text)) {
			f.must(stream.DeleteMsg(f.ctx, m.Sequence))
			found = true
		}
	}
	if !found {
		f.t.Fatalf("no message has %q", text)
	}
}

func faultsTo(faults chan<- error) func(*host.Config) {
	return func(config *host.Config) { config.OnError = func(err error, _ host.ErrorInfo) { faults <- err } }
}

func (f *fleet) wantRewound(result host.Result, faults <-chan error, parts ...string) {
	f.t.Helper()
	for _, part := range append(parts, "The fleet has lost part of this run's journal") {
		if result.Status != events.StatusInterrupted || !strings.Contains(result.Text, part) {
			f.t.Errorf("got %s, lacking %q:\n%s", result.Status, part, result.Text)
		}
	}
	if fault := await(f, faults); !strings.Contains(fault.Error(), "the run's journal has gone back") {
		f.t.Errorf("OnError got %v", fault)
	}
}

func TestAJournalThatWentBackRepeatsNoEffect(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]string{"to an intent": "paid b", "to before a read that now gives another answer": "was cold"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, faults := newFleet(t), make(chan error, 8)
			var warm atomic.Bool
			cache := host.Func("cache", "", func(context.Context, struct{}) (string, error) {
				return map[bool]string{false: "was cold", true: "was warm"}[warm.Swap(true)], nil
			}, host.Repeatable())
			first, h := f.node(), f.host(faultsTo(faults), func(config *host.Config) { config.Tools = append(config.Tools, cache) })
			running := f.start(h, "run", `
				if ((await tools.cache({})).endsWith("warm")) for (const id of "xyz") await tools.echo({id});
				for (const id of "abc") await tools.pay({id});
				await tools.wait({id: "x"})`)
			await(f, f.entered)
			f.until("the host has forgotten the payments", func() bool { return h.Stats().RememberedCalls == 1 })
			first.kill()
			f.rewind(lost)
			f.node()
			f.wantRewound(await(f, running), faults, `pay({"id":"c"}): ok`)
			f.wantEffects("a", "b", "c")
		})
	}
}

func TestAFinishedRunThatLostItsHeaderDoesNotPayAgain(t *testing.T) {
	t.Parallel()
	f, faults := newFleet(t), make(chan error, 8)
	first, h := f.node(), f.host(faultsTo(faults))
	const code = `for (const id of "ab") await tools.pay({id})`
	f.want(await(f, f.start(h, "run", code)), events.StatusOK)
	first.drain()
	f.rewind(`"header"`)
	f.node()
	f.wantRewound(await(f, f.start(h, "run", code)), faults, "This host has started 2")
	f.wantEffects("a", "b")
}
