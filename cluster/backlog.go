package cluster

import (
	"sync"

	"github.com/fabricfleet/fabric/internal/storage/journal"
)

const (
	backlogWorkers = 256
	// A delivery past these bounds is dropped, and comes again.
	maxBacklog       = 32_768
	maxTenantBacklog = maxBacklog / 4
)

// backlog has workers deal with deliveries, one of each tenant in turn.
type backlog struct {
	mu       sync.Mutex
	pending  map[jobKey]bool
	byTenant map[string][]job
	// turns lists the tenants that have a job waiting.
	turns   []string
	workers int
}

type jobKey struct {
	run      journal.Key
	sequence uint64
}

type job struct {
	key jobKey
	do  func()
}

// add queues a delivery's job, unless an earlier copy is still waiting.
func (b *backlog) add(run journal.Key, sequence uint64, do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key, waiting := jobKey{run, sequence}, b.byTenant[run.Tenant]
	if b.pending[key] || len(b.pending) >= maxBacklog || len(waiting) >= maxTenantBacklog {
		return
	}
	if b.pending == nil {
		b.pending, b.byTenant = map[jobKey]bool{}, map[string][]job{}
	}
	if len(waiting) == 0 {
		b.turns = append(b.turns, run.Tenant)
	}
	b.pending[key], b.byTenant[run.Tenant] = true, append(waiting, job{key, do})
	if b.workers < backlogWorkers {
		b.workers++
		go func() {
			for do := b.next(); do != nil; do = b.next() {
				do()
			}
		}()
	}
}

// next returns a worker's next job, or nil to dismiss it.
func (b *backlog) next() func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.turns) == 0 {
		b.workers--
		b.pending, b.byTenant, b.turns = nil, nil, nil
		return nil
	}
	tenant := b.turns[0]
	waiting := b.byTenant[tenant]
	if b.turns = b.turns[1:]; len(waiting) > 1 {
		b.byTenant[tenant], b.turns = waiting[1:], append(b.turns, tenant)
	} else {
		delete(b.byTenant, tenant)
	}
	delete(b.pending, waiting[0].key)
	return waiting[0].do
}
