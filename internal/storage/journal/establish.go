package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Mend is Open for a store that has lost a stream, once its operator has
// accepted that. It makes the stream again, empty.
func Mend(ctx context.Context, conn *nats.Conn) error {
	_, err := open(conn, func(s *Store) error {
		if names, err := s.streamNames(ctx, storeRoot); err == nil && len(names) == 0 {
			if _, err := s.describe(ctx); errors.Is(err, ErrNoStore) {
				return nil // Nothing is left, so the next Open starts afresh.
			}
		}
		return s.establish(ctx, Config{Replicas: 1}, true)
	})
	return err
}

// establish creates the catalog stream first. Whoever wins that race has fixed
// the store's shape, and everyone builds the shards to match.
func (s *Store) establish(ctx context.Context, config Config, mend bool) error {
	if err := s.client.checkServer(); errors.Is(err, ErrOldServer) {
		return err
	}
	catalogs, err := s.describe(ctx)
	for errors.Is(err, ErrNoStore) {
		failure := s.createCatalogs(ctx, config, mend)
		if catalogs, err = s.describe(ctx); errors.Is(err, ErrNoStore) {
			err = cmp.Or(failure, err) // A failure is of no account if someone else won.
		}
	}
	if err != nil {
		return err
	}
	if err := s.catalogs.checkServers(); errors.Is(err, ErrOldServer) {
		return err
	}
	missing, err := s.missingShards(ctx)
	if err != nil {
		return err
	}
	stored := catalogs.Config
	catalogBytes := cmp.Or(config.catalogBytes(), max(stored.MaxBytes, 0))
	shardBytes := catalogBytes * (catalogShare - 1) / int64(len(s.shards))
	shardConfig := func(sh *shard) jetstream.StreamConfig {
		return streamConfig(sh.name, sh.prefix+">", stored.Replicas, shardBytes)
	}
	if len(missing) > 0 && !mend {
		lost, err := s.lostShard(ctx, catalogs.State, missing)
		if err != nil {
			return err
		}
		if lost != nil {
			return lostError(shardConfig(lost))
		}
	}
	// Shrinking comes first, since the missing shards may need the room that it frees.
	resizing := config.Replicas > stored.Replicas || catalogBytes != max(stored.MaxBytes, 0)
	resize := func(shards []*shard) error {
		if !resizing {
			return nil
		}
		return inParallel(len(shards), func(i int) error { return shards[i].resize(ctx, config.Replicas, shardBytes) })
	}
	if err := resize(s.shardsBut(missing)); err != nil {
		return err
	}
	err = inParallel(len(missing), func(i int) error { return s.createStream(ctx, shardConfig(missing[i])) })
	if hasCode(err, codeTooManyStreams) {
		return fmt.Errorf("%w; the store was begun with %d shards and holds no run, so raise the account's max_streams, or delete the streams FABRIC_* and start again", err, len(s.shards))
	}
	if err != nil || !resizing {
		return err
	}
	if err := resize(missing); err != nil {
		return err
	}
	// Last, so that a change that was cut short is taken up by the next Open.
	return s.catalogs.resize(ctx, config.Replicas, catalogBytes)
}

// createCatalogs records a count of shards, but only one that the account can hold.
func (s *Store) createCatalogs(ctx context.Context, config Config, mend bool) error {
	survivors, err := s.streamNames(ctx, storeRoot)
	if err != nil {
		return err
	}
	first := streamConfig(catalogStream, catalogRoot+".>", config.Replicas, config.catalogBytes())
	count := len(survivors)
	if count == 0 {
		if count, err = s.countShards(ctx, config); err != nil {
			return err
		}
	}
	first.Metadata = map[string]string{layoutKey: layout, shardsKey: strconv.Itoa(count)}
	if len(survivors) > 0 && !mend {
		// A cluster lists a stream that it has yet to open.
		if names, err := s.streamNames(ctx, catalogRoot); err != nil || len(names) > 0 {
			return err
		}
		return lostError(first)
	}
	return s.createStream(ctx, first)
}

func (s *Store) countShards(ctx context.Context, config Config) (int, error) {
	account, err := s.client.accountInfo(ctx)
	if err != nil {
		return 0, err
	}
	tier, tiered := account.Tiers["R"+strconv.Itoa(config.Replicas)]
	if !tiered {
		tier = account.Tier
	}
	count, free := cmp.Or(config.Shards, config.defaultShards()), tier.Limits.MaxStreams-tier.Streams
	switch {
	case tier.Limits.MaxStreams <= 0 || count < free:
		return count, nil
	case config.Shards == 0 && free > 1:
		return free - 1, nil
	}
	return 0, fmt.Errorf("the store needs %d streams, one more than its shards, and the NATS account allows %d more; choose fewer shards, or raise its max_streams", count+1, max(free, 0))
}

// lostShard tells a store that has lost a shard from one that is still being
// made. Nothing is stored until every shard exists.
func (s *Store) lostShard(ctx context.Context, catalogs jetstream.StreamState, missing []*shard) (*shard, error) {
	used := catalogs.LastSeq > 0
	for _, sh := range s.shardsBut(missing) {
		if used {
			break
		}
		info, err := sh.info(ctx)
		if err != nil {
			return nil, err
		}
		used = info.State.LastSeq > 0
	}
	if !used {
		return nil, nil
	}
	missing, err := s.missingShards(ctx) // Someone may have finished the store and used it meanwhile.
	if len(missing) == 0 {
		return nil, err
	}
	return missing[0], nil
}

func lostError(stream jetstream.StreamConfig) error {
	command := fmt.Sprintf("nats stream add %s --subjects '%s' --storage file --discard new --replicas %d --max-bytes=%d --defaults",
		stream.Name, stream.Subjects[0], stream.Replicas, stream.MaxBytes)
	if stream.Metadata != nil {
		command += fmt.Sprintf(" --metadata %s=%s --metadata %s=%s", layoutKey, layout, shardsKey, stream.Metadata[shardsKey])
	}
	return fmt.Errorf("%w: %s is gone, though the store was in use. Restore it. To go on without it, though a run that it held would run again if it were submitted again, make an empty one: %s",
		ErrLost, stream.Name, command)
}

func streamConfig(name, subjects string, replicas int, maxBytes int64) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:     name,
		Subjects: []string{subjects},
		Storage:  jetstream.FileStorage,
		Replicas: replicas,
		MaxBytes: cmp.Or(maxBytes, -1),
		Discard:  jetstream.DiscardNew,
	}
}

func (s *Store) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	err := s.client.call(ctx, apiRequest("STREAM.CREATE."+config.Name, config, slowTry), &response{})
	if err != nil && !hasCode(err, codeStreamExists) {
		return fmt.Errorf("create the stream %s: %w", config.Name, err)
	}
	return nil
}

func (s *Store) streamNames(ctx context.Context, root string) ([]string, error) {
	var found struct {
		response
		Streams []string `json:"streams"`
	}
	query := map[string]string{"subject": root + ".>"}
	err := s.client.call(ctx, apiRequest("STREAM.NAMES", query, quickTry), &found)
	return found.Streams, err
}

func (s *Store) missingShards(ctx context.Context) ([]*shard, error) {
	names, err := s.streamNames(ctx, storeRoot)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(s.shards), func(sh *shard) bool { return slices.Contains(names, sh.name) }), nil
}

func (s *Store) shardsBut(others []*shard) []*shard {
	return slices.DeleteFunc(slices.Clone(s.shards), func(sh *shard) bool { return slices.Contains(others, sh) })
}

// resize raises the stream's replicas, and sets its bound unless that is zero.
func (st *stream) resize(ctx context.Context, replicas int, maxBytes int64) error {
	info, err := st.info(ctx)
	if err != nil {
		return err
	}
	config := info.Config
	// JetStream meets a lower bound by dropping the oldest messages, so stay well clear.
	if lower := config.MaxBytes < 0 || maxBytes < config.MaxBytes; maxBytes > 0 && lower && info.State.Bytes > uint64(maxBytes)/4*3 {
		return fmt.Errorf("the size limit would leave the stream %s %d bytes, and it already holds %d; choose a higher limit", st.name, maxBytes, info.State.Bytes)
	}
	config.Replicas, config.MaxBytes = max(config.Replicas, replicas), cmp.Or(maxBytes, config.MaxBytes)
	if err := st.client.call(ctx, apiRequest("STREAM.UPDATE."+st.name, config, slowTry), &response{}); err != nil {
		return fmt.Errorf("change the stream %s: %w", st.name, err)
	}
	return nil
}
