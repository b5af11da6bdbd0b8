package replaytest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/forensics/replaytest"
)

const approval = "../testdata/format1/approval.jsonl"

func TestAnIncidentBecomesARegressionTest(t *testing.T) {
	if report := replaytest.Verify(t, approval); report.Calls != 2 {
		t.Errorf("got %+v", report)
	}
	trial := replaytest.Try(t, approval, `return tools.refund({ id: π.orders.split(",")[0] })`)
	if trial.Outcome.Text != "paid 17" || len(trial.Skipped) != 1 {
		t.Errorf("got %+v, which skips %+v", trial.Outcome, trial.Skipped)
	}
}

// witness stands for a test, and keeps what it is told.
type witness struct {
	testing.TB
	log, failure string
}

func (w *witness) Logf(format string, args ...any) { w.log += fmt.Sprintf(format, args...) }

func (w *witness) Fatalf(format string, args ...any) {
	w.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func observe(t *testing.T, test func(testing.TB)) *witness {
	w, done := &witness{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(w)
	}()
	<-done
	return w
}

func TestAFailureNamesItsCause(t *testing.T) {
	data, err := os.ReadFile(approval)
	changed := filepath.Join(t.TempDir(), "changed.jsonl")
	if err != nil || os.WriteFile(changed, bytes.Replace(data, []byte("17,18"), []byte("17,19"), 1), 0o600) != nil {
		t.Fatal("cannot copy the sample")
	}
	for want, test := range map[string]func(testing.TB){
		"missing.jsonl":                          func(t testing.TB) { replaytest.Verify(t, "missing.jsonl") },
		`the program called refund({"id":"19"})`: func(t testing.TB) { replaytest.Verify(t, changed) },
		"damaged at commit 1":                    func(t testing.TB) { replaytest.Try(t, changed, "return 1") },
		`call 1, on line 1: refund({"id":"20"})`: func(t testing.TB) { replaytest.Try(t, approval, `await tools.refund({id: "20"})`) },
	} {
		if got := observe(t, test).failure; !strings.Contains(got, want) {
			t.Errorf("the failure %q lacks %q", got, want)
		}
	}
}

func TestAnotherEngineGetsANotice(t *testing.T) {
	w := observe(t, func(t testing.TB) { replaytest.Verify(t, "../testdata/format1/other-engine.jsonl") })
	if w.failure != "" || !strings.Contains(w.log, `used the engine "another-engine"`) {
		t.Errorf("got %+v", w)
	}
}
