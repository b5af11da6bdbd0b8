package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

const (
	typo  = `const r = await tools.u_pay({ id: "a" }); return r.payd.length`
	fixed = `const r = await tools.u_pay({ id: "a" }); return "paid " + r.paid`
)

func with(params *sdk.CallToolParams, name string, value any) *sdk.CallToolParams {
	params.Arguments.(object)[name] = value
	return params
}

func (r route) hasSession() bool { return !r.http || r.version < statelessVersion }

// fail pays, and returns the ID of the run, which then failed.
func (s *scene) fail(session *sdk.ClientSession) string {
	text := s.read(session, program(typo))
	contains(s.T, text, "!Error (runtime)", "continues")
	return runID.FindString(text)
}

func continuesAndGuards(s *scene) {
	if !s.hasSession() {
		s.conversation = "chat"
	}
	session := s.connect(nil)
	contains(s.T, spelling(must(session.ListTools(s.Context(), nil)).Tools[0].InputSchema), `"continues"`, `"again"`, `"timeoutMs"`)
	id := s.fail(session)
	mistyped := id[:len(id)-16] + "z" + id[len(id)-15:]
	if mistyped == id {
		mistyped = id[:len(id)-16] + "y" + id[len(id)-15:]
	}
	contains(s.T, s.read(session, program(fixed)), "!", "was not sent", `continues: "`+id)
	contains(s.T, s.read(session, with(program(fixed), "continues", mistyped)), "!", "no such run")
	s.fake.Expect(s, "pay a")

	contains(s.T, s.read(session, with(program(fixed), "again", []string{"u_pay"})), "paid a")
	result := must(session.CallTool(s.Context(), with(program(fixed), "continues", id)))
	s.fake.Expect(s, "pay a", "pay a")
	contains(s.T, s.read(session, collect(result.Meta[runKey].(string))), "paid a", "not repeated")
}

func continuesAfterARestart(s *scene) {
	id := s.fail(s.connect(nil))
	s.restart(nil)
	session := s.connect(nil)
	equal(s.T, s.read(session, program(`return 1`)), "1")
	contains(s.T, s.read(session, with(program(typo), "continues", id)), "!Error (runtime)")
	if s.hasSession() {
		contains(s.T, s.read(session, program(fixed)), "was not sent")
	}
	s.fake.Expect(s, "pay a")
}

func guardsTheLastFailureSeen(s *scene) {
	first := s.connect(nil)
	sleeping := runID.FindString(s.read(first, program(`await fabric.sleep(3e6)`)))
	const older = `await tools.u_pay({ id: "older" }); oops`
	failed := runID.FindString(s.read(first, program(older)))
	s.restart(nil)
	session := s.connect(nil)
	s.fail(session)
	contains(s.T, s.read(session, collect(sleeping)), "is sleeping")
	contains(s.T, s.read(session, program(fixed)), "was not sent")
	contains(s.T, s.read(session, collect(failed)), "oops")
	contains(s.T, s.read(session, program(older)), "was not sent")
	s.fake.Expect(s, "pay older", "pay a")
}

func keepsClientsApart(s *scene) {
	first := s.connect(nil)
	id := s.fail(first)
	const held = `return (await tools.t_pay({ id: "b" })).paid`
	waiting := runID.FindString(s.read(first, program(held)))

	names := []string{"another editor"}
	if s.hasSession() { // Otherwise only a name tells clients apart.
		names = append(names, "editor")
	}
	for i, name := range names {
		if s.name = name; !s.http {
			s.gateway = must(NewGateway(s.host, s.gateway.servers, s.gateway.options))
			s.serve()
		}
		other := s.connect(nil)
		contains(s.T, s.read(other, with(program(fixed), "continues", id)), "!", "no such run")
		contains(s.T, s.read(other, collect(id)), "!There is no run")
		own := s.read(other, program(held))
		contains(s.T, own, "waiting for approval")
		equal(s.T, strings.Contains(own, waiting), false)
		equal(s.T, s.read(other, program(fixed)), "paid a")
		equal(s.T, len(s.fake.Ledger()), 2+i)
	}
	contains(s.T, s.read(first, with(program(fixed), "continues", id)), "paid a", "not repeated")
}

func keepsANamedConversation(s *scene) {
	connectAs := func(name string) *sdk.ClientSession {
		s.conversation = name
		s.restart(func(options *GatewayOptions) {
			if !s.http {
				options.Conversation = name
			}
		})
		return s.connect(nil)
	}
	id := s.fail(connectAs("mine"))
	contains(s.T, s.read(connectAs("mine"), program(fixed)), "was not sent")
	for _, name := range []string{"yours", ""} {
		contains(s.T, s.read(connectAs(name), collect(id)), "!There is no run")
	}
	s.fake.Expect(s, "pay a")
}

// The ticket is spelt as the first release made it, and the run has no conversation.
func findsAReleasesRun(s *scene) {
	id := s.gateway.tickets.prefix + "k7q2m4xw5rtyab"
	ticket := filepath.Join(s.gateway.tickets.dir, events.Hash([]byte(`{"code":"return π.a < 2","payloads":{"a":"1"}}`))+"."+id)
	equal(s.T, os.WriteFile(ticket, nil, 0o600), nil)
	equal(s.T, os.Chtimes(ticket, time.Time{}, time.Now().Add(time.Hour)), nil)
	s.host.Run(s.Context(), host.Program{ID: id, Conversation: "other", Code: `return "the first run"`})
	resent := with(with(program(`return π.a < 2`), "payloads", object{"a": "1"}), "timeoutMs", 50_000)
	session := s.connect(nil)
	contains(s.T, s.read(session, resent), "the first run", "Nothing was run again")
	equal(s.T, s.read(session, collect(id)), "the first run")
}

func marksEffects(t *testing.T, conn *nats.Conn) {
	fake := newFake(t)
	fake.Quirk = func(msg mcptest.Message, send func(string), usual func(mcptest.Message, func(string))) {
		usual(msg, func(line string) {
			line = strings.Replace(line, `"name":"pay",`, `"name":"pay","annotations":{"idempotentHint":true},`, 1)
			line = strings.Replace(line, `{"paid":"deep"}`, strings.Repeat("[", 2000)+strings.Repeat("]", 2000), 1)
			send(strings.Replace(line, `[],"structuredContent":{"paid":"odd"}`, `"odd"`, 1))
		})
	}
	s := sceneOver(t, conn, readyRig(t, serveHTTP(t, fake, false).entry()))
	session := s.connect(nil)
	contains(t, s.read(session, program(`await tools.t_pay({ id: "a" }); oops`)), "!Error")
	equal(t, s.read(session, program(`await tools.t_pay({ id: "a" }); return 1`)), "1")
	for _, id := range []string{"deep", "odd"} {
		pay := program(`await tools.t_pay({ id: "` + id + `" })`)
		text := s.read(session, pay)
		contains(t, text, "t_pay ran, but its answer is not")
		contains(t, s.read(session, with(pay, "continues", runID.FindString(text))), "t_pay ran, but ")
	}
	fake.Expect(t, "pay a", "pay a", "pay deep", "pay odd")
}
