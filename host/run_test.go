package host

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

func TestSubmitSendsTheCatalogOnlyWhenAsked(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "<hi> & \u2028")}})
	result := f.run(f.ctx, Program{ID: "r", Code: "return 42", Conversation: "c", Scope: map[string]string{"user": "7"}})

	first, answer := next[wire.Submit](f, wire.OpSubmit)
	same(t, len(first.Catalog), 0)
	same(t, first.Settings, events.DefaultSettings())
	same(t, first.Code+first.Conversation+first.Scope["user"]+first.Host.Instance, "return 42c7"+f.host.Instance())
	answer(refusal(wire.CodeNeedCatalog, ""))

	second, answer := next[wire.Submit](f, wire.OpSubmit)
	same(t, events.Hash(second.Catalog), first.CatalogDigest)
	answer(done)
	same(t, receive(f, result).Text, "42")
	same(t, f.host.Stats(), Stats{})
}

func TestCallAndOutcomeMayOvertakeTheAcknowledgement(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	result := f.run(f.ctx, Program{ID: "r"})
	_, answer := next[wire.Submit](f, wire.OpSubmit)
	same(t, f.call("hello", "{}"), `"hi"`)
	f.announce(done)
	answer(running)
	same(t, receive(f, result).Hash, "abc")
}

func TestSubmitRetriesUntilANodeAnswers(t *testing.T) {
	f := newFleet(t, Config{}, func(timing *timing) { timing.try = 500 * time.Millisecond })
	result := f.run(f.ctx, Program{ID: "r"})
	f.reply(wire.OpSubmit, refusal(wire.CodeBusy, "busy"))
	f.reply(wire.OpSubmit, refusal(wire.CodeUnavailable, "no leader"))
	lost, _ := next[wire.Submit](f, wire.OpSubmit)
	last, answer := next[wire.Submit](f, wire.OpSubmit)
	if last.Host.Clock <= lost.Host.Clock {
		t.Error("the retry carries an old clock")
	}
	answer(done)
	same(t, receive(f, result).Status, events.StatusOK)
}

func TestRefusalsAreNotRetried(t *testing.T) {
	f := newFleet(t, Config{})
	for _, code := range []wire.Code{wire.CodeInvalid, wire.CodeFull, wire.CodePurged} {
		pending := f.run(f.ctx, Program{ID: "r"})
		f.reply(wire.OpSubmit, refusal(code, "the ceiling is 5"))
		result := receive(f, pending)
		same(t, result.Status, events.StatusRefused)
		same(t, result.Text, "fabric_exec did not run the program: the ceiling is 5")
	}
}

func TestBadProgramsAreRefusedUnsent(t *testing.T) {
	f := newFleet(t, Config{})
	for want, program := range map[string]Program{
		"run ID":          {ID: "a\nb"},
		"conversation ID": {Conversation: strings.Repeat("c", 201)},
		"1048576":         {Code: strings.Repeat(" ", events.MaxCodeBytes+1)},
		"8388608":         {Payloads: map[string]string{"a": strings.Repeat("x", events.MaxPayloadBytes), "b": "x"}},
		`"png" is not`:    {Payloads: map[string]string{"png": "\x89PNG"}},
		"code is not":     {Code: "\xff"},
	} {
		if result := f.host.Run(f.ctx, program); result.Status != events.StatusRefused || !strings.Contains(result.Text, want) {
			t.Errorf("want a refusal with %q, got %+v", want, result)
		}
	}
	same(t, len(f.requests), 0)
}

func TestLargestPayloadAndLargeOutcomeTravel(t *testing.T) {
	f := newFleet(t, Config{})
	payload := strings.Repeat("x", events.MaxPayloadBytes)
	result := f.run(f.ctx, Program{ID: "r", Payloads: map[string]string{"p": payload}})
	submit, answer := next[wire.Submit](f, wire.OpSubmit)
	same(t, submit.Payloads["p"], payload)
	answer(running)
	outcome := done
	outcome.Images = []Image{{Data: make([]byte, 2<<20)}}
	f.announce(outcome)
	same(t, len(receive(f, result).Images[0].Data), 2<<20)
}

func TestUnacknowledgedSubmissionIsNoLongerServed(t *testing.T) {
	for _, pool := range []string{"", "workers"} {
		f := newFleet(t, Config{Pool: pool, Tools: []Tool{says("hello", "hi")}}, func(timing *timing) { timing.acknowledge = 50 * time.Millisecond })
		result := f.host.Run(f.ctx, Program{ID: "r", Conversation: "c", Code: "secret"})
		same(t, result.Status, events.StatusInternal)
		same(t, result.Text, internalText)
		report := receive(f, f.errors)
		same(t, report.info, ErrorInfo{Conversation: "c", Run: "r"})
		same(t, errors.Is(report.err, ErrUnavailable), true)

		late := f.effect("hello", "{}")
		late.Pool = pool
		same(t, f.ask(late), "unserved")
	}
}

func TestFaultGoesToOnErrorWhosePanicChangesNothing(t *testing.T) {
	var cause error
	f := newFleet(t, Config{OnError: func(err error, _ ErrorInfo) { cause = err; panic("again") }})
	result := f.started(f.ctx)
	f.announce(wire.State{Status: events.StatusInternal, Text: internalText, Fault: "no kernel", Hash: "abc"})
	same(t, receive(f, result).Text, internalText)
	same(t, cause.Error(), "no kernel")
}

func TestOtherContentLeavesTheFirstRunAlone(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("who", "first")}})
	first := f.started(f.ctx)
	tools, err := f.host.Toolset(says("who", "second"))
	must(t, err)
	second := f.run(f.ctx, Program{ID: "r", Code: "edited"}, WithTools(tools))
	_, answer := next[wire.Submit](f, wire.OpSubmit)
	same(t, f.call("who", "{}"), `"first"`)
	f.announce(done)
	answer(wire.State{Status: events.StatusRefused, Text: "other content"})
	same(t, receive(f, second).Text, "other content")
	same(t, receive(f, first).Text, "42")
}

func TestSubmitServesInTheBackground(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	ctx, cancel := context.WithCancel(f.ctx)
	go f.reply(wire.OpSubmit, running)
	same(t, f.host.Submit(ctx, Program{ID: "r"}).Status, events.StatusRunning)
	cancel()
	same(t, f.call("hello", "{}"), `"hi"`)

	go func() { f.reply(wire.OpAttach, running); f.announce(done) }()
	result, err := f.host.Attach(f.ctx, "r")
	must(t, err)
	same(t, result.Text, "42")
	f.until(func() bool { return f.host.Stats().Runs == 0 })
}

func TestEndOfContextCancels(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	ctx, cancel := context.WithCancel(f.ctx)
	result := f.started(ctx)
	cancel()
	_, answer := next[wire.Cancel](f, wire.OpCancel)
	same(t, f.call("hello", "{}"), "unserved")
	answer(running)
	f.announce(wire.State{Status: events.StatusCancelled, Text: "cancelled by the node", Hash: "abc"})
	same(t, receive(f, result).Text, "cancelled by the node")
}

func TestCancelWithoutANodeStopsCallsHere(t *testing.T) {
	tool, started := blocks("slow")
	f := newFleet(t, Config{Tools: []Tool{tool}}, func(timing *timing) { timing.cancel = 50 * time.Millisecond })
	ctx, cancel := context.WithCancel(f.ctx)
	result := f.started(ctx)
	same(t, f.call("missing", "{}"), "error: missing is not granted")
	f.send(f.effect("slow", "{}"))
	receive(f, started)
	cancel()
	same(t, receive(f, result).Status, events.StatusCancelled)
	same(t, f.answer(), "unknown")
	same(t, f.host.Stats().RememberedCalls, 2) // The journal may yet want them.
	same(t, strings.HasPrefix(receive(f, f.errors).err.Error(), "cancelling the run"), true)
}

func TestCancelBeforeTheAcknowledgement(t *testing.T) {
	f := newFleet(t, Config{})
	ctx, cancel := context.WithCancel(f.ctx)
	result := f.run(ctx, Program{ID: "r"})
	next[wire.Submit](f, wire.OpSubmit)
	cancel()
	f.reply(wire.OpCancel, refusal(wire.CodeNotFound, ""))
	same(t, receive(f, result).Status, events.StatusCancelled)

	same(t, f.host.Run(ctx, Program{ID: "r"}).Status, events.StatusCancelled)
	must(t, f.host.conn.Flush())
	must(t, f.conn.Flush())
	same(t, len(f.requests), 0)
}

func TestLeaveRunningOnlyStopsTheWait(t *testing.T) {
	f := newFleet(t, Config{Tools: []Tool{says("hello", "hi")}})
	ctx, cancel := context.WithCancel(f.ctx)
	result := f.started(ctx, LeaveRunning())
	cancel()
	same(t, receive(f, result).Status, events.StatusRunning)
	same(t, f.call("hello", "{}"), "unserved")
	same(t, len(f.requests), 0)
}

// A park can land just after the first attach, and an announcement can be lost.
func TestWaitingHostAttachesAgain(t *testing.T) {
	f := newFleet(t, Config{}, func(timing *timing) { timing.firstAttach = 10 * time.Millisecond })
	result := f.run(f.ctx, Program{ID: "r"})
	f.reply(wire.OpSubmit, running)
	f.reply(wire.OpAttach, refusal(wire.CodeUnavailable, ""))
	attach, answer := next[wire.Attach](f, wire.OpAttach)
	same(t, attach.Again, true)
	answer(done)
	same(t, receive(f, result).Text, "42")
}

func TestAnnouncedParkAttachesAtOnce(t *testing.T) {
	f := newFleet(t, Config{})
	result := f.started(f.ctx)
	f.announce(wire.State{Status: events.StatusParked, Commit: 2})
	f.reply(wire.OpAttach, done)
	same(t, receive(f, result).Text, "42")
}

func TestReconnectionAttachesAgainAndShowsInThePong(t *testing.T) {
	f := newFleet(t, Config{})
	result := f.started(f.ctx)
	must(t, f.host.conn.ForceReconnect())
	f.reply(wire.OpAttach, done)
	same(t, receive(f, result).Text, "42")

	var pong wire.Pong
	must(t, f.courier.Request(f.ctx, DefaultTenant, wire.HostBox(DefaultTenant, f.host.instance)+".ping", wire.Ping{}, &pong))
	same(t, pong.Reconnects, 1)
}

func TestReconnectionRetriesARequestAtOnce(t *testing.T) {
	f := newFleet(t, Config{})
	result := f.run(f.ctx, Program{ID: "r"})
	next[wire.Submit](f, wire.OpSubmit)
	must(t, f.host.conn.ForceReconnect())
	f.reply(wire.OpSubmit, done)
	same(t, receive(f, result).Text, "42")
}

func TestRunThatVanishesEndsTheWait(t *testing.T) {
	for code, want := range map[wire.Code]events.Status{wire.CodePurged: events.StatusCancelled, wire.CodeNotFound: events.StatusInternal} {
		f := newFleet(t, Config{}, func(timing *timing) { timing.firstAttach = 10 * time.Millisecond })
		result := f.run(f.ctx, Program{ID: "r"})
		f.reply(wire.OpSubmit, running)
		f.reply(wire.OpAttach, refusal(code, ""))
		same(t, receive(f, result).Status, want)
	}
}

func TestClosedConnectionEndsTheWait(t *testing.T) {
	f := newFleet(t, Config{})
	result := f.started(f.ctx)
	f.host.conn.Close()
	same(t, receive(f, result).Status, events.StatusRunning)
	same(t, receive(f, f.errors).err, nats.ErrConnectionClosed)
	same(t, f.host.Run(f.ctx, Program{}).Text, internalText)
}

func TestRequestErrors(t *testing.T) {
	f := newFleet(t, Config{})
	go f.reply(wire.OpStatus, refusal(wire.CodeNotFound, ""))
	_, err := f.host.Status(f.ctx, "r")
	same(t, errors.Is(err, ErrNotFound), true)

	go f.reply(wire.OpAttach, refusal(wire.CodePurged, ""))
	_, err = f.host.Attach(f.ctx, "r")
	same(t, errors.Is(err, ErrNotFound), true)
	same(t, f.host.Stats().Runs, 0)

	must(t, f.host.Close())
	_, err = f.host.Cancel(f.ctx, "r", "")
	same(t, err, ErrClosed)
}

func TestForbiddenDecisionIsAClearError(t *testing.T) {
	srv := natstest.Server(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "host", Password: "test", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Deny: []string{wire.API(DefaultTenant, wire.OpDecide)}},
		}}}
	})
	timing := stockTiming
	timing.try = 200 * time.Millisecond
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	h, err := start(natstest.Connect(t, srv, nats.UserInfo("host", "test"), quiet), Config{}, timing, uptimeMS)
	must(t, err)
	defer h.Close()
	if _, err := h.Approve(t.Context(), "r", Decision{Calls: []int{1}, By: "ops"}); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Fatalf("got %v", err)
	}
}

func TestCloseLeavesAStoppedEffectToRecovery(t *testing.T) {
	recoverable, first := blocks("pay", RecoverWith(func(context.Context, struct{}) (string, error) { return "", nil }))
	plain, second := blocks("ship")
	f := newFleet(t, Config{Tools: []Tool{recoverable, plain}})
	goodbye := make(chan *nats.Msg, 1)
	_, err := f.conn.ChanSubscribe(wire.NodeBox(DefaultTenant, wire.AllNodes)+".goodbye."+f.host.instance, goodbye)
	must(t, err)
	result := f.started(f.ctx)
	f.send(f.effect("pay", "{}"))
	f.send(f.effect("ship", "{}"))
	receive(f, first)
	receive(f, second)

	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	must(t, f.host.Shutdown(ctx))
	same(t, receive(f, result).Status, events.StatusRunning)
	receive(f, goodbye)
	one, other := f.answer(), f.answer()
	same(t, min(one, other)+" "+max(one, other), "running unknown")
	same(t, len(f.requests), 0)
}
