package hostcalls

import (
	"cmp"
	"slices"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// maxConfirmedBytes is the largest result kept once the journal holds it. Only a
// fenced node could still ask for it.
const maxConfirmedBytes = 64 << 10

func (m *Memory) remember(call *wire.Call) *record {
	m.serial++
	r := &record{key: call.Key, run: call.Run, serial: m.serial, startBy: m.horizon, horizon: m.horizon}
	if m.runs[r.run] == nil {
		m.runs[r.run] = &run{records: map[string]*record{}}
	}
	m.calls[r.key], m.runs[r.run].records[r.key] = r, r
	return r
}

func (m *Memory) holds(r *record) bool { return m.calls[r.key] == r }

func (m *Memory) countResult(r *record) {
	if !m.holds(r) {
		return
	}
	m.bytes += Size(r.result)
	if !r.confirmed {
		m.unconfirmed++
	}
}

func (m *Memory) dropResult(r *record) {
	m.bytes -= Size(r.result)
	r.result = &wire.Answer{Fate: wire.FateUnknown}
}

func (m *Memory) forget(r *record) {
	if !m.holds(r) {
		return
	}
	if r.result != nil {
		m.bytes -= Size(r.result)
		if !r.confirmed {
			m.unconfirmed--
		}
	}
	delete(m.calls, r.key)
	run := m.runs[r.run]
	if delete(run.records, r.key); len(run.records) == 0 {
		delete(m.runs, r.run)
	}
}

func (m *Memory) forgetIfRepeatable(r *record) {
	if !r.effect && !r.active() {
		m.forget(r)
	}
}

// evict forgets a call whose result the journal may not hold.
func (m *Memory) evict(r *record) {
	m.horizon = max(m.horizon, r.startBy)
	m.forget(r)
}

// Confirm takes the keys of calls whose results the journal now holds.
func (m *Memory) Confirm(keys []string) {
	for _, key := range keys {
		if r := m.calls[key]; r != nil {
			m.confirm(r)
		}
	}
}

// confirm lets a record go once its start-by has passed.
func (m *Memory) confirm(r *record) {
	if r.result != nil && !r.confirmed {
		m.unconfirmed--
	}
	r.confirmed = true
	if r.result != nil && Size(r.result) > maxConfirmedBytes {
		m.dropResult(r)
	}
}

// Tick forgets what may be forgotten, and then what must be.
func (m *Memory) Tick(now int64) {
	m.now = now
	m.forgetHistories(now)
	for _, r := range m.calls { //nolint:gocritic // The order does not matter.
		if r.startBy <= now && !r.active() && (r.result == nil || r.confirmed) {
			m.forget(r)
		}
	}
	if len(m.calls) == 0 { // A map never gives back the room that a burst took.
		m.calls = map[string]*record{}
	}
	if len(m.runs) == 0 {
		m.runs = map[string]*run{}
	}

	roomyCalls := m.config.MaxCalls - m.config.MaxCalls/4
	if len(m.calls) <= roomyCalls && m.bytes <= m.config.MaxBytes {
		return
	}
	finished := inOrder(m.calls, func(r *record) bool { return r.result != nil && !r.active() })
	slices.SortStableFunc(finished, func(a, b *record) int { return cmp.Compare(a.startBy, b.startBy) })
	for _, r := range finished {
		switch {
		case len(m.calls) > roomyCalls && r.startBy <= now:
			m.evict(r)
		case m.bytes > m.config.MaxBytes:
			m.dropResult(r)
		}
	}
}
