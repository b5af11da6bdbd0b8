package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricfleet/fabric/events"
)

// JetStream fills a stream or an account to the last byte, and then no run could
// even end. So new runs stop short of each bound, and started ones a little later.
const (
	// A tenth of a bound is kept for the runs that have started.
	startedShare = 10
	// Of that, a 32nd of the bound, up to maxEndingReserve, is kept for their endings.
	endingShare      = 32
	maxEndingReserve = 64 << 20
	// smallCommitBytes covers what leads up to an ending, such as a resume.
	smallCommitBytes = 2 << 10
	// runOverhead is about what a run stores beyond its program and payloads, and
	// messageOverhead what a message takes beyond its data.
	runOverhead     = 2 << 10
	messageOverhead = 256
	// Other nodes write too, so one takes only this share of what is free before it
	// measures again.
	unmeasuredShare = 4
	measureTimeout  = time.Second
)

func ceilingForNewRuns(limit int64) int64 { return limit - limit/startedShare }

func ceilingForStartedRuns(limit int64) int64 {
	return limit - min(limit/endingShare, maxEndingReserve)
}

// Usage is how much of a bound is taken. A Limit of 0 is no bound.
type Usage struct{ Used, Limit int64 }

// Ratio is 0 without a bound.
func (u Usage) Ratio() float64 {
	if u.Limit == 0 {
		return 0
	}
	return float64(u.Used) / float64(u.Limit)
}

// Closed reports whether the bound leaves no room for a new run.
func (u Usage) Closed() bool { return u.Limit > 0 && u.Used+runOverhead > ceilingForNewRuns(u.Limit) }

func byRatio(a, b Usage) int { return cmp.Compare(a.Ratio(), b.Ratio()) }

// bound is a shard's limit or the account's, as far as this process knows it.
type bound struct {
	measure func(context.Context) (Usage, error)

	mu       sync.Mutex
	last     Usage
	measured bool
	// pending is what has been claimed and may not show in a measurement yet. taken
	// is what the last measurement may have missed.
	pending, taken int64
}

func (b *bound) refresh(ctx context.Context) (Usage, error) {
	usage, err := b.measure(ctx)
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.last, b.measured, b.taken = usage, true, b.pending
	}
	return usage, err
}

func (b *bound) latest() (usage Usage, measured bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last, b.measured
}

// claim takes room below a ceiling, or returns ErrFull. Follow it with release.
func (b *bound) claim(ctx context.Context, size int64, ceiling func(limit int64) int64) error {
	if b.take(size, ceiling, unmeasuredShare) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	usage, err := b.refresh(ctx)
	if err != nil {
		b.add(size) // JetStream keeps the bound itself, so an election need not hold a commit up.
		return nil
	}
	if b.take(size, ceiling, 1) {
		return nil
	}
	return fmt.Errorf("%w: %d of %d bytes are used", ErrFull, usage.Used, usage.Limit)
}

func (b *bound) take(size int64, ceiling func(limit int64) int64, share int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.measured || b.last.Limit > 0 && b.taken+size > (ceiling(b.last.Limit)-b.last.Used)/share {
		return false
	}
	b.pending, b.taken = b.pending+size, b.taken+size
	return true
}

func (b *bound) add(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending, b.taken = b.pending+size, b.taken+size
}

func (b *bound) release(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending -= size
}

// claim takes room in a shard and in the account, until done is called.
func (s *Store) claim(ctx context.Context, shard *shard, size int64, ceiling func(limit int64) int64) (done func(), err error) {
	if err := shard.room.claim(ctx, size, ceiling); err != nil {
		return nil, err
	}
	if err := s.account.claim(ctx, size, ceiling); err != nil {
		shard.room.release(size)
		return nil, err
	}
	return func() { shard.room.release(size); s.account.release(size) }, nil
}

// Admit finds room for a new run of that size, or returns ErrFull. Only the run's
// own shard matters. Call stored once its header is, or never will be.
func (s *Store) Admit(ctx context.Context, key Key, size int64) (stored func(), err error) {
	run, err := s.locate(key)
	if err != nil {
		return nil, err
	}
	return s.claim(ctx, run.shard, size+runOverhead, ceilingForNewRuns)
}

// mayUseReserve reports whether a commit ends its run, or is small and starts nothing.
func mayUseReserve(commit events.Commit, size int) bool {
	starts := func(e events.Event) bool { return e.Header != nil || e.Intent != nil || e.Timer != nil }
	ends := func(e events.Event) bool { return e.Cancel != nil || e.Stop != nil || e.Outcome != nil }
	return slices.ContainsFunc(commit.Events, ends) || size <= smallCommitBytes && !slices.ContainsFunc(commit.Events, starts)
}

// Room is how full the store is. The server's own bound and its disk cannot be
// seen from an account.
type Room struct {
	// Fullest is the shard that is nearest to its bound, or the account if that is nearer.
	Fullest Usage
	// Closed is set if no shard can take a new run.
	Closed bool
}

// Room measures the store. Calling it now and then keeps Admit and Append aware
// of what other nodes have stored.
func (s *Store) Room(ctx context.Context) (Room, error) {
	shards := make([]Usage, len(s.shards))
	err := inParallel(len(shards), func(i int) (err error) {
		shards[i], err = s.shards[i].room.refresh(ctx)
		return err
	})
	if err != nil {
		return Room{}, err
	}
	account, err := s.account.refresh(ctx)
	return Room{
		Fullest: slices.MaxFunc(append(shards, account), byRatio),
		Closed:  account.Closed() || slices.MinFunc(shards, byRatio).Closed(),
	}, err
}

func (st *stream) usage(ctx context.Context) (Usage, error) {
	info, err := st.info(ctx)
	return Usage{int64(info.State.Bytes), max(info.Config.MaxBytes, 0)}, err
}

type accountInfo struct {
	response
	jetstream.AccountInfo
}

func (c *client) accountInfo(ctx context.Context) (info accountInfo, err error) {
	err = c.call(ctx, apiRequest("INFO", nil, quickTry), &info)
	return info, err
}

func (c *client) accountUsage(ctx context.Context) (Usage, error) {
	info, err := c.accountInfo(ctx)
	usages := []Usage{{int64(info.Store), max(info.Limits.MaxStore, 0)}}
	for _, tier := range info.Tiers {
		usages = append(usages, Usage{int64(tier.Store), max(tier.Limits.MaxStore, 0)})
	}
	return slices.MaxFunc(usages, byRatio), err
}
