// Package placement decides which node takes a run. It does no I/O and reads no clock.
//
// There is no membership system. A run without an outcome always has a message in
// one of two queues, and NATS offers that message to some node until it is
// acknowledged. A header or a wake is in the queue of runs: its owner renews it as
// a lease, and acknowledges it only once a later outcome or park is stored. A park
// is in the queue of parks, and is acknowledged only once a later commit is stored.
// So no run is forgotten, whichever nodes die.
//
// A Node is the runs that one node holds, with their leases and memory. A Route
// brings one request to its run's owner. None of this bears on safety: if two nodes
// take one run, the journal fences one of them (package owner).
package placement

import (
	"errors"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/support/ordered"
)

const (
	// RenewalsPerLease is how often in a lease a Node needs Renew.
	RenewalsPerLease = 3
	// ownershipCheckSpacing keeps idle runs, however many, from flooding the store
	// with checks that they still own their journals.
	ownershipCheckSpacing = 4 * time.Millisecond
	// outageDelay is how long a run first stays in the queue when its store is in trouble.
	outageDelay = time.Second
)

// The reasons for which a node does not take a run or a request.
var (
	ErrNotHere = errors.New("the run is not on this node")
	ErrBusy    = errors.New("the node has no room for the run")
	ErrExists  = errors.New("the run exists")
)

// Config is a node's settings. Package cluster explains the limits.
type Config struct {
	owner.Config
	MaxRuns, MaxRunsPerTenant int
	MaxMemoryBytes            int64
}

// Node is the runs that a node holds. R is the caller's own record of a run.
type Node[R any] struct {
	config   *Config
	slots    ordered.Map[stored.Key, *Slot[R]]
	capacity capacity[R]
	// rested has the last sequences of the runs that left in the last two renewals. A
	// quick run ends before its queue message arrives, and this saves reading its tail.
	rested   [2]map[stored.Key]uint64
	full     bool
	draining bool
}

// Slot is one run's place on a node.
type Slot[R any] struct {
	Key stored.Key
	Run R

	leases    []owner.Lease
	checkedAt time.Duration
	holding
}

// Work is what the caller owes after a change to a Node.
type Work[R any] struct {
	Leases []LeaseAnswer
	// Reserved has the runs to give owner.MemoryReserved, and CheckOwnership those
	// to give that input.
	Reserved, CheckOwnership []R
}

// New returns a node without runs.
func New[R any](config *Config) *Node[R] {
	return &Node[R]{config: config, capacity: capacity[R]{config: config, tenants: map[string]*tenant{}}}
}

// Open makes a slot for a new run. The errors are ErrExists, ErrBusy and owner.ErrStopping.
func (n *Node[R]) Open(now time.Duration, key stored.Key) (*Slot[R], error) {
	if n.slots.Get(key) != nil {
		return nil, ErrExists
	}
	return n.add(now, key, false)
}

// Offer finds the slot of a request's run. A slot keeps a lease, and any other
// request is the caller's to deliver. With neither a slot nor an error, the work
// settles the request. The error is ErrNotHere, or ErrBusy if the run would not
// fit either.
func (n *Node[R]) Offer(request owner.Request) (slot *Slot[R], work Work[R], err error) {
	key, lease := request.Key(), request.Lease
	switch slot = n.slots.Get(key); {
	case slot != nil:
		slot.hold(lease)
	case lease != nil && max(n.rested[0][key], n.rested[1][key]) >= lease.Sequence:
		work.Leases = []LeaseAnswer{{Subject: lease.Subject, Verb: Ack}}
	case n.capacity.fits(key.Tenant):
		err = ErrNotHere
	default:
		err = ErrBusy
	}
	return slot, work, err
}

// Take makes a slot for a run that Offer did not find, so that the caller can take
// it over. The errors are ErrBusy and owner.ErrStopping.
func (n *Node[R]) Take(now time.Duration, request owner.Request) (*Slot[R], error) {
	// A cancel needs no guest, and is how an operator makes room.
	slot, err := n.add(now, request.Key(), request.Cancel != nil)
	if err == nil {
		slot.hold(request.Lease)
	}
	return slot, err
}

func (n *Node[R]) add(now time.Duration, key stored.Key, regardless bool) (*Slot[R], error) {
	switch {
	case n.draining:
		return nil, owner.ErrStopping
	case !regardless && !n.capacity.fits(key.Tenant):
		return nil, ErrBusy
	}
	slot := &Slot[R]{Key: key, checkedAt: now}
	n.capacity.admit(slot)
	n.slots.Put(key, slot)
	return slot, nil
}

func (s *Slot[R]) hold(lease *owner.Lease) {
	if lease != nil {
		s.leases = append(slices.DeleteFunc(s.leases, func(held owner.Lease) bool { return held.Sequence == lease.Sequence }), *lease)
	}
}

// Holds reports whether the slot is still its run's.
func (n *Node[R]) Holds(slot *Slot[R]) bool { return n.slots.Get(slot.Key) == slot }

// Depart frees a slot that the node holds, and answers its leases.
func (n *Node[R]) Depart(slot *Slot[R], departure owner.Departure) (work Work[R]) {
	n.slots.Delete(slot.Key)
	work.Reserved = n.capacity.dismiss(slot)
	for _, lease := range slot.leases {
		switch {
		// A later message is a wake that somebody else stored, and must not be lost.
		case departure.Why == owner.AtRest && lease.Sequence <= departure.Sequence:
			work.Leases = append(work.Leases, LeaseAnswer{Subject: lease.Subject, Verb: Ack})
		case departure.Why == owner.Outage:
			work.Leases = append(work.Leases, LeaseAnswer{lease.Subject, Delay, backoff(lease, outageDelay)})
		case departure.Why != owner.Lost:
			work.Leases = append(work.Leases, LeaseAnswer{Subject: lease.Subject, Verb: Release})
		}
	}
	if departure.Why == owner.AtRest && len(slot.leases) == 0 {
		if n.rested[0] == nil {
			n.rested[0] = map[stored.Key]uint64{}
		}
		n.rested[0][slot.Key] = departure.Sequence
	}
	return work
}

// Drain has the node take no more runs, and returns those that must depart.
func (n *Node[R]) Drain() []*Slot[R] {
	n.draining = true
	return slices.Collect(n.slots.Values())
}

// Renew renews every lease, and has some of the runs check that they still own
// their journals.
func (n *Node[R]) Renew(now time.Duration) (work Work[R]) {
	n.rested = [2]map[stored.Key]uint64{nil, n.rested[0]}
	checks := max(int(n.config.Lease/RenewalsPerLease/ownershipCheckSpacing), 1)
	every := max(n.config.Lease, time.Duration(n.slots.Len())*ownershipCheckSpacing)
	for slot := range n.slots.Values() {
		for _, lease := range slot.leases {
			work.Leases = append(work.Leases, LeaseAnswer{Subject: lease.Subject, Verb: Renew})
		}
		if len(work.CheckOwnership) < checks && now-slot.checkedAt > every {
			slot.checkedAt, work.CheckOwnership = now, append(work.CheckOwnership, slot.Run)
		}
	}
	return work
}

// Full reports whether the node should take no more from the queue of runs, and
// whether that has changed since the last call.
func (n *Node[R]) Full() (full, changed bool) {
	was := n.full
	n.full = n.capacity.full(was)
	return n.full, n.full != was
}

// Load returns how many runs the node holds, and the memory that they occupy or
// have reserved.
func (n *Node[R]) Load() (runs int, bytes int64) { return n.capacity.runs, n.capacity.bytes }
