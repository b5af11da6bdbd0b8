//go:build external && unix

package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAReleasedGoHostRecoversAPaymentOnANewNode(t *testing.T) {
	t.Parallel()
	url, bank := startNode(t, current, "--data", t.TempDir(), "--listen", anyPort, "--host-grace", "1s").URL, t.TempDir()
	env := []string{"FABRIC_SERVER=" + url}
	command{args: []string{releasedPayments, "-bank", bank, "-die"}, env: env}.want(t, 3, "dying before the answer")
	command{args: []string{releasedPayments, "-bank", bank}, env: env}.want(t, 0, "shipped, with 4200 cents paid")
	if charges, err := os.ReadDir(bank); err != nil || len(charges) != 1 {
		t.Errorf("the bank has %d charges: %v", len(charges), err)
	}
	run(current, "replay", "order-17", "--server", url).want(t, 0, "is verified")
}

// refundThroughMCP has the released command start a run that waits for approval, and
// has another command approve and finish it. Place says where both find the store.
func refundThroughMCP(t *testing.T, finisher string, place ...string) {
	t.Helper()
	config, ledger := filepath.Join(t.TempDir(), "mcp.json"), filepath.Join(t.TempDir(), "ledger")
	must(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"mcpServers": {"shop": {"command": %q, "env": {"SHOP_LEDGER": %q}, "fabric": {"requireApproval": ["refund"]}}}}`, releasedShop, ledger), 0o600))
	command{args: append([]string{released, "run", "-", "--id", "run", "--mcp", config}, place...), stdin: `
		const { customers } = await tools.shop_list_customers({});
		const { orders } = await tools.shop_list_orders({ customer: customers[0].id });
		return "refunded " + (await tools.shop_refund({ order: orders[0].id, cents: 5 })).refundedCents`,
	}.want(t, 1, "fabric approve run")
	run(append([]string{finisher, "approve", "run"}, place...)...).want(t, 0)
	run(append([]string{finisher, "attach", "run", "--mcp", config}, place...)...).want(t, 0, "refunded 5")
	run(append([]string{current, "replay", "run"}, place...)...).want(t, 0, "is verified")
	if refunds, err := os.ReadFile(ledger); err != nil || strings.Count(string(refunds), "\n") != 1 {
		t.Errorf("the shop's ledger must have one refund: %q, %v", refunds, err)
	}
}

func TestTheReleasedCommandServesARunOnANewNode(t *testing.T) {
	t.Parallel()
	url := startNode(t, current, "--data", t.TempDir(), "--listen", anyPort).URL
	command{args: []string{released, "run", "-", "--server", url}, stdin: "return 6 * 7"}.want(t, 0, "42")
	refundThroughMCP(t, released, "--server", url)
}

func TestARunThatTheReleasedCommandLeftWaitingFinishesWithNoOldNode(t *testing.T) {
	t.Parallel()
	refundThroughMCP(t, current, "--data", t.TempDir())
}
