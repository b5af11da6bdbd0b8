package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

const shareTestRun = 20_000

func (f *fixture) keepShares(t *testing.T, bytes int64) *Shares {
	ctx, stop := context.WithCancel(f.ctx)
	t.Cleanup(stop)
	shares := f.Shares(bytes)
	go shares.Keep(ctx, 20*time.Millisecond)
	return shares
}

// fillShare stores finished runs until one is refused, and returns the bytes in the store and the refusal.
func (f *fixture) fillShare(t *testing.T, shares *Shares, tenant string) (int64, error) {
	check(t, f.PutCatalog(f.ctx, tenant, []byte("{}")))
	for i := 0; ; i++ {
		key := Key{Tenant: tenant, Run: fmt.Sprint(i)}
		stored, err := shares.Admit(f.ctx, key, shareTestRun)
		if err != nil {
			_, unanswered := f.Room(f.ctx)
			check(t, unanswered)
			whole, _ := f.lastUsage()
			return whole.Used, err
		}
		f.runOf(key, header(""), largeResult(shareTestRun), outcome(events.StatusOK))
		stored()
	}
}

func admits(ctx context.Context, shares *Shares, tenant string) bool {
	stored, err := shares.Admit(ctx, Key{Tenant: tenant, Run: "next"}, 2*shareTestRun)
	if err == nil {
		stored()
	}
	return err == nil
}

func TestTheDefaultShareAppliesOnlyAmongSeveralTenants(t *testing.T) {
	t.Parallel()
	const journals = 1 << 20 * 15 / 16
	for _, want := range []struct {
		shared      bool
		least, most float64
	}{{false, 0.85, 0.9}, {true, 0.7, 0.75}} {
		f := newFixture(t, Config{MaxBytes: 1 << 20})
		shares := f.keepShares(t, 0)
		if want.shared {
			check(t, f.PutCatalog(f.ctx, "small", []byte("{}")))
		}
		bytes, err := f.fillShare(t, shares, "large")
		wantError(t, err, ErrFull)
		_, overShare := errors.AsType[*ShareError](err)
		if ratio := float64(bytes) / journals; overShare != want.shared || ratio < want.least || ratio > want.most {
			t.Errorf("%+v: refused at %.2f of the store with %v", want, ratio, err)
		}
		if admits(f.ctx, shares, "small") != want.shared {
			t.Errorf("%+v: the other tenant got the wrong answer", want)
		}
	}
}

func TestRetentionGivesATenantItsShareBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 4})
	shares := f.keepShares(t, 300_000)
	if bytes, err := f.fillShare(t, shares, "acme"); bytes < 270_000 || bytes > 300_000 {
		t.Fatalf("refused at %d bytes with %v", bytes, err)
	}
	f.runOf(Key{Tenant: "other", Run: "live"}, header(""), largeResult(200_000))
	if admits(f.ctx, shares, "acme") {
		t.Fatal("a run was admitted past the share")
	}
	f.now = func() time.Time { return time.Now().Add(time.Minute) }
	_, err := f.Sweep(f.ctx, 0, 0)
	check(t, err)
	eventually(t, "the tenant has room", func() bool { return admits(f.ctx, shares, "acme") })
	eventually(t, "the other is largest", func() bool {
		_, err := f.Room(f.ctx)
		return err == nil && 0.66 < shares.Fullest() && shares.Fullest() < 0.68
	})
}

func TestAMeterIsCloseToWhatJetStreamStores(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	count := &meter{stream: f.shards[0].stream, prefix: f.shards[0].prefix}
	for i := range 50 {
		f.run(fmt.Sprint("run-", i), header("")).add(intent("pay")).add(largeResult(i * i * 4))
		if i%20 == 0 {
			check(t, count.update(f.ctx, false))
		}
	}
	check(t, count.update(f.ctx, false))
	usage, err := f.shards[0].usage(f.ctx)
	check(t, err)
	if ratio := float64(count.bytes["acme"]) / float64(usage.Used); ratio < 0.97 || ratio > 1.03 {
		t.Errorf("counted %v, and JetStream has %d bytes", count.bytes, usage.Used)
	}
}

func BenchmarkCountingShares(b *testing.B) {
	const runs, commits = 10_000, 10
	f := newFixture(b, Config{Shards: 1})
	f.fill(runs, func(int) []events.Event { return slices.Repeat([]events.Event{largeResult(500)}, commits) })
	for b.Loop() {
		_, err := f.Shares(1).sum(f.ctx, true)
		check(b, err)
	}
	b.ReportMetric(float64(b.N*runs*commits)/b.Elapsed().Seconds(), "commits/s")
}
