package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

// onEveryTransport runs a test against one server by each way of reaching it.
func onEveryTransport(t *testing.T, test func(*testing.T, *rig, *mcptest.Server)) {
	for name, entry := range map[string]func(*testing.T, *mcptest.Server) object{
		"stdio":       func(_ *testing.T, fake *mcptest.Server) object { return fake.Entry(mcptest.Plain, nil) },
		"noisy stdio": func(_ *testing.T, fake *mcptest.Server) object { return fake.Entry(mcptest.Noisy, nil) },
		"HTTP events": func(t *testing.T, fake *mcptest.Server) object { return serveHTTP(t, fake, true).entry() },
		"HTTP JSON":   func(t *testing.T, fake *mcptest.Server) object { return serveHTTP(t, fake, false).entry() },
	} {
		t.Run(name, func(t *testing.T) {
			fake := newFake(t)
			test(t, readyRig(t, entry(t, fake)), fake)
		})
	}
}

func TestEveryPageIsListedAndReadOnlyToolsAreRepeatable(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		equal(t, r.names(nil), "t_echo t_raw t_dump t_env t_read t_pay t_grow")
		equal(t, r.names(func(tool host.Tool) bool { return !tool.Repeatable }), "t_pay t_grow")
	})
}

func TestKeyOrderAndBigNumbersSurvive(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		equal(t, string(r.tool("t_pay").InputSchema), mcptest.PaySchema)
		const value = `{"z":12345678901234567890123,"a":{"9":1.10,"1":"<é😀\u0000>"}}`
		equal(t, r.result("t_echo", value), value)
	})
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		var calls sync.WaitGroup
		for i := range 50 {
			calls.Go(func() {
				args := fmt.Sprintf(`{"i":%d}`, i)
				if output, err := r.call(t.Context(), "t_echo", args); string(output.JSON) != args {
					t.Errorf("%s gave %s, %v", args, output.JSON, err)
				}
			})
		}
		calls.Wait()
	})
}

func TestTheLargestResultArrives(t *testing.T) {
	for name, entry := range map[string]object{"stdio": newFake(t).Entry(mcptest.Plain, nil), "HTTP": serveHTTP(t, newFake(t), true).entry()} {
		t.Run(name, func(t *testing.T) {
			equal(t, len(readyRig(t, entry).result("t_dump", fmt.Sprintf(`{"bytes":%d}`, events.MaxResultBytes))), events.MaxResultBytes)
		})
	}
}

func TestAnUnreadableAnswerFailsOnlyItsCall(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		deep := strings.Repeat("[", 2000) + strings.Repeat("]", 2000)
		contains(t, r.failure("t_raw", `{"result":{"structuredContent":`+deep+`}}`).Error(), "t_raw ran, but ", "nested too deeply")
		equal(t, r.result("t_echo", `{}`), `{}`)
		equal(t, r.log(), "")
	})
}

func TestAListChangedNoticeIsFollowed(t *testing.T) {
	for name, entry := range map[string]object{"stdio": newFake(t).Entry(mcptest.Plain, nil), "HTTP": serveHTTP(t, newFake(t), true).entry()} {
		t.Run(name, func(t *testing.T) {
			r := readyRig(t, entry)
			_, changed := r.Watch()
			r.result("t_grow", `{"name":"look-up"}`)
			<-changed
			equal(t, r.result("t_look-up", `{}`), "look-up")
		})
	}
}

func TestACancelReachesTheServer(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, fake *mcptest.Server) {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() {
			_, err := r.call(ctx, "t_pay", `{"id":"a","until":"never"}`)
			done <- err
		}()
		fake.Await(t, "pay a")
		cancel()
		equal(t, errors.Is(<-done, host.ErrInterrupted), true)
		fake.Await(t, "stopped a")
		equal(t, r.result("t_echo", `{}`), `{}`)
	})
}

func TestAnEffectCutOffWithItsServerMayHaveRun(t *testing.T) {
	fake := newFake(t)
	r := readyRig(t, fake.Entry(mcptest.Plain, nil))
	equal(t, errors.Is(r.failure("t_pay", `{"id":"a","die":1}`), host.ErrInterrupted), true)
	equal(t, r.result("t_pay", `{"id":"b"}`), `{"paid":"b"}`)
	fake.Expect(t, "pay a", "pay b")
	contains(t, r.log(), "exit status 3")
}

func TestARepeatableCallIsSentAgainAfterARestart(t *testing.T) {
	fake := newFake(t)
	r := readyRig(t, fake.Entry(mcptest.Plain, nil))
	equal(t, r.result("t_read", `{"id":"a","die":1}`), `{"read":"a"}`)
	equal(t, r.failure("t_read", `{"id":"b","die":99}`).Error(), `MCP server "t" is unavailable: it exited (exit status 3)`)
	fake.Expect(t, "read a", "read a", "read b", "read b", "read b")
}

func TestAFailingServerSpoilsNoOtherAndIsTriedAgain(t *testing.T) {
	sick := newFake(t)
	r := startRig(t, object{
		"good":    newFake(t).Entry(mcptest.Plain, nil),
		"missing": object{"command": "no-such-program-for-fabric"},
		"sick":    sick.Entry(mcptest.Sick, nil),
		"slow":    newFake(t).Entry(mcptest.Gated, object{"fabric": object{"startTimeout": "50ms"}}),
		"unset":   object{"command": "${NO_SUCH_VARIABLE_FOR_FABRIC}"},
	})
	r.wait("")
	equal(t, r.result("good_echo", `{}`), `{}`)
	equal(t, errors.Join(r.Problems()...).Error(), `MCP server "missing" is unavailable: its command or directory was not found
MCP server "sick" is unavailable: it exited (exit status 7)
MCP server "slow" is unavailable: it did not start in time
MCP server "unset" is unavailable: its config uses the environment variable NO_SUCH_VARIABLE_FOR_FABRIC, which is not set; if a client starts Fabric, give it under "env" in Fabric's entry there`)
	contains(t, r.log(), "no licence in /secret/path") // For the operator only.

	sick.Touch(t, "start")
	mcptest.Eventually(t, "the server is well", func() bool {
		r.wait("tools.sick_echo()")
		return strings.Contains(r.names(nil), "sick_echo")
	})
}

func TestAProgramWaitsOnlyForTheServersThatItNames(t *testing.T) {
	slow := newFake(t)
	r := startRig(t, object{"quick": newFake(t).Entry(mcptest.Plain, nil), "slow-one": slow.Entry(mcptest.Gated, nil)})
	r.started = r.started.Add(-startPatience)
	r.wait("return tools.quick_echo()")
	contains(t, errors.Join(r.Problems()...).Error(), `"slow-one" is unavailable: it is still starting`)

	slow.Touch(t, "start")
	r.wait("return tools.slow_one_echo()")
	equal(t, r.result("slow-one_echo", `{}`), `{}`)
}

func TestTheConfigMarksTools(t *testing.T) {
	r := readyRig(t, newFake(t).Entry(mcptest.Plain, object{
		"disabledTools": []string{"env"},
		"fabric": object{
			"repeatable": []string{"grow"}, "effect": []string{"t_read"}, "deferred": "e*", "pinned": "grow",
			"hidden": []string{"raw", "dump", "refnud"}, "requireApproval": []string{"Pay", "delete*"},
		},
	}))
	equal(t, r.names(nil), "t_echo t_read t_pay t_grow")
	equal(t, r.names(func(tool host.Tool) bool { return tool.Repeatable }), "t_echo t_grow")
	equal(t, r.names(func(tool host.Tool) bool { return tool.Deferred }), "t_echo")
	equal(t, r.names(func(tool host.Tool) bool { return tool.Pinned }), "t_grow")
	equal(t, r.names(func(tool host.Tool) bool { return tool.NeedsApproval }), "t_pay")
	contains(t, r.log(), "does not have", "refnud")
}

func TestReadingAheadYieldsToEffectsAndApprovals(t *testing.T) {
	r := readyRig(t, newFake(t).Entry(mcptest.Plain, object{"fabric": object{
		"readAhead": []string{"grow", "pay", "read"}, "effect": "pay", "requireApproval": "read",
	}}))
	equal(t, r.names(func(tool host.Tool) bool { return tool.ReadAhead }), "t_grow")
	equal(t, r.names(func(tool host.Tool) bool { return !tool.Repeatable }), "t_pay")
	equal(t, r.names(func(tool host.Tool) bool { return tool.NeedsApproval }), "t_read")
}

func TestAMisspeltApprovalHoldsEveryEffect(t *testing.T) {
	r := readyRig(t, newFake(t).Entry(mcptest.Plain, object{"fabric": object{"requireApproval": []string{"pya"}}}))
	equal(t, r.names(func(tool host.Tool) bool { return tool.NeedsApproval }), "t_pay t_grow")
	contains(t, r.log(), "all its effects need approval", "pya")
}

func TestAServerInheritsTheEnvironmentButNotFabricsOwn(t *testing.T) {
	t.Setenv("FABRIC_TOKEN", "secret")
	t.Setenv("INHERITED", "yes")
	entry := newFake(t).Entry(mcptest.Plain, nil)
	entry["env"].(map[string]string)["GIVEN"] = "${INHERITED}!"
	r := readyRig(t, entry)
	for name, want := range map[string]string{"FABRIC_TOKEN": "", "INHERITED": "yes", "GIVEN": "yes!", nestedVariable: "1"} {
		equal(t, r.result("t_env", `{"name":"`+name+`"}`), want)
	}
}

func TestACallAfterCloseNeverStarts(t *testing.T) {
	fake := newFake(t)
	r := readyRig(t, fake.Entry(mcptest.Plain, nil))
	r.Close()
	equal(t, r.failure("t_pay", `{"id":"a"}`).Error(), `MCP server "t" is unavailable: Fabric is shutting down`)
	fake.Expect(t)
}

func TestACallWithAnUnreadableAnswerCountsAsHavingRun(t *testing.T) {
	onEveryTransport(t, func(t *testing.T, r *rig, _ *mcptest.Server) {
		for _, result := range []string{`{"content":"receipt 7"}`, strings.Repeat("[", 2000) + strings.Repeat("]", 2000)} {
			words := r.failure("t_raw", `{"result":`+result+`}`).Error()
			if !(&events.Result{Error: &words}).Ran("t_raw") {
				t.Errorf("a continuation would repeat a call that ended with %q", words)
			}
		}
	})
}
