// Package journal keeps runs' journals in NATS JetStream.
//
// Every append is conditional on the run's last commit, so a run has one writer
// at a time. Every read ends at the stream's leader, but one that has just been
// deposed still answers, so a read can miss the latest commits. Methods
// retry through elections and lost connections until their context ends: give
// them one that does. A Store is safe for concurrent use, and lasts as long as
// its connection.
//
// docs/journal.md describes the stored format.
package journal

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fabricfleet/fabric/internal/protocol/stored"
)

// The errors that callers act on. Test for them with errors.Is.
var (
	ErrNoStore  = errors.New("this NATS account holds no Fabric journals")
	ErrNotFound = stored.ErrNotFound
	ErrFenced   = stored.ErrFenced
	ErrPurged   = stored.ErrPurged
	ErrFull     = stored.ErrFull
	ErrLost     = errors.New("the journal store has lost a stream")
	// ErrNotClustered refuses more replicas than one.
	ErrNotClustered = errors.New("JetStream is on a single server")
)

type (
	// Key names a run. Like the next two, it is declared where there is no I/O.
	Key = stored.Key
	// Position describes a commit that has been stored.
	Position = stored.Position
	// Record is a stored commit.
	Record = stored.Record
)

// Store holds the journals and catalogs of every tenant.
type Store struct {
	client   *client
	shards   []*shard
	catalogs *stream
	// singleServer is set if JetStream is no cluster.
	singleServer bool
	account      bound
	// partBytes is the most that one message carries.
	partBytes int
	now       func() time.Time

	delaying sync.Mutex
	delays   map[Lease]time.Duration
}

// shard is the stream that holds some of the runs.
type shard struct {
	*stream
	// prefix starts each of its subjects, and ends with a dot.
	prefix string
	room   bound
	// erasedTo is the last tombstone behind which Sweep has seen nothing left.
	erasedTo  atomic.Uint64
	oldDoubts atomic.Pointer[oldDoubts]
}

// maxParallelRequests bounds the requests that one call has in flight.
const maxParallelRequests = 8

// inParallel calls do with each index below count, and returns the first error.
func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(maxParallelRequests)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
