//go:build unix

package chaos

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/forensics"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/command/runsource"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/kernel/quickjs"
)

var stock = sync.OnceValues(func() (*quickjs.Runtime, error) {
	return quickjs.New(quickjs.Config{CacheDir: filepath.Join(os.TempDir(), "fabric-test-cache")})
})

// audit is what the ledger and the journals show once the load has ended.
type audit struct {
	problems            []string
	effects, recoveries int
	statuses            map[events.Status]int
	// resumes has the time of each change of owner, by the node that lost the run.
	resumes map[string][]time.Time
}

func (a *audit) problem(format string, args ...any) {
	a.problems = append(a.problems, fmt.Sprintf(format, args...))
}

func (w *world) effectCounts() map[string]int {
	data, _ := os.ReadFile(w.ledger)
	counts := map[string]int{}
	for id := range strings.FieldsSeq(string(data)) {
		counts[id]++
	}
	return counts
}

func (w *world) audit(hostsDied bool) *audit {
	a := &audit{statuses: map[events.Status]int{}, resumes: map[string][]time.Time{}}
	counts := w.effectCounts()
	for id, count := range counts {
		if a.effects++; count > 1 {
			a.problem("the effect %s ran %d times", id, count)
		}
	}
	w.load.mu.Lock()
	defer w.load.mu.Unlock()
	source := runsource.Direct(w.conn)
	for _, r := range w.load.runs {
		history, err := w.store.History(w.t.Context(), journal.Key{Tenant: host.DefaultTenant, Run: r.ID}, func(int) bool { return true })
		switch {
		case err != nil:
			a.problem("%s (acknowledged: %v) has no journal: %v", r.ID, r.acknowledged, err)
		case history.Damage != nil:
			a.problem("%s: %v", r.ID, history.Damage)
		case r.result == nil || r.result.Hash != history.Tail.Hash:
			tail, _ := json.Marshal(history.Tail)
			a.problem("%s: its host has %+v, and its journal ends in %s", r.ID, r.result, tail)
		default:
			a.statuses[r.result.Status]++
			before := len(a.problems)
			if a.checkOutcome(r, history, counts, hostsDied); len(a.problems) > before {
				commits, _ := json.Marshal(history.Commits)
				w.log.Printf("JOURNAL %s %s", r.ID, commits)
			}
			a.noteChanges(history)
			for _, problem := range w.replay(source, r.ID) {
				a.problem("%s: %s", r.ID, problem.Message)
			}
		}
	}
	return a
}

func (a *audit) checkOutcome(r *run, history *stored.History, counts map[string]int, hostsDied bool) {
	result := r.result
	switch {
	case result.Status == events.StatusOK && result.Text == fmt.Sprint(r.cents):
	case result.Status == events.StatusCancelled && r.cancelled:
	case result.Status == events.StatusInterrupted && hostsDied && (!r.recovers || r.refunds):
	default:
		a.problem("%s should give %d, but ended as %s: %s", r.ID, r.cents, result.Status, result.Text)
	}

	entries := map[string]*kernel.Entry{}
	for _, entry := range history.Ledger.Calls() {
		var args struct{ ID string }
		_ = json.Unmarshal(entry.Intent.Args, &args)
		entries[args.ID] = entry
	}
	for _, step := range []string{"/a", "/b", "/c", "/refund"} {
		id := r.ID + step
		entry, ran := entries[id], counts[id] > 0
		recorded := entry != nil && entry.State == kernel.CallOK
		reported := entry != nil && entry.Uncertain() && strings.Contains(result.Text, `"`+id+`"`)
		switch {
		case recorded && !ran:
			a.problem("the effect %s is recorded, but never ran", id)
		case ran && !recorded && !reported:
			a.problem("the effect %s ran, and is neither recorded nor reported: %s", id, result.Text)
		case ran && step == "/refund" && (entry.Decision == nil || !entry.Decision.Approved):
			a.problem("the effect %s ran without approval", id)
		case !ran && step != "/refund" && result.Status == events.StatusOK:
			a.problem("the effect %s never ran", id)
		}
	}
}

func (a *audit) noteChanges(history *stored.History) {
	for i, commit := range history.Commits {
		for _, event := range commit.Events {
			if event.Recover != nil {
				a.recoveries++
			}
		}
		if first := commit.Events[0]; first.Resume != nil {
			lost, _, _ := strings.Cut(history.Commits[i-1].Writer, "-")
			a.resumes[lost] = append(a.resumes[lost], time.UnixMilli(first.At))
		}
	}
}

func (w *world) replay(source *runsource.Source, id string) []forensics.Problem {
	runtime, err := stock()
	w.must(err)
	j, err := source.Read(w.t.Context(), host.DefaultTenant, id)
	w.must(err)
	report, err := j.Replay(w.t.Context(), runtime)
	w.must(err)
	return report.Problems
}

// size is what a process holds.
type size struct{ runs, goroutines, heapMiB, residentMiB float64 }

func (w *world) nodeSizes() (sizes []size) {
	for _, url := range w.metrics {
		response, err := http.Get(url)
		w.must(err)
		parser := expfmt.NewTextParser(model.UTF8Validation)
		families, err := parser.TextToMetricFamilies(response.Body)
		_ = response.Body.Close()
		w.must(err)
		read := func(name string) float64 { return families[name].GetMetric()[0].GetGauge().GetValue() }
		sizes = append(sizes, size{
			read("fabric_runs_live") + read("fabric_guest_memory_bytes"), read("go_goroutines"),
			float64(int(read("go_memstats_heap_alloc_bytes")) >> 20), float64(int(read("process_resident_memory_bytes")) >> 20),
		})
	}
	return sizes
}

func (w *world) hostSizes() (sizes []idleHost) {
	for _, p := range w.hosts {
		p.write([]byte("{}"))
		sizes = append(sizes, <-w.load.idle)
	}
	return sizes
}

// awaitIdle waits until nodes and hosts hold no more than they did before the load.
func (w *world) awaitIdle(nodes []size, hosts []idleHost) {
	const slack = 8 // Goroutines that come and go, such as those of the HTTP server.
	for ; ; w.pause(200 * time.Millisecond) {
		nodesNow, hostsNow := w.nodeSizes(), w.hostSizes()
		busy := slices.ContainsFunc(nodesNow, func(s size) bool { return s.runs != 0 || s.goroutines > nodes[0].goroutines+slack }) ||
			slices.ContainsFunc(hostsNow, func(h idleHost) bool { return h.Stats != host.Stats{} || h.Goroutines > hosts[0].Goroutines+slack })
		if !busy || w.ctx.Err() != nil {
			w.t.Logf("nodes before %+v, after %+v; hosts before %+v, after %+v", nodes, nodesNow, hosts, hostsNow)
			w.must(w.ctx.Err())
			return
		}
	}
}
