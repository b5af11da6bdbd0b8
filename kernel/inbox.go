package kernel

import (
	"slices"

	"github.com/fabricfleet/fabric/events"
)

// inbox is the messages that a run has been sent, or has inherited.
type inbox struct {
	count  int
	ids    map[string]bool
	unread []UnreadMessage
}

// UnreadMessage is a message that no call of fabric.waitFor has taken yet.
type UnreadMessage struct {
	events.Message
	// Number counts the run's messages from 1, and At is when it was stored.
	Number int
	At     int64
}

func (l *Ledger) recordMessage(message events.Message, at int64) {
	box := &l.inbox
	box.count++
	box.unread = append(box.unread, UnreadMessage{message, box.count, at})
	l.bytes += len(message.Value)
	l.recordMessageID(message.ID)
}

func (l *Ledger) recordMessageID(id string) {
	if l.inbox.ids == nil {
		l.inbox.ids = map[string]bool{}
	}
	l.inbox.ids[id] = true
}

func (l *Ledger) readMessage(number int) (problem string) {
	at := slices.IndexFunc(l.inbox.unread, func(unread UnreadMessage) bool { return unread.Number == number })
	if at < 0 {
		return "it delivers a message that is not waiting"
	}
	l.bytes -= len(l.inbox.unread[at].Value)
	l.inbox.unread = slices.Delete(l.inbox.unread, at, at+1)
	return ""
}

// Messages returns how many messages the run has had, and those that are unread,
// oldest first. The caller must not modify them.
func (l *Ledger) Messages() (count int, unread []UnreadMessage) { return l.inbox.count, l.inbox.unread }

// HasMessage reports whether the run has had a message with that ID.
func (l *Ledger) HasMessage(id string) bool { return id != "" && l.inbox.ids[id] }
