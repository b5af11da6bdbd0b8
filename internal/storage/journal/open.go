package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Config describes the streams that Open creates.
type Config struct {
	// Replicas is how many NATS servers hold each commit. Zero means 1. A later
	// Open can raise it, and never lowers it.
	Replicas int
	// Shards is how many streams the runs are spread over. It is fixed when the
	// store is created. Zero means 1 with several replicas, since those share
	// their syncs. With one replica it means 32, or fewer if MaxBytes would
	// leave a shard under 256 MiB.
	Shards int
	// MaxBytes bounds one replica of the store. The catalogs get a sixteenth, and
	// the shards equal parts of the rest. Zero leaves the bound as it is, which
	// at first is only the server's.
	MaxBytes int64
}

const (
	maxReplicas     = 5
	maxShards       = 256
	defaultShards   = 32
	roomyShardBytes = 256 << 20
	minStreamBytes  = 1 << 10
	catalogShare    = 16

	// maxMessageBytes keeps messages small even where the server allows more.
	maxMessageBytes = 1 << 20
	// headerRoom is left in each message for the fence, which holds the run's ID.
	headerRoom = 1 << 10

	catalogStream = "FABRIC_CATALOGS"
	// The catalog stream's metadata describes the whole store.
	layoutKey = "fabric.layout"
	shardsKey = "fabric.shards"
	layout    = "1"
)

func (c Config) withDefaults() (Config, error) {
	c.Replicas = cmp.Or(c.Replicas, 1)
	if c.Shards == 0 {
		switch {
		case c.Replicas > 1:
			c.Shards = 1
		case c.MaxBytes > 0:
			c.Shards = int(min(max(c.journalBytes()/roomyShardBytes, 1), defaultShards))
		default:
			c.Shards = defaultShards
		}
	}
	switch least := int64(minStreamBytes * max(catalogShare, 2*c.Shards)); {
	case c.Replicas < 1 || c.Replicas > maxReplicas:
		return c, fmt.Errorf("the journal's replicas must be 1 to %d, not %d", maxReplicas, c.Replicas)
	case c.Shards < 1 || c.Shards > maxShards:
		return c, fmt.Errorf("the journal's shards must be 1 to %d, not %d", maxShards, c.Shards)
	case c.MaxBytes != 0 && c.MaxBytes < least:
		return c, fmt.Errorf("the journal's size limit must be at least %d bytes, not %d", least, c.MaxBytes)
	}
	return c, nil
}

func (c Config) catalogBytes() int64 { return c.MaxBytes / catalogShare }
func (c Config) journalBytes() int64 { return c.MaxBytes - c.catalogBytes() }

// Open returns the account's store, and creates whatever is missing of it. Any
// number of processes may do so at once.
func Open(ctx context.Context, conn *nats.Conn, config Config) (*Store, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	return open(conn, func(s *Store) error { return s.establish(ctx, config) })
}

// OpenExisting is Open for readers. It creates nothing, and returns ErrNoStore
// if there is no store.
func OpenExisting(ctx context.Context, conn *nats.Conn) (*Store, error) {
	return open(conn, func(s *Store) error {
		if _, err := s.describe(ctx); err != nil {
			return err
		}
		missing, err := s.missingShards(ctx)
		if len(missing) > 0 {
			return fmt.Errorf("%w: the stream %s is missing", ErrNoStore, missing[0].name)
		}
		return err
	})
}

func open(conn *nats.Conn, prepare func(*Store) error) (*Store, error) {
	if enabled, _ := conn.ConnectedServerJetStream(); !enabled && conn.IsConnected() && conn.ConnectedClusterName() == "" {
		return nil, errors.New("open the journal store: the NATS server has no JetStream; start it with --jetstream")
	}
	client, replies, err := newClient(conn)
	if err != nil {
		return nil, fmt.Errorf("open the journal store: %w", err)
	}
	s := &Store{client: client, catalogs: &stream{client, catalogStream}, now: time.Now}
	if err := prepare(s); err != nil {
		_ = replies.Unsubscribe()
		return nil, fmt.Errorf("open the journal store: %w", err)
	}
	// Only now is the connection sure to have met a server.
	s.partBytes = max(int(min(conn.MaxPayload(), maxMessageBytes))-headerRoom, headerRoom)
	return s, nil
}

// describe learns the shards from the catalog stream, and returns its configuration.
func (s *Store) describe(ctx context.Context) (jetstream.StreamConfig, error) {
	var info streamInfo
	r := apiRequest("STREAM.INFO."+catalogStream, nil, quickTry)
	r.probe = true
	if err := s.client.call(ctx, r, &info); hasCode(err, codeNoStream) {
		return info.Config, ErrNoStore
	} else if err != nil {
		return info.Config, err
	}
	if found := info.Config.Metadata[layoutKey]; found != layout {
		return info.Config, fmt.Errorf("the stream %s has layout %.20q, and this release reads layout %s", catalogStream, found, layout)
	}
	count, err := strconv.Atoi(info.Config.Metadata[shardsKey])
	if err != nil || count < 1 || count > maxShards {
		return info.Config, fmt.Errorf("the stream %s has lost its count of shards (metadata %s)", catalogStream, shardsKey)
	}
	s.shards = make([]*shard, count)
	for i := range s.shards {
		s.shards[i] = &shard{
			stream: &stream{s.client, "FABRIC_JOURNAL_" + strconv.Itoa(i)},
			prefix: storeRoot + "." + strconv.Itoa(i) + ".",
		}
	}
	return info.Config, nil
}

// establish creates the catalog stream first. Whoever wins that race has fixed
// the store's shape, and everyone builds the shards to match.
func (s *Store) establish(ctx context.Context, config Config) error {
	stored, err := s.describe(ctx)
	for errors.Is(err, ErrNoStore) {
		first := streamConfig(catalogStream, catalogRoot+".>", config.Replicas, config.catalogBytes())
		first.Metadata = map[string]string{layoutKey: layout, shardsKey: strconv.Itoa(config.Shards)}
		if err := s.createStream(ctx, first); err != nil {
			return err
		}
		stored, err = s.describe(ctx)
	}
	if err != nil {
		return err
	}
	missing, err := s.missingShards(ctx)
	if err != nil {
		return err
	}
	shardBytes := func(catalogBytes int64) int64 {
		return max(catalogBytes, 0) * (catalogShare - 1) / int64(len(s.shards))
	}
	err = inParallel(len(missing), func(i int) error {
		return s.createStream(ctx, streamConfig(missing[i].name, missing[i].prefix+">", stored.Replicas, shardBytes(stored.MaxBytes)))
	})
	if err != nil || config.Replicas <= stored.Replicas && (config.MaxBytes == 0 || config.catalogBytes() == stored.MaxBytes) {
		return err
	}
	err = inParallel(len(s.shards), func(i int) error {
		return s.shards[i].resize(ctx, config.Replicas, shardBytes(config.catalogBytes()))
	})
	if err != nil {
		return err
	}
	// Last, so that a change that was cut short is taken up by the next Open.
	return s.catalogs.resize(ctx, config.Replicas, config.catalogBytes())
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

func (s *Store) missingShards(ctx context.Context) ([]*shard, error) {
	var found struct {
		response
		Streams []string `json:"streams"`
	}
	query := map[string]string{"subject": storeRoot + ".>"}
	if err := s.client.call(ctx, apiRequest("STREAM.NAMES", query, quickTry), &found); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(s.shards), func(sh *shard) bool { return slices.Contains(found.Streams, sh.name) }), nil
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
