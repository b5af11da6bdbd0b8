// Package protocol_test runs the language-neutral scenarios against the Go SDK.
package protocol_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const patience = 30 * time.Second

type fields = map[string]json.RawMessage

type scenario struct {
	About, Pool     string
	Detached, Guard bool
	Steps           []step
}

type step struct {
	Send, Expect            fields
	Node, Pass, End         string
	Pad                     int
	Counts                  map[string]int
	Confirm                 []string
	Remembered              *int
	Release, Close, Goodbye bool
	Reply                   map[string][]json.RawMessage
	Asked                   map[string]fields
	Run                     *struct {
		host.Program
		Conversation string
	}
	Result *struct{ Status, TextHas string }
}

func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("scenarios/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	server := natstest.Server(t)
	// Scenarios mostly wait, so more run at once than t.Parallel would allow.
	var group sync.WaitGroup
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		run := func() {
			t.Run(name, func(t *testing.T) {
				play(t, name, load(t, path), natstest.Connect(t, server), natstest.Connect(t, server))
			})
		}
		if name == "large" { // It would take the processor from those with a deadline.
			defer run()
		} else {
			group.Go(run)
		}
	}
	group.Wait()
}

func load(t *testing.T, path string) (s scenario) {
	data, err := os.ReadFile(path)
	must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&s))
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stage is a host and the scripted nodes that talk to it.
type stage struct {
	*testing.T
	ctx       context.Context
	tenant    string
	tools     *standard
	host      *host.Host
	courier   *natswire.Courier
	answers   map[string]chan *nats.Msg
	goodbye   chan *nats.Msg
	fleet     *fleet
	returned  chan host.Result // Of the host's attach or run.
	deadlines map[string]int64
	closed    bool
}

func play(t *testing.T, tenant string, scenario scenario, hostConn, nodeConn *nats.Conn) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	s := &stage{
		T: t, ctx: ctx, tenant: tenant, tools: &standard{gate: make(chan struct{}), counts: map[string]int{}},
		courier: natswire.NewCourier(nodeConn, func(tenant string) string { return wire.NodeBox(tenant, "runner") }),
		answers: map[string]chan *nats.Msg{"a": make(chan *nats.Msg, 64), "b": make(chan *nats.Msg, 64)},
		goodbye: make(chan *nats.Msg, 1), returned: make(chan host.Result, 1),
	}
	config := s.tools.config()
	config.Tenant, config.Pool, config.Guard = tenant, scenario.Pool, scenario.Guard
	var err error
	s.host, err = host.New(hostConn, config)
	must(t, err)
	defer func() { cancel(); _ = s.host.Shutdown(ctx) }()
	must(t, hostConn.Flush())
	s.listen(nodeConn)
	if !scenario.Detached {
		s.attach()
	}

	now := s.ping(nil).Clock
	s.deadlines = map[string]int64{"past": now, "soon": now + 2000, "later": now + 600_000}
	for i, step := range scenario.Steps {
		t.Logf("step %d", i+1)
		s.take(step)
	}
	if !s.closed {
		s.ping(nil)
	}
	for node, answers := range s.answers {
		if len(answers) > 0 {
			t.Errorf("node %s got an answer too many: %s", node, (<-answers).Data)
		}
	}
}

func (s *stage) listen(conn *nats.Conn) {
	_, err := conn.Subscribe(wire.NodeBox(s.tenant, ">"), func(msg *nats.Msg) {
		switch address, _ := s.courier.Sort(msg); {
		case address.Rest != s.host.Instance():
		case address.Kind == wire.KindAnswer:
			s.answers[strings.Split(msg.Subject, ".")[3]] <- msg
		case address.Kind == wire.KindGoodbye:
			s.goodbye <- msg
		}
	})
	must(s.T, err)
	s.fleet = &fleet{replies: map[string][]json.RawMessage{}, asked: map[string][]fields{}}
	_, err = conn.Subscribe(wire.API(s.tenant, "*"), s.fleet.serve)
	must(s.T, err)
	must(s.T, conn.Flush())
}

func (s *stage) attach() {
	s.fleet.script(map[string][]json.RawMessage{wire.OpAttach: {[]byte(`{"id":"r1","status":"running","commit":1}`)}})
	go func() {
		result, _ := s.host.Attach(s.ctx, "r1", host.LeaveRunning()) // A failure shows as "unserved".
		s.returned <- result
	}()
	s.awaitRequest(wire.OpAttach, nil)
}

func (s *stage) awaitRequest(op string, want fields) {
	s.until("a request to "+op, func() bool { return s.fleet.take(op, want) })
}

func (s *stage) take(step step) {
	node := cmp.Or(step.Node, "a")
	switch {
	case step.Send != nil:
		s.send(node, step.Send, step.Pad)
	case step.Expect != nil:
		s.expect(node, step.Expect)
	case step.Counts != nil:
		for counter, want := range step.Counts {
			s.until("the counter "+counter, func() bool { return s.tools.count(counter) >= want })
			if got := s.tools.count(counter); got != want {
				s.Fatalf("the counter %s is %d, want %d", counter, got, want)
			}
		}
	case step.Release:
		close(s.tools.gate)
	case step.Pass != "":
		s.until("the deadline", func() bool { return s.ping(nil).Clock > s.deadlines[step.Pass] })
	case step.Confirm != nil:
		s.ping(step.Confirm)
	case step.Remembered != nil:
		s.until("calls to be forgotten", func() bool { return s.host.Stats().RememberedCalls == *step.Remembered })
	case step.End != "":
		outcome := wire.State{ID: step.End, Status: events.StatusOK, Text: "done", Hash: "abc", Commit: 2}
		must(s.T, s.courier.Send(s.tenant, wire.RunSubject(s.tenant, step.End), "", outcome))
		receive(s, s.returned)
	case step.Close:
		s.closed = true
		go s.host.Shutdown(s.ctx) //nolint:errcheck // The answers show how it went.
		receive(s, s.returned)
	case step.Reply != nil:
		s.fleet.script(step.Reply)
	case step.Asked != nil:
		for op, want := range step.Asked {
			s.awaitRequest(op, want)
		}
	case step.Run != nil:
		program := step.Run.Program
		program.ID, program.Conversation = "r1", step.Run.Conversation
		go func() { s.returned <- s.host.Run(s.ctx, program, host.LeaveRunning(), host.ReturnWhenSleeping()) }()
	case step.Result != nil:
		if got := receive(s, s.returned); string(got.Status) != step.Result.Status || !strings.Contains(got.Text, step.Result.TextHas) {
			s.Fatalf("the result is %s %q, want %+v", got.Status, got.Text, *step.Result)
		}
	case step.Goodbye:
		receive(s, s.goodbye)
	default:
		s.Fatal("the step does nothing")
	}
}

func receive[T any](s *stage, from chan T) (value T) {
	select {
	case value = <-from:
	case <-s.ctx.Done():
		s.Fatal("nothing came")
	}
	return value
}

func (s *stage) until(what string, condition func() bool) {
	for !condition() {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-s.ctx.Done():
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *stage) subject(kind string) string {
	return wire.HostBox(s.tenant, s.host.Instance()) + "." + kind
}

func (s *stage) ping(confirm []string) (pong wire.Pong) {
	must(s.T, s.courier.Request(s.ctx, s.tenant, s.subject(wire.KindPing), wire.Ping{Confirm: confirm}, &pong))
	return pong
}

func (s *stage) send(node string, given fields, pad int) {
	call := map[string]any{"key": "k1", "run": "r1", "call": 1, "attempt": 1, "args": fields{}}
	if string(given["mode"]) == `"revoke"` {
		call["args"] = nil
	}
	for name, value := range given {
		call[name] = value
	}
	if given["key"] != nil && given["call"] == nil {
		call["call"] = json.Number(strings.Trim(string(given["key"]), `"k`))
	}
	if name, timed := given["startBy"]; timed {
		call["effect"], call["startBy"] = true, s.deadlines[strings.Trim(string(name), `"`)]
	}
	if pad > 0 {
		var args map[string]any
		must(s.T, json.Unmarshal(given["args"], &args))
		args["pad"], call["args"] = strings.Repeat("x", pad), args
	}
	reply := wire.NodeBox(s.tenant, node) + "." + wire.KindAnswer + "." + s.host.Instance()
	must(s.T, s.courier.Send(s.tenant, s.subject(wire.KindCall), reply, call))
}

func (s *stage) expect(node string, given fields) {
	var raw fields
	must(s.T, s.courier.Unpack(s.ctx, s.tenant, receive(s, s.answers[node]), &raw))
	got, want := s.decode(raw), map[string]any{"key": "k1", "attempt": 1.0}
	maps.Copy(want, s.decode(given))

	standIn := func(name, field string, fits func(any) bool) {
		if expected, ok := want[name]; ok && fits(expected) {
			delete(want, name)
			want[field] = got[field]
		}
	}
	message, _ := got["error"].(string)
	text, _ := got["value"].(string)
	standIn("errorHas", "error", func(part any) bool { return strings.Contains(message, part.(string)) })
	standIn("valueText", "value", func(exact any) bool { return exact == string(raw["value"]) })
	standIn("valueHas", "value", func(part any) bool { return strings.Contains(string(raw["value"]), part.(string)) })
	standIn("valueLength", "value", func(length any) bool { return length == float64(len(text)) })
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("node %s got %.200v, want %.200v", node, got, want)
	}
}

func (s *stage) decode(raw fields) map[string]any {
	decoded := map[string]any{}
	for name, data := range raw {
		var value any
		must(s.T, json.Unmarshal(data, &value))
		if value != nil {
			decoded[name] = value
		}
	}
	return decoded
}
