package journal

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

const forever = 1000 * time.Hour

// secretOnDisk reports whether a stream's files hold the text "s3cret".
func (f *fixture) secretOnDisk() (found bool) {
	for _, srv := range f.servers {
		// Files come and go as the server rewrites them.
		_ = filepath.WalkDir(filepath.Join(srv.StoreDir(), "$G"), func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			found = found || bytes.Contains(data, []byte("s3cret"))
			return nil
		})
	}
	return found
}

func (f *fixture) advance(by time.Duration) {
	f.now = func() time.Time { return time.Now().Add(by) }
}

func (f *fixture) sweep(keep, keepTombstones time.Duration, want int) {
	f.t.Helper()
	if removed, err := f.Sweep(f.ctx, keep, keepTombstones); removed != want || err != nil {
		f.t.Fatalf("removed %d runs, %v; want %d", removed, err, want)
	}
}

func TestPurge(t *testing.T) {
	t.Parallel()
	testPurge(t, newFixture(t, Config{Shards: 1}, smallPayload))
}

func testPurge(t *testing.T, f *fixture) {
	neighbour := f.run("doomed2", header(""))
	w := f.run("doomed", header("s3cret"), result("s3cret"), result(strings.Repeat("s3cret", 2000)))
	neighbour.add(result("kept"))
	eventually(t, "the run is on disk", func() bool { return f.secretOnDisk() })
	check(t, f.Purge(f.ctx, w.key))
	check(t, f.Purge(f.ctx, w.key))
	eventually(t, "no replica holds the run", func() bool { return !f.secretOnDisk() })
	neighbour.verify()

	wantError(t, w.readError(), ErrPurged)
	_, err := f.First(f.ctx, w.key)
	wantError(t, err, ErrPurged)
	wantError(t, f.run("doomed").try(header("")), ErrPurged)
	wantError(t, w.try(result("late")), ErrPurged)
	wantError(t, w.try(largeResult(9000)), ErrFenced)
	if left := w.stored(">"); len(left) != 1 {
		t.Errorf("%d messages are left, want only the tombstone", len(left))
	}
	check(t, w.place().erase(f.ctx, w.last.Sequence)) // As a second purger would.
	wantError(t, f.Purge(f.ctx, Key{Tenant: "acme", Run: "absent"}), ErrNotFound)
}

func TestSweepFinishesAPurge(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	w := f.run("r", header(""), result("s3cret"), outcome(events.StatusOK))
	_, err := w.place().bury(f.ctx)
	check(t, err)
	check(t, w.place().erase(f.ctx, w.stored(anyHeader)[0].Sequence))
	wantError(t, f.run("r").try(header("")), ErrPurged)
	_, err = f.First(f.ctx, w.key)
	wantError(t, err, ErrPurged)

	f.sweep(forever, forever, 0)
	if f.secretOnDisk() {
		t.Error("the run is still on disk")
	}
	wantError(t, w.readError(), ErrPurged)
	f.advance(time.Second)
	f.sweep(forever, 0, 0)
	f.run("r", header("")).verify()
}

func TestSweepRemovesOnlyOldEndedRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 2}, smallPayload)
	kept := []*writer{
		f.run("running", header(""), largeResult(9000)),
		f.run("waiting", header(""), park(events.WaitApproval)),
		f.run("slow", header("")),
	}
	old := []*writer{
		f.run("ok", header(""), largeResult(9000), outcome(events.StatusOK)),
		f.run("expired", header(""), park(events.WaitHost)).add(wake(), outcome(events.StatusRefused)),
		f.run("instant").add(header(""), outcome(events.StatusError)),
	}
	orphan := f.run("orphan")
	check(t, orphan.place().writeParts(f.ctx, "A", make([]byte, 100), 60))
	tick()
	divide := time.Now()
	tick()
	kept[2].add(outcome(events.StatusOK))

	f.sweep(time.Hour, 0, 0)
	f.now = func() time.Time { return divide.Add(time.Minute) }
	var sweepers sync.WaitGroup
	removed := make([]int, 3)
	for i := range removed {
		sweepers.Go(func() {
			var err error
			if removed[i], err = f.Sweep(f.ctx, time.Minute, 0); err != nil {
				t.Error(err)
			}
		})
	}
	if sweepers.Wait(); removed[0]+removed[1]+removed[2] != len(old) {
		t.Errorf("removed %v runs, want %d in all", removed, len(old))
	}
	for _, w := range old {
		if left := w.stored(">"); len(left) > 0 {
			t.Errorf("%s is left", left[0].Subject)
		}
		wantError(t, w.try(result("late")), ErrFenced)
	}
	if len(orphan.stored(anyPart)) != 2 {
		t.Error("parts were removed while their header could still follow")
	}

	f.advance(2 * orphanAge)
	kept[2].verify()
	f.sweep(0, 0, 1)
	kept[0].verify()
	kept[1].verify()
	if len(orphan.stored(anyPart)) != 0 {
		t.Error("the orphaned parts are left")
	}

	// A sweeper that stalled after it saw the outcome spares the next run of that ID.
	again := f.run("ok", header(""))
	_, err := again.place().remove(f.ctx, again.place().prefix+">", old[0].last.Sequence)
	check(t, err)
	again.verify()
}

func (f *fixture) wantCatalog(tenant string, data []byte, want error) {
	f.t.Helper()
	got, err := f.Catalog(f.ctx, tenant, events.Hash(data))
	wantError(f.t, err, want)
	if want == nil && !bytes.Equal(got, data) {
		f.t.Errorf("got a catalog of %d bytes, want another of %d", len(got), len(data))
	}
}

func TestCatalogs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1}, smallPayload)
	large := bytes.Repeat([]byte("s3cret"), 2000)
	for _, data := range [][]byte{{}, []byte(`{"tools":[]}`), large[:f.partBytes], large} {
		f.wantCatalog("acme", data, ErrNotFound)
		check(t, f.PutCatalog(f.ctx, "acme", data))
		f.wantCatalog("acme", data, nil)
		f.wantCatalog("beta", data, ErrNotFound)
	}
	_, err := f.Catalog(f.ctx, "acme", "*")
	wantError(t, err, ErrNotFound)

	_, err = f.catalogs.publish(f.ctx, catalogSubject("acme", events.Hash(large), f.partBytes), make([]byte, f.partBytes), "", 0)
	check(t, err)
	f.wantCatalog("acme", large, ErrNotFound)
	f.partBytes = 1000
	check(t, f.PutCatalog(f.ctx, "acme", large))
	f.wantCatalog("acme", large, nil)

	check(t, f.PutCatalog(f.ctx, "beta", []byte("kept")))
	check(t, f.PurgeCatalogs(f.ctx, "acme"))
	f.wantCatalog("acme", large, ErrNotFound)
	f.wantCatalog("beta", []byte("kept"), nil)
	if f.secretOnDisk() {
		t.Error("the catalog is still on disk")
	}
}

func TestSweepKeepsCatalogsThatRunsMayNeed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 2})
	idle, refreshed := []byte("idle"), []byte("refreshed")
	check(t, f.PutCatalog(f.ctx, "acme", idle))
	check(t, f.PutCatalog(f.ctx, "beta", idle))
	check(t, f.PutCatalog(f.ctx, "beta", refreshed))
	f.run("waiting", header(""), park(events.WaitApproval))
	f.sweep(0, 0, 0)
	f.wantCatalog("beta", idle, nil)

	tick()
	divide := time.Now()
	tick()
	f.now = func() time.Time { return divide.Add(catalogMargin) }
	check(t, f.PutCatalog(f.ctx, "beta", refreshed))
	f.sweep(0, 0, 0)
	f.wantCatalog("beta", idle, ErrNotFound)
	f.wantCatalog("beta", refreshed, nil)
	f.advance(forever)
	f.sweep(0, 0, 0)
	f.wantCatalog("acme", idle, nil)
}
