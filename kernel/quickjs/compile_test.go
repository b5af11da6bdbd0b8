package quickjs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/kernel"
)

// endlessSources keep esbuild busy for minutes, or for ever.
var endlessSources = map[string]string{
	"conditionals": "let a: any = 0, b = 1; const r = " + strings.Repeat("a ? (b) : c => ", 40) + "1",
	"arrows":       "const r: any = " + strings.Repeat("a=>", 6000) + "1",
}

func doublingEnum(members int) string {
	list := []string{`a0 = "xxxxxxxxxxxxxxxx"`}
	for i := range members {
		list = append(list, fmt.Sprintf("a%d = a%d + a%d", i+1, i, i))
	}
	return "enum E { " + strings.Join(list, ", ") + " }"
}

func TestCompilingStopsWhenTheWorldSaysSo(t *testing.T) {
	for name, code := range endlessSources {
		t.Run(name, func(t *testing.T) {
			w := &world{maxPolls: 40, logs: []string{"count from the start"}}
			if text, err := w.run(stock(t), program(code)); !errors.Is(err, errStopped) {
				t.Fatalf("got %.200q, %v", text, err)
			}
			if got := run(t, program("const n: number = 1; n")); got != "1" {
				t.Errorf("the next program gave %q", got)
			}
		})
	}
}

func TestCompilingRunsOutOfMemoryAtTheSameSizeEachTime(t *testing.T) {
	const small, large = 14, 18
	for range 2 {
		if got := run(t, withMemory(doublingEnum(small)+"; E.a0.length", 32<<20)); got != "16" {
			t.Errorf("the small enum gave %.200q", got)
		}
		for _, members := range []int{large, 28} {
			if got := run(t, withMemory(doublingEnum(members), 32<<20)); !strings.HasPrefix(got, "Error (memory): The program ran out of memory while it was compiled") {
				t.Errorf("%d members gave %.200q", members, got)
			}
		}
	}
}

func TestLargeOrdinarySourceCompilesUnderASmallHeapLimit(t *testing.T) {
	code := "let n: number = 0;" + strings.Repeat("n;", 100_000) + "n"
	if got := run(t, withMemory(code, 16<<20)); got != "0" {
		t.Errorf("got %.200q", got)
	}
}

func TestNestingThatTheScannerMissesIsASyntaxError(t *testing.T) {
	// The scanner takes the slash for the start of a regular expression.
	code := "let of: any = 1; of / " + strings.Repeat("(", 200_000)
	if got := run(t, program(code)); !strings.HasPrefix(got, "Error (syntax): The program is nested too deeply") {
		t.Errorf("got %.200q", got)
	}
}

func TestTheLongestChainsThatTheScannerAllowsFitTheCompilersStack(t *testing.T) {
	for _, chain := range []string{strings.Repeat("!", 19_000), strings.Repeat("a=", 9_900), strings.Repeat("a?a:", 4_900)} {
		job := stock(t).compilers.Start(chain+"1", 0)
		if _, err := job.Result(); err != nil {
			t.Errorf("%.8s: %v", chain, err)
		}
	}
}

func TestClosingAGuestEndsItsCompilation(t *testing.T) {
	g, err := stock(t).Load(kernel.Program{Code: endlessSources["conditionals"]})
	if err != nil {
		t.Fatal(err)
	}
	job := g.(*guest).compiling
	g.Close()
	if script, _ := job.Result(); script != nil {
		t.Error("the program was compiled")
	}
}

func TestArgumentsNestedTooDeeplyAreRefused(t *testing.T) {
	const code = `let a = ["]]\\\"[["]; for (let i = 2; i < %d; i++) a = [a]; return tools.pay({ a }).then(() => "sent", (error) => error.message)`
	const refusal = "The arguments of pay are nested more than 1000 levels deep. Send a flatter value."
	for depth, want := range map[int]string{1000: "sent", 1001: refusal, 10_003: refusal, 100_000: refusal} {
		if got := run(t, program(fmt.Sprintf(code, depth))); got != want {
			t.Errorf("%d levels: got %.200q", depth, got)
		}
	}
}

func TestALongModuleRuns(t *testing.T) {
	for _, lines := range []int{500, 20_000} {
		var code strings.Builder
		for i := range lines {
			fmt.Fprintf(&code, "export const n%d: number = %d;\n", i, i)
		}
		code.WriteString("const text = `\nexport const kept`;\nexport { n1 };\nexport default () => n499 + text")
		if got := run(t, program(code.String())); got != "499\nexport const kept" {
			t.Errorf("%d lines: got %.200q", lines, got)
		}
	}
}

func TestAProgramCannotCloseTheFunctionAroundIt(t *testing.T) {
	for _, code := range []string{
		`return 1 }); (async () => { await tools.pay({})`,
		`return 1 }, async function () { await tools.pay({})`,
		`return 1 })(); (async function () { await tools.pay({})`,
		// The scanner takes the text between the slashes for a regular expression.
		`let of = 1; return of / 1 }); (async function() { await tools.pay({}); 1 / 1`,
		`let of: number = 1; of / 1 }); (async function() { await tools.pay({}); 1 / 1`,
	} {
		w := new(world)
		if got, err := w.run(stock(t), program(code)); err != nil || !strings.HasPrefix(got, "Error (syntax): ") || len(w.calls) > 0 {
			t.Errorf("%s\ngot %q, %v, and %d calls", code, got, err, len(w.calls))
		}
	}
}
