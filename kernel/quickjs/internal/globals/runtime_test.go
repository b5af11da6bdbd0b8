package globals_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs"
	"github.com/fabricfleet/fabric/section"
)

var stock = sync.OnceValues(func() (*quickjs.Runtime, error) { return quickjs.New(quickjs.Config{}) })

// world records logs and the last timer, and has no tools.
type world struct {
	output strings.Builder
	timer  int
}

func (*world) Call(events.Call) (int, error) { return 0, errors.New("no tools") }
func (*world) ClearTimer(int)                {}
func (*world) Poll(int64) error              { return nil }
func (w *world) Log(line string)             { w.output.WriteString(line + "\n") }

func (w *world) SetTimer(int64) (int, error) {
	w.timer++
	return w.timer, nil
}

// run returns a program's log lines, then its value or its failure.
func run(t testing.TB, code string) string {
	t.Helper()
	runtime, err := stock()
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := section.NewCatalog(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	guest, err := runtime.Load(kernel.Program{Code: code, Settings: events.DefaultSettings(), Catalog: catalog, Seed: "seed"})
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()

	var w world
	for timer := 0; timer <= w.timer; timer++ {
		state, err := guest.Step(kernel.Input{Timer: timer}, &w)
		switch {
		case err != nil:
			t.Fatal(err)
		case state.Failure != nil:
			return w.output.String() + state.Failure.Error()
		case state.Value != nil:
			return w.output.String() + *state.Value
		}
	}
	return w.output.String()
}

// BenchmarkProgram runs whole programs, each of which loads its module afresh.
func BenchmarkProgram(b *testing.B) {
	const names = `Array.from({ length: 1000 }, (_, i) => (i * 7919 % 1000).toString(36) + `
	for _, program := range [][2]string{
		{"empty", `return 1`},
		{"log", `console.log({ a: 1 })`},
		{"url", `return new URL("https://example.com/?a=1").href`},
		{"number", `return (1234.5).toLocaleString()`},
		{"date", `return new Date(0).toLocaleDateString()`},
		{"log 1000 rows", `console.log(Array.from({ length: 1000 }, (_, id) => ({ id, name: "n" + id, tags: ["a"] })))`},
		{"format 1000", `for (let i = 0; i < 1000; i++) (i * 1.37).toLocaleString("en-US", { style: "currency", currency: "USD" })`},
		{"sort 1000 ascii", names + `"e").sort((a, b) => a.localeCompare(b)).length`},
		{"sort 1000 accented", names + `"é").sort((a, b) => a.localeCompare(b)).length`},
	} {
		b.Run(program[0], func(b *testing.B) {
			if got := run(b, program[1]); strings.Contains(got, "Error") {
				b.Fatal(got)
			}
			for b.Loop() {
				run(b, program[1])
			}
		})
	}
}
