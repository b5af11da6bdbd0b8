package journal

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// recordOverhead is about what JetStream stores with a message's data, beyond its
// subject and the fence that repeats most of that.
const recordOverhead = 100

// meter counts each tenant's bytes in one stream, since JetStream knows only their sum.
// It reads sizes from the stream itself, so a commit writes nothing for it, and every
// node comes to the same count. It does not see what is removed, so it errs high.
type meter struct {
	stream *stream
	// prefix is what comes before the tenant in a subject.
	prefix string

	bytes map[string]int64
	// through is the last sequence counted, and removed how many messages the stream
	// had lost when the count began.
	through, removed uint64
}

func removedFrom(state jetstream.StreamState) uint64 { return state.LastSeq - state.Msgs }

// update counts what is new. With afresh, it starts again if anything has been removed.
func (m *meter) update(ctx context.Context, afresh bool) error {
	info, err := m.stream.info(ctx)
	if err != nil {
		return err
	}
	state := info.State
	// A stream that has gone back was restored.
	if m.bytes == nil || state.LastSeq < m.through || afresh && removedFrom(state) != m.removed {
		m.bytes, m.through, m.removed = map[string]int64{}, 0, removedFrom(state)
	}
	from := max(m.through+1, state.FirstSeq)
	if from > state.LastSeq {
		return nil
	}
	fresh := span{filter: m.prefix + ">", from: from, to: state.LastSeq, subjectsOnly: true, expected: int(min(state.LastSeq-from+1, maxBurstMessages))}
	for stored, err := range m.stream.scan(ctx, fresh) {
		if err != nil {
			return err
		}
		tenant, _, _ := strings.Cut(strings.TrimPrefix(stored.Subject, m.prefix), ".")
		m.bytes[tenant] += int64(stored.size() + 2*len(stored.Subject) + recordOverhead)
		m.through = stored.Sequence
	}
	m.through = state.LastSeq
	return nil
}
