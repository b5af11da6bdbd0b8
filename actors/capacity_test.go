package actors

import (
	"testing"

	"github.com/fabricfleet/fabric/internal/core"
)

func newCapacity() *capacity {
	return &capacity{config: &core.Config{MaxRuns: 3, MaxRunsPerTenant: 2, MaxMemoryBytes: 64 << 20}, accounts: map[string]*account{}}
}

func TestAdmissionCountsRunsByTenantAndNode(t *testing.T) {
	c := newCapacity()
	for i, step := range []struct {
		tenant           string
		regardless, fits bool
	}{{"a", false, true}, {"a", false, true}, {"a", false, false}, {"b", false, true}, {"c", false, false}, {"c", true, true}} {
		if fits := c.admit(step.tenant, step.regardless) != nil; fits != step.fits {
			t.Fatalf("run %d fits: %t", i+1, fits)
		}
	}
	c.dismiss(c.accounts["b"])
	c.dismiss(c.accounts["c"])
	if len(c.accounts) != 1 || c.fits("a") || !c.fits("b") {
		t.Errorf("with two runs of one tenant left, the accounts are %v", c.accounts)
	}
}

func TestOnlyALargeRunThatGrowsInACrowdGivesWay(t *testing.T) {
	c := newCapacity()
	a, b := c.admit("a", false), c.admit("b", false)
	for _, step := range []struct {
		what     string
		account  *account
		from, to int64
		stays    bool
	}{
		{"alone", a, 0, 70 << 20, true},
		{"small", b, 0, 1 << 20, true},
		{"growing", b, 1 << 20, 8 << 20, false},
		{"shrinking", a, 70 << 20, 40 << 20, true},
	} {
		if c.resize(step.account, step.from, step.to) != step.stays {
			t.Errorf("%s: want stays to be %t", step.what, step.stays)
		}
	}
	c.resize(b, 8<<20, 0)
	if c.fits("a") || !c.fits("b") {
		t.Error("a tenant with 40 of 64 MiB must be full, and no other")
	}
}
