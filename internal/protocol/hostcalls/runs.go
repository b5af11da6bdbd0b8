package hostcalls

import (
	"cmp"
	"slices"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

const (
	// A run with calls in memory is asked about after it has been quiet this
	// long, and then at doubling intervals.
	firstQuietMS = 10_000
	lastQuietMS  = 600_000
	maxQueries   = 256 // In one round.
)

// run is the part of the memory that belongs to one run.
type run struct {
	records        map[string]*record
	askAt, quietMS int64
}

func (r *run) heard(now int64) { r.askAt, r.quietMS = now+firstQuietMS, firstQuietMS }

// Query asks whether a run has ended without this host hearing of it.
type Query struct {
	Run string
	// serial keeps the reply from the calls of a later run with the same ID.
	serial uint64
}

// QuietRuns asks about runs whose confirmations may have been lost with a node.
// Call it about once a second, unless earlier queries are still being made.
func (m *Memory) QuietRuns(now int64) Work {
	var due []Query
	for id, run := range m.runs { //nolint:gocritic // The list is sorted below.
		if run.askAt <= now {
			due = append(due, Query{id, m.serial})
		}
	}
	slices.SortFunc(due, func(a, b Query) int {
		return cmp.Or(cmp.Compare(m.runs[a.Run].askAt, m.runs[b.Run].askAt), cmp.Compare(a.Run, b.Run))
	})
	due = due[:min(len(due), maxQueries)]
	for _, query := range due {
		run := m.runs[query.Run]
		run.quietMS = min(2*run.quietMS, lastQuietMS)
		run.askAt = now + run.quietMS
	}
	for len(due) < maxQueries && len(m.silent) > 0 {
		due, m.silent = append(due, Query{m.silent[0], m.serial}), m.silent[1:]
	}
	return Work{Queries: due}
}

// Heard takes the fleet's reply to a query. None is owed if the fleet was silent.
func (m *Memory) Heard(now int64, query Query, state wire.State) Work {
	records := m.recordsOf(query)
	switch {
	case state.Status.Ended(), state.Error != nil && state.Error.Code == wire.CodePurged:
		m.endHistory(query.Run)
		return m.end(records)
	case state.Error != nil && state.Error.Code == wire.CodeNotFound:
		// Nothing was confirmed, so the calls are forgotten in the way that claims nothing of them.
		m.endHistory(query.Run)
		work := signalEnd(records)
		for _, r := range records {
			if !r.active() && r.startBy <= now {
				m.evict(r)
			}
		}
		return work
	}
	return Work{}
}

// EndRun takes the news that a run's outcome is stored, which confirms all its calls.
func (m *Memory) EndRun(id string) Work {
	m.endHistory(id)
	return m.end(m.recordsOf(Query{id, m.serial}))
}

// LeaveRun signals the calls of a run that nobody here waits for. Their results
// are kept, since the journal may still ask for them.
func (m *Memory) LeaveRun(id string) Work { return signalEnd(m.recordsOf(Query{id, m.serial})) }

func (m *Memory) recordsOf(query Query) []*record {
	if run := m.runs[query.Run]; run != nil {
		return inOrder(run.records, func(r *record) bool { return r.serial <= query.serial })
	}
	return nil
}

func (m *Memory) end(records []*record) Work {
	for _, r := range records {
		m.confirm(r)
	}
	return signalEnd(records)
}

func signalEnd(records []*record) (work Work) {
	for _, r := range records {
		work.Signals = append(work.Signals, r.signal(RunEnded)...)
	}
	return work
}
