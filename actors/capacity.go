package actors

import (
	"sync/atomic"

	"github.com/fabricfleet/fabric/internal/core"
)

// sheddableBytes is the size from which a growing run gives way when the node
// is out of memory. Smaller ones are bounded by the number of runs.
const sheddableBytes = 4 << 20

// capacity decides which runs fit on the node. New runs are let in up to three
// quarters of the memory, so that those already here can grow; one tenant may
// have three quarters of each share, so that others still fit.
type capacity struct {
	config *core.Config
	// accounts belongs to the supervisor.
	accounts map[string]*account
	runs     atomic.Int64
	memory   atomic.Int64
}

// account is one tenant's use of the node.
type account struct {
	tenant string
	runs   int
	memory atomic.Int64
	// lastTurn belongs to cores.
	lastTurn uint64
}

func threeQuarters(n int64) int64 { return n - n/4 }

// full reports whether the node should take no more runs from the queue. A node
// that was full waits for a little room, so that it does not flap.
func (c *capacity) full(was bool) bool {
	runs, memory := int64(c.config.MaxRuns), threeQuarters(c.config.MaxMemoryBytes)
	if was {
		runs, memory = runs-runs/16, memory-memory/16
	}
	return c.runs.Load() >= runs || c.memory.Load() >= memory
}

// fits reports whether there is room for another run of a tenant.
func (c *capacity) fits(tenant string) bool {
	a := c.accounts[tenant]
	return !c.full(false) && (a == nil || a.runs < c.config.MaxRunsPerTenant && a.memory.Load() < threeQuarters(threeQuarters(c.config.MaxMemoryBytes)))
}

// admit counts a run in and returns its tenant's account, or nil if it does not fit.
func (c *capacity) admit(tenant string, regardless bool) *account {
	if !regardless && !c.fits(tenant) {
		return nil
	}
	a := c.accounts[tenant]
	if a == nil {
		a = &account{tenant: tenant}
	}
	c.accounts[tenant] = a
	a.runs++
	c.runs.Add(1)
	return a
}

func (c *capacity) dismiss(a *account) {
	c.runs.Add(-1)
	if a.runs--; a.runs == 0 {
		delete(c.accounts, a.tenant)
	}
}

// resize records a run's change of size, and reports whether it may stay.
func (c *capacity) resize(a *account, from, to int64) bool {
	if from == to {
		return true
	}
	node, tenant := c.memory.Add(to-from), a.memory.Add(to-from)
	// A run that is nearly alone stays, or it could never finish anywhere.
	crowded := node > c.config.MaxMemoryBytes && node-to > sheddableBytes ||
		tenant > threeQuarters(c.config.MaxMemoryBytes) && tenant-to > sheddableBytes
	return to < from || to < sheddableBytes || !crowded
}

// footprint is what a run occupies besides its ledger, and what its account has
// been charged in all.
type footprint struct{ guest, history, charged int64 }

// charge brings the run's account up to date, and reports whether the run may stay.
func (r *run) charge() bool {
	f := &r.footprint
	was := f.charged
	f.charged = f.guest + f.history + int64(r.ledger.Bytes())
	return r.system.capacity.resize(r.handle.account, was, f.charged)
}

func (r *run) discharge() {
	r.system.capacity.resize(r.handle.account, r.footprint.charged, 0)
	r.footprint = footprint{}
}
