package journal

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/internal/support/plainjson"
)

// JetStream reads only forwards, so a walker goes back through a shard in
// windows of sequences, which it widens while they hold few marks.
const (
	firstWindow    = 128
	fewWindowMarks = 16
	// A window with more than this is read again, narrower.
	maxWindowBytes = 4 << 20
	// markOverhead is what a message costs to scan beyond its data, as bytes.
	markOverhead = 256
)

// lane is one kind of commit that a walker looks for.
type lane struct {
	filter string
	// floor is a sequence at and below which there is nothing to find.
	floor uint64
	// settled rules out the commits at and below that sequence.
	settled uint64
	// tool, if set, rules out the commits that do not mention it.
	tool string
}

// mark is a commit that may lead to a run to list.
type mark struct {
	subject  string
	sequence uint64
	time     time.Time
	ruledOut bool
}

// walker yields one shard's marks, newest first.
type walker struct {
	shard *shard
	lanes []lane
	// The sequences above floor, up to and including top, are still to be read.
	floor, top uint64
	window     uint64
	// crowded is set once a window has proved too wide.
	crowded bool
	// known are marks that no lane leads to.
	known []mark
	// marks are read and not yet taken, oldest first.
	marks []mark
}

func (s *Store) startWalkers(ctx context.Context, f Filter) ([]*walker, error) {
	positions, err := decodeCursor(f.Cursor, len(s.shards))
	if err != nil {
		return nil, err
	}
	walkers := make([]*walker, len(s.shards))
	err = inParallel(len(walkers), func(i int) error {
		walkers[i] = &walker{shard: s.shards[i], window: firstWindow}
		return walkers[i].start(ctx, s, f, positions[i])
	})
	return walkers, err
}

func (w *walker) start(ctx context.Context, s *Store, f Filter, position uint64) error {
	if position == 0 {
		return nil
	}
	info, err := w.shard.info(ctx)
	if err != nil || info.State.Msgs == 0 {
		return err
	}
	if w.floor, err = w.shard.lastBefore(ctx, info.State, f.Since); err != nil {
		return err
	}
	w.top = info.State.LastSeq
	if f.byHeader() && !f.Until.IsZero() {
		if w.top, err = w.shard.lastBefore(ctx, info.State, f.Until); err != nil {
			return err
		}
	}
	w.top = min(w.top, position)
	if w.lanes, err = f.lanes(ctx, w.shard); err != nil {
		return err
	}
	if f.Status == Unsettled && !f.byHeader() {
		old, err := s.findOldDoubts(ctx, w.shard, info.State.LastSeq)
		if err != nil {
			return err
		}
		w.known = slices.DeleteFunc(slices.Clone(old), func(m mark) bool {
			found, _ := parseSubject(m.subject)
			return f.Tenant != "" && found.key.Tenant != f.Tenant
		})
	}
	return w.fill(ctx)
}

// fill reads windows until it has a mark, or the shard has no more.
func (w *walker) fill(ctx context.Context) error {
	for len(w.marks) == 0 && w.top > w.floor {
		size := min(w.window, w.top-w.floor)
		marks, cost, err := w.read(ctx, w.top-size, size > 1)
		switch {
		case err != nil:
			return err
		case cost > maxWindowBytes && size > 1:
			w.window, w.crowded = max(size/4, 1), true
			continue
		case len(marks) == 0 && size > firstWindow && !w.crowded:
			// From a stream's start, the server can use its index of subjects.
			w.window = endOfStream
		case len(marks) < fewWindowMarks && cost < maxWindowBytes/32:
			w.window = size * 16
		case cost < maxWindowBytes/8:
			w.window = size * 4
		}
		slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.sequence, b.sequence) })
		w.marks, w.top = marks, w.top-size
	}
	return nil
}

// read returns the marks above a sequence, and what it cost to scan them.
func (w *walker) read(ctx context.Context, above uint64, mayGiveUp bool) (marks []mark, cost int, err error) {
	for _, lane := range w.lanes {
		tool := newMention(lane.tool)
		window := span{filter: lane.filter, from: max(above, lane.floor) + 1, to: w.top, subjectsOnly: lane.tool == "", broad: true}
		for m, err := range w.shard.scan(ctx, window) {
			if err != nil {
				return nil, 0, err
			}
			found := mark{subject: m.Subject, sequence: m.Sequence, time: m.Time, ruledOut: m.Sequence <= lane.settled}
			if lane.tool != "" {
				_, inParts := parseStub(m.Data)
				found.ruledOut = !inParts && !tool.in(m.Data)
			}
			marks = append(marks, found)
			if cost += markOverhead + len(m.Data); cost > maxWindowBytes && mayGiveUp {
				return nil, cost, nil
			}
		}
	}
	for _, m := range w.known {
		if above < m.sequence && m.sequence <= w.top {
			marks = append(marks, m)
		}
	}
	return marks, cost, nil
}

func (w *walker) newest() mark { return w.marks[len(w.marks)-1] }

func (w *walker) take() mark {
	m := w.newest()
	w.marks = w.marks[:len(w.marks)-1]
	return m
}

// position is the last sequence that is still to be listed, or 0. The walker
// must have been filled.
func (w *walker) position() uint64 {
	if len(w.marks) == 0 {
		return 0
	}
	return w.newest().sequence
}

// newestWalker fills the walkers, and returns the one with the newest mark, or nil.
func newestWalker(ctx context.Context, walkers []*walker) (newest *walker, err error) {
	for _, w := range walkers {
		if err := w.fill(ctx); err != nil {
			return nil, err
		}
		if len(w.marks) > 0 && (newest == nil || w.newest().time.After(newest.newest().time)) {
			newest = w
		}
	}
	return newest, nil
}

// mention is a piece of a name as a commit spells it. A commit without it need not be decoded.
type mention []byte

// newMention takes the longest piece without an underscore, since one may stand for another character.
func newMention(name string) mention {
	return slices.MaxFunc(bytes.Split(plainjson.MustMarshal(name), []byte("_")), func(a, b []byte) int { return len(a) - len(b) })
}

func (m mention) in(commit []byte) bool { return bytes.Contains(commit, m) }
