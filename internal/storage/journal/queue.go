package journal

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// Each name is that of a consumer on every shard, and of the one subject and
	// queue group to which they all deliver.
	runQueue  = "fabric_queue"
	parkQueue = "fabric_parks"

	parkLease = 30 * time.Second
	// Delays leave together, at multiples of delayBeat on the wall clock. Each puts
	// off its consumer's one timer by 10 ms, so under a steady flow of them no lease
	// would run out.
	delayBeat = 100 * time.Millisecond
)

// Delivery hands a node a commit to act on.
type Delivery struct {
	Key      Key
	Sequence uint64
	// Repeats counts the times that some node may have been given this commit before.
	Repeats int
	Lease   Lease
}

// Lease holds off a delivery's repeat. It has no owner: any node that knows it
// can renew or end it, however old it is.
type Lease string

// Queue is one node's share of a flow of deliveries. Its handler is given one
// delivery at a time, and may call the Queue's methods.
type Queue struct {
	store  *Store
	lease  time.Duration
	handle func(Delivery)
	closed atomic.Bool
	// handling keeps a paused subscription's last deliveries apart from the next one's.
	handling sync.Mutex

	// recent is nil unless the deliveries come from consumers in memory.
	recent *recent

	mu     sync.Mutex
	paused bool
	// wanted names the consumers to subscribe to, unless the queue is paused.
	wanted        map[string]bool
	subscriptions map[string]*nats.Subscription
}

// Queue delivers each commit that holds a header or a wake to one of the nodes,
// and again whenever its lease runs out, until it is acknowledged. The length of
// the lease is the fleet's: the last caller sets it. ctx bounds only the set-up.
func (s *Store) Queue(ctx context.Context, lease time.Duration, handle func(Delivery)) (*Queue, error) {
	if lease <= 0 {
		return nil, fmt.Errorf("the lease must be longer than zero, not %v", lease)
	}
	return s.join(ctx, runQueue, lease, handle, anyHeader, anyWake)
}

// Parks is Queue for the commits that park a run. The handler should Delay each
// until the park expires, or Ack it if the run has moved on.
func (s *Store) Parks(ctx context.Context, handle func(Delivery)) (*Queue, error) {
	return s.join(ctx, parkQueue, parkLease, handle, anyPark)
}

func (s *Store) join(ctx context.Context, name string, lease time.Duration, handle func(Delivery), endings ...string) (*Queue, error) {
	err := inParallel(len(s.shards), func(i int) error {
		shard := s.shards[i]
		// Asking is quicker than creating, which writes to disk even if nothing changes.
		switch info, err := shard.consumerInfo(ctx, name); {
		case err != nil && !hasCode(err, codeNoConsumer):
			return err
		case err == nil && info.Config.AckWait == lease:
			return nil
		}
		return shard.putConsumer(ctx, shard.queueConfig(name, lease, endings...))
	})
	q := &Queue{store: s, lease: lease, handle: handle, wanted: map[string]bool{}, subscriptions: map[string]*nats.Subscription{}}
	source := name
	if err == nil && name == runQueue && s.singleServer {
		source, err = recentQueue, q.startTending(ctx)
	}
	if err == nil {
		err = q.want(source, true)
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("join %s: %w", name, err)
	}
	return q, nil
}

func (sh *shard) queueConfig(name string, lease time.Duration, endings ...string) jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{
		Name: name, Durable: name, DeliverSubject: name, DeliverGroup: name,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: lease,
		MaxDeliver: -1, MaxAckPending: -1, HeadersOnly: true,
	}
	for _, ending := range endings {
		config.FilterSubjects = append(config.FilterSubjects, sh.prefix+anyRun+ending)
	}
	return config
}

type consumerInfo struct {
	response
	Config        jetstream.ConsumerConfig `json:"config"`
	AckFloor      jetstream.SequenceInfo   `json:"ack_floor"`
	Delivered     jetstream.SequenceInfo   `json:"delivered"`
	Created       time.Time                `json:"created"`
	NumAckPending int                      `json:"num_ack_pending"`
	NumPending    int                      `json:"num_pending"`
}

func (st *stream) consumerInfo(ctx context.Context, name string) (info consumerInfo, err error) {
	err = st.client.call(ctx, apiRequest("CONSUMER.INFO."+st.name+"."+name, nil, quickTry), &info)
	return info, err
}

func (q *Queue) want(name string, wanted bool) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.wanted[name] = wanted
	return q.resubscribe()
}

// resubscribe fails only on a connection that has closed.
func (q *Queue) resubscribe() (err error) {
	for name, wanted := range q.wanted {
		switch held, wanted := q.subscriptions[name], wanted && !q.paused && !q.closed.Load(); {
		case wanted && held == nil:
			if q.subscriptions[name], err = q.store.client.conn.QueueSubscribe(name, name, q.receive); err != nil {
				return err
			}
		case !wanted && held != nil:
			_ = held.Drain()
			delete(q.subscriptions, name)
		}
	}
	return nil
}

func (q *Queue) receive(msg *nats.Msg) {
	meta, err := msg.Metadata()
	if err != nil {
		return
	}
	lease := Lease(msg.Reply)
	label, ok := parseSubject(msg.Subject)
	if !ok {
		q.store.Ack(lease) // No node could ever act on it.
		return
	}
	q.handling.Lock()
	defer q.handling.Unlock()
	if q.closed.Load() {
		q.store.Release(lease)
		return
	}
	repeats := int(meta.NumDelivered) - 1
	if q.recent != nil && meta.Timestamp.UnixNano() < q.recent.created.Load() {
		repeats++
	}
	q.handle(Delivery{label.key, meta.Sequence.Stream, repeats, lease})
}

// Pause sends further deliveries to other nodes. Those already on their way
// still reach the handler.
func (q *Queue) Pause() { q.setPaused(true) }

// Resume undoes Pause.
func (q *Queue) Resume() { q.setPaused(false) }

func (q *Queue) setPaused(paused bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.paused = paused
	_ = q.resubscribe()
}

// Close leaves the queue for good, and releases the deliveries on their way. It
// does not wait for a call of the handler that has begun.
func (q *Queue) Close() {
	first := !q.closed.Swap(true)
	q.Pause()
	if first && q.recent != nil {
		q.stopTending()
	}
}

// Renew starts the lease's time afresh.
func (s *Store) Renew(lease Lease) { s.answer(lease, "+WPI") }

// Ack takes the delivery off its queue for good.
func (s *Store) Ack(lease Lease) { s.answer(lease, "+ACK") }

// Release has the delivery repeated at once.
func (s *Store) Release(lease Lease) { s.answer(lease, "-NAK") }

// Delay has the delivery repeated after a time, and no sooner.
func (s *Store) Delay(lease Lease, delay time.Duration) {
	s.delaying.Lock()
	defer s.delaying.Unlock()
	if s.delays == nil {
		s.delays = map[Lease]time.Duration{}
		time.AfterFunc(time.Until(time.Now().Truncate(delayBeat).Add(delayBeat)), s.SendDelays)
	}
	s.delays[lease] = max(delay, 0)
}

// SendDelays sends at once what Delay has held back.
func (s *Store) SendDelays() {
	s.delaying.Lock()
	delays := s.delays
	s.delays = nil
	s.delaying.Unlock()
	for lease, delay := range delays {
		s.answer(lease, `-NAK {"delay":`+strconv.FormatInt(int64(delay), 10)+`}`)
	}
}

// answer reports no error, since a lost answer only means another delivery.
func (s *Store) answer(lease Lease, text string) {
	if strings.HasPrefix(string(lease), "$JS.ACK.") {
		_ = s.client.conn.Publish(string(lease), []byte(text))
	}
}
