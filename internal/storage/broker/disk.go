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
			s.changing.Lock()
			s.followDisk()
			s.changing.Unlock()
		case <-ctx.Done():
			return
		}
	}
}

// storeAccount is nil where the operator has named the nodes' account, and so
// also sets its limits.
func (s *Server) storeAccount() *server.Account {
	if s.operated {
		return nil
	}
	account, err := s.nats.LookupAccount(NodeAccount)
	if err != nil {
		account = s.nats.GlobalAccount()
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
	used, limit := s.StoreBytes()
	if account == nil {
		return
	}
	room := limit - used
	if s.nats.JetStreamIsClustered() {
		room *= clusterCopies
	}
	usage := account.JetStreamUsage()
	usage.Limits.MaxStore = max(1, min(s.accountLimit, int64(usage.Store)+room))
	// It is refused only if streams have reserved the whole of a configured
	// max_file_store, and then their own bounds apply.
	_ = account.UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": usage.Limits})
}

// StoreBytes returns what this server stores, and what it can store before its
// disk or its configured limit is full.
func (s *Server) StoreBytes() (used, limit int64) {
	info, err := s.nats.Jsz(nil)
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
	reserve := min(size/diskReserveShare, maxDiskReserve)
	return max(0, free-reserve, min(used/10, free-reserve/2))
}
