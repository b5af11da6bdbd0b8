package quickjs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

func open(t testing.TB, config Config) *Runtime {
	t.Helper()
	r, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// fillsMemory logs how far it gets, which any difference in the heap would change.
const fillsMemory = `let a, n = 0; for (;;) { a = { a, text: "x".repeat(Math.random() * 9000) }; if (++n > 300) print(n, Date.now()) }`

// This includes where memory runs out.
func TestRunsRepeatThemselves(t *testing.T) {
	p := withMemory(fillsMemory, 2<<20)
	want := run(t, p)
	if !strings.HasPrefix(want, "301 ") || !strings.Contains(want, "Error (memory)") {
		t.Fatalf("got %.200q", want)
	}
	// A guest that grew its memory leaves it in the pool.
	run(t, program(`return Array(1e6).fill(1).length`))
	if got := run(t, p); got != want {
		t.Error("a pooled memory gave another result")
	}
	r := stock(t)
	w := new(world)
	copied, _ := r.Load(p)
	copied.(*guest).memory = copyOf(r.template)
	defer copied.Close()
	state, err := copied.Step(kernel.Input{Now: startTime}, w)
	if err != nil || strings.Join(w.logs, "\n")+"\n"+state.Failure.Error() != want {
		t.Errorf("a plain copy of the image gave another result: %v", err)
	}
	if p.Seed = "other"; run(t, p) == want {
		t.Error("another seed gave the same result")
	}
}

func TestNothingPassesBetweenRuns(t *testing.T) {
	r := stock(t)
	for name, mem := range map[string]*memory{"mapped": r.template.newMemory(), "copied": copyOf(r.template)} {
		g := newGuest(r, program(`globalThis.secret = Object.prototype.secret = "hunter2"; try { (function f() { f() })() } catch {} throw 1`))
		g.memory = mem
		if _, err := g.Step(kernel.Input{}, new(world)); err != nil || !bytes.Contains(mem.bytes, []byte("hunter2")) {
			t.Fatalf("%s: the program left nothing to find: %v", name, err)
		}
		if !mem.restore() || !bytes.Equal(mem.bytes, r.template.contents) {
			t.Errorf("%s: the restored memory is not the image", name)
		}
		mem.free()
	}
	mem := r.template.newMemory()
	defer mem.free()
	size := len(mem.bytes) + pageSize
	mem.grow(size, size)
	mem.bytes[size-1] = 1
	if mem.restore() {
		if mem.grow(size, size); mem.bytes[size-1] != 0 {
			t.Error("memory past the image kept its contents")
		}
	}
}

func TestGuestsRunSideBySide(t *testing.T) {
	r := stock(t)
	var all sync.WaitGroup
	for i := range 32 {
		all.Go(func() {
			code := fmt.Sprintf(`const own = Array(2e4).fill(%d); let s = 0; for (let i = 0; i < 20; i++) s += (await tools.echo({ n: own[i * 999] })).n; return s`, i)
			if got, err := new(world).run(r, program(code)); err != nil || got != fmt.Sprint(20*i) {
				t.Errorf("guest %d: got %q, %v", i, got, err)
			}
		})
	}
	all.Wait()
}

func TestCallsCarryTheirPlaces(t *testing.T) {
	for _, first := range []string{"const id = 1;", "const id: number = 1;"} {
		w := new(world)
		code := first + "\r\n/* é */ await tools.echo({\r\n  id,\r\n});\r\n  notes.add({ id });\r\nreturn fabric.tools.call({ ref: 'notes.add', args: { id } })"
		if _, err := w.run(stock(t), program(code)); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, call := range w.calls {
			got = append(got, fmt.Sprintf("%s %t %s %d:%d", call.Name, call.Action, call.Args, call.Line, call.Column))
		}
		if want := `[echo false {"id":1} 2:21 notes.add true {"id":1} 5:9 notes.add true {"id":1} 6:21]`; fmt.Sprint(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSearchGivesEightToolsUnlessAsked(t *testing.T) {
	var tools []section.Tool
	for i := range 10 {
		tools = append(tools, section.Tool{Name: fmt.Sprint("read_", i)})
	}
	catalog, err := section.NewCatalog(tools, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := program(`return searchTools("read").length + " " + searchTools("read", 9).length`)
	p.Catalog = catalog
	if got := run(t, p); got != "8 9" {
		t.Errorf("got %s", got)
	}
}

func TestOddAnswers(t *testing.T) {
	for answer, want := range map[string]string{
		"":                       "null",
		"\"a\xffb\"":             "a\uFFFDb",
		`"\ud800"`:               "\uFFFD",
		strings.Repeat("[", 5e4): "The call succeeded, but its result cannot be read: RangeError: Maximum call stack size exceeded",
	} {
		guest, _ := stock(t).Load(program(`return tools.echo().catch((e) => e.message)`))
		w := new(world)
		_, _ = guest.Step(kernel.Input{}, w)
		state, err := guest.Step(kernel.Input{Call: 1, Value: []byte(answer)}, w)
		if err != nil || state.Value == nil || *state.Value != want {
			t.Errorf("%.20q: got %+v, %v", answer, state, err)
		}
		if _, err := guest.Step(kernel.Input{Call: 1}, w); err == nil {
			t.Error("a second answer was taken")
		}
		guest.Close()
	}
}

func TestNoProviderCanShadowAGlobal(t *testing.T) {
	p := program(`const names = []; for (let o = globalThis; o; o = Object.getPrototypeOf(o)) names.push(...Object.getOwnPropertyNames(o)); return names`)
	p.Catalog = nil
	var names []string
	if err := json.Unmarshal([]byte(run(t, p)), &names); err != nil || len(names) < 50 {
		t.Fatal(names, err)
	}
	for _, name := range names {
		if _, err := section.NewCatalog(nil, []section.Provider{{Name: name, Actions: []section.Tool{{Name: "a"}}}}); err == nil {
			t.Errorf("a provider may be named %s", name)
		}
	}
}

func TestCache(t *testing.T) {
	config := Config{CacheDir: t.TempDir()}
	check := func(when string) {
		t.Helper()
		r := open(t, config)
		defer r.Close()
		if got, err := new(world).run(r, program("return 6 * 7")); got != "42" || err != nil {
			t.Errorf("%s: got %q, %v", when, got, err)
		}
		if r.Engine() != stock(t).Engine() || !bytes.Equal(r.template.contents, stock(t).template.contents) {
			t.Errorf("%s: the engine or its image differs", when)
		}
	}
	check("cold")
	if c := openCache(config.CacheDir, stockWasm); len(c.sealed) != 1 {
		t.Fatalf("%d compiled files are sealed", len(c.sealed))
	} else if img, _ := c.readImage(stock(t).Engine()); img == nil {
		t.Fatal("the image was not kept")
	}
	check("warm")

	// Byte 40 is in wazero's table of functions, which it does not check.
	err := filepath.WalkDir(config.CacheDir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); len(data) > 40 {
			data[40] ^= 0xff
			return os.WriteFile(path, data, 0o600)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	check("damaged")
	if c := openCache(config.CacheDir, stockWasm); len(c.sealed) != 1 {
		t.Error("the cache was not mended")
	}
}

func TestUnusableCacheAndClose(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	rewrite(t, file, "")
	r := open(t, Config{CacheDir: file, Wasm: stockWasm})
	guest, err := r.Load(program("return 1"))
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	if _, err := r.Load(program("")); err == nil {
		t.Error("a closed runtime loaded a program")
	}
	if state, err := guest.Step(kernel.Input{}, new(world)); err != nil || !state.Returned {
		t.Errorf("a guest did not outlive Close: %+v, %v", state, err)
	}
	guest.Close()
	guest.Close()
}

func TestBadWasm(t *testing.T) {
	for wasm, want := range map[string]string{"text": "not a WebAssembly module", string(stockWasm[:5000]): "cut short", "\x00asm\x01\x00\x00\x00": "does not export"} {
		if _, err := New(Config{Wasm: []byte(wasm)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
