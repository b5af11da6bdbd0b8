package placement

import (
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/owner"
)

// LeaseAnswer is an answer to a message of either queue.
type LeaseAnswer struct {
	Subject string
	Verb    Verb
	After   time.Duration
}

// Verb is what a LeaseAnswer asks of the queue.
type Verb int

// The answers to a queue's message.
const (
	Renew   Verb = iota // Start its lease afresh.
	Ack                 // Take it off the queue for good.
	Release             // Offer it again at once.
	Delay               // Offer it again after a time.
)

const (
	// busyDelay is about how long a run first waits that a node could not take.
	busyDelay = 400 * time.Millisecond
	// longestBackoff bounds how long a run stays in the queue between two offers.
	longestBackoff = 30 * time.Second
)

// backoff returns a delay that doubles with every second repeat.
func backoff(lease owner.Lease, first time.Duration) time.Duration {
	return min(first<<min(lease.Repeats/2, 10), longestBackoff)
}

func (c *Config) putOff(lease *owner.Lease) *LeaseAnswer {
	delay := backoff(*lease, busyDelay)
	return &LeaseAnswer{lease.Subject, Delay, delay/2 + c.Jitter(delay)}
}
