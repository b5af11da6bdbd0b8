package cluster

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	// These bound the requests that a node is working on.
	maxRequests           = 16_384
	maxTenantRequests     = 2048
	maxTenantRequestBytes = 2 * natswire.MaxMessageBytes

	// turnBytes bounds a tenant's large submissions that are being fetched and
	// stored. Taken all at once, they would all outlast their hosts' patience.
	turnBytes = 18 << 20
	// A submission waits for its turn half as long as its host waits for a reply.
	firstTurnWait  = time.Second
	turnWaitPerMiB = 500 * time.Millisecond
	lastTurnWait   = requestTimeout / 3
)

// traffic counts the requests in hand, so that one tenant's flood leaves room
// for the others.
type traffic struct {
	mu       sync.Mutex
	total    int
	byTenant map[string]load
}

type load struct {
	requests, bytes int
	turns           *semaphore.Weighted
}

func (t *traffic) enter(tenant string, size int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.byTenant[tenant]
	if t.total >= maxRequests || held.requests >= maxTenantRequests || held.bytes+size > maxTenantRequestBytes {
		return false
	}
	if t.byTenant == nil {
		t.byTenant = map[string]load{}
	}
	if held.turns == nil {
		held.turns = semaphore.NewWeighted(turnBytes)
	}
	t.total++
	t.byTenant[tenant] = load{held.requests + 1, held.bytes + size, held.turns}
	return true
}

func (t *traffic) exit(tenant string, size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total--
	if held := t.byTenant[tenant]; held.requests > 1 {
		t.byTenant[tenant] = load{held.requests - 1, held.bytes - size, held.turns}
	} else {
		delete(t.byTenant, tenant)
	}
}

// awaitTurn lets large submissions that have entered go on in the order of their
// arrival. One whose turn does not come in time is refused as busy.
func (t *traffic) awaitTurn(ctx context.Context, c call) (done func(), err error) {
	if !natswire.IsParcel(c.msg) {
		return func() {}, nil
	}
	t.mu.Lock()
	turns := t.byTenant[c.tenant].turns
	t.mu.Unlock()
	size := int64(min(natswire.Size(c.msg), turnBytes))
	if c.msg.Reply != "" { // Otherwise nobody would hear "busy".
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, min(firstTurnWait+time.Duration(size>>20)*turnWaitPerMiB, lastTurnWait))
		defer cancel()
	}
	if turns.Acquire(ctx, size) != nil {
		return nil, &wire.Error{Code: wire.CodeBusy, Message: "the node has too many large submissions in hand"}
	}
	return func() { turns.Release(size) }, nil
}
