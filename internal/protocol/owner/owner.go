package owner

import (
	"math"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/hostlink"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/kernel"
)

// Never is a time on the steady clock that does not come.
const Never = time.Duration(math.MaxInt64)

// Time is a reading of a node's two clocks.
type Time struct {
	// Steady never steps, and never runs faster than real time.
	Steady time.Duration
	// WallMS is in Unix milliseconds, and may step either way.
	WallMS int64
}

// Config is what a node's runs have in common. Package cluster explains the times.
type Config struct {
	// Writer names the node's process in commits.
	Writer string
	// A run of one of EarlierEngines goes on under Engine if its replay matches.
	Engine         string
	EarlierEngines []string

	Lease, HostGrace                   time.Duration
	HostWait, ApprovalWait, EngineWait time.Duration
	// MaxFaults is how many faults end a run.
	MaxFaults int
	// Jitter returns a random time from zero to just short of a limit.
	Jitter func(limit time.Duration) time.Duration
}

// Run is one owner's hold on one run. Once its Work has a Departure or a Fault,
// it must be discarded.
type Run struct {
	config *Config
	key    stored.Key
	phase  phase
	start  start

	// ledger includes the events that are waiting to be stored.
	ledger  kernel.Ledger
	writer  writer
	program program
	meter   meter
	timers  []timer
	waits   []wait
	chain   chain

	calls     calls
	approvals approvals
	capping   capping
	hosts     hosts
	ending    ending
	// requests wait for the next commit to be answered.
	requests []Request

	now Time
	// taskBegan is when the task in hand was given out.
	taskBegan time.Duration
	work      Work
}

type phase int

const (
	reading  phase = iota // The journal is being read, or will be shortly.
	pausing               // The journal has been read, and the claim is put off.
	claiming              // The claim is being stored.
	owning
	gone
)

// New returns a Run whose first input must be Open or TakeOver.
func New(config *Config, key stored.Key) *Run { return &Run{config: config, key: key} }

// Step takes one input. If the last Work had a Task, the input must be that
// task's result, or StillComputing where Compute asks for that.
func (r *Run) Step(now Time, input Input) Work {
	r.now, r.work = now, Work{TickAt: Never}
	switch input := input.(type) {
	case Open:
		r.open(input)
	case TakeOver:
		r.takeOver(input)
	case Tick:
		r.advance()
	case CheckOwnership:
		r.checkOwnership()

	// These are only noted, so that all that has arrived goes into one commit.
	case Request:
		r.serve(input)
		r.tickAt(now.Steady)
	case FromHost:
		r.hear(hostlink.Notice(input))
		r.tickAt(now.Steady)
	case PoolAnswered:
		r.takePoolAnswer(input.Host)
		r.tickAt(now.Steady)
	case MemoryReserved:
		r.program.reserved = true
		r.tickAt(now.Steady)

	case JournalRead:
		r.takeJournal(input)
	case Loaded:
		r.takeProgram(input)
	case StillComputing:
		r.append()
	case Computed:
		r.computed(input.Err)
	case Appended:
		r.appended(input)
	case SuccessorStored:
		r.successorStored(input)
	case TallyRead, TallyAppended, RunRead:
		r.tallied(input)
	case TailRead:
		r.takeTail(input)
	}
	if r.work.Task != nil {
		r.taskBegan = now.Steady
	}
	return r.work
}

// advance does whatever is due.
func (r *Run) advance() {
	switch {
	case r.phase != owning:
		r.goOnStarting()
	case !r.becomeSuccessor() && !r.restoreProgram() && !r.compute():
		r.decideNext()
	}
}

// decideNext follows the program's steps: it records what comes next, and has
// that stored.
func (r *Run) decideNext() {
	if r.becomeSuccessor() {
		return
	}
	r.withdraw()
	r.watchHosts()
	if r.ending.stop == nil {
		r.checkEnd()
	}
	// Inherited inputs and waits that are over go first, one at a time, so that races
	// have the winners that they would have had.
	if r.ending.stop == nil && (r.inherit() || r.endWait()) {
		r.tickAt(r.now.Steady)
	} else if r.ending.stop == nil {
		r.recordSteady()
		r.serveDeferred()
		r.expireApprovals()
		r.fireTimers()
		if r.applyCaps() {
			return
		}
		r.dispatch()
		r.considerPark()
	}
	if r.ending.stop != nil {
		r.serveDeferred()
		r.windDown()
	}
	r.flush()
}

// tickAt asks for a Tick no later than a time on the steady clock.
func (r *Run) tickAt(at time.Duration) { r.work.TickAt = min(r.work.TickAt, at) }

// due reports whether a time on the steady clock has come, and else asks for a Tick then.
func (r *Run) due(at time.Duration) bool {
	if r.now.Steady < at {
		r.tickAt(at)
	}
	return r.now.Steady >= at
}

// serve takes a request. Its reply follows the next commit.
func (r *Run) serve(request Request) {
	if request.Cancel != nil && r.ending.cancel == nil {
		r.ending.cancel = &events.Cancel{Reason: request.Cancel.Reason}
	}
	if r.phase < claiming {
		r.start.early = append(r.start.early, request)
		return
	}
	switch {
	case request.Attach != nil:
		r.attach(request.Attach)
	case request.Decide != nil && r.neverAsked(request.Decide) != nil:
		r.approvals.unasked = append(r.approvals.unasked, request)
		return
	case request.Decide != nil && r.grantsWaits():
		r.approvals.deferred = append(r.approvals.deferred, request)
		return
	case request.Decide != nil:
		r.decide(request.Decide)
	case r.bringsMessage(request):
		send := request.Send
		r.record(events.Event{Message: &events.Message{ID: send.EventID, Name: send.Name, Value: send.Value}})
	case request.Send != nil && r.refuseMessage(request.Send) != nil:
		r.reply(request, wire.State{Error: r.refuseMessage(request.Send)})
		return
	}
	r.requests = append(r.requests, request)
}

func (r *Run) reply(request Request, state wire.State) {
	if state.ID = r.key.Run; request.ReplyTo != "" {
		r.work.Replies = append(r.work.Replies, Reply{request.ReplyTo, state})
	}
}

func (r *Run) settings() events.Settings { return r.ledger.Header.Settings }

// Header is nil until the journal has been read.
func (r *Run) Header() *events.Header { return r.ledger.Header }

// Bytes is the size of the large things that the run keeps besides its guest.
func (r *Run) Bytes() int64 { return int64(r.ledger.Bytes()) }
