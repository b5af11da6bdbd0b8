// Package natswire carries the messages of package wire over NATS, in parts if
// they are too large for one send.
package natswire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// Courier sends and receives JSON messages of any size for one party: a host
// instance or a node.
//
// Replies come to the party's own box, under the tenant's prefix, so they cross
// between accounts by the tenant's imports and need no others.
type Courier struct {
	conn    *nats.Conn
	box     func(tenant string) string
	parcels parcels

	mu       sync.Mutex
	requests uint64
	awaited  map[string]chan *nats.Msg
}

// NewCourier returns a courier for the party whose box in each tenant is given.
// The party subscribes to its box and passes every message to Sort.
func NewCourier(conn *nats.Conn, box func(tenant string) string) *Courier {
	return &Courier{conn: conn, box: box, awaited: map[string]chan *nats.Msg{}}
}

// Address is a subject within a box, taken apart.
type Address struct {
	Tenant, Kind, Rest string
}

// Sort takes a message from the party's box. It deals with replies and requests
// for parts itself, and returns false for those. It never blocks.
func (c *Courier) Sort(msg *nats.Msg) (Address, bool) {
	tokens := strings.SplitN(msg.Subject, ".", 6)
	if len(tokens) < 5 {
		return Address{}, false
	}
	address := Address{Tenant: tokens[1], Kind: tokens[4]}
	if len(tokens) == 6 {
		address.Rest = tokens[5]
	}
	switch address.Kind {
	case wire.KindPart:
		c.servePart(address.Tenant, msg)
	case wire.KindReply:
		c.mu.Lock()
		reply := c.awaited[msg.Subject]
		c.mu.Unlock()
		select {
		case reply <- msg:
		default: // Late, or a duplicate.
		}
	default:
		return address, true
	}
	return address, false
}

// Send publishes v. The reply subject may be empty.
func (c *Courier) Send(tenant, subject, reply string, v any) error {
	msg, _, err := c.pack(tenant, subject, v)
	if err != nil {
		return err
	}
	msg.Reply = reply
	return c.conn.PublishMsg(msg)
}

// Respond answers a request with v. It sends nothing if the request has no
// reply subject, or one that a tenant may not name.
func (c *Courier) Respond(tenant string, request *nats.Msg, v any) error {
	if !mayReplyTo(tenant, request.Reply) {
		return nil
	}
	return c.Send(tenant, request.Reply, "", v)
}

// mayReplyTo keeps a reply from being aimed at a journal, at JetStream's API or
// at another tenant, which a reply subject could otherwise do within one account.
func mayReplyTo(tenant, subject string) bool {
	if strings.HasPrefix(subject, "fabric.") {
		return strings.HasPrefix(subject, wire.HostBox(tenant, "")) || strings.HasPrefix(subject, wire.NodeBox(tenant, ""))
	}
	return subject != "" && subject[0] != '$' && !strings.HasPrefix(subject, "fabric_")
}

// Request sends v and decodes the reply into out. It returns
// nats.ErrNoResponders if nobody listens, or the context's error.
func (c *Courier) Request(ctx context.Context, tenant, subject string, v, out any) error {
	msg, held, err := c.pack(tenant, subject, v)
	if err != nil {
		return err
	}
	reply, err := c.roundTrip(ctx, tenant, msg)
	if held != nil {
		c.parcels.withdraw(held)
	}
	if err != nil {
		return err
	}
	return c.Unpack(ctx, tenant, reply, out)
}

func (c *Courier) roundTrip(ctx context.Context, tenant string, msg *nats.Msg) (*nats.Msg, error) {
	replies := make(chan *nats.Msg, 1)
	c.mu.Lock()
	c.requests++
	msg.Reply = c.box(tenant) + "." + wire.KindReply + "." + strconv.FormatUint(c.requests, 36)
	c.awaited[msg.Reply] = replies
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.awaited, msg.Reply)
		c.mu.Unlock()
	}()

	if err := c.conn.PublishMsg(msg); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		if NoResponders(reply) {
			return nil, nats.ErrNoResponders
		}
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// NoResponders reports whether msg is the server's notice that nobody listens
// on the subject that was asked.
func NoResponders(msg *nats.Msg) bool {
	return len(msg.Data) == 0 && msg.Header.Get("Status") == "503"
}

// pack returns the message for v, and the parcel that it announces, if any.
func (c *Courier) pack(tenant, subject string, v any) (*nats.Msg, *parcel, error) {
	data, err := plainjson.Marshal(v)
	if err != nil {
		return nil, nil, err
	}
	if len(data) <= min(maxInlineBytes, c.partBytes()) {
		return &nats.Msg{Subject: subject, Data: data}, nil, nil
	}
	return c.announceParcel(tenant, subject, data)
}

// ErrMalformed marks a message that no retry would mend.
var ErrMalformed = errors.New("malformed message")

// Unpack decodes a message into out. If the message is a parcel, it first
// fetches the parts, so it must not run in the goroutine that calls Sort.
func (c *Courier) Unpack(ctx context.Context, tenant string, msg *nats.Msg, out any) error {
	data := msg.Data
	if IsParcel(msg) {
		var err error
		if data, err = c.fetchParcel(ctx, tenant, msg); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return nil
}
