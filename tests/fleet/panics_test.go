package fleet

import (
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel"
)

// ask sends a request once, where an SDK would send it again and so hide its loss.
func (f *fleet) ask(operation, body string) (reply func() wire.State) {
	conn, inbox := natstest.Connect(f.t, f.server), nats.NewInbox()
	replies, err := conn.SubscribeSync(inbox)
	f.must(err)
	f.must(conn.PublishRequest("fabric.default.api."+operation, inbox, []byte(body)))
	f.must(conn.Flush())
	return func() (state wire.State) {
		f.t.Helper()
		msg, err := replies.NextMsgWithContext(f.ctx)
		if err != nil {
			f.t.Fatalf("%s was never answered: %v", operation, err)
		}
		f.must(json.Unmarshal(msg.Data, &state))
		return state
	}
}

// watched is a guest that says what it is about to do.
type watched struct {
	kernel.Guest
	before func(what string)
}

func (w watched) Step(input kernel.Input, world kernel.World) (kernel.State, error) {
	switch {
	case input.Call != 0:
		w.before("result")
	case input.Timer != 0:
		w.before("timer")
	default:
		w.before("start")
	}
	return w.Guest.Step(input, world)
}

func (w watched) Close() {
	w.Guest.Close()
	w.before("close")
}

func watching(before func(what string)) kernel.Runtime {
	return otherEngine{name: stock().Engine(), load: func(program kernel.Program) (kernel.Guest, error) {
		before("load")
		guest, err := stock().Load(program)
		return watched{guest, before}, err
	}}
}

func TestASubmissionIsAnsweredWhereverItsRunPanics(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"load", "start", "timer", "close"} {
		for name, times := range map[string]int32{"once": 1, "always": 1000} {
			t.Run(place+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := newFleet(t)
				var panics atomic.Int32
				n := f.node(engine(watching(func(what string) {
					if what == place && panics.Add(1) <= times {
						panic("a bug")
					}
				})))
				state := f.ask("submit", `{"id":"run","code":"await new Promise(r => setTimeout(r)); return 7","host":{"instance":"nobody"}}`)()
				if state.Error != nil {
					t.Fatalf("the reply is %v", state.Error)
				}
				f.untilEnded("run")
				want := events.StatusOK
				if times > 1 {
					want = events.StatusInternal
				}
				if outcome := f.history("run").Tail.Last.Outcome; outcome.Status != want {
					t.Errorf("the run ended in %+v: %s", outcome, f.story("run"))
				}
				f.until("the node has let the run go", func() bool { return panics.Load() > 0 && n.metric("fabric_runs_live") == 0 })
			})
		}
	}
}

func TestRequestsThatWaitForARunAreAnsweredWhenItPanics(t *testing.T) {
	t.Parallel()
	for name, times := range map[string]int32{"once": 1, "always": 1000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			stepping, asked := make(chan struct{}), make(chan struct{})
			enter := sync.OnceFunc(func() { close(stepping) })
			var panics atomic.Int32
			n := f.node(engine(watching(func(what string) {
				if what == "result" && panics.Add(1) <= times {
					enter()
					<-asked
					panic("a bug")
				}
			})))
			running := f.start(f.host(), "run", `await Promise.all([tools.refund({id: "a"}), tools.wait({id: "x"})])`)
			await(f, f.entered)
			f.until("the call awaits a decision", func() bool { return f.history("run").Tail.Last.Approval != nil })
			close(f.gate)
			await(f, stepping)
			decided := f.ask("decide", `{"id":"run","calls":[1],"approve":true,"by":"ann"}`)
			cancelled := f.ask("cancel", `{"id":"run"}`)
			f.ask("status", `{"id":"run"}`)() // By its answer, the node has had the others.
			close(asked)

			for _, state := range []wire.State{decided(), cancelled()} {
				if state.Error != nil {
					t.Errorf("the reply is %v", state.Error)
				}
			}
			if result := await(f, running); !result.Status.Ended() || result.Hash == "" || n.metric("fabric_runs_crashed_total") == 0 {
				t.Errorf("got %+v after: %s", result, f.story("run"))
			}
		})
	}
}
