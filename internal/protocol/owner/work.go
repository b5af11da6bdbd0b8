package owner

import (
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// Work is what the caller owes the run, in field order. A message that gets lost
// does no harm, since whoever waits for it asks again.
type Work struct {
	// ToHosts goes to the links, which must get it in this order.
	ToHosts []ToHost
	// Opened tells the submitter what became of Open.
	Opened   *Opened
	Announce *wire.State
	Replies  []Reply
	// AskPool has the named pool asked for an instance, without waiting for it.
	AskPool string

	// StopComputing is the error with which to stop a guest that StillComputing interrupted.
	StopComputing error
	// Unload has the program closed, and its memory counted as free.
	Unload *kernel.Run
	// ReserveBytes has the run wait in line for that much memory.
	ReserveBytes int64

	// Departure gives the run up, and Fault has it started afresh with TakeOver.
	// After either, the requests in Reroute need another owner.
	Departure *Departure
	Fault     error
	Reroute   []Request

	// Task is done last, and its result is the next input.
	Task Task
	// TickAt is the latest time for a Tick, unless an earlier Work asked for a
	// sooner one. It goes behind the inputs that have already arrived.
	TickAt time.Duration
}

// ToHost is a message for the link to an instance.
type ToHost struct {
	Instance string
	Message  hostlink.Message
}

// Opened has the state of a new run, or else the error of its first append. That
// is stored.ErrFenced if the run exists.
type Opened struct {
	State wire.State
	Err   error
}

// Reply answers a request.
type Reply struct {
	To    string
	State wire.State
}

// Departure says what to do with the queue messages of a run that has left.
type Departure struct {
	Why Why
	// Sequence is that of the stored outcome or park, with AtRest.
	Sequence uint64
	// Err is the cause, with Outage.
	Err error
}

// Why is the reason for a departure.
type Why int

// The reasons for a departure.
const (
	AtRest   Why = iota // The run has ended or is parked.
	HandOver            // Another node should take it now.
	Outage              // It should be tried again after a while.
	Lost                // Another node owns it, and renews the messages from here on.
)

// Task is work whose result the run waits for.
type Task interface{ task() }

type (
	// ReadJournal reads the whole journal. If Keep is set, it keeps the commits as
	// far as the node has memory for them. With OnlyTail it decodes only the last.
	ReadJournal struct{ Keep, OnlyTail bool }
	// Load finds the header's catalog, and prepares the program with kernel.Load.
	// If the catalog is not whole, its error is stored.ErrNotFound.
	Load struct{ Header *events.Header }
	// Append stores a commit if the journal's last one has the sequence After. If
	// it fails, the commit may yet be stored.
	Append struct {
		After  uint64
		Commit events.Commit
	}
	// BecomeSuccessor stores beside the predecessor's journal that this run continues it,
	// unless another is stored there already.
	BecomeSuccessor struct{ Header *events.Header }
	// ReadTally reads the records of the tenant's tally that follow the sequence After.
	ReadTally struct {
		Name  string
		After uint64
	}
	// AppendTally stores a record if the tally's last one has the sequence After.
	AppendTally struct {
		Name   string
		After  uint64
		Record caps.Record
	}
	// ReadRun reads the ledger and the verdicts of one of the tenant's runs.
	ReadRun struct{ Run string }
	// ReadTail reads the sequence of the journal's last commit.
	ReadTail struct{}
	// Compute has Do called. The caller stops the guest at CutAt, and gives the run
	// StillComputing, once, if Do has not returned by StoreAt.
	Compute struct {
		CutAt, StoreAt time.Duration
		program        *kernel.Run
		replay         []events.Commit
	}
)

func (ReadJournal) task()     {}
func (Load) task()            {}
func (Append) task()          {}
func (BecomeSuccessor) task() {}
func (ReadTally) task()       {}
func (AppendTally) task()     {}
func (ReadRun) task()         {}
func (ReadTail) task()        {}
func (Compute) task()         {}

// Do replays the journal, or else gives the program each input that waits for it.
func (c Compute) Do() error {
	for _, commit := range c.replay {
		if err := c.program.Apply(commit); err != nil {
			return err
		}
	}
	for c.replay == nil && c.program.Ready() {
		if err := c.program.Step(); err != nil {
			return err
		}
	}
	return nil
}
