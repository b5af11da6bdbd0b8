package mcp_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (w *workspace) shop(args ...string) *exec.Cmd {
	cmd := w.fabric(append([]string{"run", "--mcp", "examples/shop/mcp.json"}, args...)...)
	cmd.Dir, cmd.Env = "../..", append(cmd.Env, "SHOP_LEDGER="+filepath.Join(w.fake.Dir, "ledger"))
	return cmd
}

func TestTheShopReport(t *testing.T) {
	w := newWorkspace(t)
	w.equal(w.output(w.shop("examples/shop/report.ts")), `Harbour Cafe: $438.50, filters 4 days late
Hillside Bakery: $995.00, mixer 9 days late
Station Kiosk: $75.00, all on time`)
}

func TestTheShopsRefundsWaitForApproval(t *testing.T) {
	w := newWorkspace(t)
	waiting, _ := w.shop("--id", "refunds", "--json", "examples/shop/refund.ts").Output()
	w.contains(string(waiting), `"status":"waiting"`)
	w.fake.Expect(t)
	w.output(w.fabric("approve", "refunds"))
	w.equal(w.output(w.shop("--id", "refunds", "examples/shop/refund.ts")), "o102: refunded $1.85\no104: refunded $89.90")
	ledger := w.fake.Ledger()
	slices.Sort(ledger)
	w.equal(strings.Join(ledger, ", "), "refund o102 185, refund o104 8990")
}
