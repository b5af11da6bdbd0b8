package host

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

func TestABadCapFailsAtSetUp(t *testing.T) {
	tools := []Tool{Func("pay", "", echoOrder), Func("refund", "", echoOrder)}
	for want, config := range map[string]Config{
		`"pya", but no such tool is granted; the closest: pay`: {Tools: tools, Caps: []Cap{{Tool: "pya", Calls: 1}}},
		`"refund", but no such tool`:                           {Tools: tools, Allowlist: []string{"pay"}, Caps: []Cap{{Tool: "refund"}}},
		"in Tool.Caps":                                         {Caps: []Cap{{Tool: "pay"}}},
		"exactly one of":                                       {Tools: tools, Caps: []Cap{{Tool: "pay", Calls: 1, Sum: "/cents"}}},
		`takes no "max"`:                                       {Tools: tools, Caps: []Cap{{Tool: "pay", Max: 5}}},
		`needs a "max"`:                                        {Tools: tools, Caps: []Cap{{Tool: "pay", Sum: "/cents", Max: math.Inf(1)}}},
		"a positive time":                                      {Tools: tools, Caps: []Cap{{Tool: "pay", Calls: 1, Within: 24}}},
		"JSON pointer":                                         {Tools: []Tool{Func("pay", "", echoOrder, Capped(Cap{Sum: "cents"}))}},
		"must name no tool":                                    {Tools: []Tool{Func("pay", "", echoOrder, Capped(Cap{Tool: "refund"}))}},
	} {
		if err := config.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASubmissionCarriesTheCapsOfItsToolset(t *testing.T) {
	config, own, err := Config{
		Tools:     []Tool{Func("look-up", "", echoOrder)},
		Providers: []Provider{{Name: "bank", Actions: []Tool{Func("pay", "", echoOrder)}}},
		Caps:      []Cap{{Tool: "look_up", Calls: 2, Within: time.Hour}, {Tool: "bank.pay", Sum: "/cents", Max: 0.3}},
	}.resolve()
	if err != nil {
		t.Fatal(err)
	}
	other, err := newToolset(config, []Tool{Func("refund", "", echoOrder, Capped(Cap{Each: "/cents", Max: 5e6, Over: OverApprove}))})
	if err != nil {
		t.Fatal(err)
	}
	for tools, want := range map[*Toolset]string{
		own:   `[{"tool":"look-up","calls":2,"withinMs":3600000},{"tool":"bank.pay","sum":"/cents","max":0.3}]`,
		other: `[{"tool":"bank.pay","sum":"/cents","max":0.3},{"tool":"refund","each":"/cents","max":5000000,"over":"approve"}]`,
	} {
		submit := config.submission(Program{ID: "run"}, tools)
		if got := string(plainjson.MustMarshal(submit.Policy.Caps)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if submit.ID != "" || fmt.Sprint(submit.Needs) != "[caps]" {
			t.Errorf("a node without caps would take %+v", submit)
		}
		if !strings.Contains(tools.Section(), "`bank.pay`: the sum of /cents at most 0.3") {
			t.Errorf("the section lacks the cap:\n%s", tools.Section())
		}
	}
}
