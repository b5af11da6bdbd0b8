// Package stored is what the state machines know of the journal store: how a run
// is named, how a request to the store fails, and what a read returns. It does
// no I/O.
package stored

import (
	"errors"
	"time"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// The errors that callers act on. Test for them with errors.Is.
var (
	ErrNotFound = errors.New("not found in the journal store")
	ErrFenced   = errors.New("another writer has appended to the run")
	ErrPurged   = errors.New("the run was purged")
	ErrFull     = errors.New("the journal store is full")
)

// RereadPause is how long a node waits to read again, before it believes that
// something stored is missing: a stream's deposed leader still answers reads.
const RereadPause = 250 * time.Millisecond

// Key names a run.
type Key struct {
	Tenant, Run string
}

// Check keeps text that would change a subject's meaning out of one.
func (k Key) Check() error {
	if err := wire.CheckName("tenant", k.Tenant); err != nil {
		return err
	}
	return wire.CheckID("run ID", k.Run)
}

// Position describes a commit that has been stored.
type Position struct {
	// Sequence is what the next append must name.
	Sequence uint64
	// Hash and Bytes describe the encoded commit.
	Hash  string
	Bytes int
}

// Record is a stored commit.
type Record struct {
	// Sequence rises within a run, with gaps.
	Sequence uint64
	// Data is the commit exactly as it was encoded.
	Data []byte
}
