package quickjs_test

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

// BenchmarkRunaways reports how long after its deadline a host has each runaway's
// outcome, at worst. That counts the submission and the outcome's commit, which
// are all that "a sleep" has.
func BenchmarkRunaways(b *testing.B) {
	server := natstest.Server(b)
	node, err := cluster.Start(b.Context(), cluster.Config{Conn: natstest.Connect(b, server)})
	if err != nil {
		b.Fatal(err)
	}
	defer node.Close()
	limits := host.DefaultLimits()
	limits.Timeout = 300 * time.Millisecond
	echo := func(context.Context, struct{}) (int, error) { return 1, nil }
	h, err := host.New(natstest.Connect(b, server), host.Config{Limits: limits, Tools: []host.Tool{host.Func("echo", "", echo, host.Repeatable())}})
	if err != nil {
		b.Fatal(err)
	}
	defer h.Close()
	h.Run(b.Context(), host.Program{ID: "warm-up", Code: "return 1"})

	programs := maps.Clone(quickjs.Runaways)
	programs["a sleep"] = `await new Promise((resolve) => setTimeout(resolve, 1e6))`
	programs["calls"] = `for (;;) await tools.echo({})`
	programs["waves of calls"] = `for (;;) await Promise.all(Array.from({ length: 1000 }, () => tools.echo({})))`
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		b.Run(name, func(b *testing.B) {
			var late time.Duration
			for b.Loop() {
				start := time.Now()
				result := h.Run(b.Context(), host.Program{ID: rand.Text(), Code: programs[name]})
				late = max(late, time.Since(start)-limits.Timeout)
				if !strings.Contains(result.Text, "Error (timeout): ") && !strings.Contains(result.Text, "Error (memory): ") {
					b.Fatalf("got %.300q", result.Text)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(late.Seconds()*1000, "ms-late")
		})
	}
}
