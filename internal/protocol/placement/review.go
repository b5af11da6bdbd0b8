package placement

import (
	"errors"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// A parked run that waits for a pool or an engine is looked at again after a
	// quarter of its wait so far, within these bounds.
	firstReview = 500 * time.Millisecond
	lastReview  = 30 * time.Second
	// idleReview lets the queue forget the park of a run that has moved on.
	idleReview = 6 * time.Hour
)

// review is a message of the queue of parks.
type review struct {
	lease owner.Lease
	// again is when to look next.
	again time.Duration
}

// NewReview starts on a message of the queue of parks. It wakes the run if its wait
// is over, and says when to look again, which makes up for a wake that fails.
func NewReview(config *Config, key stored.Key, lease owner.Lease) (*Route, RouteWork) {
	r := &Route{config: config, request: owner.Request{Tenant: key.Tenant, Run: key.Run, Tries: 1}, replied: true, review: &review{lease: lease}}
	r.work.Task = ReadTail{}
	return r, r.takeWork()
}

func (r *Route) reviewTail(now owner.Time, result Result) {
	tail, lease := result.Tail, &r.review.lease
	park := tail.Last.Park
	switch {
	case errors.Is(result.Err, stored.ErrPurged), result.Err == nil && tail.Sequence > lease.Sequence:
		r.work.Lease = &LeaseAnswer{Subject: lease.Subject, Verb: Ack}
		return
	case result.Err != nil, tail.Sequence < lease.Sequence: // The read may be stale.
		r.work.Lease = r.config.putOff(lease)
		return
	case park == nil: // The commit is damaged, and an owner must end the run for that.
		r.request.Lease, r.replied, r.review = lease, false, nil
		r.followTail(now, result)
		return
	}

	left := time.Duration(park.Expires-now.WallMS) * time.Millisecond
	waited := time.Duration(now.WallMS-tail.Last.At) * time.Millisecond
	r.review.again = min(max(waited/4, firstReview), lastReview, left)
	switch {
	case left <= 0:
		r.review.again, r.work.Task = firstReview, Take{events.ResumeHandover}
	case park.For == events.WaitEngine:
		r.work.ToEngine = park.Engine
	case park.For == events.WaitHost && park.Pool != "":
		r.work.Task = AskPool{park.Pool}
		return
	default:
		r.review.again = min(idleReview, left)
	}
	r.reviewAgain()
}

func (r *Route) askedPool(host *wire.Host) {
	r.reviewAgain()
	if host != nil {
		r.request.Attach, r.work.Task = &wire.Attach{ID: r.request.Run, Host: *host}, ReadTail{}
	}
}

func (r *Route) reviewAgain() {
	r.work.Lease, r.review = &LeaseAnswer{r.review.lease.Subject, Delay, r.review.again}, nil
}
