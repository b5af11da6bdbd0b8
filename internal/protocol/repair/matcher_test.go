package repair

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
)

func pay(args string) events.Call { return events.Call{Name: "pay", Effect: true, Args: []byte(args)} }

func ran(args string) events.Inherited {
	return events.Inherited{Call: new(pay(args)), Ran: true, Result: &events.Result{}}
}

// failed is a failure that the program went on from, if it has a clock.
func failed(args string, clock int64) events.Inherited {
	return events.Inherited{Call: new(pay(args)), Key: "old key", Result: &events.Result{Error: new("no")}, Clock: clock}
}

func byBank(input events.Inherited) events.Inherited {
	input.Call.Name = "bank"
	return input
}

func numbered(number int, input events.Inherited) events.Inherited {
	input.Call.Number = number
	return input
}

// play makes each batch of calls in turn, and says what becomes of them.
func play(inputs []events.Inherited, again []string, batches [][]string) string {
	m := NewMatcher(&kernel.Ledger{Header: &events.Header{Content: events.Content{Again: again}, Inheritance: &events.Inheritance{Inputs: inputs}}})
	var fates []string
	for _, batch := range batches {
		var calls []events.Call
		for _, args := range batch {
			calls = append(calls, pay(args))
		}
		m.Add(calls)
		for match, found := m.Next(nil); found; match, found = m.Next(nil) {
			fates = append(fates, fmt.Sprint("inherits ", match.Number))
		}
		fresh, stop := m.Unmatched()
		if stop != nil {
			return strings.Join(append(fates, "stops"), ", ")
		}
		for _, match := range fresh {
			fates = append(fates, strings.TrimSpace(fmt.Sprint("sent for ", match.Number, " ", match.Input.Key)))
		}
	}
	return strings.Join(fates, ", ")
}

func TestWhatBecomesOfACorrectedProgramsCalls(t *testing.T) {
	type list = []events.Inherited
	for name, c := range map[string]struct {
		inputs  list
		again   []string
		batches [][]string
		want    string
	}{
		"keys in another order":                              {list{ran(`{"a":1,"b":{"c":2,"d":3}}`)}, nil, [][]string{{`{"b":{"d":3,"c":2},"a":1}`}}, "inherits 1"},
		"two equal effects, and a third":                     {list{ran(`{}`), ran(`{}`)}, nil, [][]string{{`{}`}, {`{}`}, {`{}`}}, "inherits 1, inherits 2, sent for 0"},
		"equal calls that finished out of order":             {list{numbered(2, ran(`{}`)), numbered(1, ran(`{}`))}, nil, [][]string{{`{}`}, {`{}`}}, "inherits 2, inherits 1"},
		"a changed memo":                                     {list{ran(`{"to":"ann","memo":"a"}`)}, nil, [][]string{{`{"to":"ann","memo":"b"}`}}, "stops"},
		"a changed memo, to be done again":                   {list{ran(`{"memo":"a"}`)}, []string{"pay"}, [][]string{{`{"memo":"b"}`}, {`{"memo":"a"}`}}, "sent for 0, sent for 0"},
		"long integers that differ in the last digit":        {list{ran(`{"id":725653563933458433}`)}, nil, [][]string{{`{"id":725653563933458434}`}}, "stops"},
		"a new call beside the old one":                      {list{ran(`{"to":"ann"}`)}, nil, [][]string{{`{"to":"bob"}`, `{"to":"ann"}`}}, "inherits 1, sent for 0"},
		"a failure on the way fails again":                   {list{failed(`{"by":"card"}`, 1), ran(`{"by":"bank"}`)}, nil, [][]string{{`{"by":"card"}`}, {`{"by":"bank"}`}}, "inherits 1, inherits 2"},
		"a last failure is tried again with its key":         {list{ran(`{"n":1}`), failed(`{"n":2}`, 0)}, nil, [][]string{{`{"n":1}`}, {`{"n":2}`}}, "inherits 1, sent for 2 old key"},
		"an equal call that ran goes before one that failed": {list{failed(`{}`, 0), ran(`{}`)}, nil, [][]string{{`{}`}}, "inherits 2"},
		"a mended type replaces the failure, with a new key": {
			list{failed(`{"invoice":1,"cents":"5"}`, 1), ran(`{"invoice":2,"cents":7}`)}, nil,
			[][]string{{`{"invoice":1,"cents":5}`}, {`{"invoice":2,"cents":7}`}}, "sent for 1, inherits 2"},
		"a mended call that is like none of them": {list{failed(`{"n":"x"}`, 1), ran(`{"n":2}`)}, nil, [][]string{{`{"n":1}`}, {`{"n":2}`}}, "sent for 1, inherits 2"},
		"a changed copy does not pass for the mended failure": {
			list{failed(`{"to":"ann","cents":1,"memo":"a"}`, 1), ran(`{"to":"bob","cents":2,"memo":"a"}`)}, nil, [][]string{{`{"to":"bob","cents":2,"memo":"b"}`}}, "stops"},
		"a changed call whose fallback ran": {
			list{failed(`{"to":"acme","memo":"a","via":"card"}`, 1), ran(`{"to":"acme","memo":"a","via":"bank"}`)}, nil, [][]string{{`{"to":"acme","memo":"b","via":"card"}`}}, "stops"},
		"a mended call whose fallback was another tool": {
			list{failed(`{"card":"41","cents":5}`, 1), byBank(ran(`{"iban":"DE89","amount":5}`))}, nil, [][]string{{`{"card":"42","cents":5}`}}, "stops"},
		"a mended last step, with the earlier ones left out": {
			list{byBank(ran(`{"order":17}`)), failed(`{"order":17,"to":"x"}`, 0)}, nil, [][]string{{`{"order":17,"to":"y"}`}}, "sent for 2"},
		"nor does it after a retry that worked": {list{failed(`{"memo":"a"}`, 1), ran(`{"memo":"a"}`)}, nil, [][]string{{`{"memo":"b"}`}}, "stops"},
	} {
		if got := play(c.inputs, c.again, c.batches); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
