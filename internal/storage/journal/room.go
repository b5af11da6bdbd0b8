package journal

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"
)

// Room returns the bytes used and allowed under whichever bound is nearest to
// being reached. A full shard stops its runs however empty the others are, so
// under Config.MaxBytes every shard counts as the fullest does. The other bound
// is the NATS account's. With neither, limit is 0: the server's own bound and
// its disk cannot be seen from an account.
func (s *Store) Room(ctx context.Context) (used, limit int64, err error) {
	infos := make([]streamInfo, len(s.shards))
	err = inParallel(len(infos), func(i int) (err error) {
		infos[i], err = s.shards[i].info(ctx)
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	var account struct {
		response
		jetstream.AccountInfo
	}
	if err := s.client.call(ctx, apiRequest("INFO", nil, quickTry), &account); err != nil {
		return 0, 0, err
	}
	consider := func(bytes uint64, bound int64) {
		if bound > 0 && (limit == 0 || float64(bytes)/float64(bound) > float64(used)/float64(limit)) {
			used, limit = int64(bytes), bound
		}
	}
	for _, info := range infos {
		used += int64(info.State.Bytes)
	}
	for _, info := range infos {
		consider(info.State.Bytes*uint64(len(infos)), info.Config.MaxBytes*int64(len(infos)))
	}
	consider(account.Store, account.Limits.MaxStore)
	for _, tier := range account.Tiers {
		consider(tier.Store, tier.Limits.MaxStore)
	}
	return used, limit, nil
}
