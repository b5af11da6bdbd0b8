//go:build external && unix

package ui_test

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fabric": func() { os.Exit(cli.Execute(cli.Root())) }})
}

func TestThePageInChromium(t *testing.T) {
	w := newWorld(t)
	w.refundTwice()
	w.leaveOtherRuns()
	w.browse("page.test.ts")
}

func TestThePageOnLiveRuns(t *testing.T) {
	w := newWorld(t)
	w.startNode("node-a")
	w.browse("live.test.ts", "STAGE="+newStage(w))
}

// browse runs a file of browser tests. ONLY may hold a pattern for their names.
func (w *world) browse(file string, env ...string) {
	t := w.t
	if _, err := os.Stat("node_modules/playwright-core"); err != nil {
		t.Fatal(`run "npm ci" in tests/ui first`)
	}
	node := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "--test-timeout=300000", "--test-name-pattern="+cmp.Or(os.Getenv("ONLY"), "."), file)
	node.Env = slices.Concat(os.Environ(), env, []string{"NATS=" + w.url, "SHOP_CONFIG=" + w.config, "SHOP_LEDGER=" + w.ledger})
	node.Stdout, node.Stderr = t.Output(), t.Output()
	must(t, node.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
