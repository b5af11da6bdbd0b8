// Package faults switches safeguards off, so that a test can show that it
// notices their absence. It does nothing unless built with the tag "faults".
package faults

// The safeguards that can be switched off.
const (
	// HostMemory is a host's memory of the effects that it has started.
	HostMemory = "host-memory"
	// Fencing is the condition on every append to a journal.
	Fencing = "fencing"
)
