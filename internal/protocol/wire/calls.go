package wire

import (
	"encoding/json"

	"github.com/fabricfleet/fabric/events"
)

// Call asks an instance about one call. Starting it, asking again and
// reattaching after a takeover are all this message, unchanged but for its
// reply subject. The instance sends an Answer to that subject.
type Call struct {
	// Key is the call's idempotency key. An instance remembers the call by it,
	// with a digest of Name and Args.
	Key string `json:"key"`
	// IdempotencyKey, if set, is what the tool gets in place of Key: the key of an
	// earlier run's call, which this one tries again.
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	Run            string `json:"run"`
	events.Call
	Attempt int `json:"attempt"`
	// StartBy is set for effects: the instance's Clock after which it may not start.
	StartBy int64 `json:"startBy,omitempty"`
	Mode    Mode  `json:"mode,omitempty"`
	// Ahead marks a read that may follow from results that are not stored. After a
	// takeover, its number may be another call's.
	Ahead bool `json:"ahead,omitempty"`
	// Approved is the decision that allowed this call, if it needed one.
	Approved     *events.Decision  `json:"approved,omitempty"`
	Conversation string            `json:"conversation,omitempty"`
	Scope        map[string]string `json:"scope,omitempty"`
	// Pool is the run's pool. Its instances serve the run without having attached.
	Pool  string            `json:"pool,omitempty"`
	Trace map[string]string `json:"trace,omitempty"`
}

// Mode is what a Call asks for.
type Mode string

// The modes of a Call.
const (
	// ModeRun starts the call unless the instance knows it already.
	ModeRun Mode = ""
	// ModeRevoke forbids the attempt to start, and signals it to stop if it has.
	// It is answered at once. Args is null.
	ModeRevoke Mode = "revoke"
	// ModeRecover asks about an effect that went to an instance that is gone. It
	// is an attempt of its own, which starts the tool's recovery function.
	ModeRecover Mode = "recover"
)

// Answer is what an instance knows of a call.
type Answer struct {
	Key     string `json:"key"`
	Attempt int    `json:"attempt"`
	Fate    Fate   `json:"fate"`
	// With FateDone, either Error or Value is set. No value means null.
	Value  json.RawMessage `json:"value,omitempty"`
	Images []events.Image  `json:"images,omitempty"`
	Error  *string         `json:"error,omitempty"`
	// Rest is JSON that the tool gave beside Value.
	Rest json.RawMessage `json:"rest,omitempty"`
	// Unstarted means that Error is a refusal by the grants, the schema or a hook:
	// the tool was never called.
	Unstarted bool `json:"unstarted,omitempty"`
	// Reason tells the approver why, with FateNeedsApproval.
	Reason string `json:"reason,omitempty"`
}

// Fate is the substance of an Answer. FateNotStarted, FateNeedsApproval and
// FateUnserved are firm: that attempt has not started and never will.
type Fate string

// The fates of a call.
const (
	FateDone          Fate = "done"
	FateRunning       Fate = "running"     // Sent only for a repeat or a revoke. Another answer follows.
	FateNotStarted    Fate = "not-started" // Too late, or revoked.
	FateNeedsApproval Fate = "needs-approval"
	FateUnserved      Fate = "unserved" // The instance does not serve this run, or no longer.
	FateUnknown       Fate = "unknown"  // It may have run.
)

// Ping asks an instance for a Pong.
type Ping struct {
	// Confirm lists the keys of calls whose results the journal now holds.
	Confirm []string `json:"confirm,omitempty"`
}

// Pong shows that an instance is alive.
type Pong struct {
	Host
	// Reconnects counts the instance's reconnections to NATS. When it changes,
	// messages may have been lost, and the node sends its calls again.
	Reconnects uint64 `json:"reconnects,omitempty"`
}
