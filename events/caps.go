package events

import "encoding/json"

// Cap bounds the use of one tool or action. It has exactly one of Calls, Sum and Each.
type Cap struct {
	Tool string `json:"tool"`
	// Calls is how many calls a conversation may make.
	Calls *int `json:"calls,omitempty"`
	// Sum and Each are JSON pointers to a number in the arguments. Max bounds its sum
	// over the conversation, or its value in each call.
	Sum  string      `json:"sum,omitempty"`
	Each string      `json:"each,omitempty"`
	Max  json.Number `json:"max,omitempty"`
	// WithinMS, if set, counts only the calls that far back.
	WithinMS int64 `json:"withinMs,omitempty"`
	// Over is OverApprove, or else empty to reject the call that would pass the cap.
	Over string `json:"over,omitempty"`
}

// OverApprove has a call that would pass its cap wait for a person.
const OverApprove = "approve"
