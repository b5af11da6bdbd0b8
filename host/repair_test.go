package host

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/section"
)

func TestOnlyAHostThatOptsInOffersContinuing(t *testing.T) {
	plain := newFleet(t, Config{MaxWait: time.Hour}).host.Definition()
	same(t, plain.Description, section.ToolDescription(""))
	same(t, string(plain.InputSchema), string(section.ToolInputSchema()))
	for _, config := range []Config{{OfferContinues: true}, {Guard: true}} {
		definition := newFleet(t, config).host.Definition()
		var schema struct{ Properties map[string]any }
		must(t, json.Unmarshal(definition.InputSchema, &schema))
		for _, name := range []string{"continues", "again"} {
			same(t, schema.Properties[name] != nil && strings.Contains(definition.Description, "`"+name+"`"), true)
		}
	}
}

func TestContinuesIsNeverIgnored(t *testing.T) {
	program, err := ParseInput([]byte(`{"code":"1","continues":"earlier","again":null}`))
	must(t, err)
	inConversation := program
	inConversation.Conversation = "c"
	for config, program := range map[*Config]Program{{OfferContinues: true}: program, {}: inConversation} {
		f := newFleet(t, *config)
		result := f.host.Run(f.ctx, program)
		same(t, result.Status, events.StatusRefused)
		same(t, strings.Contains(result.Text, "not offered here"), true)
	}
	for _, bad := range []string{`"continues":7`, `"again":"pay"`} {
		if _, err := ParseInput([]byte(`{"code":"1",` + bad + `}`)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestOnlyWhatAnOldNodeWouldIgnoreTakesTheFormThatItRefuses(t *testing.T) {
	for _, c := range []struct {
		config  Config
		program Program
		want    string
	}{
		{Config{OfferContinues: true}, Program{}, "r  [] false"},
		{Config{OfferContinues: true}, Program{Conversation: "c"}, "r  [] true"},
		{Config{OfferContinues: true}, Program{Continues: "q"}, " r [repair] false"},
		{Config{OfferContinues: true}, Program{Again: []string{"pay"}}, " r [repair] false"},
		{Config{Guard: true, MaxWait: time.Hour}, Program{Conversation: "c"}, " r [repair waits] true"},
	} {
		f := newFleet(t, c.config)
		c.program.ID = "r"
		f.run(f.ctx, c.program)
		submit, answer := next[wire.Submit](f, wire.OpSubmit)
		same(t, fmt.Sprintf("%s %s %v %v", submit.ID, submit.Run, submit.Needs, submit.Policy.OfferContinues), c.want)
		answer(done)
	}
}

func TestAFleetThatStaysTooOldRanNothing(t *testing.T) {
	f := newFleet(t, Config{MaxWait: time.Hour}, func(timing *timing) { timing.acknowledge = 300 * time.Millisecond })
	for pending := f.run(f.ctx, Program{}); ; {
		select {
		case msg := <-f.requests:
			must(t, f.courier.Respond(DefaultTenant, msg, refusal(wire.CodeInvalid, `the run ID "" must be 1 to 200 bytes`)))
		case result := <-pending:
			same(t, result.Status, events.StatusRefused)
			same(t, strings.Contains(result.Text, "did not run the program: the fleet's nodes are too old"), true)
			return
		}
	}
}

func TestAnEventKeepsItsIDThroughRetries(t *testing.T) {
	f := newFleet(t, Config{})
	sent := make(chan error)
	go func() { _, err := f.host.Send(f.ctx, "r", RunEvent{Name: "n"}); sent <- err }()
	first, answer := next[wire.Send](f, wire.OpSend)
	answer(refusal(wire.CodeUnavailable, ""))
	second, answer := next[wire.Send](f, wire.OpSend)
	answer(running)
	must(t, receive(f, sent))
	same(t, first.EventID != "" && first.EventID == second.EventID, true)
}
