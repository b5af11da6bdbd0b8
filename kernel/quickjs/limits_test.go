package quickjs

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/kernel"
)

// runaways never end by themselves, or not for minutes.
var runaways = map[string]string{
	"a loop":                `for (;;);`,
	"a loop that catches":   `for (;;) try { for (;;); } catch {} finally { continue }`,
	"backtracking":          `return /^(a+)+$/.test("a".repeat(60) + "b")`,
	"microtasks":            `for (;;) await null`,
	"a chain of promises":   `const f = () => Promise.resolve().then(f); f(); return 1`,
	"queued microtasks":     `const f = () => queueMicrotask(f); f()`,
	"indexOf":               `return Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)`,
	"a search in a string":  `return "a".repeat(4e6).includes("a".repeat(2e6) + "b")`,
	"BigInt":                `const b = 3n ** 300000n; for (;;) b * b`,
	"BigInt's digits":       `const b = 3n ** 600000n; for (;;) String(b)`,
	"large copies":          `const a = new Uint8Array(2e7), b = new Uint8Array(2e7); for (;;) a.set(b)`,
	"large comparisons":     `const a = "a".repeat(1e7), b = "a".repeat(1e7); for (;;) a === b`,
	"recursion that forks":  `const f = () => { try { f() } catch {} f() }; f()`,
	"long straight code":    `new Function("let x = 0; for (;;) {" + "x++;".repeat(1e5) + "}")()`,
	"logs":                  `for (;;) print("line")`,
	"large logs":            `const s = "x".repeat(1e7); for (;;) print(s)`,
	"refused calls":         `for (;;) try { await tools.nope() } catch {}`,
	"searches":              `for (;;) searchTools("charge ".repeat(1e5))`,
	"a getter in a result":  `return { get a() { for (;;); } }`,
	"a getter in an error":  `throw Object.defineProperty(new Error(), "message", { get() { for (;;); } })`,
	"a getter in arguments": `await tools.echo({ get a() { for (;;); } })`,
	"a timer":               `setTimeout(() => { for (;;); }); await new Promise(() => {})`,
	"sorting":               `const a = Array(2e5).fill("b").fill("a", 1e5); for (;;) a.toSorted()`,
	"sorting numbers":       `const a = new Float64Array(2e6); for (;;) a.fill(1).fill(0, 1e6).sort()`,
	"replacing":             `const s = "ab".repeat(2e6); for (;;) s.replaceAll("a", "c").normalize("NFD").toUpperCase()`,
	"parsing":               `const s = "[" + "1,".repeat(1e6) + "1]"; for (;;) JSON.parse(s)`,
	"collating":             `const s = "é".repeat(8e4); for (;;) s.localeCompare(s + "a")`,
	"URLs":                  `const s = "https://a.example/?" + "é".repeat(3e5); for (;;) new URL(s)`,
	"digests":               `const a = new Uint8Array(2e7); for (;;) await crypto.subtle.digest("SHA-512", a)`,
	"dates":                 `const s = "a ".repeat(1e5); for (;;) Date.parse(s)`,
	"long integers":         `const s = "[" + "725653563933458433,".repeat(1e5) + "1]"; for (;;) JSON.parse(s)`,
	"large arguments":       `const s = "é".repeat(5e6); for (;;) await tools.echo({ s }).catch(() => {})`,
	"a wide tree as JSON":   `let a = []; for (let i = 0; i < 60; i++) a = [a, a]; return a.flat(Infinity)`,
}

// BenchmarkRunaways measures how soon.
func TestEveryRunawayStops(t *testing.T) {
	for name, code := range runaways {
		t.Run(name, func(t *testing.T) {
			w := &world{maxPolls: 40}
			if text, err := w.run(stock(t), program(`print("started"); `+code)); !errors.Is(err, errStopped) {
				t.Fatalf("got %.200q, %v", text, err)
			}
			if w.polls != w.maxPolls {
				t.Errorf("the guest went on to poll %d", w.polls)
			}
			if got := run(t, program("return 1")); got != "1" {
				t.Errorf("the next program gave %q", got)
			}
		})
	}
}

func withMemory(code string, limit int64) kernel.Program {
	p := program(code)
	p.Settings.MemoryLimitBytes = limit
	return p
}

func TestRunningOutOfMemoryCannotBeCaught(t *testing.T) {
	for name, code := range map[string]string{
		"arrays":          `const a = []; for (;;) a.push(new Array(1e5).fill(1))`,
		"small objects":   `let a; for (;;) a = { a }`,
		"strings":         `const a = []; for (;;) a.push("x".repeat(1e5))`,
		"one buffer":      `new ArrayBuffer(1e8)`,
		"a buffer of 2GB": `new ArrayBuffer(2 ** 31 - 1)`,
		"a pattern":       `/^(a|b)*$/.test("a".repeat(2e6))`,
		"JSON":            `JSON.stringify(Array(1000).fill("x".repeat(1e5)))`,
		"rejections":      `for (;;) Promise.reject(1)`,
		"calls":           `for (;;) tools.echo({})`,
		"a result":        `return (function* () { for (;;) yield 1 })()`,
	} {
		t.Run(name, func(t *testing.T) {
			got := run(t, withMemory(`try { `+code+` } catch { print("caught") } finally { void 0 }`, 4<<20))
			if !strings.HasPrefix(got, "Error (memory): ") || !strings.Contains(got, "4194304") {
				t.Errorf("got %.200q", got)
			}
		})
	}
}

func TestGarbageDoesNotCountAgainstTheLimit(t *testing.T) {
	code := `for (let i = 0; i < 300; i++) { const a = { text: "x".repeat(1e5) }; a.self = a } return "ok"`
	for _, limit := range []int64{1 << 20, 8 << 20} {
		if got := run(t, withMemory(code, limit)); got != "ok" {
			t.Errorf("with %d bytes: %s", limit, got)
		}
	}
}

func TestALimitAboveTheReservation(t *testing.T) {
	code := `const small = [7]; const big = new Uint8Array(2e8); big[2e8 - 1] = 1; await tools.echo({}); return small[0] + big[2e8 - 1]`
	if got := run(t, withMemory(code, 1<<40)); got != "8" {
		t.Error(got)
	}
}

func TestRecursionIsNeverACrash(t *testing.T) {
	const nested = `let a = []; for (let i = 0; i < 3e4; i++) a = [a]; `
	for name, code := range map[string]string{
		"functions":        `const f = () => f(); f()`,
		"async functions":  `const f = async () => { await f() }; await f()`,
		"getters":          `({ get a() { return this.a } }).a`,
		"callbacks":        `const f = () => [1, 2].sort(f); f()`,
		"proxies":          `let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x; Array.isArray(p)`,
		"bound functions":  `let f = () => {}; for (let i = 0; i < 3000; i++) { f = f.bind(); Object.defineProperty(f, "name", { value: "" }) } f()`,
		"JSON.parse":       `JSON.parse("[".repeat(1e6))`,
		"toString":         nested + `String(a)`,
		"flat":             nested + `a.flat(Infinity)`,
		"eval":             `eval("(".repeat(1e5))`,
		"a pattern":        `new RegExp("(?:".repeat(1e5))`,
		"calls at the end": `const f = () => { tools.echo({}).catch(() => {}); f() }; f()`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := run(t, program(code)); !strings.HasPrefix(got, "Error (runtime): ") || !strings.Contains(got, "stack") {
				t.Errorf("got %.300q", got)
			}
		})
	}
}

func TestDeepSourceIsRefused(t *testing.T) {
	for _, unit := range []string{"(", "[", "{", "!", "a=>", "a?b:", "a=", "`${", "new ", "if(a)", "a:", "-\n", "if(a);else ", "a as A<"} {
		got := run(t, program(strings.Repeat(unit, 300_000/len(unit))+"1"))
		if !strings.HasPrefix(got, "Error (syntax): The program is nested too deeply") {
			t.Errorf("%q: got %.100q", unit, got)
		}
	}
}

func TestLongFlatSourceRuns(t *testing.T) {
	code := "let n: number = 0\n" + strings.Repeat("n = n + 1\n", 8000) + "const a = [" + strings.Repeat("{a:1},", 8000) + "]\nn + a.length"
	if got := run(t, program(code)); got != "16000" {
		t.Errorf("got %.200q", got)
	}
}

func TestTheLargestInputsFitTheDefaultLimit(t *testing.T) {
	for name, unit := range map[string]string{"plain": "abcd", "escaped": `a\n\"b`, "wide": "a€"} {
		p := program(`const { big } = π; return (await tools.echo({})).length + big.length`)
		p.Payloads = map[string]string{"big": strings.Repeat("x", 8<<20)}
		guest, err := stock(t).Load(p)
		if err != nil {
			t.Fatal(err)
		}
		w := new(world)
		if _, err := guest.Step(kernel.Input{}, w); err != nil {
			t.Fatal(err)
		}
		state, err := guest.Step(kernel.Input{Call: 1, Value: []byte(`"` + strings.Repeat(unit, 4<<20) + `"`)}, w)
		want := fmt.Sprint(8<<20 + map[bool]int{false: 16 << 20, true: 8 << 20}[name == "wide"])
		if err != nil || state.Value == nil || *state.Value != want {
			t.Errorf("%s: got %+v, %v", name, state, err)
		}
		guest.Close()
	}
}
