package quickjs

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/kernel"
)

func BenchmarkStart(b *testing.B) {
	for name, format := range map[string]string{"JavaScript": "return %d", "TypeScript": "const n: number = %d; return n"} {
		b.Run(name, func(b *testing.B) {
			stock(b)
			for i := 0; b.Loop(); i++ {
				if got := run(b, program(fmt.Sprintf(format, i))); got != fmt.Sprint(i) {
					b.Fatal(got)
				}
			}
		})
	}
}

func BenchmarkCallStep(b *testing.B) {
	stock(b)
	b.ResetTimer()
	code := fmt.Sprintf("let i = 0; while (i < %d) i = (await tools.echo({ i })).i + 1; return i", b.N)
	if got := run(b, program(code)); got != fmt.Sprint(b.N) {
		b.Fatal(got)
	}
}

func BenchmarkCompute(b *testing.B) {
	const code = `let x = 1; const numbers = [], rows = [];
while (numbers.length < 100000) numbers.push(x = x * 48271 % 2147483647);
numbers.sort((p, q) => p - q);
for (let id = 0; id < 10000; id++) rows.push({ id, name: "x".repeat(56), tags: ["a", "b"], ok: true });
return JSON.parse(JSON.stringify(rows)).length;`
	stock(b)
	for b.Loop() {
		if got := run(b, program(code)); got != "10000" {
			b.Fatal(got)
		}
	}
}

func BenchmarkNewWithCache(b *testing.B) {
	config := Config{CacheDir: b.TempDir()}
	open(b, config).Close()
	for b.Loop() {
		open(b, config).Close()
	}
}

// BenchmarkWaiting reports the memory of each of many guests that wait in a call.
// Rss counts the image's shared pages again for each guest, and Pss does not.
func BenchmarkWaiting(b *testing.B) {
	const count = 2_000
	r := stock(b)
	for b.Loop() {
		before := memoryKiB(b)
		guests := make([]kernel.Guest, count)
		for i := range guests {
			guests[i], _ = r.Load(program(fmt.Sprintf("return (await tools.echo({ i: %d })).i", i)))
			if _, err := guests[i].Step(kernel.Input{}, new(world)); err != nil {
				b.Fatal(err)
			}
		}
		time.Sleep(3 * compactAfter)
		for name, after := range memoryKiB(b) {
			b.ReportMetric((after-before[name])/count, "KiB-"+name)
		}
		for _, guest := range guests {
			guest.Close()
		}
	}
}

func memoryKiB(b *testing.B) map[string]float64 {
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/smaps_rollup")
	if err != nil {
		b.Skip("needs Linux")
	}
	sizes := map[string]float64{}
	for _, name := range []string{"Rss", "Pss"} {
		var size float64
		_, rest, _ := strings.Cut(string(text), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &size)
		sizes[name] = size
	}
	return sizes
}
