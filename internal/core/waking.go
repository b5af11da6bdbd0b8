package core

import (
	"time"

	"github.com/fabricfleet/fabric/events"
)

// EndsWait reports whether the request, at a node with this engine, brings what
// a parked run waits for. A decision may too, but only the ledger can tell.
func (r Request) EndsWait(park *events.Park, engine string) bool {
	return park.For == events.WaitEngine && park.Engine == engine || park.For == events.WaitHost && r.Attach != nil
}

// Wakes reports whether the request brings a parked run back into memory.
func (r Request) Wakes(park *events.Park, engine string) bool {
	return r.Cancel != nil || r.EndsWait(park, engine) || Expired(park)
}

// Rehosts reports whether the request gives a parked run another host.
func (r Request) Rehosts(park *events.Park) bool {
	return r.Attach != nil && !r.Attach.Again && r.Attach.Host.Instance != park.Host
}

// Expired reports whether a wait has been given up.
func Expired(park *events.Park) bool { return time.Now().UnixMilli() >= park.Expires }
