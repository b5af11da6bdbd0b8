package kernel

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fabricfleet/fabric/events"
)

func TestShortenedArgumentsKeepEveryKeyAndNeverReadAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[string]string{}
	for range 500 {
		// They differ only in the middle of a long value.
		memo := strings.Repeat("é\"", 400) + fmt.Sprint(random.IntN(100)) + strings.Repeat("x", 3000)
		args, _ := json.Marshal(map[string]any{"a": memo, "lines": make([]int, random.IntN(2)*900), "to": map[string]any{"note": memo[:2000], "iban": "DE89"}, "zCents": 500})
		for _, width := range []int{tinyArguments, shortArguments} {
			short := string(brief(brief(args, longArguments, briefDepth), width, briefDepth))
			if other, known := seen[short]; known && other != string(args) {
				t.Fatalf("two calls read as %s", short)
			}
			seen[short] = string(args)
			if !json.Valid([]byte(short)) || utf8.RuneCountInString(short) > 3*shortArguments ||
				!strings.Contains(short, `"iban":"DE89"`) || !strings.Contains(short, `"zCents":500`) || !strings.Contains(short, `"lines":`) {
				t.Fatalf("got %s", short)
			}
		}
	}
}

func TestAFailureGivesEachEffectsFateAndHowToGoOn(t *testing.T) {
	header := &events.Header{Format: 2, Run: "r7", Content: events.Content{Settings: events.DefaultSettings()}, Policy: events.Policy{OfferContinues: true}}
	list := []events.Event{{Header: header}}
	for i, result := range []*events.Result{
		{Value: []byte(`{"receipt":"R-1"}`)},
		{Error: new("declined")},
		{Error: new("Invalid arguments for pay"), Unstarted: true},
		{Error: new("pay ran, but its result has too many bytes")},
	} {
		result.Call = i + 1
		list = append(list, events.Event{Intent: &events.Intent{Call: events.Call{Number: i + 1, Name: "pay", Effect: true, Args: fmt.Appendf(nil, `{"n":%d}`, i+1)}}}, events.Event{Result: result})
	}
	var ledger Ledger
	if err := ledger.Apply(events.Commit{Events: list}); err != nil {
		t.Fatal(err)
	}
	const want = `Error (runtime): typo
Calls made:
  pay({"n":1}): ok (ran) → {"receipt":"R-1"}
  pay({"n":2}): failed
  pay({"n":3}): failed (never started)
  pay({"n":4}): ok (ran) → "(not kept)"
To finish, send the whole corrected program with continues: "r7". Keep the calls that ran as they are: they return their results and do not run again. Up to the last of them, reads, dates and random values are the same too. To really redo one, name its tool in again.`
	if got := ledger.Outcome(Failed("", Failure{ReasonRuntime, "typo"}, "")).Text; got != want {
		t.Errorf("got\n%s", got)
	}
	for limit := 1; limit < 700; limit += 7 {
		header.Settings.MaxResultChars = limit
		for _, stop := range []*events.Stop{Interrupted(), Failed("", Failure{ReasonRuntime, strings.Repeat("typo ", 200)}, "a log line")} {
			if got := ledger.Outcome(stop).Text; utf8.RuneCountInString(got) > limit || limit >= minSharedChars && !strings.Contains(got, `continues: "r7"`) {
				t.Fatalf("within %d characters, got\n%s", limit, got)
			}
		}
	}
}
