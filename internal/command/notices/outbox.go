package notices

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	// lastPause bounds the pause of all notices while the webhook fails. It is short,
	// since the fault may lie with one notice alone.
	lastPause = 10 * time.Second
)

// topic is one kind of need of one run. The run is a digest, so a file of topics names none.
type topic struct {
	kind kind
	run  string
}

// notice is a message that is owed.
type notice struct {
	topic topic
	id    string
	calls []int
	body  []byte
	// tenant and run are for the log.
	tenant, run string

	failures int
	due      time.Time
}

// outbox holds at most one notice for each topic, and remembers the calls that have been told of.
type outbox struct {
	// added has a token when a notice may have become due.
	added chan struct{}

	mu   sync.Mutex
	owed map[topic]*notice
	told told
	// unsaved is set if told has changed since the last call of changes.
	unsaved bool
}

// told has, by kind and run, the sorted numbers of the calls in the last notice delivered.
type told map[kind]map[string][]int

func newOutbox(known told) *outbox {
	o := &outbox{added: make(chan struct{}, 1), owed: map[topic]*notice{}, told: told{}}
	for _, k := range kinds {
		o.told[k] = map[string][]int{}
		maps.Copy(o.told[k], known[k])
	}
	return o
}

// covers reports whether each of the calls has been told of, or is about to be.
func (o *outbox) covers(t topic, calls []int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	covered := o.told[t.kind][t.run]
	if owed := o.owed[t]; owed != nil {
		covered = owed.calls
	}
	return !slices.ContainsFunc(calls, func(call int) bool {
		_, found := slices.BinarySearch(covered, call)
		return !found
	})
}

func (o *outbox) add(n *notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n.due, o.owed[n.topic] = time.Now(), n
	select {
	case o.added <- struct{}{}:
	default:
	}
}

// keepOnly forgets the runs of a kind that no longer need anyone.
func (o *outbox) keepOnly(k kind, open map[string]bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := len(o.told[k])
	maps.DeleteFunc(o.owed, func(t topic, _ *notice) bool { return t.kind == k && !open[t.run] })
	maps.DeleteFunc(o.told[k], func(run string, _ []int) bool { return !open[run] })
	o.unsaved = o.unsaved || len(o.told[k]) < before
}

// due returns the notices to try now, and when the next of the others is. Those that
// have failed least come first, so that ones that are always refused hold up no others.
func (o *outbox) due(now time.Time) (due []*notice, next time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	next = now.Add(lastRetry)
	for _, n := range o.owed {
		if !n.due.After(now) {
			due = append(due, n)
		} else if n.due.Before(next) {
			next = n.due
		}
	}
	slices.SortFunc(due, func(a, b *notice) int { return cmp.Or(a.failures-b.failures, a.due.Compare(b.due)) })
	return due, next
}

func (o *outbox) owes(n *notice) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.owed[n.topic] == n
}

func (o *outbox) delivered(n *notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.owed[n.topic] == n {
		delete(o.owed, n.topic)
	}
	o.told[n.topic.kind][n.topic.run], o.unsaved = n.calls, true
}

func (o *outbox) failed(n *notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n.failures++
	n.due = time.Now().Add(backoff(n.failures, lastRetry))
}

// changes returns a copy of what has been told, or nil if that is as it last was.
func (o *outbox) changes() told {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.unsaved {
		return nil
	}
	o.unsaved = false
	copied := told{}
	for k, runs := range o.told {
		copied[k] = maps.Clone(runs)
	}
	return copied
}

// backoff doubles with each failure, up to a limit, and is then cut at random by up to half.
func backoff(failures int, limit time.Duration) time.Duration {
	const enoughDoublings = 20
	wait := min(firstRetry<<min(failures-1, enoughDoublings), limit)
	return wait - rand.N(wait/2)
}
