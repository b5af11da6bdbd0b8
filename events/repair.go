package events

import "encoding/json"

// Inheritance is what a continuation copies from the runs before it, so that its
// journal replays alone. A run and those that continue it are a chain.
type Inheritance struct {
	// Chain lists the earlier runs, oldest first.
	Chain []string `json:"chain"`
	// Predecessor is the hash of the last one's outcome, since an ID can be used again.
	Predecessor string `json:"predecessor"`
	// Clock is what the program's clock read at its start.
	Clock int64 `json:"clock,omitempty"`
	// Inputs are in the order in which the program got them.
	Inputs []Inherited `json:"inputs,omitempty"`
	// Messages are those that no program of the chain has acted on.
	Messages []Message `json:"messages,omitempty"`
	// SpentMessages has the IDs of the others, so that a repeat of one is not delivered.
	SpentMessages []string `json:"spentMessages,omitempty"`
}

// Inherited is a call or a timer of an earlier run in the chain.
type Inherited struct {
	// Run is where it happened.
	Run  string `json:"run"`
	Call *Call  `json:"call,omitempty"`
	// Key is the call's idempotency key. Result is nil if it never started.
	Key    string  `json:"key,omitempty"`
	Result *Result `json:"result,omitempty"`
	// Ran marks an effect that took place, and so must not again.
	Ran   bool   `json:"ran,omitempty"`
	Timer *Timer `json:"timer,omitempty"`
	// Clock is set if the program went on from this input to an effect that ran. It
	// is then given again as it was, with the clock that it had.
	Clock int64 `json:"clock,omitempty"`
}

// Continue says that the run is its predecessor's one successor. A continuation
// makes no call before it.
type Continue struct{}

// Guarded is an effect of another chain, which the run must not repeat.
type Guarded struct {
	// Run is the latest of that chain.
	Run string `json:"run"`
	// Digest covers the call's name and arguments.
	Digest string `json:"digest"`
	// Uncertain marks one that may have run, and Unfinished one of a run that had not ended.
	Uncertain  bool `json:"uncertain,omitempty"`
	Unfinished bool `json:"unfinished,omitempty"`
}

// Verdict is a person's word on an effect that may have run. Nothing follows an
// outcome, so it is stored beside the journal.
type Verdict struct {
	Call int  `json:"call"`
	Ran  bool `json:"ran"`
	// Value is the JSON of its result, if it ran.
	Value  json.RawMessage `json:"value,omitempty"`
	By     string          `json:"by"`
	Reason string          `json:"reason,omitempty"`
	// At is in Unix milliseconds.
	At int64 `json:"at"`
}
