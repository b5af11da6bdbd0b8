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
	// OwnerTimeout is how long a run's recorded owner has to say that it holds it.
	OwnerTimeout = 500 * time.Millisecond
	// maxTries bounds how often a request follows a run that is changing hands.
	maxTries = 6
)

// ErrChangingHands ends a request that keeps missing its run's owner.
var ErrChangingHands = errors.New("the run keeps changing hands")

// Route brings a request to its run's owner. If the run has none, this node
// becomes the owner.
type Route struct {
	config  *Config
	request owner.Request
	// replied is set once the sender has had its answer.
	replied bool
	// review is the park that this route is about, if any.
	review *review
	task   RouteTask
	work   RouteWork
}

// RouteWork is what the caller owes a route, in field order.
type RouteWork struct {
	Announce *wire.State
	Reply    *owner.Reply
	Lease    *LeaseAnswer
	// ToEngine, if set, is the engine to some node of which Request is published.
	ToEngine string

	// Task is to be done with Request, and its Result given to Step. Without a task
	// the route has ended, and if Err is set, the request's sender must be refused.
	Task    RouteTask
	Request owner.Request
	Err     error
}

// RouteTask is work whose result a route waits for.
type RouteTask interface{ routeTask() }

type (
	// Offer gives the request to its run if that is on this node. It sets Err.
	Offer struct{}
	// Take is Offer, but takes the run over if it is not here. It sets Err.
	Take struct{ Cause events.ResumeCause }
	// ReadTail sets Tail or Err.
	ReadTail struct{}
	// AskOwner has another node Offer the request, within OwnerTimeout. It sets Err
	// to that node's ErrNotHere, or to any other error if the node is silent.
	AskOwner struct{ Writer string }
	// AskPool sets Host, if an instance of the pool answers.
	AskPool struct{ Pool string }
)

func (Offer) routeTask()    {}
func (Take) routeTask()     {}
func (ReadTail) routeTask() {}
func (AskOwner) routeTask() {}
func (AskPool) routeTask()  {}

// Result is what became of a RouteTask.
type Result struct {
	Tail stored.Tail
	Host *wire.Host
	Err  error
}

// NewRoute starts on a request, or on a message of the queue of runs.
func NewRoute(config *Config, request owner.Request) (*Route, RouteWork) {
	r := &Route{config: config, request: request}
	switch r.request.Tries++; {
	case r.request.Tries > maxTries:
		r.end(ErrChangingHands)
	case request.Attach == nil && !onlyLooks(request):
		r.work.Task = Offer{}
	default:
		r.work.Task = ReadTail{}
	}
	return r, r.takeWork()
}

// onlyLooks reports whether a request is only to look at a parked run again.
func onlyLooks(request owner.Request) bool {
	return request.Attach == nil && request.Cancel == nil && request.Decide == nil && request.Send == nil && request.Lease == nil
}

// Step takes the result of the last task.
func (r *Route) Step(now owner.Time, result Result) RouteWork {
	switch r.task.(type) {
	case Offer:
		r.offered(result.Err)
	case ReadTail:
		if r.review != nil {
			r.reviewTail(now, result)
		} else {
			r.followTail(now, result)
		}
	case AskOwner:
		r.askedOwner(result.Err)
	case AskPool:
		r.askedPool(result.Host)
	case Take:
		r.end(result.Err)
	}
	return r.takeWork()
}

func (r *Route) takeWork() RouteWork {
	work := r.work
	work.Request, r.task, r.work = r.request, work.Task, RouteWork{}
	return work
}

func (r *Route) offered(err error) {
	// A full tenant may have any number of runs queued, so they must cost no read.
	if lease := r.request.Lease; err == nil || lease != nil && lease.Repeats > 0 && errors.Is(err, ErrBusy) {
		r.end(err)
		return
	}
	r.work.Task = ReadTail{}
}

func (r *Route) followTail(now owner.Time, result Result) {
	tail, request := result.Tail, &r.request
	request.Seen = tail.Sequence
	switch {
	case result.Err != nil:
		r.end(result.Err)
	case tail.AtRest():
		r.followRest(now, tail)
	case onlyLooks(*request):
		r.end(nil)
	default:
		if request.Attach != nil {
			// The owner may be busy computing. If this attach gets lost, the host
			// attaches again.
			r.reply(tail)
		}
		if r.work.Task = (AskOwner{tail.Writer}); tail.Writer == r.config.Writer || tail.Writer == "" {
			r.work.Task = Take{events.ResumeHandover}
		}
	}
}

// followRest settles the request if the journal's last commit is enough for that.
func (r *Route) followRest(now owner.Time, tail stored.Tail) {
	request, park := r.request, tail.Last.Park
	switch lease := request.Lease; {
	case lease != nil && tail.Sequence < lease.Sequence: // The read predates the message, which will be delivered again.
	case lease != nil:
		if lease.Repeats > 0 { // Its owner may have died before announcing it.
			r.work.Announce = new(tail.State(request.Run))
		}
		r.work.Lease = &LeaseAnswer{Subject: lease.Subject, Verb: Ack}
	case park == nil && request.Decide == nil && request.Send == nil,
		park != nil && request.Attach != nil && !request.Wakes(park, r.config.Engine, now) && !request.Rehosts(park):
		r.reply(tail)
	default:
		r.work.Task = Take{events.ResumeHandover}
	}
}

func (r *Route) reply(tail stored.Tail) {
	if r.request.ReplyTo != "" {
		r.work.Reply = &owner.Reply{To: r.request.ReplyTo, State: tail.State(r.request.Run)}
	}
	r.request.ReplyTo, r.replied = "", true
}

func (r *Route) askedOwner(err error) {
	switch {
	case err == nil:
	case errors.Is(err, ErrNotHere):
		r.work.Task = Take{events.ResumeHandover}
	default:
		r.work.Task = Take{events.ResumeTakeover}
	}
}

// end answers a lease that no run has taken. After any other error it is left to run out.
func (r *Route) end(err error) {
	switch lease := r.request.Lease; {
	case err == nil, r.replied:
	case lease == nil:
		r.work.Err = err
	case errors.Is(err, stored.ErrPurged):
		r.work.Lease = &LeaseAnswer{Subject: lease.Subject, Verb: Ack}
	// A read that finds nothing may be stale. If the run is gone, so is its message.
	case errors.Is(err, stored.ErrNotFound), errors.Is(err, ErrBusy):
		r.work.Lease = r.config.putOff(lease)
	case errors.Is(err, owner.ErrStopping):
		r.work.Lease = &LeaseAnswer{Subject: lease.Subject, Verb: Release}
	}
}
