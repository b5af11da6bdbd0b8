package placement

import (
	"errors"
	"slices"
	"testing"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const mib = 1 << 20

func open(n *Node[string], tenant, run string) (*Slot[string], error) {
	slot, err := n.Open(0, stored.Key{Tenant: tenant, Run: run})
	if err == nil {
		slot.Run = run
	}
	return slot, err
}

func TestAdmissionCountsRunsByTenantAndNodeButLetsACancelIn(t *testing.T) {
	n := New[string](&Config{MaxRuns: 3, MaxRunsPerTenant: 2, MaxMemoryBytes: 64 * mib})
	for _, step := range []struct {
		tenant, run string
		want        error
	}{{"a", "1", nil}, {"a", "1", ErrExists}, {"a", "2", nil}, {"a", "3", ErrBusy}, {"b", "4", nil}, {"c", "5", ErrBusy}} {
		if _, err := open(n, step.tenant, step.run); !errors.Is(err, step.want) {
			t.Fatalf("run %s got %v, want %v", step.run, err, step.want)
		}
	}
	if _, err := n.Take(0, owner.Request{Tenant: "c", Run: "5", Cancel: &wire.Cancel{}}); err != nil {
		t.Errorf("a cancel got %v", err)
	}
}

func TestOneRunOverdrawsAndTheRestWaitInLine(t *testing.T) {
	n := New[string](&Config{MaxRuns: 9, MaxRunsPerTenant: 9, MaxMemoryBytes: 48 * mib})
	slots := map[string]*Slot[string]{}
	for _, run := range []string{"small", "first", "second", "third"} {
		slots[run], _ = open(n, "a", run)
	}
	if !n.Resize(slots["small"], 5*mib) || !n.Resize(slots["first"], 40*mib) || !n.Resize(slots["small"], 6*mib) {
		t.Fatal("a run that needs 40 of 48 MiB does not go on beside one that holds 5")
	}
	for _, run := range []string{"second", "third"} {
		if n.Resize(slots[run], 40*mib) || n.Unload(slots[run], 0, 64*mib).Reserved != nil {
			t.Fatalf("the %s overdraws as well", run)
		}
	}
	for _, wave := range [][2]string{{"first", "second"}, {"second", "third"}} {
		if got := n.Depart(slots[wave[0]], owner.Departure{}).Reserved; !slices.Equal(got, wave[1:]) {
			t.Fatalf("after the %s, memory is reserved for %v", wave[0], got)
		}
	}
}
