package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// maxReadConsumers bounds a Store's temporary consumers. A stream allows 1,000.
	maxReadConsumers = 8
	// getsPerConsumer is about how many single gets cost as much as a consumer.
	// One for many runs is dearer, since the server first counts what it matches.
	getsPerConsumer      = 6
	getsPerBroadConsumer = 48
	// getsAfterFailure is how far a scan goes before it tries a consumer again.
	getsAfterFailure = 256
	// One consumer reads at most this much, all of which is held in memory.
	maxBurstBytes    = 8 << 20
	maxBurstMessages = 16 << 10
	// firstBatch is small because a consumer cannot be told where to stop.
	firstBatch = 32
	// burstPatience is how long a consumer may be silent before it is given up.
	burstPatience = time.Second
)

// span selects messages by subject, between two sequences that are included.
type span struct {
	filter   string
	from, to uint64
	// subjectsOnly allows messages to come without their data.
	subjectsOnly bool
	// broad says that the filter matches many runs.
	broad bool
	// expected is how many messages there are likely to be, if that is known.
	expected int
}

// scan yields the span's messages in order. Temporary consumers carry the bulk,
// but they may sit on a replica that lags, or fail. So the leader is asked for
// whatever follows each burst, and only its word ends the scan.
func (st *stream) scan(ctx context.Context, sp span) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		gets := getsPerConsumer / 2
		switch {
		case sp.broad:
			gets = getsPerBroadConsumer
		case sp.expected > getsPerConsumer:
			gets = 0
		case sp.expected > 0:
			gets = sp.expected + 1
		}
		for sp.from <= sp.to {
			if gets == 0 {
				burst, err := st.burst(ctx, sp)
				for _, m := range burst {
					if !yield(m, nil) {
						return
					}
					sp.from = m.Sequence + 1
				}
				if gets = 1; err != nil {
					gets = getsAfterFailure
				} else if len(burst) == 0 {
					gets = getsPerConsumer
				}
				continue
			}
			gets--
			m, err := st.next(ctx, sp.filter, sp.from)
			if errors.Is(err, ErrNotFound) || err == nil && m.Sequence > sp.to {
				return
			}
			if !yield(m, err) || err != nil {
				return
			}
			sp.from = m.Sequence + 1
		}
	}
}

// burst returns the start of a span, without gaps, even with an error. Its
// consumer is gone before the caller sees a message, so a slow caller holds none.
func (st *stream) burst(ctx context.Context, sp span) ([]message, error) {
	select {
	case st.client.consumers <- struct{}{}:
		defer func() { <-st.client.consumers }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	config := jetstream.ConsumerConfig{
		Name:              "read-" + rand.Text(),
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       max(sp.from, 1),
		AckPolicy:         jetstream.AckNonePolicy,
		FilterSubject:     sp.filter,
		HeadersOnly:       sp.subjectsOnly,
		InactiveThreshold: 10 * time.Second,
		Replicas:          1,
		MemoryStorage:     true,
	}
	consumer := st.name + "." + config.Name
	defer st.client.notify("CONSUMER.DELETE." + consumer)
	creating, cancel := context.WithTimeout(ctx, burstPatience)
	defer cancel()
	if err := st.putConsumer(creating, config); err != nil {
		return nil, err
	}
	inbox, err := st.client.conn.SubscribeSync(st.client.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	p := puller{conn: st.client.conn, consumer: consumer, inbox: inbox, to: sp.to}
	for batch := max(sp.expected, firstBatch); len(p.messages) < maxBurstMessages; batch *= 2 {
		if more, err := p.pull(ctx, min(batch, maxBurstMessages-len(p.messages))); !more {
			return p.messages, err
		}
	}
	return p.messages, nil
}

func (st *stream) putConsumer(ctx context.Context, config jetstream.ConsumerConfig) error {
	body := map[string]any{"stream_name": st.name, "config": config}
	r := apiRequest("CONSUMER.CREATE."+st.name+"."+config.Name, body, slowTry)
	r.places = true
	return st.client.call(ctx, r, &response{})
}

// puller collects what a temporary consumer delivers.
type puller struct {
	conn     *nats.Conn
	consumer string
	inbox    *nats.Subscription
	to       uint64
	messages []message
	bytes    int
}

// pull asks for a batch, and reports whether another is worth asking for.
func (p *puller) pull(ctx context.Context, batch int) (more bool, err error) {
	if p.bytes >= maxBurstBytes {
		return false, nil
	}
	query := plainjson.MustMarshal(map[string]any{"batch": batch, "max_bytes": maxBurstBytes - p.bytes, "no_wait": true})
	ask := func() error {
		return p.conn.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+p.consumer, p.inbox.Subject, query)
	}
	if err := ask(); err != nil {
		return false, err
	}
	for pause := firstPause; batch > 0; {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		msg, err := p.inbox.NextMsg(burstPatience)
		if errors.Is(err, nats.ErrNoResponders) && pause < maxPause {
			// News of a consumer on another server can trail the answer that made it.
			time.Sleep(pause)
			pause *= 2
			if err = ask(); err == nil {
				continue
			}
		}
		if err != nil {
			return false, err
		}
		if msg.Reply == "" {
			if msg.Header.Get("Description") == "Batch Completed" {
				continue // This trails the pull before.
			}
			return false, nil // There is no more, or no room for it.
		}
		meta, err := msg.Metadata()
		switch {
		case err != nil:
			return false, err
		case meta.Sequence.Consumer != uint64(len(p.messages))+1:
			return false, errors.New("a delivery was lost")
		case meta.Sequence.Stream > p.to:
			return false, nil
		}
		omitted, _ := strconv.Atoi(msg.Header.Get(nats.MsgSize)) // Only a message without its data has this.
		p.messages = append(p.messages, message{msg.Subject, meta.Sequence.Stream, msg.Data, meta.Timestamp.UTC(), omitted})
		p.bytes += msg.Size()
		if meta.NumPending == 0 || meta.Sequence.Stream == p.to {
			return false, nil
		}
		batch--
	}
	return true, nil
}
