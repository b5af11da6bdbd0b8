package events

import "encoding/json"

// OutcomeData is the part of an outcome that code reads, as a model reads its text. A
// run in format 1 has none.
type OutcomeData struct {
	// Value is the JSON of what a run that ended ok returned. It is absent if that was
	// undefined, or if ValueOmitted says that it was over 256 KiB or too deep.
	Value        json.RawMessage `json:"value,omitempty"`
	ValueOmitted bool            `json:"valueOmitted,omitempty"`
	// Calls lists the calls of tools and actions, in order. Past 200, effects
	// in doubt are kept first and other effects next, and CallsOmitted counts the rest.
	Calls        []CallSummary `json:"calls,omitempty"`
	CallsOmitted int           `json:"callsOmitted,omitempty"`
}

// CallSummary says what became of a call.
type CallSummary struct {
	Number int        `json:"call"`
	Name   string     `json:"name"`
	Effect bool       `json:"effect,omitempty"`
	Status CallStatus `json:"status"`
	// Inherited marks a call whose result came from an earlier run of the chain.
	Inherited bool `json:"inherited,omitempty"`
	// Args and Result are shortened past about 500 characters, and the journal has
	// them whole. Only an effect that ran has a Result.
	Args   json.RawMessage `json:"args"`
	Result json.RawMessage `json:"result,omitempty"`
}

// CallStatus is how a call stood when its run ended.
type CallStatus string

// The statuses of a call.
const (
	CallOK         CallStatus = "ok" // For an effect: it ran, even if its result was lost.
	CallFailed     CallStatus = "failed"
	CallNotStarted CallStatus = "not-started"
	CallInDoubt    CallStatus = "in-doubt"   // An effect that may have run.
	CallUnfinished CallStatus = "unfinished" // A repeatable call that was cut off.
)
