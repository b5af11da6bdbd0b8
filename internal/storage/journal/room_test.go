package journal

import (
	"fmt"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

// stall appends calls to the run until there is no room for the smallest.
func stall(t *testing.T, w *writer) {
	t.Helper()
	for _, size := range []int{30_000, 2000, 0} {
		var err error
		for err == nil {
			err = w.try(largeResult(size), intent("pay"))
		}
		wantError(t, err, ErrFull)
	}
}

func TestARunCanEndInAFullStore(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{MaxBytes: 1 << 20})
	w := f.run("r", header(""))
	check(t, f.Health())
	stall(t, w)
	wantError(t, f.Health(), ErrFull)

	w.f = openFixture(t, f.servers, Config{}) // A node that has seen none of this.
	wantError(t, w.try(intent("pay")), ErrFull)
	w.add(events.Event{Resume: &events.Resume{}})
	w.add(largeResult(10_000), events.Event{Cancel: &events.Cancel{}})
	w.add(outcome(events.StatusCancelled)).verify()
	check(t, w.f.Health())

	f.now = func() time.Time { return time.Now().Add(failureLife) }
	check(t, f.Health())
}

func TestAFullShardLeavesTheOthersOpen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 4, MaxBytes: 1 << 20})
	w := f.run("r", header(""))
	stall(t, w)
	room, err := f.Room(f.ctx)
	if err != nil || room.Closed || room.Fullest.Ratio() < 0.9 {
		t.Errorf("got %+v, %v", room, err)
	}
	for i := range 20 {
		other := f.run(fmt.Sprint("other-", i))
		stored, err := f.Admit(f.ctx, other.key, 1000)
		if other.place().shard == w.place().shard {
			wantError(t, err, ErrFull)
			continue
		}
		check(t, err)
		other.add(header(""))
		stored()
	}
}

func TestRunsAdmittedTogetherShareTheRoom(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{MaxBytes: 1 << 20})
	stored, err := f.Admit(f.ctx, Key{Tenant: "acme", Run: "a"}, 500_000)
	check(t, err)
	_, err = f.Admit(f.ctx, Key{Tenant: "acme", Run: "b"}, 500_000)
	wantError(t, err, ErrFull)
	stored() // Its header never came.
	_, err = f.Admit(f.ctx, Key{Tenant: "acme", Run: "b"}, 500_000)
	check(t, err)
}
