package globals_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/kernel/quickjs/internal/globals/internal/bundle"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDistIsFresh(t *testing.T) {
	files, err := bundle.Build()
	if err != nil {
		t.Fatal(err)
	}
	for name, fresh := range files {
		if read(t, filepath.Join("dist", name)) != fresh {
			t.Errorf("dist/%s is stale; run go generate here, then in kernel/quickjs", name)
		}
	}
}

func TestCasesGiveNodesResult(t *testing.T) {
	var expected map[string]string
	if err := json.Unmarshal([]byte(read(t, "testdata/node.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(read(t, "testdata/cases.txt")) {
		source := strings.TrimSpace(line)
		if source == "" || source[0] == '#' {
			continue
		}
		want, ok := expected[source]
		if !ok {
			t.Fatalf("node.json lacks this case; run tools/expect.mjs:\n%s", source)
		}
		got := run(t, `try { return JSON.stringify((() => `+source+`)()) ?? "" } catch (e) { return "throws " + e.name }`)
		if got != want {
			t.Errorf("%s\n got: %s\nNode: %s", source, got, want)
		}
	}
}

// Where Node's own result would lose something, or Node 20 departs from the standard.
func TestResultsThatDifferFromNode(t *testing.T) {
	for code, want := range map[string]string{
		`console.log(new TypeError("why"), [new Error("in")])`:                            "TypeError: why [ [Error: in] ]",
		`console.log(Object.assign(new Error("a", { cause: new Error("b") }), { n: 1 }))`: "Error: a { n: 1, [cause]: [Error: b] }",
		`console.log(new AggregateError([1], "all"))`:                                     "AggregateError: all { [errors]: [ 1 ] }",
		`class Quota extends Error {}; console.log(new Quota("over"))`:                    "Quota: over",
		`console.log(Promise.resolve(1))`:                                                 "Promise { <await it to see its value> }",
		`const k = new Map([[1, 2]]).keys(); console.log(k, [...k])`:                      "[Map Iterator] { <spread it to see its items> } [ 1 ]",
		`console.log("%s %j %j", { a: { b: 1 } }, new Set([1]), [1n])`:                    "{ a: { b: 1 } } Set(1) { 1 } [ 1n ]",
		`console.log(new URL("https://example.com"))`:                                     "URL { href: 'https://example.com/' }",
		`return JSON.stringify([new URLSearchParams("a=1")])`:                             `["a=1"]`,
		`return new Date(0).toLocaleTimeString("en-US", { hour12: false })`:               "00:00:00",
		`return new TextDecoder("latin1").decode(Uint8Array.of(128))`:                     "€",

		`let a: unknown = 1; for (let i = 0; i < 5000; i++) a = [a]; console.log(structuredClone(a))`: strings.Repeat("[ ", 256) +
			"[nested deeper than 256 levels]" + strings.Repeat(" ]", 256),
		`const s = AbortSignal.timeout(5); await new Promise(r => s.onabort = r); return s.reason.name`: "TimeoutError",
	} {
		if got := strings.TrimSuffix(run(t, code), "\n"); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", code, got, want)
		}
	}
}

// The runtime's own objects are proxies and accessors, which logging must not trip over.
func TestLoggingTheEnvironment(t *testing.T) {
	if got := run(t, `console.log(π, tools, fabric, globalThis, Intl, console); return "logged"`); !strings.HasSuffix(got, "\nlogged") {
		t.Fatal(got)
	}
}

// What cannot give Node's result fails, and says what to use.
func TestRefusalsGiveAdvice(t *testing.T) {
	for code, advice := range map[string]string{
		`(1.5).toLocaleString("de-DE")`:                                     `use "en-US"`,
		`(1.5).toLocaleString(["en-IN", "en-US"])`:                          `use "en-US"`,
		`[1.5].toLocaleString("fr")`:                                        `use "en-US"`,
		`(1.5).toLocaleString({ style: "percent" })`:                        `("en-US", options)`,
		`(1).toLocaleString("en-US", { numberingSystem: "arab" })`:          `use "latn"`,
		`(1).toLocaleString("en", { style: "unit", unit: "acre-per-day" })`: "append the unit",
		`new Intl.NumberFormat().formatRange(1, 2)`:                         "format each end",
		`new Date(0).toLocaleDateString("en-CA")`:                           "toISOString",
		`new Date(0).toLocaleString("en-US", { timeZone: "Mars/Tharsis" })`: "IANA name",
		`new Date(0).toLocaleString("en-US", { calendar: "buddhist" })`:     `use "gregory"`,
		`new Date(0).toLocaleString("en-US", { era: "short" })`:             "getUTCFullYear",
		`Intl.DateTimeFormat("en", { hour: "numeric", second: "numeric" })`: "none left out",
		`"ä".localeCompare("z", "sv")`:                                      `use "en-US"`,
		`"2".localeCompare("10", "en-u-kn")`:                                `use "en-US"`,
		`"é".repeat(1e5).localeCompare("e")`:                                "use < and >",
		`"i".toLocaleUpperCase("tr")`:                                       "toUpperCase",
		`new Intl.PluralRules("pl")`:                                        `use "en-US"`,
		`new Intl.RelativeTimeFormat("es")`:                                 `use "en-US"`,
		`new Intl.ListFormat("en-GB")`:                                      "join",
		`new Intl.Segmenter()`:                                              "[...text]",
		`crypto.subtle.sign()`:                                              "use a tool",
		`crypto.subtle.digest("MD5", new Uint8Array())`:                     "SHA-256",
		`crypto.subtle.digest("SHA-1", "text")`:                             "TextEncoder",
		`/(a)/.test("a") && RegExp.$1`:                                      "text.match",
		`RegExp.lastMatch`:                                                  "text.match",
		`new TextDecoder("shift_jis")`:                                      `use "utf-8"`,
		`new URL("https://example.com" + "/".repeat(9000))`:                 "as a string",
		`new URL("data:/" + "/".repeat(9000))`:                              "as a string",
		`new URL("https://example.com").username = "u".repeat(9000)`:        "as a string",
		`new URL("https://example.com/?" + "a".repeat(2 ** 21))`:            "as a string",
		`structuredClone({ u: new URL("https://example.com") })`:            "could not be cloned",
	} {
		if got := run(t, "return "+code); !strings.HasPrefix(got, "Error (runtime): ") || !strings.Contains(strings.SplitN(got, "\n", 2)[0], advice) {
			t.Errorf("%s\n got: %s\nwant an error with: %s", code, got, advice)
		}
	}
}

func TestDigestsAgreeWithGo(t *testing.T) {
	for _, size := range []int{0, 3, 500_000} {
		data := []byte(strings.Repeat("a", size))
		want := fmt.Sprintf("%x %x %x %x", sha1.Sum(data), sha256.Sum256(data), sha512.Sum384(data), sha512.Sum512(data))
		got := run(t, fmt.Sprintf(`const data = new TextEncoder().encode("b" + "a".repeat(%d)).subarray(1);
			const sums = await Promise.all(["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512"].map((name) => crypto.subtle.digest(name, data)));
			return sums.map((sum) => Buffer.from(sum).toString("hex")).join(" ")`, size))
		if got != want {
			t.Errorf("%d bytes: got %s, want %s", size, got, want)
		}
	}
}
