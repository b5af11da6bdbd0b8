package mcpclient

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

const (
	// noticeTime bounds sending a message that nobody waits for.
	noticeTime = time.Second
	// lingerTime lets an answered request's stream end, so that its connection can be used again.
	lingerTime = time.Second
	// strayGrace is how long a request may still be answered after an error that seems to be its own.
	strayGrace = time.Second
	maxReplies = 16
)

// transport carries messages to a server, and gives those from it to rpc.receive.
type transport interface {
	// send returns nil if the message has gone, and any answer has come or may yet.
	// It returns soon after the context ends.
	send(context.Context, *outgoing) *LostError
	close()
}

// outgoing is a message for the server.
type outgoing struct {
	method string
	params map[string]any
	// header is for transports that have headers.
	header http.Header
	// effect is set if the server must not get the request twice.
	effect bool

	// The rest is set by rpc. A notice or reply has no id.
	id       int64
	data     []byte
	answer   *message
	answered chan struct{}
	// sessionInDoubt is set by a status that servers give for a session that they have forgotten.
	sessionInDoubt atomic.Bool
}

// rpc matches a server's responses to our requests.
type rpc struct {
	transport transport
	life      context.Context
	notified  func(method string)
	replying  chan struct{}

	mu     sync.Mutex
	lastID int64
	open   map[int64]*outgoing
	// An error with "id": null is a stray. The suspects were open when one came.
	strays   []json.RawMessage
	suspects map[int64]bool
	// A stray proves that a suspect never started only if all of them say that a
	// request could not be read, and none can be about a reply of ours.
	vagueStray, replied bool
	// Some servers answer a notice with a stray. notices counts those sent since
	// request noticesAfter, until a later request is answered.
	notices      int
	noticesAfter int64
	strayWords   string
}

func newRPC(life context.Context, notified func(string)) *rpc {
	return &rpc{life: life, notified: notified, replying: make(chan struct{}, maxReplies), open: map[int64]*outgoing{}, suspects: map[int64]bool{}}
}

// call sends a request once. The error is a *LostError or a *serverError.
func (r *rpc) call(ctx context.Context, out *outgoing) (json.RawMessage, error) {
	params, err := plainjson.Marshal(out.params)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, &LostError{Cause: err}
	}
	out.answered = make(chan struct{})
	r.mu.Lock()
	r.lastID++
	out.id, r.open[r.lastID] = r.lastID, out
	r.mu.Unlock()
	out.data = plainjson.MustMarshal(message{Version: rpcVersion, ID: idOf(out.id), Method: out.method, Params: params})

	lost := r.await(ctx, out)
	if r.forget(out) {
		lost.Spent = lost.Spent || r.life.Err() != nil
		lost.Unstarted = lost.Unstarted || !lost.Sent && statusOf(lost) == 0
		return nil, lost
	}
	if out.answer.isError() {
		failure := newServerError(out.answer.Error)
		if out.effect && out.answer.vague {
			return nil, &LostError{Sent: true, Cause: strayError{&Failure{Reason: "it sent an error that names no request", Detail: failure.words}}}
		}
		failure.unreadable = out.answer.unreadable
		return nil, failure
	}
	return out.answer.Result, nil
}

// await sends the request, and returns nil only once it is answered.
func (r *rpc) await(ctx context.Context, out *outgoing) *LostError {
	sending, stop := context.WithCancel(r.life)
	defer context.AfterFunc(ctx, stop)()
	sent := make(chan *LostError, 1)
	go func() { sent <- r.transport.send(sending, out) }()
	select {
	case <-out.answered:
		time.AfterFunc(lingerTime, stop)
		return nil
	case lost := <-sent:
		defer stop()
		if lost != nil {
			return lost
		}
	}
	select {
	case <-out.answered:
		return nil
	case <-sending.Done():
		return &LostError{Sent: true, Cause: errEnded}
	}
}

// forget reports whether the request was still open.
func (r *rpc) forget(out *outgoing) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	open := r.open[out.id] != nil
	if r.suspects[out.id] && len(r.strays) > 0 { // A stray may have been its own.
		r.strays = r.strays[1:]
	}
	delete(r.open, out.id)
	delete(r.suspects, out.id)
	return open
}

func (r *rpc) notify(ctx context.Context, out *outgoing) *LostError {
	msg := message{Version: rpcVersion, Method: out.method}
	if out.params != nil {
		msg.Params = plainjson.MustMarshal(out.params)
	}
	r.mu.Lock()
	r.notices, r.noticesAfter = r.notices+1, r.lastID
	r.mu.Unlock()
	out.data = plainjson.MustMarshal(msg)
	return r.transport.send(ctx, out)
}

// receive takes any message from the server. It does not block.
func (r *rpc) receive(msg *message) {
	switch {
	case msg.Method == "":
		r.mu.Lock()
		defer r.mu.Unlock()
		if isNull(msg.ID) && msg.isError() {
			r.stray(msg.Error)
		} else {
			r.settle(msg.number(), msg)
		}
		if len(r.suspects) == 0 {
			r.strays, r.vagueStray = nil, false
		} else if len(r.suspects) <= len(r.strays) {
			time.AfterFunc(strayGrace, r.blameSuspects)
		}
	case isNull(msg.ID):
		r.notified(msg.Method)
	default:
		select {
		case r.replying <- struct{}{}:
			go r.reply(msg)
		default: // The server asks faster than it reads.
		}
	}
}

func (r *rpc) settle(id int64, answer *message) {
	out := r.open[id]
	if out == nil {
		return
	}
	if id > r.noticesAfter {
		r.notices = 0
	}
	delete(r.open, id)
	delete(r.suspects, id)
	out.answer = answer
	close(out.answered)
}

func (r *rpc) stray(failure json.RawMessage) {
	e := newServerError(failure)
	r.strayWords = e.words
	r.vagueStray = r.vagueStray || !e.provesUnread()
	if r.notices > 0 {
		r.notices--
		return
	}
	for id, out := range r.open {
		if out.method != listenMethod {
			r.suspects[id] = true
		}
	}
	if len(r.strays) < len(r.suspects) {
		r.strays = append(r.strays, failure)
	}
}

// blameSuspects gives the strays to the suspects, once the others have been answered.
func (r *rpc) blameSuspects() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.suspects) > len(r.strays) {
		return
	}
	for id := range r.suspects {
		r.settle(id, &message{Error: r.strays[len(r.suspects)-1], vague: r.vagueStray || r.replied})
	}
	r.strays, r.vagueStray = nil, false
}

func (r *rpc) lastStray() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.strayWords
}

func (r *rpc) reply(request *message) {
	defer func() { <-r.replying }()
	r.mu.Lock()
	r.replied = true
	r.mu.Unlock()
	reply := message{Version: rpcVersion, ID: request.ID}
	switch request.Method {
	case "ping":
		reply.Result = json.RawMessage(`{}`)
	case "roots/list": // Some servers ask whatever the client has declared.
		reply.Result = json.RawMessage(`{"roots":[]}`)
	default:
		reply.Error = plainjson.MustMarshal(jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this client does not offer that method"})
	}
	_ = r.transport.send(r.life, &outgoing{data: plainjson.MustMarshal(reply)}) // The server's own timeout covers a loss.
}
