package placement

import (
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// purgeWait outlasts the revoking of a run's effects. A run that has still not
	// ended, as in a full store, is fenced by the tombstone instead.
	purgeWait = owner.LongestRevoke + 750*time.Millisecond
	// purgeCancelRepeat covers a cancel that was lost with the run's owner.
	purgeCancelRepeat = time.Second
	lastPurgePause    = 100 * time.Millisecond
)

// Purge brings a run to its end before it is erased.
type Purge struct {
	Key stored.Key
	// Cancelled is set once the run has been asked to stop.
	Cancelled bool

	giveUpAt, askedAt, pause time.Duration
}

// PurgeWork is what the caller owes a purge.
type PurgeWork struct {
	// Cancel is to be routed. The next tail shows whether that worked.
	Cancel *owner.Request
	// Pause is the time until the next Step. If it is zero, the run may be erased.
	Pause time.Duration
}

// Step takes the run's last commit.
func (p *Purge) Step(now time.Duration, tail stored.Tail) (work PurgeWork) {
	if !p.Cancelled {
		p.giveUpAt = now + purgeWait
	}
	if tail.Last.Outcome != nil || now >= p.giveUpAt {
		return work
	}
	if !p.Cancelled || now-p.askedAt > purgeCancelRepeat {
		p.Cancelled, p.askedAt = true, now
		work.Cancel = &owner.Request{Tenant: p.Key.Tenant, Run: p.Key.Run, Cancel: &wire.Cancel{ID: p.Key.Run, Reason: "the run is being purged"}}
	}
	p.pause = min(max(2*p.pause, time.Millisecond), lastPurgePause)
	work.Pause = p.pause
	return work
}
