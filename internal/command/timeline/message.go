package timeline

import "github.com/fabricfleet/fabric/events"

// Message is an event from outside, with its place in the journal.
type Message struct {
	events.Message
	Event int `json:"event"`
	// Inherited marks one that an earlier run of the chain was sent.
	Inherited bool `json:"inherited,omitempty"`
	// ReadBy is the call of fabric.waitFor that got it, or zero.
	ReadBy int `json:"readBy,omitempty"`
}

func (t *Timeline) noteMessage(e Event) {
	if message := e.Detail.Message; message != nil {
		t.Messages = append(t.Messages, Message{Message: *message, Event: e.Number})
	}
	if result := e.Detail.Result; result != nil && result.Message >= 1 && result.Message <= len(t.Messages) {
		t.Messages[result.Message-1].ReadBy = result.Call
	}
}
