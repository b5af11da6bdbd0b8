package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

func TestATenantPastItsShareOfTheStoreIsRefusedAndOthersGoOn(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	share := func(config *cluster.Config) { config.MaxStoreBytesPerTenant = 500_000 }
	first, second := f.node(share), f.node(share)
	h, other := f.host(), f.host(func(config *host.Config) { config.Tenant = "other" })
	run := func(h *instance, id string) host.Result {
		return h.Run(f.ctx, host.Program{ID: id, Code: `return "done"`, Payloads: map[string]string{"text": strings.Repeat("x", 50_000)}})
	}
	started := f.start(h, "started", `await tools.wait({id: "a"}); await tools.echo({id: "x".repeat(30000)}); return tools.pay({id: "a"})`)
	await(f, f.entered)

	stored := 0
	for stored < 20 && run(h, fmt.Sprint(stored)).Status == events.StatusOK {
		stored++
	}
	if stored < 8 || stored > 11 { // Each node may miss the other's latest.
		t.Fatalf("%d runs of a tenth of the share were stored", stored)
	}
	close(f.gate)
	f.want(await(f, started), events.StatusOK, "paid a")
	f.want(run(h, "0"), events.StatusOK, "done")
	if result := run(other, "0"); result.Status != events.StatusOK {
		t.Errorf("the other tenant got %s", result.Text)
	}

	first.drain()
	second.drain()
	restarted := f.node(share)
	if result := run(h, "next"); result.Status != events.StatusRefused || !strings.Contains(result.Text, "of the 500000 bytes that are its share") {
		t.Errorf("got %s: %s", result.Status, result.Text)
	}
	if ratio := restarted.metric("fabric_store_share_ratio"); ratio < 0.9 {
		t.Errorf("the gauge says %v", ratio)
	}

	for i := range 5 {
		f.must(f.store.Purge(f.ctx, key(fmt.Sprint(i))))
	}
	f.until("the purge has made room", func() bool { return run(h, "next").Status == events.StatusOK })
}
