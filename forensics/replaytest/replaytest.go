// Package replaytest turns the file that "fabric export" writes into a Go test.
// It needs no NATS, node or tool.
package replaytest

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/terminal"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

// stock is compiled once for each test binary.
var stock = sync.OnceValues(func() (*quickjs.Runtime, error) { return quickjs.New(quickjs.Config{}) })

// Verify ends the test unless the export is whole, and its program makes the
// recorded calls and reaches the recorded outcome. If another engine ran the run,
// it says so in the test's log.
func Verify(t testing.TB, path string) *forensics.Report {
	t.Helper()
	j, runtime := open(t, path)
	report, err := j.Replay(t.Context(), runtime)
	if err != nil {
		t.Fatalf("replay %s: %v", path, err)
	}
	if !report.Verified {
		var messages []string
		for _, problem := range report.Problems {
			messages = append(messages, problem.Message)
		}
		t.Fatalf("%s does not verify: %s", path, terminal.Line(strings.Join(messages, "; ")))
	}
	return report
}

// Try runs another program against the export's results, as Journal.Try does. It
// ends the test if the export is damaged, or if the program makes a call that the
// export cannot answer, so the trial that it returns has an Outcome.
func Try(t testing.TB, path, code string) *forensics.Trial {
	t.Helper()
	j, runtime := open(t, path)
	trial, err := j.Try(t.Context(), runtime, code)
	if err != nil {
		t.Fatalf("replay %s: %v", path, err)
	}
	if trial.Outcome == nil {
		t.Fatalf("%s cannot answer the program's %s", path, describe(trial.Unanswered))
	}
	return trial
}

func describe(call *events.Call) string {
	return terminal.Line(fmt.Sprintf("call %d, on line %d: %s(%.500s)", call.Number, call.Line, call.Name, call.Args))
}

func open(t testing.TB, path string) (*forensics.Journal, *quickjs.Runtime) {
	t.Helper()
	j, err := forensics.OpenExport(path)
	if err != nil {
		t.Fatalf("open the export: %v", err)
	}
	runtime, err := stock()
	if err != nil {
		t.Fatalf("load the engine: %v", err)
	}
	if j.Header != nil && j.Header.Engine != runtime.Engine() {
		t.Logf("notice: %s used the engine %.80q, and this replay uses %q", path, j.Header.Engine, runtime.Engine())
	}
	return j, runtime
}
