package journal

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/fabricfleet/fabric/events"
)

// The size of a page.
const (
	DefaultPageRuns = 50
	MaxPageRuns     = 1000
)

// A page ends early once it has taken pageTime, provided that it has passed over
// minPageMisses runs, or read their journals. So a slow machine gives a small
// store's pages whole.
const (
	pageTime      = 600 * time.Millisecond
	minPageMisses = 100
)

// Page is some of the runs that a filter selects.
type Page struct {
	Runs []Summary `json:"runs"`
	// Next is the Cursor of the following page, or empty after the last. A page
	// can be short or empty and still have a Next.
	Next string `json:"next,omitempty"`
	// More is set on a page of changes that stops short of the present.
	More bool `json:"more,omitempty"`
}

// List returns a page of runs, newest first.
//
// A filter on status or tool finds its runs by the commit that gave them their
// status, and deals them into pages in that order. So a run that took long can
// come a page before one that started after it.
func (s *Store) List(ctx context.Context, f Filter) (Page, error) {
	if err := f.Check(); err != nil {
		return Page{}, err
	}
	deadline := s.now().Add(pageTime)
	walkers, err := s.startWalkers(ctx, f)
	if err != nil {
		return Page{}, err
	}
	page, limit := Page{Runs: []Summary{}}, min(cmp.Or(f.Limit, DefaultPageRuns), MaxPageRuns)
	// Only a run's newest mark can count, so the others need no look at its tail.
	seen := map[Key]bool{}
	for misses := 0; ; {
		newest, err := newestWalker(ctx, walkers)
		if err != nil {
			return Page{}, err
		}
		if newest == nil {
			break
		}
		if len(page.Runs) == limit || misses >= minPageMisses && s.now().After(deadline) {
			positions := make([]uint64, len(walkers))
			for i, w := range walkers {
				positions[i] = w.position()
			}
			page.Next = encodeCursor(positions)
			break
		}
		mark := newest.take()
		found, ok := parseSubject(mark.subject)
		passed := !ok || mark.ruledOut || seen[found.key] || !f.MatchesID(found.key.Run)
		if seen[found.key] = true; passed {
			misses++
			continue
		}
		switch summary, err := s.examine(ctx, f, found, mark.sequence); {
		case err == nil:
			if page.Runs = append(page.Runs, summary); summary.needsJournal(len(summary.Pending)) || len(summary.Unsettled) > 0 {
				misses++
			}
		case errors.Is(err, errNoMatch) || gone(err):
			misses++
		default:
			return Page{}, err
		}
	}
	slices.SortStableFunc(page.Runs, func(a, b Summary) int { return b.Started.Compare(a.Started) })
	return page, nil
}

// byHeader reports whether the filter's runs are best found by their headers.
func (f Filter) byHeader() bool {
	// An outcome's time does not say whether its run started before Until.
	ended := f.Status == "" || f.Status.Ended()
	return f.Conversation != "" || f.Status == "" && f.Tool == "" && !f.Unfinished || ended && f.Status != Unsettled && !f.Until.IsZero()
}

// lanes returns the kinds of commit that lead to the filter's runs in a shard.
func (f Filter) lanes(ctx context.Context, sh *shard) ([]lane, error) {
	runs := f.runs(sh)
	switch {
	case f.Conversation != "":
		return []lane{{filter: runs + "c." + kindHeader + "." + conversationToken(f.Conversation) + ".>"}}, nil
	case f.byHeader():
		return []lane{{filter: runs + anyHeader}}, nil
	case f.Status == Unsettled:
		return []lane{{filter: runs + "c.*." + markDoubt + "." + phaseOutcome + ".*"}}, nil
	case f.Status.Ended():
		return []lane{{filter: runs + "c.*.*." + phaseOutcome + "." + string(f.Status), tool: f.Tool}}, nil
	case f.Status == events.StatusParked, f.Status == events.StatusSleeping:
		return []lane{{filter: runs + "c.*.*." + phasePark + "." + string(f.Status)}}, nil
	}
	// A run that is running has a header or a wake that is not yet acknowledged.
	queue, err := sh.consumerInfo(ctx, runQueue)
	if err != nil && !hasCode(err, codeNoConsumer) {
		return nil, err
	}
	headers := lane{filter: runs + "c." + kindHeader + ".*." + phaseLive + ".*", floor: queue.AckFloor.Stream}
	wakes := lane{filter: runs + "c." + kindWake + ".*." + phaseLive + ".*", floor: queue.AckFloor.Stream}
	parks := lane{filter: runs + anyPark}
	switch {
	case f.Status == events.StatusRunning:
		return []lane{headers, wakes}, nil
	case f.Status == events.StatusWaiting, f.Unfinished:
		// An older wake leads to no run, but it rules out the parks before it.
		wakes.floor, wakes.settled = 0, wakes.floor
		if f.Status != events.StatusWaiting {
			return []lane{headers, wakes, parks}, nil
		}
		// A run that sleeps has nothing to decide, and there may be very many.
		parked := runs + "c.*.*." + phasePark + "."
		return []lane{headers, wakes, {filter: parked + string(events.StatusWaiting)}, {filter: parked + string(events.StatusParked)}}, nil
	}
	return []lane{headers, wakes, parks, {filter: runs + anyOutcome, tool: f.Tool}}, nil
}

// examine summarizes the run that a mark leads to. Of a run's marks, only the one
// that gave it its present status counts, so that it is listed once.
func (s *Store) examine(ctx context.Context, f Filter, found label, sequence uint64) (Summary, error) {
	run, err := s.locate(found.key)
	if err != nil {
		return Summary{}, err
	}
	last, err := run.tail(ctx)
	if err != nil {
		return Summary{}, err
	}
	if !f.byHeader() && last.Sequence != sequence {
		if now, _ := parseSubject(last.Subject); found.phase != phaseLive || now.phase != phaseLive {
			return Summary{}, errNoMatch
		}
		if wake, err := run.last(ctx, run.prefix+anyWake); err != nil && !errors.Is(err, ErrNotFound) {
			return Summary{}, err
		} else if wake.Sequence > sequence {
			return Summary{}, errNoMatch
		}
	}
	return run.summarize(ctx, f, last)
}

// A cursor holds, for each shard, the last sequence that is still to be listed.
func encodeCursor(positions []uint64) string {
	var data []byte
	for _, position := range positions {
		data = binary.AppendUvarint(data, position)
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

// ErrBadCursor reports a Filter whose Cursor is malformed.
var ErrBadCursor = errors.New("the cursor is not one that this store gave out")

func decodeCursor(cursor string, shards int) ([]uint64, error) {
	if cursor == "" {
		return slices.Repeat([]uint64{endOfStream}, shards), nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return nil, ErrBadCursor
	}
	positions := make([]uint64, shards)
	for i := range positions {
		var size int
		if positions[i], size = binary.Uvarint(data); size <= 0 {
			return nil, ErrBadCursor
		}
		data = data[size:]
	}
	if len(data) > 0 {
		return nil, ErrBadCursor
	}
	return positions, nil
}
