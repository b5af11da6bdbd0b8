package cluster

import (
	"slices"
	"testing"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

func TestAFloodOfDeliveriesLeavesOtherTenantsTheirTurn(t *testing.T) {
	b := backlog{workers: backlogWorkers} // The test is the only worker.
	var done []string
	add := func(tenant string, sequence int) {
		b.add(journal.Key{Tenant: tenant}, uint64(sequence), func() { done = append(done, tenant) })
	}
	for i := range maxBacklog {
		add("flood", i)
	}
	add("other", 1)
	add("other", 1)
	for do := b.next(); do != nil; do = b.next() {
		do()
	}
	if place := slices.Index(done, "other"); place != 1 || len(done) != maxTenantBacklog+1 {
		t.Errorf("the other tenant's job had place %d of %d", place, len(done))
	}
}
