package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// quickTry and slowTry are how long a request waits before it is sent again.
	// A slow one makes the server create or rewrite files.
	quickTry = 500 * time.Millisecond
	slowTry  = 2 * time.Second
	// The pause after a refusal that will pass doubles from firstPause to maxPause.
	firstPause = 500 * time.Microsecond
	maxPause   = 50 * time.Millisecond
)

// JetStream's error codes.
const (
	codeAccountFull     = 10002
	codeNoPeers         = 10005
	codeNotLeader       = 10009
	codeNoConsumer      = 10014
	codeServerFull      = 10023
	codeTooManyStreams  = 10027
	codeNoMessage       = 10037
	codeAccountDisabled = 10039
	codeNoSequence      = 10043
	codeStorageFull     = 10047
	codeDeleteFailed    = 10057
	codeStreamExists    = 10058
	codeNoStream        = 10059
	codeWrongSequence   = 10071
	codeNotClustered    = 10074
	codeDisabled        = 10076
	codeStoreFailed     = 10077
	codeStreamOffline   = 10118
	codeConsumerOffline = 10119
	codeAppendInFlight  = 10164
)

// client sends requests to JetStream until they are answered. All the tries of
// a request share one reply subject, so that a late answer still counts, which
// nats.go's own requests do not allow.
type client struct {
	conn  *nats.Conn
	inbox string
	// witness is nil unless the server may be in this process.
	witness witness
	// consumers has a slot for each temporary consumer that may exist at once.
	consumers chan struct{}

	mu        sync.Mutex
	lastToken uint64
	waiting   map[string]*waiter
}

type waiter struct {
	replies chan *nats.Msg
	timer   *time.Timer
}

var waiters = sync.Pool{New: func() any {
	return &waiter{make(chan *nats.Msg, 4), time.NewTimer(0)}
}}

func newClient(conn *nats.Conn) (*client, *nats.Subscription, error) {
	c := &client{
		conn:      conn,
		inbox:     conn.NewInbox() + ".",
		consumers: make(chan struct{}, maxReadConsumers),
		waiting:   map[string]*waiter{},
	}
	for _, route := range []any{conn.Opts.InProcessServer, conn.Opts.CustomDialer} {
		if w, ok := route.(witness); ok {
			c.witness = w
		}
	}
	replies, err := conn.Subscribe(c.inbox+"*", c.route)
	return c, replies, err
}

func (c *client) route(reply *nats.Msg) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.waiting[reply.Subject]; w != nil {
		select {
		case w.replies <- reply:
		default:
		}
	}
}

func (c *client) await() (subject string, w *waiter) {
	w = waiters.Get().(*waiter)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastToken++
	subject = c.inbox + strconv.FormatUint(c.lastToken, 36)
	c.waiting[subject] = w
	return subject, w
}

func (c *client) forget(subject string, w *waiter) {
	c.mu.Lock()
	delete(c.waiting, subject)
	c.mu.Unlock()
	for len(w.replies) > 0 {
		<-w.replies
	}
	w.timer.Stop()
	waiters.Put(w)
}

// response is embedded in each of JetStream's answers.
type response struct {
	Error *jetstream.APIError `json:"error"`
}

func (r *response) base() *response { return r }

type answer interface{ base() *response }

// request is something that JetStream can be sent twice without harm.
type request struct {
	subject string
	header  nats.Header
	data    []byte
	try     time.Duration
	// probe accepts that the stream may not exist. Otherwise its absence is
	// taken for a server that is still starting.
	probe bool
	// places marks the creation of a consumer. A cluster that cannot place one yet,
	// as when its servers have just started, answers as if it were full.
	places bool
	// stores is the stream that is to store the request, if it is a message.
	stores *stream
}

func apiRequest(operation string, body any, try time.Duration) request {
	r := request{subject: "$JS.API." + operation, try: try}
	if body != nil {
		r.data = plainjson.MustMarshal(body)
	}
	return r
}

var errNoAnswer = errors.New("JetStream did not answer")

// call sends the request until it gets an answer that another try would not change.
func (c *client) call(ctx context.Context, r request, into answer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	subject, w := c.await()
	defer c.forget(subject, w)
	msg := nats.Msg{Subject: r.subject, Reply: subject, Header: r.header, Data: r.data}
	fault, try, pause := errNoAnswer, r.try, firstPause
	for began := time.Now(); ; {
		if r.stores != nil && time.Since(began) > stallAfter {
			r.stores.fail(fault)
		}
		switch err := c.send(&msg, r.stores); {
		case err == nil:
			w.timer.Reset(try)
		case errors.Is(err, nats.ErrConnectionClosed), errors.Is(err, nats.ErrConnectionDraining), errors.Is(err, nats.ErrMaxPayload):
			return err
		default:
			fault = err
			w.timer.Reset(maxPause)
		}
		for due := false; !due; {
			select {
			case reply := <-w.replies:
				err := decodeReply(reply, into)
				unplaced := r.places && errors.Is(err, ErrFull) && into.base().Error.ErrorCode == codeServerFull
				if err == nil || !unplaced && !willPass(err, r.probe) {
					return err
				}
				fault = err
				w.timer.Reset(pause)
				pause = min(2*pause, maxPause)
			case <-w.timer.C:
				// A server that is only slow is not helped by many copies.
				due, try = true, 2*r.try
			case <-ctx.Done():
				return fmt.Errorf("%w (%s)", ctx.Err(), fault.Error())
			}
		}
	}
}

// send keeps a message from an old server, and so also out of the buffer that a
// reconnection would empty into a server that we have not seen yet.
func (c *client) send(msg *nats.Msg, stores *stream) error {
	if stores != nil {
		if err := stores.checkServers(); err != nil && !c.conn.IsClosed() {
			return err
		}
	}
	return c.conn.PublishMsg(msg)
}

// notify sends an API request whose answer does not matter.
func (c *client) notify(operation string) {
	_ = c.conn.PublishRequest("$JS.API."+operation, c.inbox+"0", nil)
}

func decodeReply(reply *nats.Msg, into answer) error {
	if len(reply.Data) == 0 {
		return nats.ErrNoResponders
	}
	into.base().Error = nil
	if err := json.Unmarshal(reply.Data, into); err != nil {
		return fmt.Errorf("read JetStream's answer: %w", err)
	}
	switch refusal := into.base().Error; {
	case refusal == nil:
		return nil
	case meansFull(refusal):
		return fmt.Errorf("%w: %s", ErrFull, refusal.Description)
	case refusal.ErrorCode == codeNotClustered:
		return fmt.Errorf("%w: %s", ErrNotClustered, refusal.Description)
	default:
		return refusal
	}
}

func meansFull(refusal *jetstream.APIError) bool {
	switch refusal.ErrorCode {
	case codeAccountFull, codeServerFull, codeStorageFull:
		return true
	case codeStoreFailed:
		return strings.Contains(refusal.Description, "maximum bytes") || strings.Contains(refusal.Description, "no space left")
	}
	return false
}

// willPass reports whether the same request may succeed later.
func willPass(err error, probe bool) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return errors.Is(err, nats.ErrNoResponders)
	}
	switch refusal.ErrorCode {
	case codeAppendInFlight, codeNotLeader, codeNoPeers, codeStreamOffline, codeConsumerOffline:
		return true
	case codeNoStream:
		return !probe
	case codeDisabled, codeAccountDisabled:
		return false
	}
	return refusal.Code == 503 || refusal.Code == 429
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}
