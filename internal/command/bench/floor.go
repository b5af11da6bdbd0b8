package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	floorSamples = 300
	// floorTime cuts the sampling short on a slow disk.
	floorTime   = 2 * time.Second
	commitBytes = 300
	// codeBusy is how a replicated stream asks for an append to be sent again.
	codeBusy = 10164
)

// Floor is the least that NATS takes for the two things a run waits on.
type Floor struct {
	// RoundTrip is to the server and back.
	RoundTrip time.Duration
	// Append is one conditional append less the round trip, as for a node that
	// embeds the server.
	Append time.Duration
}

// MeasureFloor appends to a stream of its own, with the journal's replicas, and
// then deletes it. It needs JetStream, which a tenant's account does not have.
func MeasureFloor(ctx context.Context, conn *nats.Conn) (floor Floor, err error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return floor, err
	}
	shard, err := js.StreamNameBySubject(ctx, "fabric_store.0.>")
	if err != nil {
		return floor, err
	}
	journal, err := js.Stream(ctx, shard)
	if err != nil {
		return floor, err
	}
	name := "fabric_bench_" + rand.Text()
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: name, Replicas: journal.CachedInfo().Config.Replicas}); err != nil {
		return floor, err
	}
	defer func() { _ = js.DeleteStream(context.WithoutCancel(ctx), name) }()

	var trips, appends []time.Duration
	var last uint64
	for end := time.Now().Add(floorTime); len(trips) < floorSamples && time.Now().Before(end); {
		began := time.Now()
		stored, err := js.Publish(ctx, name, make([]byte, commitBytes), jetstream.WithExpectLastSequencePerSubject(last))
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == codeBusy {
			continue
		}
		if err != nil {
			return floor, err
		}
		last, appends = stored.Sequence, append(appends, time.Since(began))
		trip, err := conn.RTT()
		if err != nil {
			return floor, err
		}
		trips = append(trips, trip)
	}
	if len(trips) == 0 {
		return floor, context.DeadlineExceeded
	}
	floor.RoundTrip = quantile(trips, 0.5)
	floor.Append = max(quantile(appends, 0.5)-floor.RoundTrip, 0)
	return floor, nil
}

// MS returns the floor of one run: a trip and a commit for the submission, and the
// same for each round. Reading ahead needs only the first commit and the last.
func (f Floor) MS(workload Workload, readAhead bool) float64 {
	trips := 1 + workload.rounds
	commits := trips
	if readAhead {
		commits = min(commits, 2)
	}
	return milliseconds(time.Duration(commits)*f.Append + time.Duration(trips)*f.RoundTrip)
}
