//go:build external

package fleet

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func TestATypeScriptHostIsNotFloodedByLargeCalls(t *testing.T) {
	const runs, callsEach = 10, 40
	script := filepath.Join(t.TempDir(), "host.cjs")
	if built := api.Build(api.BuildOptions{
		EntryPoints: []string{"testdata/host.ts"}, NodePaths: []string{"../../sdk/typescript/node_modules"},
		Bundle: true, Platform: api.PlatformNode, Outfile: script, Write: true,
	}); built.Errors != nil {
		t.Fatalf("bundling the host, which needs npm ci in sdk/typescript: %+v", built.Errors)
	}
	f := newFleet(t)
	var messages atomic.Int64
	f.node(patient, tapped(func(m message) verdict {
		if m.isCall() {
			messages.Add(1)
		}
		return pass
	}))

	began, process := time.Now(), exec.CommandContext(f.ctx, "node", script, f.server.ClientURL(), strconv.Itoa(runs))
	process.Stderr = os.Stderr
	output, err := process.Output()
	f.must(err)
	var report struct {
		Calls   int
		Results []host.Result
	}
	f.must(json.Unmarshal(output, &report))
	t.Logf("%d calls took %d messages and %v", report.Calls, messages.Load(), time.Since(began))
	for _, result := range report.Results {
		if result.Status != events.StatusOK || result.Text != "9600000" {
			t.Errorf("a run ended as %s: %.300s", result.Status, result.Text)
		}
	}
	if len(report.Results) != runs || report.Calls != runs*callsEach || messages.Load() > 2*runs*callsEach || f.server.NumSlowConsumers() > 0 {
		t.Errorf("want each call once, in about one message; NATS saw %d slow consumers", f.server.NumSlowConsumers())
	}
}
