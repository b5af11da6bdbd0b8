package hostcalls

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// historyMS is how long a history outlives its run. A run that has not been
	// heard of for that long is asked about.
	historyMS = 3_600_000
	// maxHistories bounds the runs that keep one. Those that have ended go first.
	maxHistories  = 1 << 16
	historyTickMS = 60_000
	marksPerWord  = 32
)

// ErrRewound is the Fault of a run whose journal has lost what this host saw it hold.
var ErrRewound = errors.New("the run's journal has gone back: it asks for calls that this host has already served, " +
	"so the host starts no more of its effects; check the fleet's store for lost data")

// mark is what a call's number has been seen to be.
type mark uint64

const (
	unseen mark = iota
	repeatable
	effectAsked
	effectStarted
)

// history is what stays of a run's calls once their records are forgotten: two
// bits for each. It goes by their numbers, because a run that starts over has new keys.
type history struct {
	marks map[int]uint64
	// effects counts those that started, and lastEffect is the highest of their
	// numbers. The journal once held every call up to that one.
	effects, lastEffect int
	rewound             bool
	// askedLate is set by a late copy, a revoke or a recovery of a forgotten effect.
	// A node that was paused sends one, and so does a node whose journal has lost the result.
	askedLate bool
	ended     bool
	expires   int64
}

func (h *history) mark(number int) mark {
	return mark(h.marks[number/marksPerWord] >> (number % marksPerWord * 2) & 3)
}

func (h *history) raise(number int, to mark) {
	if was := h.mark(number); to > was {
		h.marks[number/marksPerWord] += uint64(to-was) << (number % marksPerWord * 2)
	}
}

// historyOf returns the history of a call's run, or nil if none is kept.
func (m *Memory) historyOf(now int64, call *wire.Call) *history {
	if call.Number < 1 || call.Ahead || m.config.MemoryOff || m.config.StartByOff {
		return nil
	}
	h := m.histories[call.Run]
	if h == nil || h.ended && h.expires <= now {
		h = &history{marks: map[int]uint64{}}
		m.histories[call.Run] = h
	}
	if !h.ended {
		h.expires = now + historyMS
	}
	return h
}

// observe takes a call under whose key no effect has started. It reports whether
// the call may be, or may follow from, a repeat of an effect.
func (h *history) observe(call *wire.Call, late bool) (refuse bool, fault error) {
	switch seen := h.mark(call.Number); {
	case seen == effectStarted && call.Effect && (late || call.Mode != wire.ModeRun):
		h.askedLate = true
		return true, nil
	case seen == effectStarted, seen == repeatable && call.Effect && call.Number < h.lastEffect:
		fault = h.rewind()
	case call.Effect:
		h.raise(call.Number, effectAsked)
	default:
		h.raise(call.Number, repeatable)
	}
	return h.rewound && call.Effect, fault
}

// rewind returns the fault, the first time.
func (h *history) rewind() error {
	if h == nil || h.rewound {
		return nil
	}
	h.rewound = true
	return ErrRewound
}

// start is the last check of an effect. Another call may have taken its number
// while it was in its hooks.
func (h *history) start(number int) (allowed bool, fault error) {
	if h.rewound || h.mark(number) == effectStarted {
		return false, h.rewind()
	}
	h.raise(number, effectStarted)
	h.effects, h.lastEffect = h.effects+1, max(h.lastEffect, number)
	return true, nil
}

// Rewound reports whether a run that has ended with this status is known to have
// gone back, and how many effects this host has started under its ID.
func (m *Memory) Rewound(id string, status events.Status) (effects int, rewound bool, fault error) {
	h := m.histories[id]
	if h == nil {
		return 0, false, nil
	}
	if h.askedLate && status == events.StatusInterrupted { // The node that asked was not fenced.
		fault = h.rewind()
	}
	return h.effects, h.rewound, fault
}

func (m *Memory) endHistory(id string) {
	switch h := m.histories[id]; {
	case h == nil || h.ended:
	case h.effects == 0:
		delete(m.histories, id)
	default:
		h.ended, h.expires = true, max(h.expires, m.now+historyMS)
	}
}

// forgetHistories drops those that have expired, and then those that must go.
func (m *Memory) forgetHistories(now int64) {
	if now < m.historiesTickedAt+historyTickMS {
		return
	}
	m.historiesTickedAt = now
	var kept []string
	for id, h := range m.histories { //nolint:gocritic // Both lists are sorted below.
		switch {
		case h.expires > now:
		case h.ended || h.effects == 0:
			delete(m.histories, id)
			continue
		case m.runs[id] == nil:
			h.expires = now + historyMS
			m.silent = append(m.silent, id)
		}
		kept = append(kept, id)
	}
	slices.Sort(m.silent)
	m.silent = slices.Compact(m.silent)
	if len(kept) <= maxHistories {
		return
	}
	// The oldest go first, and every run that has ended counts as older than any that lives.
	age := func(h *history) int64 {
		if h.ended || h.effects == 0 {
			return h.expires - 2*historyMS
		}
		return h.expires
	}
	slices.SortFunc(kept, func(a, b string) int {
		return cmp.Or(cmp.Compare(age(m.histories[a]), age(m.histories[b])), cmp.Compare(a, b))
	})
	for _, id := range kept[:len(kept)-maxHistories] {
		delete(m.histories, id)
	}
}
