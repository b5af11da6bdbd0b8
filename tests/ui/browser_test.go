//go:build external && unix

package ui_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricfleet/fabric/internal/command/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fabric": func() { os.Exit(cli.Execute(cli.Root())) }})
}

func TestThePageInChromium(t *testing.T) {
	if _, err := os.Stat("node_modules/playwright-core"); err != nil {
		t.Fatal(`run "npm ci" in tests/ui first`)
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "FABRIC_") {
			t.Setenv(name, "")
		}
	}
	w := newWorld(t)
	w.refundTwice()
	w.leaveOtherRuns()

	node := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "--test-timeout=300000", "page.test.ts")
	node.Env = append(os.Environ(), "NATS="+w.url, "SHOP_CONFIG="+w.config, "SHOP_LEDGER="+w.ledger)
	node.Stdout, node.Stderr = t.Output(), t.Output()
	must(t, node.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
