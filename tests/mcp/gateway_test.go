package mcp_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/internal/testkit/mcptest"
)

const payReadPay = `
await tools.t_pay({ id: "a" });
await tools.t_read({ id: "b", until: "go" });
await tools.t_pay({ id: "c" });
return "done";`

func (w *workspace) payments() string {
	return strings.Join(slices.DeleteFunc(w.fake.Ledger(), func(line string) bool { return !strings.HasPrefix(line, "pay") }), ", ")
}

func TestALostGatewaysRunWaitsForItsProgramAndRepeatsNoEffect(t *testing.T) {
	for name, lose := range map[string]func(*gateway){
		"killed": (*gateway).kill,
		"terminated": func(g *gateway) {
			needsUnix(g.T)
			g.check(g.cmd.Process.Signal(syscall.SIGTERM))
			g.check(g.cmd.Wait())
		},
		"its client hangs up": func(g *gateway) {
			g.check(g.hangUp())
			g.check(g.cmd.Wait())
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			first := w.startGateway()
			go first.run(payReadPay)
			w.fake.Await(t, "read b")
			lose(first)
			w.fake.Touch(t, "go")

			second := w.startGateway()
			w.awaitParked()
			w.equal(w.payments(), "pay a")
			w.equal(second.run(payReadPay), "done")
			w.equal(w.payments(), "pay a, pay c")
			w.equal(second.run(payReadPay), "done")
			w.equal(w.payments(), "pay a, pay c, pay a, pay c")
		})
	}
}

func TestAGatewayKilledDuringAnEffectSaysThatItMayHaveRun(t *testing.T) {
	const code = `await tools.t_pay({ id: "a" }); await tools.t_pay({ id: "b", until: "go" });`
	w := newWorkspace(t)
	first := w.startGateway()
	go first.run(code)
	w.fake.Await(t, "pay b")
	first.kill()
	w.contains(w.startGateway().run(code), "may have run:\n"+`  t_pay({"id":"b","until":"go"})`+"\n1 earlier tool call finished")
	w.equal(w.payments(), "pay a, pay b")
}

func TestAWaitingRunOutlastsItsGateway(t *testing.T) {
	w := newWorkspace(t)
	w.configure(object{"t": w.fake.Entry(mcptest.Gated, object{"fabric": object{"requireApproval": "pay"}})})
	w.fake.Touch(t, "start")
	first := w.startGateway()
	id := regexp.MustCompile(`mcp-[\w-]+`).FindString(first.run(`return (await tools.t_pay({ id: "a" })).paid`))
	first.kill()
	w.output(w.fabric("approve", id))
	w.equal(w.payments(), "")

	// The result is asked for while the server is still starting.
	w.check(os.Remove(filepath.Join(w.fake.Dir, "start")))
	second := w.startGateway()
	time.AfterFunc(300*time.Millisecond, func() { w.fake.Touch(t, "start") })
	w.equal(second.call("fabric_result", object{"id": id}), "a")
	w.equal(w.payments(), "pay a")
}

func TestAMisspeltApprovalStopsTheGateway(t *testing.T) {
	w := newWorkspace(t)
	cmd := w.fabric("mcp", "--mcp", w.config, "--require-approval", "pay")
	_, err := cmd.StdinPipe()
	w.check(err)
	cmd.Stderr = nil
	output, err := cmd.CombinedOutput()
	w.contains(fmt.Sprint(string(output), err), `the closest is "t_pay"`, "exit status 2")
}

func TestAMisspeltApprovalHoldsEffectsWhileAServerStarts(t *testing.T) {
	w := newWorkspace(t)
	w.configure(object{"t": w.fake.Entry(mcptest.Plain, nil), "slow": w.fake.Entry(mcptest.Gated, nil)})
	misspelt, sound := w.startGateway("--require-approval", "t_pya"), w.startGateway("--require-approval", "slow_pay")
	w.contains(misspelt.run(`await tools.t_pay({ id: "a" })`), "waiting for approval")
	w.equal(sound.run(`return (await tools.t_pay({ id: "b" })).paid`), "b")
	w.equal(w.payments(), "pay b")
}

func TestAConfigThatListsFabricDoesNotStartItAgain(t *testing.T) {
	needsUnix(t)
	w := newWorkspace(t)
	w.configure(object{
		"t":      w.fake.Entry(mcptest.Plain, nil),
		"fabric": object{"command": "sh", "args": []string{"-c", `echo started >> "$0/ledger"; "$1" mcp --mcp "$2"`, w.fake.Dir, w.binary(), w.config}},
	})
	g := w.startGateway()
	w.equal(g.run(`return (await searchTools("fabric exec program")).length`), "0")
	w.fake.Expect(t, "started")
}

func TestNoServerOrItsChildOutlivesAKilledGateway(t *testing.T) {
	needsUnix(t)
	w := newWorkspace(t)
	// The grandchild holds a pipe of ours open for as long as it lives.
	pipe := w.fake.Dir + "/pipe"
	w.check(exec.Command("mkfifo", pipe).Run())
	entry := w.fake.Entry(mcptest.Plain, object{"command": "sh", "args": []string{"-c", `trap '' TERM; sleep 300 > "$0" & "$1"; wait`, pipe, w.binary()}})
	w.configure(object{"t": entry})
	g := w.startGateway()
	held, err := os.Open(pipe)
	w.check(err)
	defer held.Close()
	w.equal(g.run(`return (await tools.t_echo({ n: 1 })).n`), "1")

	g.kill()
	_ = held.SetReadDeadline(time.Now().Add(time.Minute)) // Not every system times a FIFO out.
	_, err = io.ReadAll(held)
	w.check(err)
}

func TestTheLargestResultWorksAndMoreNamesTheLimit(t *testing.T) {
	w := newWorkspace(t)
	g := w.startGateway("--memory-limit", "268435456", "--timeout", "5m")
	w.equal(g.run(`return (await tools.t_dump({ bytes: 2 ** 24 })).length`), "16777216")
	w.contains(g.run(`return tools.t_dump({ bytes: 2 ** 24 + 1 })`), "Error (runtime)", "the limit is 16777216")
}

func TestAGivenTimeoutIsAllThatAModelGetsUnlessMoreIsGranted(t *testing.T) {
	w := newWorkspace(t)
	slow := object{"code": `await new Promise(done => setTimeout(done, 300)); return "done"`, "timeoutMs": 60_000}
	w.contains(w.startGateway("--timeout", "100ms").call("fabric_exec", slow), "within 100 ms")
	w.equal(w.startGateway("--timeout", "100ms", "--max-timeout", "1m").call("fabric_exec", slow), "done")
}

func TestAKilledGatewaysSuccessorContinuesItsRuns(t *testing.T) {
	w := newWorkspace(t)
	first, second := w.startGateway("--guard"), w.startGateway("--guard")
	id := regexp.MustCompile(`mcp-[\w-]+`).FindString(first.run(`await tools.t_pay({ id: "a" }); typo`))
	fixed := object{"code": `await tools.t_pay({ id: "a" }); return "done"`, "continues": id}
	w.contains(second.call("fabric_exec", fixed), "no such run")
	first.kill()
	w.contains(second.call("fabric_exec", fixed), "done", "not repeated")
	w.equal(w.payments(), "pay a")
}
