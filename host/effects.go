package host

import (
	"fmt"
	"strings"
	"sync"
)

const (
	maxListedEffects       = 50
	maxListedArgumentChars = 200
)

// effectList holds the effects that this host started during one wait, for a
// result in which no journal accounts for them.
type effectList struct {
	mu      sync.Mutex
	entries []*listedEffect
	more    int
}

type listedEffect struct{ call, verdict string }

// spellCall shortens a call to one line.
func spellCall(name string, args []byte) string {
	return name + "(" + clipped(args, maxListedArgumentChars) + ")"
}

// add lists a call that is starting. Call finished only if its fate is then known.
func (l *effectList) add(call Call) (finished func(failed bool)) {
	entry := &listedEffect{spellCall(call.Name, call.Args), "unfinished (may have run)"}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) < maxListedEffects {
		l.entries = append(l.entries, entry)
	} else {
		l.more++
	}
	return func(failed bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if entry.verdict = "ok"; failed {
			entry.verdict = "failed"
		}
	}
}

// String returns the lines to append to a result, if there are any.
func (l *effectList) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\nEffects that this host started:")
	for _, entry := range l.entries {
		fmt.Fprintf(&text, "\n  %s: %s", entry.call, entry.verdict)
	}
	if l.more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", l.more)
	}
	return text.String()
}
