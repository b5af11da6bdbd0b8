package journal

import (
	"hash/crc32"
	"net/url"
	"strings"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// A commit's subject is
//
//	fabric_store.<shard>.<tenant>.<run>.c.<kind>.<conversation>.<phase>.<status>
//
// The kind says whether the commit queues the run, and the phase where it leaves
// it. They are separate because one commit can both wake a run and end it.
const (
	storeRoot   = "fabric_store"
	catalogRoot = "fabric_catalog"

	kindHeader = "header"
	kindWake   = "wake"
	kindStep   = "step"

	phaseLive    = "live"
	phasePark    = "park"
	phaseOutcome = "outcome"

	noConversation = "_"
)

// Endings that follow a run's prefix.
const (
	anyCommit  = "c.>"
	anyHeader  = "c." + kindHeader + ".>"
	anyWake    = "c." + kindWake + ".>"
	anyPark    = "c.*.*." + phasePark + ".*"
	anyOutcome = "c.*.*." + phaseOutcome + ".*"
	anyPart    = "p.>"
	tombstone  = "c.purged"
	anyNote    = "n.>"
	anyVerdict = "n.*.verdict.*"
)

// anyRun stands for the tenant and the run in a filter.
const anyRun = "*.*."

// place is where one run's messages are.
type place struct {
	*shard
	// prefix starts each of the run's subjects, and ends with a dot.
	prefix string
}

func (s *Store) locate(key Key) (place, error) {
	if err := key.Check(); err != nil {
		return place{}, err
	}
	run := key.Tenant + "." + wire.Token(key.Run)
	shard := s.shards[crc32.ChecksumIEEE([]byte(run))%uint32(len(s.shards))]
	return place{shard, shard.prefix + run + "."}, nil
}

// commitSubject returns the subject that the commit is stored under.
func (p place) commitSubject(commit events.Commit) string {
	kind, conversation := kindStep, noConversation
	phase, status := phaseLive, events.StatusRunning
	for i := range commit.Events {
		switch event := &commit.Events[i]; {
		case event.Header != nil:
			kind, conversation = kindHeader, conversationToken(event.Header.Conversation)
		case event.Wake != nil:
			phase, status = phaseLive, events.StatusRunning
			if kind == kindStep {
				kind = kindWake
			}
		case event.Park != nil:
			phase, status = phasePark, event.Park.Status()
		case event.Outcome != nil:
			phase, status = phaseOutcome, event.Outcome.Status
			if kind != kindHeader {
				conversation = doubtMark(event.Outcome)
			}
		}
	}
	return p.prefix + "c." + kind + "." + conversation + "." + phase + "." + statusToken(status)
}

func conversationToken(conversation string) string {
	if conversation == "" {
		return noConversation
	}
	return events.Hash([]byte(conversation))[:16]
}

func statusToken(status events.Status) string {
	if status == "" {
		return "_"
	}
	return wire.Token(string(status))
}

// label is what a subject in a shard says about its message. Only a commit's
// has more than a key.
type label struct {
	key                       Key
	kind, conversation, phase string
	status                    events.Status
}

// parseSubject reports false for a subject that names no run.
func parseSubject(subject string) (label, bool) {
	tokens := strings.Split(subject, ".")
	if len(tokens) < 6 {
		return label{}, false
	}
	run, err := url.PathUnescape(tokens[3])
	parsed := label{key: Key{Tenant: tokens[2], Run: run}}
	if err != nil || parsed.key.Check() != nil {
		return label{}, false
	}
	if len(tokens) == 9 && tokens[4] == "c" {
		parsed.kind, parsed.conversation, parsed.phase, parsed.status = tokens[5], tokens[6], tokens[7], events.Status(tokens[8])
	}
	return parsed, true
}

func (p place) isTombstone(m message) bool {
	return strings.TrimPrefix(m.Subject, p.prefix) == tombstone
}

func (p place) isHeader(m message) bool {
	return strings.HasPrefix(strings.TrimPrefix(m.Subject, p.prefix), "c."+kindHeader+".")
}
