package host

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// maxRememberedCalls and maxRememberedBytes bound the memory of calls. Past
	// them, the oldest results are given up and their fate becomes unknown.
	maxRememberedCalls = 1 << 20
	maxRememberedBytes = 1 << 30
	// maxConfirmedBytes is the largest result kept once the journal holds it.
	// Only a fenced node could still ask for it.
	maxConfirmedBytes = 64 << 10

	// A run with calls in memory is asked about after it has been quiet this
	// long, and then at doubling intervals.
	firstQuietMS = 10_000
	lastQuietMS  = 600_000
	maxQuietRuns = 256 // In one round.
)

// runCalls is the part of the memory that belongs to one run.
type runCalls struct {
	records        map[*record]struct{}
	askAt, quietMS int64
}

func (r *runCalls) heard(now int64) { r.askAt, r.quietMS = now+firstQuietMS, firstQuietMS }

func (m *memory) remember(call *wire.Call) *record {
	r := &record{key: call.Key, run: call.Run, startBy: m.horizon, horizon: m.horizon}
	if m.runs[r.run] == nil {
		m.runs[r.run] = &runCalls{records: map[*record]struct{}{}}
	}
	m.calls[r.key] = r
	m.runs[r.run].records[r] = struct{}{}
	return r
}

func (m *memory) holds(r *record) bool { return m.calls[r.key] == r }

func (m *memory) keepResult(r *record) {
	if !m.holds(r) {
		return
	}
	m.bytes += answerBytes(r.result)
	if !r.confirmed {
		m.owed++
	}
}

func (m *memory) dropResult(r *record) {
	m.bytes -= answerBytes(r.result)
	r.result = &wire.Answer{Fate: wire.FateUnknown}
}

func answerBytes(answer *wire.Answer) int {
	size := len(answer.Value)
	if answer.Error != nil {
		size += len(*answer.Error)
	}
	for _, image := range answer.Images {
		size += len(image.Data)
	}
	return size
}

func (m *memory) forget(r *record) {
	if !m.holds(r) {
		return
	}
	if r.result != nil {
		m.bytes -= answerBytes(r.result)
		if !r.confirmed {
			m.owed--
		}
	}
	delete(m.calls, r.key)
	run := m.runs[r.run]
	if delete(run.records, r); len(run.records) == 0 {
		delete(m.runs, r.run)
	}
}

func (m *memory) forgetIfRepeatable(r *record) {
	if !r.effect && !r.busy() {
		m.forget(r)
	}
}

// confirm notes that the journal holds these calls' results.
func (m *memory) confirm(keys []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		if r := m.calls[key]; r != nil {
			m.release(r)
		}
	}
}

// release lets a record go once its start-by has passed.
func (m *memory) release(r *record) {
	if r.result != nil && !r.confirmed {
		m.owed--
	}
	r.confirmed = true
	if r.result != nil && answerBytes(r.result) > maxConfirmedBytes {
		m.dropResult(r)
	}
}

// stop signals a record's goroutines, and lets none of them start a tool.
func (r *record) stop(cause error) {
	for _, a := range r.attempts {
		if a.cancel != nil {
			a.cancel(cause)
		}
	}
	if r.started != nil && r.started.cancel != nil {
		r.started.cancel(cause)
	}
}

// recordsOf returns what is remembered of a run now. A later run with the same
// ID is not among them.
func (m *memory) recordsOf(id string) []*record {
	m.mu.Lock()
	defer m.mu.Unlock()
	if run := m.runs[id]; run != nil {
		return slices.Collect(maps.Keys(run.records))
	}
	return nil
}

// stop signals the calls of a run that nobody waits for. Their results are kept.
func (m *memory) stop(records []*record) {
	m.each(records, func(r *record) { r.stop(errRunEnded) })
}

// end is stop for a run whose outcome is stored, which confirms every call.
func (m *memory) end(records []*record) {
	m.each(records, func(r *record) {
		r.stop(errRunEnded)
		m.release(r)
	})
}

// disown is stop for a run that the fleet does not know. Its calls are
// forgotten in the way that claims nothing of them.
func (m *memory) disown(records []*record) {
	m.each(records, func(r *record) {
		if r.stop(errRunEnded); !r.busy() && r.startBy <= m.clock() {
			m.evict(r)
		}
	})
}

func (m *memory) each(records []*record, do func(*record)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range records {
		if m.holds(r) {
			do(r)
		}
	}
}

func (m *memory) evict(r *record) {
	m.horizon = max(m.horizon, r.startBy)
	m.forget(r)
}

// sweep forgets what may be forgotten, and then what must be.
func (m *memory) sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock()
	for _, r := range m.calls {
		if r.startBy <= now && !r.busy() && (r.result == nil || r.confirmed) {
			m.forget(r)
		}
	}
	if len(m.calls) == 0 { // A map never gives back the room that a burst took.
		m.calls, m.runs = map[string]*record{}, map[string]*runCalls{}
	}

	roomyCalls := m.maxCalls - m.maxCalls/4
	if len(m.calls) <= roomyCalls && m.bytes <= m.maxBytes {
		return
	}
	byAge := func(a, b *record) int { return cmp.Compare(a.startBy, b.startBy) }
	for _, r := range slices.SortedFunc(maps.Values(m.calls), byAge) {
		switch {
		case r.result == nil || r.busy():
		case len(m.calls) > roomyCalls && r.startBy <= now:
			m.evict(r)
		case m.bytes > m.maxBytes:
			m.dropResult(r)
		}
	}
}

// quietRuns returns runs that may have ended without this instance hearing of it.
func (m *memory) quietRuns() (ids []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock()
	for id, run := range m.runs {
		if run.askAt <= now && len(ids) < maxQuietRuns {
			run.quietMS = min(2*run.quietMS, lastQuietMS)
			run.askAt = now + run.quietMS
			ids = append(ids, id)
		}
	}
	return ids
}

// close lets nothing more start.
func (m *memory) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closing = true
}

// stopAll signals every call, or only the repeatable ones.
func (m *memory) stopAll(effectsToo bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.calls {
		if effectsToo || !r.effect {
			r.stop(ErrClosed)
		}
	}
}

func (m *memory) stats() (stats Stats, owed int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Stats{RunningCalls: m.working, RememberedCalls: len(m.calls), RememberedBytes: m.bytes}, m.owed
}
