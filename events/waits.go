package events

import "encoding/json"

// The names of the calls that a node answers itself. Their Until is set.
const (
	// ActionSleep has the arguments {"ms"}.
	ActionSleep = "fabric.sleep"
	// ActionWaitFor has the arguments {"name", "timeoutMs"}, of which the second is optional.
	ActionWaitFor = "fabric.waitFor"
)

// MaxMessageBytes bounds the Value of a Message.
const MaxMessageBytes = 64 << 10

// Message is something from outside for fabric.waitFor. The manual and the command
// line call it an event, as its sender does.
type Message struct {
	// ID, if set, keeps a repeat from being delivered.
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// Withdraw says that the program returned while a call awaited a decision. The
// call never starts.
type Withdraw struct {
	Call int `json:"call"`
}

// MessageName returns the name that a call of ActionWaitFor waits for, or else "".
func (c Call) MessageName() string {
	var args struct{ Name string }
	if c.Name != ActionWaitFor || json.Unmarshal(c.Args, &args) != nil {
		return ""
	}
	return args.Name
}
