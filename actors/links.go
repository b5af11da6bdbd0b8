package actors

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/fabricfleet/fabric/internal/protocol/wire"
	"github.com/fabricfleet/fabric/internal/transport/natswire"
)

const (
	// linkLife is how long a tool actor outlives its last run.
	linkLife = 5 * time.Second
	// maxFetchedBytes bounds one instance's large answers that no run has taken yet.
	maxFetchedBytes = 2 * natswire.MaxMessageBytes
	maxFetches      = 4096
	// fetchWait bounds the wait for that room, and the hold on it of an answer whose run has left.
	fetchWait = 16 * time.Second
)

// links finds the tool actor of each host instance.
type links struct {
	system *System
	mu     sync.RWMutex
	byName map[linkName]*link
}

type linkName struct{ tenant, instance string }

func newLinks(system *System) *links {
	return &links{system: system, byName: map[linkName]*link{}}
}

// link is a tool actor's address.
type link struct {
	linkName
	system *System
	pid    *actor.PID
	// users and idleSince are guarded by the mutex of links.
	users     int
	idleSince time.Duration
	// beating keeps beats from piling up in the mailbox.
	beating atomic.Bool

	fetchRoom *semaphore.Weighted

	mu       sync.Mutex
	fetching map[string]bool
}

func (l *link) post(message any) { l.system.root.Send(l.pid, message) }

func (ls *links) acquire(name linkName) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.byName[name]
	if l == nil {
		l = &link{linkName: name, system: ls.system, fetchRoom: semaphore.NewWeighted(maxFetchedBytes)}
		instance := newTool(ls.system, l)
		l.pid = ls.system.root.Spawn(actor.PropsFromProducer(func() actor.Actor { return instance }, actor.WithGuardian(resumeAlways), inSender))
		ls.byName[name] = l
	}
	l.users++
	return l
}

func (ls *links) release(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.users--
	l.idleSince = ls.system.clock.now()
}

func (ls *links) tick(now time.Duration) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for name, l := range ls.byName {
		if l.users == 0 && now-l.idleSince > linkLife {
			delete(ls.byName, name)
			go ls.system.root.Poison(l.pid)
		} else if l.beating.CompareAndSwap(false, true) {
			go l.post(beat{}) // The clock's ticker must not wait for a send.
		}
	}
}

func (ls *links) close() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for name, l := range ls.byName {
		delete(ls.byName, name)
		go ls.system.root.Poison(l.pid)
	}
}

// Hear takes a host's message from the node's box. It never blocks.
func (s *System) Hear(address natswire.Address, msg *nats.Msg) {
	instance, rest, _ := strings.Cut(address.Rest, ".")
	s.links.mu.RLock()
	l := s.links.byName[linkName{address.Tenant, instance}]
	s.links.mu.RUnlock()
	switch {
	case l == nil:
	case natswire.NoResponders(msg):
		l.post(unreachable{})
	case address.Kind == wire.KindGoodbye:
		l.post(goodbye{})
	case address.Kind == wire.KindAnswer && natswire.IsParcel(msg):
		l.fetch(msg, rest == revokeToken)
	case address.Kind == wire.KindAnswer:
		l.passAnswer(msg, rest == revokeToken, nothingToRelease)
	case address.Kind == wire.KindPong && !natswire.IsParcel(msg):
		var message pong
		if s.config.Courier.Unpack(s.ctx, l.tenant, msg, &message.Pong) == nil {
			message.ping, _ = strconv.ParseUint(rest, 10, 64) // A pong without a number still shows life.
			l.post(message)
		}
	}
}

func (l *link) passAnswer(msg *nats.Msg, toRevoke bool, release func()) {
	message := answer{toRevoke: toRevoke, release: release}
	if err := l.system.config.Courier.Unpack(l.system.ctx, l.tenant, msg, &message.Answer); err != nil {
		// The error might quote the answer. The call is sent again in any case.
		l.system.config.Logger.Debug("could not read a host's answer", "tenant", l.tenant, "host", l.instance)
		release()
		return
	}
	l.post(message)
}

// fetch gets a large answer, once however often it is announced, and only when
// there is room for it.
func (l *link) fetch(msg *nats.Msg, toRevoke bool) {
	id := natswire.ParcelID(msg)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fetching[id] || len(l.fetching) >= maxFetches {
		return
	}
	if l.fetching == nil {
		l.fetching = map[string]bool{}
	}
	l.fetching[id] = true
	go func() {
		defer func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.fetching, id)
		}()
		size := int64(natswire.Size(msg))
		ctx, cancel := context.WithTimeout(l.system.ctx, fetchWait)
		defer cancel()
		if l.fetchRoom.Acquire(ctx, size) == nil {
			release := sync.OnceFunc(func() { l.fetchRoom.Release(size) })
			l.passAnswer(msg, toRevoke, release)
			time.AfterFunc(fetchWait, release)
		}
	}()
}
