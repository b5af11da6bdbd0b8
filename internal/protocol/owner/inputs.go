package owner

import (
	"errors"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
	"github.com/fabricfleet/fabric/section"
)

// Input is something that happens to a run: a Request, or one of the types below.
type Input interface{ input() }

type (
	// Open starts a new run. Fault is set if it replaces a Run that faulted before
	// it had stored the header.
	Open struct {
		Header *events.Header
		Host   wire.Host
		Fault  error
	}
	// TakeOver starts on a run that has a journal, for the sake of a request.
	TakeOver struct {
		Request Request
		Cause   events.ResumeCause
		// Faults counts the Runs that this one replaces on this node, and LastFault
		// says what ended the last of them.
		Faults    int
		LastFault string
	}
	// Tick says that time has passed.
	Tick struct{}
	// CheckOwnership has an idle run find out whether it has been taken over. It
	// would otherwise keep renewing a lease that it has lost.
	CheckOwnership struct{}
	// FromHost is news from the link to a host instance.
	FromHost hostlink.Notice
	// PoolAnswered has the instance that answered for the run's pool, if any did.
	PoolAnswered struct{ Host *wire.Host }
	// MemoryReserved answers Work.ReserveBytes.
	MemoryReserved struct{}
)

// The results of tasks.
type (
	// JournalRead is the result of ReadJournal.
	JournalRead struct {
		History *stored.History
		Err     error
	}
	// Loaded is the result of Load.
	Loaded struct {
		Program *kernel.Run
		Catalog *section.Catalog
		Err     error
	}
	// StillComputing interrupts a Compute. Its Work is done before the guest goes on.
	StillComputing struct{}
	// Computed is the result of Compute.
	Computed struct{ Err error }
	// Appended is the result of Append.
	Appended struct {
		Position stored.Position
		Err      error
	}
	// SuccessorStored is the result of BecomeSuccessor. Rival is the run that came first, if one did.
	SuccessorStored struct {
		Rival string
		Err   error
	}
	// TallyRead is the result of ReadTally.
	TallyRead struct {
		Records []caps.Record
		Err     error
	}
	// TallyAppended is the result of AppendTally.
	TallyAppended struct {
		Sequence uint64
		Err      error
	}
	// RunRead is the result of ReadRun.
	RunRead struct {
		Run *repair.Run
		Err error
	}
	// TailRead is the result of ReadTail.
	TailRead struct {
		Sequence uint64
		Err      error
	}
)

func (Request) input()         {}
func (Open) input()            {}
func (TakeOver) input()        {}
func (Tick) input()            {}
func (CheckOwnership) input()  {}
func (FromHost) input()        {}
func (PoolAnswered) input()    {}
func (MemoryReserved) input()  {}
func (JournalRead) input()     {}
func (Loaded) input()          {}
func (StillComputing) input()  {}
func (Computed) input()        {}
func (Appended) input()        {}
func (SuccessorStored) input() {}
func (TallyRead) input()       {}
func (TallyAppended) input()   {}
func (RunRead) input()         {}
func (TailRead) input()        {}

// The errors with which a caller ends a task, besides those of package stored.
var (
	// ErrStopping says that the node drains.
	ErrStopping = errors.New("the node is stopping")
	// ErrOutage marks a failure of the store that is not the run's doing.
	ErrOutage = errors.New("the journal store does not answer")
	// ErrDeadline says that Compute has reached its CutAt.
	ErrDeadline = errors.New("the program ran out of time")
)

// CancelledError stops Compute, since a run that computes reads no requests.
type CancelledError struct{ Reason string }

func (CancelledError) Error() string { return "the run was cancelled" }

// NoMemoryError stops Compute if the node has no room for a run of that size.
type NoMemoryError struct{ Bytes int64 }

func (NoMemoryError) Error() string { return "the node is short of memory" }
