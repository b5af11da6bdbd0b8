package journal

import (
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
)

func tallyOf(conversation string) string {
	return caps.Name(&events.Header{Content: events.Content{Conversation: conversation}})
}

func (f *fixture) charge(tenant, conversation string, after uint64, summary caps.Summary) uint64 {
	f.t.Helper()
	sequence, err := f.AppendTally(f.ctx, tenant, tallyOf(conversation), after, caps.Record{Summary: summary})
	check(f.t, err)
	return sequence
}

func (f *fixture) wantRecords(tenant, conversation string, want int) {
	f.t.Helper()
	if records, err := f.ReadTally(f.ctx, tenant, tallyOf(conversation), 0); len(records) != want || err != nil {
		f.t.Errorf("the tally of %s/%s has %d records, %v; want %d", tenant, conversation, len(records), err, want)
	}
}

func TestATallyTakesOneAppendAfterEachRecord(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	first := f.charge("a", "talk", 0, caps.Summary{})
	f.charge("b", "talk", 0, caps.Summary{})
	f.charge("a", "talk", first, caps.Summary{})
	for _, stale := range []uint64{0, first} {
		_, err := f.AppendTally(f.ctx, "a", tallyOf("talk"), stale, caps.Record{})
		wantError(t, err, ErrFenced)
	}
	f.wantRecords("a", "talk", 2)
	f.wantRecords("b", "talk", 1)
}

func TestATallyOutlastsItsWindowsAndItsConversationsRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 4})
	sleeper := f.runOf(Key{Tenant: "a", Run: "sleeper"}, header("asleep"))
	f.charge("a", "asleep", 0, caps.Summary{})
	f.charge("b", "asleep", 0, caps.Summary{})
	f.charge("a", "window", 0, caps.Summary{KeepUntil: time.Now().Add(10 * time.Hour).UnixMilli()})
	f.sweep(time.Hour, forever, 0)
	f.wantRecords("b", "asleep", 1)

	f.advance(10 * time.Hour)
	f.sweep(time.Hour, forever, 0)
	f.wantRecords("a", "asleep", 1)
	f.wantRecords("b", "asleep", 0)
	f.wantRecords("a", "window", 1)

	sleeper.add(outcome(events.StatusOK))
	f.advance(12 * time.Hour)
	f.sweep(time.Hour, forever, 1)
	f.sweep(time.Hour, forever, 0) // The first may have met the tally's shard before the run's.
	f.wantRecords("a", "asleep", 0)
	f.wantRecords("a", "window", 0)
}

func TestFoldedRecordsAreNotReadAndAreSwept(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	folded := f.charge("a", "talk", f.charge("a", "talk", 0, caps.Summary{}), caps.Summary{})
	kept := f.charge("a", "talk", folded, caps.Summary{})
	f.charge("a", "talk", kept, caps.Summary{Folded: folded, KeepUntil: time.Now().Add(forever).UnixMilli()})
	f.wantRecords("a", "talk", 2)

	f.advance(2 * time.Hour)
	f.sweep(time.Hour, forever, 0)
	f.wantRecords("a", "talk", 2)
	sh, subject := f.locateTally("a", tallyOf("talk"))
	if first, err := sh.next(f.ctx, subject, 0); err != nil || first.Sequence != kept {
		t.Errorf("the first stored record is %d, %v; want %d", first.Sequence, err, kept)
	}
}
