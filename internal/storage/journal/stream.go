package journal

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stream is one JetStream stream. Only its leader answers these methods.
type stream struct {
	client *client
	name   string
	// leaderVersion is that of the server that last described the stream.
	leaderVersion atomic.Pointer[string]
	// failure is nil once a message has been stored since.
	failure atomic.Pointer[failure]
}

// message is a stored message.
type message struct {
	Subject  string    `json:"subject"`
	Sequence uint64    `json:"seq"`
	Data     []byte    `json:"data"`
	Time     time.Time `json:"time"`
	// omitted is the size of the data that a scan left out.
	omitted int
}

func (m message) size() int { return len(m.Data) + m.omitted }

// endOfStream is later than any sequence.
const endOfStream = math.MaxInt64

// publish stores a message and returns its sequence. If fence is not empty, the
// last message that matches it must have the sequence after.
func (st *stream) publish(ctx context.Context, subject string, data []byte, fence string, after uint64) (uint64, error) {
	r := request{subject: subject, data: data, try: quickTry, stores: st}
	if fence != "" {
		r.header = nats.Header{
			jetstream.ExpectedLastSubjSeqHeader:     {strconv.FormatUint(after, 10)},
			jetstream.ExpectedLastSubjSeqSubjHeader: {fence},
		}
	}
	var ack struct {
		response
		Sequence uint64 `json:"seq"`
	}
	if err := st.client.call(ctx, r, &ack); err != nil {
		if errors.Is(err, ErrFull) {
			st.fail(err)
		}
		return 0, err
	}
	if ack.Sequence == 0 {
		return 0, errors.New("something other than JetStream answered on " + subject)
	}
	st.failure.Store(nil)
	if w := st.client.witness; w != nil {
		w.Acknowledged(st.name, ack.Sequence)
	}
	return ack.Sequence, nil
}

type getRequest struct {
	Sequence  uint64    `json:"seq,omitempty"`
	Last      string    `json:"last_by_subj,omitempty"`
	Next      string    `json:"next_by_subj,omitempty"`
	StartTime time.Time `json:"start_time,omitzero"`
}

func (st *stream) get(ctx context.Context, query getRequest) (message, error) {
	var got struct {
		response
		Message message `json:"message"`
	}
	err := st.client.call(ctx, apiRequest("STREAM.MSG.GET."+st.name, query, quickTry), &got)
	if hasCode(err, codeNoMessage) {
		err = ErrNotFound
	}
	return got.Message, err
}

// last returns the last message that matches the filter, or ErrNotFound.
func (st *stream) last(ctx context.Context, filter string) (message, error) {
	return st.get(ctx, getRequest{Last: filter})
}

// next returns the first match at or after a sequence, or ErrNotFound.
func (st *stream) next(ctx context.Context, filter string, from uint64) (message, error) {
	return st.get(ctx, getRequest{Next: filter, Sequence: from})
}

// lastBefore returns the sequence that divides the messages stored before a time
// from the others.
func (st *stream) lastBefore(ctx context.Context, state jetstream.StreamState, t time.Time) (uint64, error) {
	switch {
	case state.Msgs == 0 || t.After(state.LastTime):
		return state.LastSeq, nil
	case !t.After(state.FirstTime):
		return state.FirstSeq - 1, nil
	}
	m, err := st.get(ctx, getRequest{Next: ">", StartTime: t})
	if errors.Is(err, ErrNotFound) {
		return state.LastSeq, nil
	}
	return min(m.Sequence-1, state.LastSeq), err
}

type streamInfo struct {
	response
	Config  jetstream.StreamConfig `json:"config"`
	State   jetstream.StreamState  `json:"state"`
	Cluster jetstream.ClusterInfo  `json:"cluster"`
}

func (st *stream) info(ctx context.Context) (info streamInfo, err error) {
	err = st.client.call(ctx, apiRequest("STREAM.INFO."+st.name, nil, quickTry), &info)
	if err == nil {
		st.noteLeader(info)
	}
	return info, err
}

func (st *stream) noteLeader(info streamInfo) {
	st.leaderVersion.Store(new(info.Config.Metadata[versionKey]))
}

// remove drops the matches up to a sequence in one step, and reports whether
// there were any. Their bytes stay on disk until the server compacts the file.
func (st *stream) remove(ctx context.Context, filter string, through uint64) (bool, error) {
	var result struct {
		response
		Purged uint64 `json:"purged"`
	}
	query := jetstream.StreamPurgeRequest{Subject: filter, Sequence: through + 1}
	err := st.client.call(ctx, apiRequest("STREAM.PURGE."+st.name, query, slowTry), &result)
	return result.Purged > 0, err
}

// erase drops a message, if it is there, and overwrites its bytes.
func (st *stream) erase(ctx context.Context, sequence uint64) error {
	query := map[string]uint64{"seq": sequence}
	err := st.client.call(ctx, apiRequest("STREAM.MSG.DELETE."+st.name, query, slowTry), &response{})
	if hasCode(err, codeNoSequence) || hasCode(err, codeDeleteFailed) && strings.Contains(err.Error(), "no message found") {
		return nil
	}
	return err
}

// eraseAll erases the matches up to a sequence, oldest first.
func (st *stream) eraseAll(ctx context.Context, filter string, through uint64) error {
	for m, err := range st.scan(ctx, span{filter: filter, to: through, subjectsOnly: true}) {
		if err != nil {
			return err
		}
		if err := st.erase(ctx, m.Sequence); err != nil {
			return err
		}
	}
	return nil
}
