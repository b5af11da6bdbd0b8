package natswire

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const tenant = "acme"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair returns a host's courier, and a node's that echoes requests to its box.
func pair(t *testing.T, maxPayload int32) (ctx context.Context, host, node *Courier) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	srv := natstest.Server(t, func(o *server.Options) { o.JetStream, o.MaxPayload = false, maxPayload })
	party := func(box string) *Courier {
		conn := natstest.Connect(t, srv)
		courier := NewCourier(conn, func(string) string { return box })
		_, err := conn.Subscribe(box+".>", func(msg *nats.Msg) {
			if address, ours := courier.Sort(msg); ours && address == (Address{tenant, "echo", "a.b"}) {
				go func() {
					var text string
					if courier.Unpack(ctx, tenant, msg, &text) == nil {
						_ = courier.Respond(tenant, msg, text)
					}
				}()
			}
		})
		must(t, err)
		must(t, conn.Flush())
		return courier
	}
	return ctx, party(wire.HostBox(tenant, "h")), party(wire.NodeBox(tenant, "n"))
}

var echo = wire.NodeBox(tenant, "n") + ".echo.a.b"

func held(c *Courier) int {
	c.parcels.mu.Lock()
	defer c.parcels.mu.Unlock()
	return len(c.parcels.bySource) + len(c.parcels.bytes)
}

func TestMessagesOfEverySizeMakeTheRoundTrip(t *testing.T) {
	for _, maxPayload := range []int32{1 << 20, 8 << 10} {
		ctx, host, node := pair(t, maxPayload)
		part := host.partBytes()
		for _, size := range []int{2, maxInlineBytes, maxInlineBytes + 1, part, part + 1, 2 * part, 5*part - 1} {
			text := strings.Repeat("<é>0123456", size)[:size-2]
			text = strings.ToValidUTF8(text, "?")
			var back string
			must(t, host.Request(ctx, tenant, echo, text, &back))
			if back != text {
				t.Errorf("%d bytes came back changed", size)
			}
		}
		if held(host)+held(node)+len(host.awaited) != 0 {
			t.Error("something is still held")
		}
	}
}

func TestEqualParcelsAreEachServed(t *testing.T) {
	ctx, host, _ := pair(t, 1<<20)
	text := strings.Repeat("x", 3*maxPartBytes)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			var back string
			if err := host.Request(ctx, tenant, echo, text, &back); err != nil || back != text {
				t.Errorf("got %d bytes: %v", len(back), err)
			}
		})
	}
	group.Wait()
}

func hold(t *testing.T, store *parcels, tenant, source string, data []byte) *parcel {
	t.Helper()
	held, err := store.hold(tenant, source, data)
	must(t, err)
	return held
}

func TestAFinishedRequestLeavesAnEqualOneItsParcel(t *testing.T) {
	for _, overlap := range []bool{true, false} {
		var store parcels
		var second *parcel
		first := hold(t, &store, tenant, "p", []byte("x"))
		if overlap {
			second = hold(t, &store, tenant, "p", []byte("x"))
		}
		store.part("p", 0, 1)
		if !overlap {
			second = hold(t, &store, tenant, "p", []byte("x"))
		}
		store.withdraw(first)
		if store.bySource["p"] == nil {
			t.Errorf("overlap %v: the second request lost its parcel", overlap)
		}
		store.withdraw(second)
		if len(store.bySource) != 0 {
			t.Errorf("overlap %v: the parcel outlived both requests", overlap)
		}
	}
}

func TestRequestFailures(t *testing.T) {
	ctx, host, _ := pair(t, 1<<20)
	if err := host.Request(ctx, tenant, wire.API(tenant, wire.OpStatus), "", new(string)); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("with no listener: %v", err)
	}
	if err := host.Request(ctx, tenant, echo, "text", new(int)); !errors.Is(err, ErrMalformed) {
		t.Errorf("with a reply of another type: %v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
	defer cancel()
	if err := host.Request(ctx, tenant, wire.NodeBox(tenant, "n")+".silent", "", new(string)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with no reply: %v", err)
	}
}

func TestBadParcelsAreRefused(t *testing.T) {
	ctx, host, node := pair(t, 1<<20)
	data := []byte(`"text"`)
	wrong := wire.HostBox(tenant, "h") + ".part." + strings.Repeat("0", 64)
	hold(t, &host.parcels, tenant, wrong, data)
	good, _, err := host.announceParcel(tenant, echo, data)
	must(t, err)
	source := ParcelID(good)

	unpack := func(source, size string) error {
		return node.Unpack(ctx, tenant, &nats.Msg{Header: nats.Header{headerParcel: {source}, headerSize: {size}}}, new(string))
	}
	for _, bad := range [][2]string{
		{strings.Replace(source, tenant, "other", 1), "6"},
		{wire.API(tenant, wire.OpPurge), "6"},
		{source, "0"},
		{source, "six"},
		{source, strconv.Itoa(MaxMessageBytes + 1)},
		{wrong, "6"},
	} {
		if err := unpack(bad[0], bad[1]); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", bad, err)
		}
	}
	must(t, unpack(source, "6"))
	if err := unpack(source, "6"); !errors.Is(err, errParcelGone) {
		t.Errorf("fetching it twice: %v", err)
	}
}

func TestHeldParcelsAreBoundedByTenantAndExpire(t *testing.T) {
	var store parcels
	data := make([]byte, maxHeldBytes/8)
	for i := range 8 {
		hold(t, &store, tenant, strconv.Itoa(i), data)
	}
	if _, err := store.hold(tenant, "more", []byte("x")); !errors.Is(err, errParcelsFull) {
		t.Fatalf("past the limit: %v", err)
	}
	hold(t, &store, "other", "theirs", data)
	for _, offset := range []int{-1, len(data)} {
		if store.part("0", offset, 1) != nil {
			t.Errorf("offset %d was served", offset)
		}
	}

	synctest.Test(t, func(t *testing.T) {
		var store parcels
		hold(t, &store, tenant, "p", data)
		time.Sleep(parcelLife - time.Second)
		store.part("p", 0, 1)
		time.Sleep(parcelLife - time.Second)
		if store.part("p", 0, 1) == nil {
			t.Error("it expired while it was being fetched")
		}
		time.Sleep(parcelLife + time.Second)
		if store.part("p", 0, 1) != nil {
			t.Error("it never expired")
		}
	})
}

func TestRepliesStayInTheTenant(t *testing.T) {
	for subject, want := range map[string]bool{
		"_INBOX.abc":                 true,
		"_R_.abc":                    true,
		"fabric.acme.host.h.reply.1": true,
		"fabric.acme.node.n.reply.1": true,
		"":                           false,
		"fabric.acme.api.decide":     false,
		"fabric.acme.run.r":          false,
		"fabric.acme2.host.h.call":   false,
		"fabric_journal.acme.r":      false,
		"$JS.API.STREAM.PURGE.RUNS":  false,
	} {
		if mayReplyTo("acme", subject) != want {
			t.Errorf("%q: want %v", subject, want)
		}
	}
}
