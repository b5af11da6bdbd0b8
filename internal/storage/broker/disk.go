package broker

import (
	"context"
	"math"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// NATS meets a full disk by turning JetStream off, and tells no client that the
// disk is filling. So the server keeps the limit of the nodes' account at what
// the disk can still take: nodes read that limit and refuse new runs well before
// it, and a write past it fails cleanly.
const (
	diskPoll = time.Second
	// Half of the disk, up to maxDiskReserve, stays free for what NATS does not
	// count: Raft logs, indexes, and the copy of an 8 MiB block that each of 32
	// shards may be rewriting for a purge. A write that fails stops its stream.
	diskReserveShare = 2
	maxDiskReserve   = 256 << 20
	// An account's usage counts every replica.
	clusterCopies = 3
	// unboundedStore replaces NATS's own bound, which is fixed at start-up.
	unboundedStore = math.MaxInt64 / 16
)

func (s *Server) watchDisk(ctx context.Context) {
	ticks := time.NewTicker(diskPoll)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			s.tend()
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) tend() {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.closed {
		return
	}
	if s.Fault() != nil {
		s.revive()
	} else {
		s.observe()
	}
	s.followDisk()
}

// storeAccount is nil where the operator has named the nodes' account, and so
// also sets its limits.
func (s *Server) storeAccount() *server.Account {
	if s.operated {
		return nil
	}
	account, err := s.nats.Load().LookupAccount(NodeAccount)
	if err != nil {
		account = s.nats.Load().GlobalAccount()
	}
	if !account.JetStreamEnabled() {
		return nil
	}
	return account
}

// noteAccountLimit must follow each loading of the configuration, while the
// account still has the limit that was configured.
func (s *Server) noteAccountLimit() {
	s.accountLimit = math.MaxInt64
	if account := s.storeAccount(); account != nil && account.Name == NodeAccount {
		if limit := account.JetStreamUsage().Limits.MaxStore; limit >= 0 {
			s.accountLimit = limit
		}
	}
	s.followDisk()
}

func (s *Server) followDisk() {
	account := s.storeAccount()
	used, limit := s.diskBytes()
	if account == nil {
		return
	}
	room := limit - used
	if s.nats.Load().JetStreamIsClustered() {
		room *= clusterCopies
	}
	usage := account.JetStreamUsage()
	usage.Limits.MaxStore = max(1, min(s.accountLimit, int64(usage.Store)+room))
	// It is refused only if streams have reserved the whole of a configured
	// max_file_store, and then their own bounds apply.
	_ = account.UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": usage.Limits})
}

// StoreBytes returns what this server stores, and what it can store before its
// disk, its configured limit or the journal's streams are full.
func (s *Server) StoreBytes() (used, limit int64) {
	used, limit = s.diskBytes()
	streams, room := openStreams(s.nats.Load().Server), int64(0)
	for _, stream := range streams {
		if stream.Config.MaxBytes <= 0 {
			return used, limit
		}
		room += stream.Config.MaxBytes - int64(stream.State.Bytes)
	}
	if len(streams) > 0 {
		limit = min(limit, used+room)
	}
	return used, limit
}

func (s *Server) diskBytes() (used, limit int64) {
	info, err := s.nats.Load().Jsz(nil)
	if err != nil || info.Disabled {
		return 0, 0
	}
	used, limit = int64(info.Store), info.Config.MaxStore
	if free, size, err := diskSpace(info.Config.StoreDir); err == nil {
		limit = min(limit, used+diskRoom(used, free, size))
	}
	return used, limit
}

// diskRoom is how much more a store may take of its disk. Uncounted files can
// grow into the room that was left for started runs, so those may use half of
// the reserve. A tenth of the store is too little for nodes to admit new ones.
func diskRoom(used, free, size int64) int64 {
	reserve := diskReserve(size)
	return max(0, free-reserve, min(used/10, free-reserve/2))
}

func diskReserve(size int64) int64 { return min(size/diskReserveShare, maxDiskReserve) }

// hasRoomToRestart asks for less than a full store leaves, which must start to be purged.
func hasRoomToRestart(dir string) bool {
	free, size, err := diskSpace(dir)
	return err == nil && free >= diskReserve(size)/4
}
