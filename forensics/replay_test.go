package forensics_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/internal/command/timeline"
)

func TestARewrittenJournalDivergesWithBothSides(t *testing.T) {
	for _, c := range []struct{ sample, old, replacement, kind, journal, program string }{
		{"takeover", `"args":{"id":"ann"}`, `"args":{"id":"eve"}`, "intent", `echo({"id":"eve"})`, `echo({"id":"ann"})`},
		{"takeover", `"value":"ann"`, `"value":"eve"`, "intent", `decline({"id":"ann"})`, `decline({"id":"eve"})`},
		{"takeover", `"timer":{"id":1}`, `"timer":{"id":7}`, "timer", "timer 7", "no such timer"},
		{"approval", `"text":"paid 17`, `"text":"paid 71`, "outcome", "paid 71", "paid 17"},
		{"approval", `"status":"ok"`, `"status":"error"`, "outcome", "error", "ok"},
		{"approval", `"called":["refund"]`, `"called":[]`, "outcome", "[]", "[refund]"},
		{"approval", `return (await`, `await new Promise((r) => setTimeout(r, 1)); return (await`, "outcome", "an end", "had not ended"},
		{"other-engine", `"data":"iVBORw=="`, `"data":"AAAA"`, "outcome", "1 images", "differ"},
		{"interrupted", `may have run`, `did not run`, "outcome", "did not run", "may have run"},
	} {
		j := check(t, rewrite(t, c.sample, c.old, c.replacement))
		report := replay(t, j)
		if report.Verified || len(report.Problems) != 1 {
			t.Errorf("with %s: %+v", c.replacement, report.Problems)
			continue
		}
		problem := report.Problems[0]
		if at := timeline.Build(j).Events[problem.Event-1]; problem.Kind != forensics.ProblemDivergence || at.Type != c.kind || at.Commit != problem.Commit ||
			!strings.Contains(problem.Journal, c.journal) || !strings.Contains(problem.Program, c.program) {
			t.Errorf("with %s: %+v, at %+v", c.replacement, problem, at)
		}
	}
}

func TestATraceGivesTheLogsAndPendingCallsAtEachEvent(t *testing.T) {
	j := sample(t, "takeover")
	trace := replay(t, j).Trace
	var got []string
	for _, event := range timeline.Build(j).Events {
		logs, pending := trace.At(event.Number)
		got = append(got, fmt.Sprint(event.Type, " ", len(logs), "/", len(pending)))
	}
	want := "header 1/0, timer 1/2, intent 1/2, intent 1/2, result 1/1, result 2/1, intent 2/1, result 3/1, intent 3/1, resume 3/1, result 3/0, outcome 3/0"
	if strings.Join(got, ", ") != want || trace.Logs[1].Text != "charging ann and zoë" {
		t.Errorf("got  %s\nwant %s\nlogs %+v", strings.Join(got, ", "), want, trace.Logs)
	}
}

func TestAReplayStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := check(t, rewrite(t, "waiting", `print(`, `for (;;); print(`)).Replay(ctx, stock()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func try(t *testing.T, j *forensics.Journal, code string) *forensics.Trial {
	t.Helper()
	trial, err := j.Try(t.Context(), stock(), code)
	must(t, err)
	return trial
}

func TestTryingARunsOwnProgramGivesItsOutcome(t *testing.T) {
	for _, name := range []string{"takeover", "approval", "other-engine"} {
		j := sample(t, name)
		trial := try(t, j, j.Header.Code)
		if got, want := fmt.Sprint(trial.Outcome), fmt.Sprint(j.Outcome()); got != want || len(trial.Skipped) > 0 {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestTryGivesEqualCallsTheirOwnResultsWhateverTheOrderOfKeys(t *testing.T) {
	j := sample(t, "other-engine")
	call := func(number int) events.Event {
		return events.Event{Intent: &events.Intent{Call: events.Call{Number: number, Name: "chart", Args: []byte(`{"a":1,"b":2}`)}}}
	}
	result := func(number int) events.Event {
		return events.Event{Result: &events.Result{Call: number, Value: fmt.Appendf(nil, `"r%d"`, number)}}
	}
	data, err := events.Commit{Number: 2, Events: []events.Event{call(1), call(2), result(2), result(1)}}.Encode()
	must(t, err)
	j.Record.Commits = [][]byte{j.Record.Commits[0], data}
	trial := try(t, check(t, rechain(j.Record)), `return (await Promise.all([1, 2].map(() => tools.chart({b: 2, a: 1})))).join()`)
	if trial.Outcome == nil || trial.Outcome.Text != "r1,r2" {
		t.Errorf("got %+v", trial.Outcome)
	}
}

func TestTryStopsAtTheFirstCallThatTheJournalCannotAnswer(t *testing.T) {
	spell := func(call *events.Call) string {
		if call == nil {
			return "none"
		}
		return call.Name + string(call.Args)
	}
	for _, c := range []struct{ sample, code, want string }{
		{"cancelled", `print(await tools.pay({id: "a"})); await tools.pay({id: "z"})`, `pay{"id":"z"} for slowPay{"id":"b"} after 1`},
		{"interrupted", `await tools.pay({id: "a"})`, `pay{"id":"a"} for pay{"id":"a"} after 0`},
		{"waiting", `await tools.refund({id: "17"})`, `refund{"id":"17"} for refund{"id":"17"} after 0`},
		{"other-engine", `for (;;) print(await tools.chart({}))`, `chart{} for none after 1`},
	} {
		trial := try(t, sample(t, c.sample), c.code)
		if got := fmt.Sprintf("%s for %s after %d", spell(trial.Unanswered), spell(trial.Recorded), len(trial.Trace.Logs)); got != c.want || trial.Outcome != nil {
			t.Errorf("%s: got %s, want %s", c.code, got, c.want)
		}
	}
}

func TestTryEndsAProgramAsANodeWould(t *testing.T) {
	j := check(t, rewrite(t, "takeover", `"timeoutMs":30000`, `"timeoutMs":200`))
	for _, code := range []string{`for (;;);`, `for (;;) await new Promise((r) => setTimeout(r, 1))`} {
		if outcome := try(t, j, code).Outcome; outcome.Cut != events.CutDeadline {
			t.Errorf("%s: %+v", code, outcome)
		}
	}
	j = sample(t, "takeover")
	for code, want := range map[string]events.Status{
		`return (`: events.StatusError,
		`tools.decline({id: "ann"}).catch(() => {}); throw 1`:                          events.StatusError,
		`await new Promise(() => {})`:                                                  events.StatusError,
		`await tools.echo({id: "zoë"}); await tools.echo({id: "ann"})`:                 events.StatusOK,
		`for (const ms of [1, 1e9]) await new Promise((done) => setTimeout(done, ms))`: events.StatusOK,
	} {
		if trial := try(t, j, code); trial.Outcome == nil || trial.Outcome.Status != want {
			t.Errorf("%s: %+v", code, trial)
		}
	}
}

// failedRun is the sample "other-engine" cut down to a run that logs, calls and throws.
func failedRun(t *testing.T, engine, args, text string) *forensics.Journal {
	t.Helper()
	j := sample(t, "other-engine")
	header, at := *j.Header, j.Commits[0].Events[0].At
	header.Engine, header.Code = engine, `print("asking"); await tools.chart({of: "sales"}); throw new Error("no data")`
	header.Digest = header.Content.Digest()
	record := j.Record
	record.Commits = nil
	for i, step := range []struct {
		steps int
		event events.Event
	}{
		{0, events.Event{Header: &header}},
		{1, events.Event{Intent: &events.Intent{Call: events.Call{Number: 1, Name: "chart", Args: []byte(args)}, Attempt: 1, Host: header.Host}}},
		{1, events.Event{Result: &events.Result{Call: 1, Value: []byte(`"none"`)}}},
		{2, events.Event{Outcome: &events.Outcome{Status: events.StatusError, Text: text, Called: []string{"chart"}}}},
	} {
		step.event.At = at
		data, err := events.Commit{Number: i + 1, Writer: "node", Steps: step.steps, Events: []events.Event{step.event}}.Encode()
		must(t, err)
		record.Commits = append(record.Commits, data)
	}
	return check(t, rechain(record))
}

func TestOnlyAnotherEnginesWordingOfAFailureIsIgnored(t *testing.T) {
	const sales, reworded = `{"of":"sales"}`, "asking\nError (runtime): it threw \"no data\""
	for name, c := range map[string]struct {
		engine, args, text string
		verified           bool
	}{
		"other words":             {"earlier", sales, reworded, true},
		"the same engine":         {stock().Engine(), sales, reworded, false},
		"another call":            {"earlier", `{"of":"costs"}`, reworded, false},
		"another line in the log": {"earlier", sales, strings.Replace(reworded, "asking", "paying", 1), false},
		"another reason":          {"earlier", sales, strings.Replace(reworded, "runtime", "memory", 1), false},
	} {
		report := replay(t, failedRun(t, c.engine, c.args, c.text))
		if report.Verified != c.verified || !c.verified && report.Problems[0].Kind != forensics.ProblemDivergence {
			t.Errorf("with %s: %+v", name, report.Problems)
		}
	}
}
