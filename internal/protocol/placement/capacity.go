package placement

import "slices"

// smallRunBytes is the size up to which a run may always grow. Such runs are
// bounded by their number.
const smallRunBytes = 4 << 20

// capacity decides which runs fit on the node. New runs are let in up to three
// quarters of the memory, so that those already here can grow. One tenant may have
// three quarters of each share, so that others still fit.
//
// A large run that grows past its share is evicted and waits in line for a
// reservation, so under pressure runs finish in waves. One run at a time may
// overdraw. That goes to the head of the line, which therefore always moves.
type capacity[R any] struct {
	config    *Config
	tenants   map[string]*tenant
	runs      int
	bytes     int64
	overdrawn *Slot[R]
	line      []*Slot[R]
}

// tenant is one tenant's use of the node.
type tenant struct {
	runs  int
	bytes int64
}

// holding is one run's memory. It is charged the greater of used and reserved.
type holding struct {
	tenant                 *tenant
	used, reserved, wanted int64
}

func (h *holding) charged() int64 { return max(h.used, h.reserved) }

func threeQuarters(n int64) int64 { return n - n/4 }

// full makes a node that was full wait for a little room, so that it does not flap.
func (c *capacity[R]) full(was bool) bool {
	runs, bytes := c.config.MaxRuns, threeQuarters(c.config.MaxMemoryBytes)
	if was {
		runs, bytes = runs-runs/16, bytes-bytes/16
	}
	return c.runs >= runs || c.bytes >= bytes
}

func (c *capacity[R]) fits(name string) bool {
	t := c.tenants[name]
	return !c.full(false) && (t == nil || t.runs < c.config.MaxRunsPerTenant && t.bytes < threeQuarters(threeQuarters(c.config.MaxMemoryBytes)))
}

func (c *capacity[R]) admit(slot *Slot[R]) {
	if slot.tenant = c.tenants[slot.Key.Tenant]; slot.tenant == nil {
		slot.tenant = &tenant{}
		c.tenants[slot.Key.Tenant] = slot.tenant
	}
	slot.tenant.runs++
	c.runs++
}

func (c *capacity[R]) dismiss(slot *Slot[R]) (reserved []R) {
	c.runs--
	if slot.tenant.runs--; slot.tenant.runs == 0 {
		delete(c.tenants, slot.Key.Tenant)
	}
	c.free(slot, 0)
	return c.serveLine()
}

// free takes back all but what a run without a guest uses.
func (c *capacity[R]) free(slot *Slot[R], used int64) {
	c.charge(slot, used, 0)
	if c.overdrawn == slot {
		c.overdrawn = nil
	}
	if slot.wanted > 0 {
		slot.wanted, c.line = 0, slices.DeleteFunc(c.line, func(other *Slot[R]) bool { return other == slot })
	}
}

func (c *capacity[R]) charge(slot *Slot[R], used, reserved int64) {
	change := max(used, reserved) - slot.charged()
	slot.used, slot.reserved = used, reserved
	slot.tenant.bytes += change
	c.bytes += change
}

// grant reports whether a run may have that much, and lets it overdraw if it must and can.
func (c *capacity[R]) grant(slot *Slot[R], bytes int64) bool {
	more := bytes - slot.charged()
	node, tenant := c.bytes+more, slot.tenant.bytes+more
	if other := c.overdrawn; other != nil { // Its excess must not evict those that fit.
		if node -= other.charged(); other.tenant == slot.tenant {
			tenant -= other.charged()
		}
	}
	if more <= 0 || bytes < smallRunBytes || node <= c.config.MaxMemoryBytes && tenant <= threeQuarters(c.config.MaxMemoryBytes) {
		return true
	}
	if c.overdrawn == nil {
		c.overdrawn = slot
	}
	return c.overdrawn == slot
}

func (c *capacity[R]) serveLine() (reserved []R) {
	c.line = slices.DeleteFunc(c.line, func(slot *Slot[R]) bool {
		if c.grant(slot, slot.wanted) {
			c.charge(slot, slot.used, slot.wanted)
			slot.wanted, reserved = 0, append(reserved, slot.Run)
		}
		return slot.wanted == 0
	})
	return reserved
}

// Resize records what a run occupies, and reports whether it may keep that.
func (n *Node[R]) Resize(slot *Slot[R], bytes int64) bool {
	if !n.Holds(slot) {
		return true
	}
	granted := n.capacity.grant(slot, bytes)
	n.capacity.charge(slot, bytes, slot.reserved)
	return granted
}

// Unload records that a run has no guest and occupies only that much. If wanted
// is not zero, the run waits in line for a reservation of that size.
func (n *Node[R]) Unload(slot *Slot[R], bytes, wanted int64) (work Work[R]) {
	if !n.Holds(slot) {
		return work
	}
	if n.capacity.free(slot, bytes); wanted > 0 {
		slot.wanted, n.capacity.line = wanted, append(n.capacity.line, slot)
	}
	work.Reserved = n.capacity.serveLine()
	return work
}
