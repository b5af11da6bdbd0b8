package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
)

// ledgerOf records calls given as letters: e for an effect and r for a
// repeatable call that succeeded, f for an effect that failed, and u for an
// effect with no result.
func ledgerOf(t *testing.T, limit int, calls string) *Ledger {
	t.Helper()
	settings := events.DefaultSettings()
	settings.MaxResultChars = limit
	list := []events.Event{{Header: &events.Header{Content: events.Content{Settings: settings}}}}
	for i, kind := range calls {
		made := events.Call{Number: i + 1, Name: "pay", Effect: true, Args: json.RawMessage(fmt.Sprintf(`{"n":%d}`, i+1))}
		result := &events.Result{Call: i + 1}
		switch kind {
		case 'r':
			made.Name, made.Effect = "read", false
		case 'f':
			result.Error = new("no")
		}
		list = append(list, events.Event{Intent: &events.Intent{Call: made, Attempt: 1}})
		if kind != 'u' {
			list = append(list, events.Event{Result: result})
		}
	}
	var ledger Ledger
	if err := ledger.Apply(events.Commit{Events: list}); err != nil {
		t.Fatal(err)
	}
	return &ledger
}

func failure(logs, message string) *events.Stop {
	return Failed("", Failure{ReasonRuntime, message}, logs)
}

func TestAFailureAccountsForEveryEffect(t *testing.T) {
	want := "going\nError (runtime): boom\nCalls made:\n  pay({\"n\":1}): ok\n  read({\"n\":2}): ok\n  pay({\"n\":3}): failed\n  pay({\"n\":4}): unfinished (may have run)"
	if got := ledgerOf(t, 1000, "erfu").Outcome(failure("going", "boom")).Text; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	text := ledgerOf(t, 40_000, "e"+strings.Repeat("r", 25)).Outcome(failure("", "boom")).Text
	if !strings.Contains(text, "5 earlier repeatable calls: 5 ok") || !strings.Contains(text, `pay({"n":1})`) || strings.Count(text, "read(") != 20 {
		t.Errorf("repeatable calls past the last 20 are not only counted:\n%s", text)
	}

	text = ledgerOf(t, 500, strings.Repeat("e", 900)+"u"+strings.Repeat("e", 99)).Outcome(failure("", "boom")).Text
	if !strings.Contains(text, "pay: 999 ok, 1 unfinished") || !strings.Contains(text, `pay({"n":901}): unfinished`) {
		t.Errorf("effects that do not fit line by line are not counted:\n%s", text)
	}
}

func TestEachUncertainEffectHasALine(t *testing.T) {
	text := ledgerOf(t, 1000, "uru").Outcome(Interrupted()).Text
	if !strings.Contains(text, "may have run:\n  pay({\"n\":1})\n  pay({\"n\":3})\n1 earlier tool call finished") {
		t.Error(text)
	}
}

func TestEveryTextFitsAndKeepsItsErrorLine(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 0))
	words := func(mark string) string {
		return mark + strings.Repeat("é😀x", random.IntN(1<<random.IntN(12))) + mark
	}
	for range 2000 {
		limit := 1 + random.IntN(1<<random.IntN(13))
		ledger := ledgerOf(t, limit, strings.Repeat("efu", random.IntN(1<<random.IntN(7))))
		logs, message := words("L"), words("M")
		text := ledger.Outcome(failure(logs, message)).Text
		for _, made := range []string{text, ledger.Outcome(Interrupted()).Text} {
			if !utf8.ValidString(made) || utf8.RuneCountInString(made) > limit {
				t.Fatalf("limit %d: %q", limit, made)
			}
		}
		if limit > 25 && !strings.Contains(text, "Error (runtime): M") {
			t.Fatalf("limit %d hides the error line: %q", limit, text)
		}
		if limit > 600 && (!strings.HasPrefix(text, "L") || !strings.Contains(text, "L\nError") || strings.Count(text, "M") != 2) {
			t.Fatalf("limit %d loses a head or a tail: %q", limit, text)
		}
		if whole := ledger.Outcome(&events.Stop{Status: events.StatusOK, Text: message}).Text; len(ledger.calls) == 0 && utf8.RuneCountInString(message) <= limit && whole != message {
			t.Fatalf("limit %d cut a text that fits: %q", limit, whole)
		}
	}
}

func TestLogsKeepTheirHeadAndTailInBoundedMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	for range 300 {
		book := logBook{limit: 1 + random.IntN(400)}
		var lines []string
		for i := range random.IntN(200) {
			lines = append(lines, fmt.Sprint(i, strings.Repeat([]string{"😀", "a"}[random.IntN(2)], random.IntN(1<<random.IntN(13)))))
			book.add(lines[i])
		}
		if want := book.wording.clip(strings.Join(lines, "\n"), book.limit, book.limit); book.text() != want || len(book.kept) > 17*(book.limit+1) {
			t.Fatalf("limit %d kept %d bytes:\n%q\nwant\n%q", book.limit, len(book.kept), book.text(), want)
		}
	}
}

func TestAnImageTravelsOnlyWithItsPlaceholder(t *testing.T) {
	ledger := ledgerOf(t, 1000, "u")
	images := []events.Image{{Placeholder: "[image 1.1]"}, {Placeholder: "[image 1.2]"}}
	if err := ledger.Apply(commit(0, events.Event{Result: &events.Result{Call: 1, Images: images}})); err != nil {
		t.Fatal(err)
	}
	if got := ledger.Outcome(&events.Stop{Status: events.StatusOK, Text: "see [image 1.2]"}).Images; len(got) != 1 || got[0].Placeholder != "[image 1.2]" {
		t.Errorf("images: %+v", got)
	}
}

func TestALedgerRefusesASecondAttemptAtAnEffectInDoubt(t *testing.T) {
	again := events.Event{Intent: &events.Intent{Call: events.Call{Number: 1, Effect: true}, Attempt: 2}}
	for calls, event := range map[string]events.Event{
		"u": again,
		"e": again,
		"f": {Result: &events.Result{Call: 1}},
		"":  {Decision: &events.Decision{Call: 1, Approved: true}},
	} {
		if _, damaged := errors.AsType[*events.DamageError](ledgerOf(t, 100, calls).Apply(commit(0, event))); !damaged {
			t.Errorf("after %q, the ledger took a %s", calls, event.Type())
		}
	}
	if err := ledgerOf(t, 100, "u").Apply(commit(0, events.Event{Void: &events.Void{Call: 1, Attempt: 1}}, again)); err != nil {
		t.Errorf("an attempt that never started allows another: %v", err)
	}
}

func TestAnExpiryIsAnInterruptionOnlyWhileAnEffectIsInDoubt(t *testing.T) {
	if got := ledgerOf(t, 1000, "eu").Outcome(Expired()); got.Status != events.StatusInterrupted || !strings.Contains(got.Text, `pay({"n":2})`) {
		t.Errorf("got %+v", got)
	}
	if got := ledgerOf(t, 1000, "ee").Outcome(Expired()); got.Status != events.StatusError || !strings.Contains(got.Text, "did not come back") {
		t.Errorf("got %+v", got)
	}
}

func TestNothingSaysThatARecoveredEffectNeverStarted(t *testing.T) {
	recovery := events.Event{Recover: &events.Recover{Call: 1}}
	if err := ledgerOf(t, 100, "u").Apply(commit(0, recovery, recovery)); err != nil {
		t.Error(err)
	}
	if ledgerOf(t, 100, "u").Apply(commit(0, recovery, events.Event{Void: &events.Void{Call: 1, Attempt: 1}})) == nil {
		t.Error("the ledger took a void after a recovery")
	}
	if ledgerOf(t, 100, "e").Apply(commit(0, recovery)) == nil {
		t.Error("the ledger took the recovery of a settled call")
	}
}
