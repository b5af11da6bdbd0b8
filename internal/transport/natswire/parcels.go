package natswire

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// A parcel is a message too large to send whole. The sender publishes an empty
// message with these two headers, and the receiver asks for the bytes part by
// part. Since the receiver pulls, large messages cannot flood its connection.
const (
	headerParcel = "Fabric-Parcel" // The subject that serves the parts. It ends in the bytes' SHA-256.
	headerSize   = "Fabric-Size"
)

const (
	// MaxMessageBytes leaves room for the largest result with every byte escaped.
	MaxMessageBytes = 6*events.MaxResultBytes + 1<<20

	maxInlineBytes = 256 << 10
	maxPartBytes   = 512 << 10
	headerRoom     = 4 << 10
	// maxHeldBytes bounds the parcels that a sender holds for one tenant.
	maxHeldBytes = 512 << 20
	parcelLife   = 30 * time.Second
	partTimeout  = 5 * time.Second
)

var (
	errParcelsFull = errors.New("too many large messages are waiting to be fetched")
	errParcelGone  = errors.New("the sender no longer holds the large message")
	parcelSubject  = regexp.MustCompile(`^fabric\.([\w-]+)\.(?:host|node)\.[\w-]{1,100}\.part\.([0-9a-f]{64})$`)
)

// IsParcel reports whether msg only announces its content.
func IsParcel(msg *nats.Msg) bool { return ParcelID(msg) != "" }

// ParcelID is the same for announcements of the same bytes by the same sender.
func ParcelID(msg *nats.Msg) string { return msg.Header.Get(headerParcel) }

// Size returns how many bytes Unpack would have to hold for msg.
func Size(msg *nats.Msg) int {
	if !IsParcel(msg) {
		return len(msg.Data)
	}
	size, _ := strconv.Atoi(msg.Header.Get(headerSize)) // Unpack refuses a bad size.
	return min(max(size, 0), MaxMessageBytes)
}

func (c *Courier) partBytes() int {
	limit := int(c.conn.MaxPayload())
	if limit == 0 { // Not connected yet.
		return maxPartBytes
	}
	return min(maxPartBytes, max(limit-headerRoom, limit/2))
}

func (c *Courier) announceParcel(tenant, subject string, data []byte) (*nats.Msg, *parcel, error) {
	if len(data) > MaxMessageBytes {
		return nil, nil, fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrMalformed, len(data), MaxMessageBytes)
	}
	source := c.box(tenant) + "." + wire.KindPart + "." + events.Hash(data)
	held, err := c.parcels.hold(tenant, source, data)
	if err != nil {
		return nil, nil, err
	}
	return &nats.Msg{Subject: subject, Header: nats.Header{
		headerParcel: {source},
		headerSize:   {strconv.Itoa(len(data))},
	}}, held, nil
}

// servePart answers an offset with the bytes from there, or with none if the
// parcel is gone.
func (c *Courier) servePart(tenant string, request *nats.Msg) {
	offset, err := strconv.Atoi(string(request.Data))
	if err != nil || !mayReplyTo(tenant, request.Reply) {
		return
	}
	_ = request.Respond(c.parcels.part(request.Subject, offset, c.partBytes())) // The receiver times out and asks anew.
}

func (c *Courier) fetchParcel(ctx context.Context, tenant string, msg *nats.Msg) ([]byte, error) {
	source := parcelSubject.FindStringSubmatch(ParcelID(msg))
	if source == nil || source[1] != tenant {
		return nil, fmt.Errorf("%w: %s must be a part subject of the same tenant", ErrMalformed, headerParcel)
	}
	size, err := strconv.Atoi(msg.Header.Get(headerSize))
	if err != nil || size < 1 || size > MaxMessageBytes {
		return nil, fmt.Errorf("%w: %s must be between 1 and %d", ErrMalformed, headerSize, MaxMessageBytes)
	}
	var data []byte
	for len(data) < size {
		part, err := c.fetchPart(ctx, tenant, source[0], len(data))
		if err != nil {
			return nil, err
		}
		if data == nil {
			data = make([]byte, 0, size)
		}
		data = append(data, part...)
	}
	if events.Hash(data) != source[2] {
		return nil, fmt.Errorf("%w: its parts do not have the announced digest", ErrMalformed)
	}
	return data, nil
}

func (c *Courier) fetchPart(ctx context.Context, tenant, source string, offset int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	reply, err := c.roundTrip(ctx, tenant, &nats.Msg{Subject: source, Data: strconv.AppendInt(nil, int64(offset), 10)})
	if err != nil {
		return nil, err
	}
	if len(reply.Data) == 0 {
		return nil, errParcelGone
	}
	return reply.Data, nil
}

// parcels holds the bytes that a sender has announced, until each announcement
// has been fetched or nobody has asked for a while.
type parcels struct {
	mu       sync.Mutex
	bySource map[string]*parcel
	bytes    map[string]int
}

type parcel struct {
	tenant string
	source string
	data   []byte
	expiry *time.Timer
	// Equal messages share a parcel, and a fetch does not say whose announcement it
	// answers. So the parcel goes once all are fetched, or once all are withdrawn.
	announced, fetched, withdrawn int
}

func (p *parcels) hold(tenant, source string, data []byte) (*parcel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.bySource[source]; held != nil {
		held.announced++
		held.expiry.Reset(parcelLife)
		return held, nil
	}
	if p.bytes[tenant]+len(data) > maxHeldBytes {
		return nil, errParcelsFull
	}
	if p.bySource == nil {
		p.bySource, p.bytes = map[string]*parcel{}, map[string]int{}
	}
	held := &parcel{tenant: tenant, source: source, data: data, announced: 1}
	held.expiry = time.AfterFunc(parcelLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.drop(held)
	})
	p.bySource[source] = held
	p.bytes[tenant] += len(data)
	return held, nil
}

func (p *parcels) part(source string, offset, size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.bySource[source]
	if held == nil || offset < 0 || offset >= len(held.data) {
		return nil
	}
	held.expiry.Reset(parcelLife)
	end := min(offset+size, len(held.data))
	if end == len(held.data) {
		if held.fetched++; held.fetched == held.announced {
			p.drop(held)
		}
	}
	return held.data[offset:end]
}

// withdraw takes back the announcement of a request that is over. A receiver that
// refused it never fetches it, and one that is late should not.
func (p *parcels) withdraw(held *parcel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held.withdrawn++; held.withdrawn == held.announced {
		p.drop(held)
	}
}

func (p *parcels) drop(held *parcel) {
	if p.bySource[held.source] != held {
		return
	}
	held.expiry.Stop()
	delete(p.bySource, held.source)
	if p.bytes[held.tenant] -= len(held.data); p.bytes[held.tenant] == 0 {
		delete(p.bytes, held.tenant)
	}
}
