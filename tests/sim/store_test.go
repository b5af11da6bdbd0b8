package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/caps"
	"github.com/fabricfleet/fabric/internal/protocol/owner"
	"github.com/fabricfleet/fabric/internal/protocol/placement"
	"github.com/fabricfleet/fabric/internal/protocol/repair"
	"github.com/fabricfleet/fabric/internal/protocol/stored"
	"github.com/fabricfleet/fabric/kernel"
)

const (
	lease     = 2 * time.Second
	parkLease = 30 * time.Second
)

// store is JetStream: journals with conditional appends, and the two queues.
type store struct {
	w        *world
	sequence uint64
	journals map[stored.Key]*journal
	messages map[string]*message
	tallies  map[string][]caps.Record
	// Until these times it does not answer, refuses appends, and may answer reads
	// as a deposed leader would.
	downUntil, fullUntil, staleUntil time.Duration
}

type journal struct {
	records  []stored.Record
	commits  []events.Commit
	storedAt []time.Duration
	ledger   kernel.Ledger
	// inputs has the guest's digest of its inputs after each of them.
	inputs []int
	// sent and given have the events that were stored, and that its program got.
	sent, given   []string
	ended, purged bool
	// These are the notes beside it.
	successor *events.Header
	verdicts  []events.Verdict
}

func (w *world) fillStore(span time.Duration) {
	w.logf("the store is full for %s", span)
	w.store.fullUntil = w.now + span
}

// ask has the store do something for a process, trying until it gets through. The
// store does it even if the process dies meanwhile.
func (s *store) ask(p *process, do func() (then func())) {
	w := s.w
	if blocked := max(p.cutUntil, s.downUntil) - w.now; blocked > 0 {
		p.after(blocked, func() { s.ask(p, do) })
		return
	}
	delay := w.between(ms, 3*ms)
	if w.chance(w.loss) {
		delay += w.between(0, 4*time.Second)
	}
	w.after(delay, func() {
		then := do()
		p.after(max(p.cutUntil-w.now, w.between(ms/2, ms)), then)
	})
}

func (s *store) append(key stored.Key, task owner.Append) (stored.Position, error) {
	w, j := s.w, s.journals[key]
	if j == nil {
		j = &journal{}
	}
	var last uint64
	if len(j.records) > 0 {
		last = j.records[len(j.records)-1].Sequence
	}
	data, err := task.Commit.Encode()
	switch {
	case j.purged:
		return stored.Position{}, stored.ErrPurged
	case last != task.After && (!w.off.noFencing || task.After == 0):
		w.logf("%s: %s commit %d is fenced", task.Commit.Writer, key.Run, task.Commit.Number)
		return stored.Position{}, stored.ErrFenced
	case w.now < s.fullUntil:
		return stored.Position{}, stored.ErrFull
	case err != nil, strings.Contains(string(data), unstorable):
		return stored.Position{}, fmt.Errorf("commit %d cannot be stored", task.Commit.Number)
	}
	s.sequence++
	s.journals[key] = j
	j.records = append(j.records, stored.Record{Sequence: s.sequence, Data: data})
	j.commits, j.storedAt = append(j.commits, task.Commit), append(j.storedAt, w.now)
	if w.tracing {
		w.logf("%s: %s commit %d: %s", task.Commit.Writer, key.Run, task.Commit.Number, describe(task.Commit))
	}
	w.checkCommit(key, j, task.Commit)

	list := task.Commit.Events
	if slices.ContainsFunc(list, func(e events.Event) bool { return e.Header != nil || e.Wake != nil }) {
		s.enqueue(key, false)
	}
	if list[len(list)-1].Park != nil {
		s.enqueue(key, true)
	}
	return stored.Position{Sequence: s.sequence, Hash: events.Hash(data), Bytes: len(data)}, nil
}

// read returns a journal's records, perhaps as they were a while ago.
func (s *store) read(key stored.Key) ([]stored.Record, error) {
	j := s.journals[key]
	if j == nil {
		return nil, stored.ErrNotFound
	}
	if j.purged {
		return nil, stored.ErrPurged
	}
	count := len(j.records)
	if s.w.now < s.staleUntil && s.w.chance(0.5) {
		count, _ = slices.BinarySearch(j.storedAt, s.w.now-s.w.between(0, 2*time.Second))
	}
	if count == 0 {
		return nil, stored.ErrNotFound
	}
	return j.records[:count], nil
}

func (s *store) tail(key stored.Key) (stored.Tail, error) {
	records, err := s.read(key)
	if err != nil {
		return stored.Tail{}, err
	}
	last := len(records) - 1
	return stored.TailOf(s.journals[key].commits[last], records[last].Sequence, events.Hash(records[last].Data)), nil
}

func (s *store) history(key stored.Key, keep bool) (*stored.History, error) {
	records, err := s.read(key)
	var history stored.History
	for i := 0; err == nil && i < len(records); i++ {
		err = history.Add(records[i], keep)
	}
	return &history, err
}

func (s *store) run(id string) (*repair.Run, error) {
	key := stored.Key{Tenant: tenant, Run: id}
	history, err := s.history(key, true)
	if err != nil {
		return nil, err
	}
	run, j := &repair.Run{History: history}, s.journals[key]
	if history.Tail.Last.Outcome != nil {
		if run.Verdicts = j.verdicts; j.successor != nil {
			run.Successor = j.successor.Run
		}
	}
	return run, nil
}

func (s *store) becomeSuccessor(header *events.Header) (rival string, _ error) {
	j := s.w.journal(header.Continues)
	if j.successor == nil && s.w.now < s.fullUntil {
		return "", stored.ErrFull
	}
	if j.successor == nil || s.w.off.manySuccessors {
		j.successor = header
	}
	if j.successor.KeyPrefix == header.KeyPrefix {
		return "", nil
	}
	return j.successor.Run, nil
}

func (s *store) readTally(task owner.ReadTally) []caps.Record {
	records := s.tallies[task.Name]
	if s.w.now < s.staleUntil && s.w.chance(0.5) {
		records = records[:len(records)/2]
	}
	return slices.DeleteFunc(slices.Clone(records), func(record caps.Record) bool { return record.Sequence <= task.After })
}

func (s *store) appendTally(task owner.AppendTally) (uint64, error) {
	records := s.tallies[task.Name]
	switch {
	case len(records) > 0 && records[len(records)-1].Sequence != task.After && !s.w.off.noTallyFence:
		return 0, stored.ErrFenced
	case s.w.now < s.fullUntil:
		return 0, stored.ErrFull
	}
	s.sequence++
	task.Record.Sequence = s.sequence
	s.tallies[task.Name] = append(records, task.Record)
	return s.sequence, nil
}

// message is in one of the queues until it is acknowledged.
type message struct {
	key   stored.Key
	lease owner.Lease
	park  bool
	// timer counts the times that its next delivery has been set.
	timer int
}

func (s *store) enqueue(key stored.Key, park bool) {
	m := &message{key: key, park: park, lease: owner.Lease{Subject: fmt.Sprint(s.sequence, park), Sequence: s.sequence, Repeats: -1}}
	s.messages[m.lease.Subject] = m
	s.deliverIn(m, 0)
}

func (m *message) leaseTime() time.Duration {
	if m.park {
		return parkLease
	}
	return lease
}

func (s *store) deliverIn(m *message, delay time.Duration) {
	m.timer++
	timer := m.timer
	s.w.after(delay, func() {
		if timer != m.timer || s.messages[m.lease.Subject] == nil {
			return
		}
		n, found := pick(s.w, s.w.nodes, func(n *node) bool {
			return n.connected() && (m.park || !n.full) && (!s.w.scripted || s.w.now >= n.pausedUntil)
		})
		if !found || s.w.now < s.downUntil {
			s.deliverIn(m, 200*ms)
			return
		}
		m.lease.Repeats++
		delivered := *m
		s.w.send(nil, &n.process, func() { n.takeMessage(delivered) })
		s.deliverIn(m, m.leaseTime())
	})
}

// answer takes anyone's word on a message, however old, as NATS does.
func (s *store) answer(from *process, answer placement.LeaseAnswer) {
	s.w.send(from, nil, func() {
		switch m := s.messages[answer.Subject]; {
		case m == nil, s.w.now < s.downUntil:
		case answer.Verb == placement.Ack:
			s.w.checkAck(m)
			delete(s.messages, answer.Subject)
		case answer.Verb == placement.Renew:
			s.deliverIn(m, m.leaseTime())
		default:
			s.deliverIn(m, answer.After)
		}
	})
}

func describe(commit events.Commit) string {
	words := make([]string, len(commit.Events))
	for i, e := range commit.Events {
		var detail any
		switch {
		case e.Intent != nil:
			if detail = strings.TrimSuffix(e.Intent.Name+":"+argumentsOf(e.Intent.Call).ID, ":"); e.Intent.Inherits != 0 {
				detail = fmt.Sprint(detail, " inherited")
			}
		case e.Message != nil:
			detail = e.Message.Name
		case e.Result != nil && e.Result.Unstarted:
			detail = fmt.Sprint(e.Result.Call, " never started")
		case e.Result != nil && e.Result.Unknown:
			detail = fmt.Sprint(e.Result.Call, " unknown")
		case e.Result != nil:
			detail = e.Result.Call
		case e.Resume != nil:
			detail = e.Resume.Cause
		case e.Attach != nil:
			detail = e.Attach.Host
		case e.Park != nil:
			detail = e.Park.For
		case e.Decision != nil:
			detail = e.Decision.Approved
		case e.Stop != nil:
			detail = e.Stop.Status
		case e.Outcome != nil:
			detail = e.Outcome.Status
		}
		if words[i] = e.Type(); detail != nil {
			words[i] += fmt.Sprintf("(%v)", detail)
		}
	}
	return strings.Join(words, " ")
}
