package host

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	patience     = 30 * time.Second
	internalText = "fabric_exec failed with an internal error. The program may not have run."
)

var (
	running = wire.State{Status: events.StatusRunning, Commit: 1}
	done    = wire.State{Status: events.StatusOK, Text: "42", Hash: "abc", Commit: 9}
)

// fleet is a host, and a node that the test scripts, on a real NATS server.
type fleet struct {
	testing.TB
	ctx      context.Context
	server   *server.Server
	host     *Host
	errors   chan reported
	conn     *nats.Conn
	courier  *natswire.Courier
	requests chan *nats.Msg
	answers  chan *nats.Msg
	calls    int
	// skipped is added to the host's clock.
	skipped atomic.Int64
}

type reported struct {
	err  error
	info ErrorInfo
}

// newFleet's host attaches again only if a change to its timing says so.
func newFleet(t testing.TB, config Config, changes ...func(*timing)) *fleet {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	f := &fleet{
		TB: t, ctx: ctx, server: natstest.Server(t, func(o *server.Options) { o.JetStream = false }),
		errors: make(chan reported, 64), requests: make(chan *nats.Msg, 1024), answers: make(chan *nats.Msg, 1<<15),
	}
	f.conn = natstest.Connect(t, f.server)
	f.courier = natswire.NewCourier(f.conn, func(tenant string) string { return wire.NodeBox(tenant, "n") })
	_, err := f.conn.Subscribe(wire.NodeBox(DefaultTenant, "n.>"), func(msg *nats.Msg) {
		if _, ours := f.courier.Sort(msg); ours {
			f.answers <- msg
		}
	})
	must(t, err)
	_, err = f.conn.ChanSubscribe(wire.API(DefaultTenant, "*"), f.requests)
	must(t, err)
	must(t, f.conn.Flush())

	timing := stockTiming
	timing.try, timing.firstAttach, timing.lastAttach = patience, time.Hour, time.Hour
	for _, change := range changes {
		change(&timing)
	}
	if config.OnError == nil {
		config.OnError = func(err error, info ErrorInfo) { f.errors <- reported{err, info} }
	}
	f.host, err = start(natstest.Connect(t, f.server), config, timing, func() int64 { return uptimeMS() + f.skipped.Load() })
	must(t, err)
	must(t, f.host.conn.Flush())
	t.Cleanup(func() { cancel(); f.host.perish(ErrClosed) })
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %.300v\nwant %.300v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func receive[T any](f *fleet, from <-chan T) (value T) {
	f.Helper()
	select {
	case value = <-from:
	case <-f.ctx.Done():
		f.Fatal("nothing came")
	}
	return value
}

// next takes the host's next request, which must be of this operation.
func next[T any](f *fleet, op string) (request T, answer func(wire.State)) {
	f.Helper()
	msg := receive(f, f.requests)
	same(f, msg.Subject, wire.API(DefaultTenant, op))
	must(f, f.courier.Unpack(f.ctx, DefaultTenant, msg, &request))
	return request, func(state wire.State) { must(f, f.courier.Respond(DefaultTenant, msg, state)) }
}

func (f *fleet) reply(op string, state wire.State) {
	f.Helper()
	_, answer := next[struct{}](f, op)
	answer(state)
}

func refusal(code wire.Code, message string) wire.State {
	return wire.State{Error: &wire.Error{Code: code, Message: message}}
}

func (f *fleet) run(ctx context.Context, program Program, options ...RunOption) <-chan Result {
	result := make(chan Result, 1)
	go func() { result <- f.host.Run(ctx, program, options...) }()
	return result
}

// started runs the program "r" and acknowledges it.
func (f *fleet) started(ctx context.Context, options ...RunOption) <-chan Result {
	f.Helper()
	result := f.run(ctx, Program{ID: "r"}, options...)
	f.reply(wire.OpSubmit, running)
	f.until(func() bool {
		f.host.runs.mu.RLock()
		defer f.host.runs.mu.RUnlock()
		waiters := f.host.runs.waiters["r"]
		return waiters[len(waiters)-1].stage == stageAcknowledged
	})
	return result
}

func (f *fleet) until(condition func() bool) {
	f.Helper()
	if !poll(f.ctx, patience, condition) {
		f.Fatal("the condition never came true")
	}
}

func (f *fleet) announce(state wire.State) {
	must(f, f.courier.Send(DefaultTenant, wire.RunSubject(DefaultTenant, "r"), "", state))
}

// effect returns the next call of the run "r".
func (f *fleet) effect(name, args string) wire.Call {
	f.calls++
	return wire.Call{
		Key: fmt.Sprint("k", f.calls), Run: "r", Attempt: 1, StartBy: f.host.memory.clock() + patience.Milliseconds(),
		Call: events.Call{Number: f.calls, Name: name, Args: json.RawMessage(args), Effect: true},
	}
}

func (f *fleet) send(call wire.Call) {
	must(f, f.courier.Send(DefaultTenant, wire.HostBox(DefaultTenant, f.host.instance)+".call", wire.NodeBox(DefaultTenant, "n.answer.h"), call))
}

// answer spells the next answer as its value, "error: …" or its fate.
func (f *fleet) answer() string {
	f.Helper()
	var answer wire.Answer
	must(f, f.courier.Unpack(f.ctx, DefaultTenant, receive(f, f.answers), &answer))
	switch {
	case answer.Error != nil:
		return "error: " + *answer.Error
	case answer.Fate == wire.FateDone:
		return string(answer.Value)
	}
	return string(answer.Fate)
}

func (f *fleet) ask(call wire.Call) string {
	f.Helper()
	f.send(call)
	return f.answer()
}

func (f *fleet) call(name, args string) string {
	f.Helper()
	return f.ask(f.effect(name, args))
}

func says(name, text string, options ...ToolOption) Tool {
	return Func(name, "Says "+text, func(context.Context, struct{}) (string, error) { return text, nil }, options...)
}

// blocks returns a tool that signals its start and fails once it is stopped.
func blocks(name string, options ...ToolOption) (Tool, <-chan struct{}) {
	started := make(chan struct{}, 1)
	return Func(name, "", func(ctx context.Context, _ struct{}) (string, error) {
		started <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	}, options...), started
}
