package hostcalls

import (
	"crypto/sha256"
	"slices"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxAskers bounds the nodes that are owed one call's answer.
const maxAskers = 8

// record is one call, through all its attempts.
type record struct {
	key, run string
	serial   uint64            // Records are numbered in the order that they were made.
	digest   [sha256.Size]byte // Zero while only a revoke has been seen.
	effect   bool
	startBy  int64 // The latest of any attempt.
	horizon  int64 // The Memory's when this was made: an earlier record may have been evicted.
	attempts []*Attempt
	askers   []asker

	started   *Attempt
	result    *wire.Answer
	confirmed bool
	// hooksPassed is set once the hooks have passed too late for their attempt.
	hooksPassed bool
}

// Attempt is one try at a call. Its address identifies it, and its exported
// fields never change.
type Attempt struct {
	Key    string
	Number int
	// SkipHooks means that the hooks passed too late for the previous attempt.
	// Running them again would never let the call start.
	SkipHooks bool

	record      *record
	history     *history // Nil if none is kept.
	call        int
	startBy     int64
	effect      bool
	recovery    bool
	recoverable bool
	// active means that the caller owes a call of Checked or Finished.
	active    bool
	signalled Cause
	refusal   *wire.Answer
}

// asker is a node's message that awaits an answer.
type asker struct {
	subject string
	attempt int
}

func (a asker) reply(key string, answer wire.Answer) Reply {
	answer.Key, answer.Attempt = key, a.attempt
	return Reply{a.subject, answer}
}

func digestOf(call *wire.Call) (digest [sha256.Size]byte) {
	if call.Mode != wire.ModeRevoke {
		hash := sha256.New()
		hash.Write(append([]byte(call.Name), 0))
		hash.Write(call.Args)
		hash.Sum(digest[:0])
	}
	return digest
}

func (r *record) attempt(number int) *Attempt {
	for _, a := range r.attempts {
		if a.Number == number {
			return a
		}
	}
	return nil
}

// addAsker notes who is to get the next answer. The newest asker may be a node
// that has been fenced, so earlier ones are kept.
func (r *record) addAsker(to asker) {
	if slices.Contains(r.askers, to) {
		return
	}
	if len(r.askers) == maxAskers {
		r.askers = slices.Delete(r.askers, 0, 1)
	}
	r.askers = append(r.askers, to)
}

// active reports whether any attempt is in its checks or running.
func (r *record) active() bool {
	return slices.ContainsFunc(r.attempts, func(a *Attempt) bool { return a.active })
}

// signal tells a record's attempts to stop, and lets none of them start a tool.
func (r *record) signal(cause Cause) (signals []Signal) {
	for _, a := range r.attempts {
		signals = append(signals, a.signal(cause)...)
	}
	return signals
}

func (a *Attempt) signal(cause Cause) []Signal {
	if !a.active || a.signalled != 0 {
		return nil
	}
	a.signalled = cause
	return []Signal{{a, cause}}
}
