package journal

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fabricfleet/fabric/events"
)

func TestWhichServersAreTooOld(t *testing.T) {
	for version, old := range map[string]bool{
		"": true, "2.9.10": true, "2.11.6": true, "2.12.15": true, "nonsense": true,
		"2.14.0": false, "2.14.0-fips": false, "2.15.3": false, "2.100.0": false, "3.0.0-dev": false,
	} {
		if err := checkVersion("the server", version); errors.Is(err, ErrOldServer) != old {
			t.Errorf("%q: got %v", version, err)
		}
	}
}

func TestNothingIsSentToAnOldLeader(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Shards: 1})
	w := f.run("r", header(""))
	f.shards[0].leaderVersion.Store(new("2.11.6"))
	wantError(t, f.Health(), ErrOldServer)
	ctx, cancel := context.WithTimeout(f.ctx, 100*time.Millisecond)
	defer cancel()
	last, err := f.TailSequence(f.ctx, w.key)
	check(t, err)
	_, err = f.Append(ctx, w.key, last, events.Commit{Number: 2, Events: []events.Event{wake()}})
	wantError(t, err, context.DeadlineExceeded)
	w.verify()

	_, err = f.Room(f.ctx) // It hears from the real leader.
	check(t, errors.Join(err, f.Health()))
	w.add(wake()).verify()
}
