package journal

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// Config describes the streams that Open creates.
type Config struct {
	// Replicas is how many NATS servers hold each commit. Zero means 1. A later
	// Open can raise it, and never lowers it.
	Replicas int
	// Shards is how many streams the runs are spread over. It is fixed when the
	// store is created. Zero means 1 with several replicas, since those share
	// their syncs. With one replica it means 32, or fewer if MaxBytes would
	// leave a shard under 256 MiB or the account allows fewer streams.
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
	// headerRoom is left in each message for its subject and fence, which hold the run's ID.
	headerRoom   = 2560
	minPartBytes = 1 << 10

	catalogStream = "FABRIC_CATALOGS"
	// The catalog stream's metadata describes the whole store.
	layoutKey = "fabric.layout"
	shardsKey = "fabric.shards"
	layout    = "1"
)

func (c Config) defaultShards() int {
	switch {
	case c.Replicas > 1:
		return 1
	case c.MaxBytes > 0:
		return int(min(max(c.journalBytes()/roomyShardBytes, 1), defaultShards))
	}
	return defaultShards
}

func (c Config) withDefaults() (Config, error) {
	c.Replicas = cmp.Or(c.Replicas, 1)
	switch least := int64(minStreamBytes * max(catalogShare, 2*c.Shards)); {
	case c.Replicas < 1 || c.Replicas > maxReplicas:
		return c, fmt.Errorf("the journal's replicas must be 1 to %d, not %d", maxReplicas, c.Replicas)
	case c.Shards < 0 || c.Shards > maxShards:
		return c, fmt.Errorf("the journal's shards must be 1 to %d, not %d", maxShards, c.Shards)
	case c.MaxBytes != 0 && c.MaxBytes < least:
		return c, fmt.Errorf("the journal's size limit must be at least %d bytes, not %d", least, c.MaxBytes)
	}
	return c, nil
}

func (c Config) catalogBytes() int64 { return c.MaxBytes / catalogShare }
func (c Config) journalBytes() int64 { return c.MaxBytes - c.catalogBytes() }

// Open returns the account's store, and creates it or finishes its creation. Any
// number of processes may do so at once. It returns ErrOldServer, or ErrLost if a
// store that was in use lacks a stream.
func Open(ctx context.Context, conn *nats.Conn, config Config) (*Store, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	return open(conn, func(s *Store) error { return s.establish(ctx, config, false) })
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
	client, replies, err := newClient(conn)
	if err != nil {
		return nil, fmt.Errorf("open the journal store: %w", err)
	}
	s := &Store{client: client, catalogs: &stream{client: client, name: catalogStream}, now: time.Now}
	s.account.measure = client.accountUsage
	if err = client.checkJetStream(); err == nil {
		err = prepare(s)
	}
	if err != nil {
		_ = replies.Unsubscribe()
		return nil, fmt.Errorf("open the journal store: %w", err)
	}
	// Only now is the connection sure to have met a server.
	// A message is read back in base64, and a leaf drops its link at a reply that
	// passes max_payload.
	s.partBytes = max(base64.StdEncoding.DecodedLen(int(min(conn.MaxPayload(), maxMessageBytes))-headerRoom), minPartBytes)
	return s, nil
}

// checkJetStream spares a server without JetStream an endless wait. A member of a
// cluster may be waiting for the others, and a leaf may reach its hub's.
func (c *client) checkJetStream() error {
	if enabled, _ := c.conn.ConnectedServerJetStream(); enabled || !c.conn.IsConnected() || c.conn.ConnectedClusterName() != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), slowTry)
	defer cancel()
	if _, err := c.accountInfo(ctx); err != nil {
		return errors.New("the NATS server has no JetStream; start it with --jetstream")
	}
	return nil
}

// describe learns the shards from the catalog stream, and returns what is known of it.
func (s *Store) describe(ctx context.Context) (streamInfo, error) {
	var info streamInfo
	r := apiRequest("STREAM.INFO."+catalogStream, nil, quickTry)
	r.probe = true
	if err := s.client.call(ctx, r, &info); hasCode(err, codeNoStream) {
		return info, ErrNoStore
	} else if err != nil {
		return info, err
	}
	s.catalogs.noteLeader(info)
	s.singleServer = info.Cluster.Name == ""
	if found := info.Config.Metadata[layoutKey]; found != layout {
		return info, fmt.Errorf("the stream %s has layout %.20q, and this release reads layout %s", catalogStream, found, layout)
	}
	count, err := strconv.Atoi(info.Config.Metadata[shardsKey])
	if err != nil || count < 1 || count > maxShards {
		return info, fmt.Errorf("the stream %s has lost its count of shards (metadata %s)", catalogStream, shardsKey)
	}
	s.shards = make([]*shard, count)
	for i := range s.shards {
		st := &stream{client: s.client, name: "FABRIC_JOURNAL_" + strconv.Itoa(i)}
		s.shards[i] = &shard{stream: st, prefix: storeRoot + "." + strconv.Itoa(i) + ".", room: bound{measure: st.usage}}
	}
	return info, nil
}
