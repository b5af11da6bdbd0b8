package caps

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

func headerWith(caps ...events.Cap) *events.Header {
	return &events.Header{Format: events.Format, Run: "run", KeyPrefix: "key", Policy: events.Policy{Caps: caps}}
}

func pay(number int, args string) events.Call {
	return events.Call{Number: number, Name: "pay", Effect: true, Args: json.RawMessage(args)}
}

func TestAnAmountIsANumberThatEveryDecoderReadsAlike(t *testing.T) {
	for _, c := range []struct{ pointer, args, want string }{
		{"/cents", `{"cents": 12.50 }`, "12.50"},
		{"/cents", `{"cents":0}`, "0"},
		{"/cents", `{"cents":1e+21}`, "1e+21"},
		{"/cents", `{"cents":1e-7}`, "1e-7"},
		{"/cents", `{"\u0063ents":3}`, "3"},
		{"/a/1/b", `{"a":[{"b":1},{"b":2}]}`, "2"},
		{"/a/0", `{"a":{"0":4}}`, "4"},
		{"/a~1b/~01", `{"a/b":{"~1":5}}`, "5"},
		{"/", `{"":6}`, "6"},
		{"/cents", `{}`, ""},
		{"/cents", `{"cents":-1}`, ""},
		{"/cents", `{"cents":"1"}`, ""},
		{"/cents", `{"cents":null}`, ""},
		{"/cents", `{"cents":true}`, ""},
		{"/cents", `{"cents":[1]}`, ""},
		{"/cents", `{"cents":1e+308}`, ""},
		{"/cents", `{"cents":` + strings.Repeat("9", 100_000) + `}`, ""},
		{"/cents", `{"Cents":1}`, ""},
		{"/cents", `{"cents":1,"CENTS":9999}`, ""},
		{"/cents", `{"cents":1,"centſ":9999}`, ""},
		{"/a/b", `{"a":{"b":1},"A":{"b":9999}}`, ""},
		{"/a/b", `{"a":null}`, ""},
		{"/a/b", `{"a":7}`, ""},
		{"/a/2", `{"a":[1,2]}`, ""},
		{"/a/-1", `{"a":[1,2]}`, ""},
	} {
		if got := amountAt(json.RawMessage(c.args), c.pointer); string(got) != c.want {
			t.Errorf("%s of %.60s is %.60q, want %q", c.pointer, c.args, got, c.want)
		}
	}
}

func TestEachCallOfABatchIsJudgedAfterThoseBeforeIt(t *testing.T) {
	sum := func(most json.Number, over string) events.Cap {
		return events.Cap{Tool: "pay", Sum: "/cents", Max: most, Over: over}
	}
	threshold := events.Cap{Tool: "pay", Each: "/cents", Max: "50", Over: events.OverApprove}
	// An amount that ends in "!" has been approved.
	for name, c := range map[string]struct {
		caps          []events.Cap
		amounts, want string
	}{
		"decimals add exactly":              {[]events.Cap{sum("0.3", "")}, "0.1 0.2 1e-30 0", "ok ok rejected ok"},
		"so do large integers":              {[]events.Cap{sum("9007199254740993", "")}, "9007199254740992 1 1", "ok ok rejected"},
		"a rejected call uses nothing":      {[]events.Cap{sum("10", "")}, "6 6 4", "ok rejected ok"},
		"a bad amount is over":              {[]events.Cap{sum("10", "")}, `-5 "1" null 1e+300 10`, "rejected rejected rejected rejected ok"},
		"calls are counted":                 {[]events.Cap{{Tool: "pay", Calls: new(2)}}, "1 null 1", "ok ok rejected"},
		"no call fits a cap of none":        {[]events.Cap{{Tool: "pay", Calls: new(0)}}, "1", "rejected"},
		"another tool's cap is not applied": {[]events.Cap{{Tool: "refund", Calls: new(0)}}, "1", "ok"},
		"a threshold keeps no count":        {[]events.Cap{threshold}, "50 50 50.01 -1 51!", "ok ok held held ok"},
		"an approved call is counted":       {[]events.Cap{sum("10", events.OverApprove)}, "11 11! 1", "held ok held"},
		"an unread amount uses the cap up":  {[]events.Cap{sum("10", events.OverApprove)}, `"9" "9"! 1`, "held ok held"},
		"approval lifts no other cap":       {[]events.Cap{threshold, sum("100", "")}, "101 101! 60!", "rejected rejected ok"},
		"in whichever order they are":       {[]events.Cap{sum("100", ""), threshold}, "101 101! 60", "rejected rejected held"},
	} {
		judge := NewJudge(headerWith(c.caps...), &Tally{}, 0)
		var got []string
		for i, amount := range strings.Fields(c.amounts) {
			amount, approved := strings.CutSuffix(amount, "!")
			switch excess := judge.Admit(pay(i+1, `{"cents":`+amount+`}`), approved); {
			case excess == nil:
				got = append(got, "ok")
			case excess.Over == events.OverApprove:
				got = append(got, "held")
			default:
				got = append(got, "rejected")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %s gave %s, want %s", name, c.amounts, got, c.want)
		}
	}
}

func TestAChargeLeavesItsWindowOnlyOnceItsCallIsKnownToHaveStarted(t *testing.T) {
	header := headerWith(events.Cap{Tool: "pay", Calls: new(1), WithinMS: 60_000})
	for _, c := range []struct {
		state State
		nowMS int64
		fits  bool
	}{{Started, 60_999, false}, {Started, 61_000, true}, {Uncertain, 60_999, false}, {Open, 1 << 40, false}, {Void, 1000, true}} {
		var tally Tally
		tally.Apply(Record{Sequence: 1, Charges: []Charge{{Key: "other", Tool: "pay", State: c.state, At: 1000}}})
		excess := NewJudge(header, &tally, c.nowMS).Admit(pay(1, `{}`), false)
		if excess == nil != c.fits || excess != nil && excess.Reason != "it is capped at 1 call within 1 minute, and has had 1" {
			t.Errorf("%+v: %+v", c, excess)
		}
	}
}

func TestARecordFitsInAMessageWhateverItsCharges(t *testing.T) {
	charge := Charge{Amounts: map[string]json.Number{}}
	for i := range maxCaps {
		charge.Amounts[fmt.Sprintf("/%0*d", maxPointerBytes-1, i)] = "1"
	}
	record := new(Tally).Next(headerWith(), 0, []Charge{charge, charge, charge, charge})
	if size := len(plainjson.MustMarshal(record)); len(record.Charges) == 0 || size > 2*maxChargeBytes {
		t.Errorf("%d charges take %d bytes", len(record.Charges), size)
	}
}

// BenchmarkFirstCall is what a run computes before its first capped call.
func BenchmarkFirstCall(b *testing.B) {
	header := headerWith(events.Cap{Tool: "pay", Sum: "/cents", Max: "1e9"})
	for _, charges := range []int{100, 1000, 10_000} {
		records := make([][]byte, charges)
		for i := range records {
			charge := Charge{Key: fmt.Sprint(i), Tool: "pay", Amounts: map[string]json.Number{"/cents": json.Number(fmt.Sprint(i))}}
			records[i] = plainjson.MustMarshal(Record{Charges: []Charge{charge}})
		}
		b.Run(fmt.Sprint(charges), func(b *testing.B) {
			for b.Loop() {
				var tally Tally
				for _, data := range records {
					var record Record
					_ = json.Unmarshal(data, &record)
					tally.Apply(record)
				}
				NewJudge(header, &tally, 0).Admit(pay(1, `{"cents":1}`), false)
			}
		})
	}
}
