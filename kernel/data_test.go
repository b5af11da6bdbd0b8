package kernel

import (
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

func TestOnlyFormat2GivesCallsAsData(t *testing.T) {
	ledger := ledgerOf(t, 1000, "erfu")
	if data := plainjson.MustMarshal(ledger.Outcome(failure("", "boom")).OutcomeData); string(data) != "{}" {
		t.Errorf("format 1 has the data %s", data)
	}
	ledger.Header.Format = 2
	want := `[{"call":1,"name":"pay","effect":true,"status":"ok","args":{"n":1},"result":null},{"call":2,"name":"read","status":"ok","args":{"n":2}},` +
		`{"call":3,"name":"pay","effect":true,"status":"failed","args":{"n":3}},{"call":4,"name":"pay","effect":true,"status":"in-doubt","args":{"n":4}}]`
	if got := plainjson.MustMarshal(ledger.Outcome(failure("", "boom")).Calls); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALongListOfCallsKeepsEffectsInDoubtFirst(t *testing.T) {
	ledger := ledgerOf(t, 1000, strings.Repeat("r", 50)+strings.Repeat("e", 300)+"u")
	ledger.Header.Format = 2
	data := ledger.Outcome(failure("", "boom")).OutcomeData
	first, last := data.Calls[0], data.Calls[len(data.Calls)-1]
	if len(data.Calls) != maxCallSummaries || data.CallsOmitted != 151 || first.Number != 51 || last.Status != events.CallInDoubt {
		t.Errorf("%d calls from %+v to %+v, and %d omitted", len(data.Calls), first, last, data.CallsOmitted)
	}
}

func TestAValueIsKeptWholeOrNotAtAll(t *testing.T) {
	fits := strings.Repeat("x", maxValueBytes-2)
	deep := strings.Repeat("[", plainjson.MaxDepth+1) + strings.Repeat("]", plainjson.MaxDepth+1)
	for i, c := range []struct {
		text   string
		isJSON bool
		want   string
	}{
		{"42", true, "42"},
		{"42", false, `"42"`},
		{"", false, `""`},
		{"{\n  \"b\": 1,\n  \"a\": \"<\"\n}", true, `{"b":1,"a":"<"}`},
		{fits, false, `"` + fits + `"`},
		{fits + "x", false, ""},
		{deep, true, ""},
		{"{", true, ""},
	} {
		if got := valueOf(c.text, c.isJSON); got != c.want {
			t.Errorf("case %d gives %.60q, not %.60q", i, got, c.want)
		}
	}
}

func TestASmallLimitStillSaysThatItCut(t *testing.T) {
	text := strings.Repeat("line\n", 50)
	if got := secondWording.clip(text, 100, 100); got != text[:87]+"… [truncated]" {
		t.Errorf("got %q", got)
	}
	if got := firstWording.clip(text, 100, 100); got != text[:99]+"…" {
		t.Errorf("format 1 must replay as it was written, and got %q", got)
	}
}
