package journal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// By default, a quarter of the store is beyond any one tenant's share.
	keptForOthers = 4
	// countPatience is how long new runs wait for one count. After that they are judged
	// by the count before it.
	countPatience = 2 * time.Second
	// Counting afresh reads the whole store, so it takes at most a tenth of the time.
	recountRest = 9
)

// ShareError refuses a new run of a tenant that has used its share. It is an ErrFull.
type ShareError struct {
	Tenant string
	Usage
}

func (e *ShareError) Error() string {
	return fmt.Sprintf("the tenant %s has used %d of the %d bytes that are its share of the journal store, which leaves no room for this run; "+
		"purge some of its runs (that takes seconds to count), wait for retention, or have its share raised", e.Tenant, e.Used, e.Limit)
}

func (e *ShareError) Unwrap() error { return ErrFull }

// Shares keeps one tenant's new runs from filling the store for all.
type Shares struct {
	store *Store
	// chosen is each tenant's share, or 0 for the default.
	chosen int64
	wanted chan struct{}

	// Only Keep uses these. The first meter is that of the catalogs.
	meters       []*meter
	recountAfter time.Time

	mu sync.Mutex
	// share is 0 if there is no bound. used is empty while no tenant can be near it.
	share int64
	used  map[string]int64
	// pending and taken are those of a bound, by tenant.
	pending, taken map[string]int64
	counted        bool
	// refused is set from a refusal until the next count afresh.
	refused atomic.Bool
	// next is closed by the count that has yet to begin. began is zero between counts.
	next  chan struct{}
	began time.Time
}

// Shares gives each tenant that many bytes. With 0 it gives each three quarters of
// the store's limit, but only while the store has several tenants. Run Keep beside it.
func (s *Store) Shares(bytes int64) *Shares {
	shares := &Shares{
		store: s, chosen: bytes, wanted: make(chan struct{}, 1), next: make(chan struct{}),
		meters:  []*meter{{stream: s.catalogs, prefix: catalogRoot + "."}},
		pending: map[string]int64{}, taken: map[string]int64{},
	}
	for _, sh := range s.shards {
		shares.meters = append(shares.meters, &meter{stream: sh.stream, prefix: sh.prefix})
	}
	return shares
}

// Admit is Store.Admit within the tenant's share. It may also return a *ShareError.
func (s *Shares) Admit(ctx context.Context, key Key, size int64) (stored func(), err error) {
	inStore, err := s.store.Admit(ctx, key, size)
	if err != nil {
		return nil, err
	}
	size += runOverhead
	if counted, patience := s.needCount(key.Tenant, size); counted != nil {
		select {
		case <-counted:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
	if err := s.take(key.Tenant, size); err != nil {
		inStore()
		return nil, err
	}
	return func() { s.release(key.Tenant, size); inStore() }, nil
}

// needCount asks for a count if the last is too old to judge a run by, and says how
// long to wait for it.
func (s *Shares) needCount(tenant string, size int64) (counted <-chan struct{}, patience time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	free, taken := s.share-s.used[tenant], s.taken[tenant]
	if s.counted && (s.share == 0 || size > free || taken+size <= free/unmeasuredShare) {
		return nil, 0
	}
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	return s.next, time.Until(cmp.Or(s.began, time.Now()).Add(countPatience))
}

func (s *Shares) take(tenant string, size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Until the tenants are counted, there may be only one.
	applies := s.share > 0 && (s.chosen > 0 || s.used != nil)
	if used := s.used[tenant] + s.taken[tenant]; applies && used+size > s.share {
		s.refused.Store(true)
		return &ShareError{tenant, Usage{used, s.share}}
	}
	s.pending[tenant] += size
	s.taken[tenant] += size
	return nil
}

func (s *Shares) release(tenant string, size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[tenant] -= size; s.pending[tenant] == 0 {
		delete(s.pending, tenant)
	}
}

// Fullest is how much of its share the largest tenant has used. It is 0 while the
// whole store holds less than half a share.
func (s *Shares) Fullest() (ratio float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, used := range s.used {
		ratio = max(ratio, Usage{used, s.share}.Ratio())
	}
	return ratio
}

// Keep counts at an interval, and whenever Admit needs it to, until ctx ends.
func (s *Shares) Keep(ctx context.Context, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wanted:
			s.count(ctx, true)
		case <-time.After(every):
			s.count(ctx, false)
		}
	}
}

// count leaves the last figures standing if it fails.
func (s *Shares) count(ctx context.Context, urgent bool) {
	s.mu.Lock()
	done, missed, before := s.next, maps.Clone(s.pending), maps.Clone(s.taken)
	s.next, s.began = make(chan struct{}), time.Now()
	s.mu.Unlock()
	defer close(done)

	share, used, err := s.measure(ctx, urgent)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began = (time.Time{}); err != nil {
		return
	}
	for tenant, taken := range s.taken {
		if since := taken - before[tenant]; since > 0 {
			missed[tenant] += since
		}
	}
	s.share, s.used, s.taken, s.counted = share, used, missed, true
}

func (s *Shares) measure(ctx context.Context, urgent bool) (share int64, used map[string]int64, err error) {
	whole, known := s.store.lastUsage()
	if urgent || !known {
		if _, err := s.store.Room(ctx); err != nil {
			return 0, nil, err
		}
		whole, _ = s.store.lastUsage()
	}
	share = cmp.Or(s.chosen, whole.Limit-whole.Limit/keptForOthers)
	if share == 0 || whole.Used < share/2 {
		return share, nil, nil
	}
	// Every run has a catalog, so those name the tenants at little cost.
	if catalogs := s.meters[0]; s.chosen == 0 {
		if err := catalogs.update(ctx, true); err != nil || len(catalogs.bytes) < 2 {
			return 0, nil, err
		}
	}
	if used, err = s.sum(ctx, false); err != nil {
		return 0, nil, err
	}
	// What has been removed matters to a tenant that seems to have little room left,
	// and to the gauge once it is much.
	var largest, total int64
	for _, bytes := range used {
		largest, total = max(largest, bytes), total+bytes
	}
	stale := largest > ceilingForNewRuns(share) || total > whole.Used+whole.Used/4
	if began := time.Now(); began.After(s.recountAfter) && (s.refused.Swap(false) || stale) {
		used, err = s.sum(ctx, true)
		s.recountAfter = time.Now().Add(recountRest * time.Since(began))
	}
	return share, used, err
}

func (s *Shares) sum(ctx context.Context, afresh bool) (map[string]int64, error) {
	// One stream at a time, since live runs need the disk more.
	used := map[string]int64{}
	for _, m := range s.meters {
		if err := m.update(ctx, afresh); err != nil {
			return nil, err
		}
		for tenant, bytes := range m.bytes {
			used[tenant] += bytes
		}
	}
	return used, nil
}

// lastUsage is that of one copy of the journals, as last measured. It sends no request.
func (s *Store) lastUsage() (whole Usage, known bool) {
	account, known := s.account.latest()
	for _, sh := range s.shards {
		usage, measured := sh.room.latest()
		whole.Used, whole.Limit, known = whole.Used+usage.Used, whole.Limit+usage.Limit, known && measured
	}
	if account.Limit > 0 {
		// The account may count each replica, and other streams. Assume that all grow alike.
		limit := account.Limit
		if whole.Used > 0 && account.Used > whole.Used {
			limit = max(int64(float64(whole.Used)/account.Ratio()), account.Limit/maxReplicas)
		}
		whole.Limit = min(cmp.Or(whole.Limit, limit), limit)
	}
	return whole, known
}
