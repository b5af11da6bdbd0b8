package hostcalls

import "github.com/fabricfleet/fabric/internal/protocol/wire"

// Work is what the caller owes after one input, in field order.
type Work struct {
	// Signals tell checks and tools that are under way to stop.
	Signals []Signal
	// Check is an attempt to take through the checks, and then to Checked.
	Check *Attempt
	// Start is an attempt to run, and then to give to Finished. It already counts as started.
	Start *Attempt
	// Replies go to nodes. One that is lost does no harm, since the node asks again.
	Replies []Reply
	// Queries are runs whose status the fleet is to be asked for. Its replies go to Heard.
	Queries []Query
	// Fault is for the host's error callback.
	Fault error
	// Dropped means that there was no room even for a firm answer. The next Pong
	// should make the node ask again.
	Dropped bool
}

// Reply is an answer, and the subject that it goes to.
type Reply struct {
	Subject string
	Answer  wire.Answer
}

// Signal tells one attempt to stop. No attempt is signalled twice.
type Signal struct {
	Attempt *Attempt
	Cause   Cause
}

// Cause says why an attempt is to stop.
type Cause int

// The causes of a Signal.
const (
	Revoked Cause = iota + 1
	RunEnded
	Closing
)

// Verdict is the result of an attempt's checks. The zero value lets a tool start.
type Verdict struct {
	// Refusal is the error that the program gets instead of a call.
	Refusal *string
	// NeedsApproval holds the call for a person, who is shown the Reason.
	NeedsApproval bool
	Reason        string
	// Recoverable means that the tool has a recovery function.
	Recoverable bool
}

// Ending says how a tool or a recovery function ended.
type Ending int

// The endings of an attempt that started.
const (
	// Answered is a result or a deliberate refusal.
	Answered Ending = iota
	// Failed is an error, which may be only the tool's way of obeying a signal.
	Failed
	// Interrupted means that the tool cannot tell whether it took effect.
	Interrupted
	// Crashed is a fault in the host, such as a panic.
	Crashed
)

// HostCallFailed is all that a program is told of a fault in its host.
const HostCallFailed = "Fabric host call failed"

// Failure is the answer that rejects the program's promise with a message.
func Failure(message string) wire.Answer {
	return wire.Answer{Fate: wire.FateDone, Error: &message}
}

// Size returns the bytes that an answer holds.
func Size(answer *wire.Answer) int {
	size := len(answer.Value) + len(answer.Rest)
	if answer.Error != nil {
		size += len(*answer.Error)
	}
	for _, image := range answer.Images {
		size += len(image.Data)
	}
	return size
}
