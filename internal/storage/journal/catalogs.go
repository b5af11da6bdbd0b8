package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/internal/protocol/wire"
)

// freshCatalog is the age under which a catalog is not written again.
const freshCatalog = 10 * time.Minute

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// catalogSubject names a piece by its offset, so that writers who cut a catalog
// differently do not spoil one another's copy.
func catalogSubject(tenant, digest string, offset int) string {
	return catalogRoot + "." + tenant + "." + digest + "." + strconv.Itoa(offset)
}

// PutCatalog stores a tenant's catalog under its events.Hash, or makes a stored
// one young again. Sweep keeps a catalog for the runs that start within a few
// hours of this call, so put one that is in use about every hour.
func (s *Store) PutCatalog(ctx context.Context, tenant string, data []byte) error {
	digest := events.Hash(data)
	_, written, err := s.readCatalog(ctx, tenant, digest)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err == nil && s.now().Sub(written) < freshCatalog {
		return nil
	}
	// The first piece goes last, so that a reader who finds it finds the others.
	for offset := max(len(data)-1, 0) / s.partBytes * s.partBytes; offset >= 0; offset -= s.partBytes {
		subject := catalogSubject(tenant, digest, offset)
		sequence, err := s.catalogs.publish(ctx, subject, data[offset:min(offset+s.partBytes, len(data))], "", 0)
		if err != nil {
			return err
		}
		// JetStream could drop the older copy itself, but would leave its bytes
		// where PurgeCatalogs cannot reach them.
		if err := s.catalogs.eraseAll(ctx, subject, sequence-1); err != nil {
			return err
		}
	}
	return nil
}

// Catalog returns the bytes that have this digest. It returns ErrNotFound if
// they are not stored, or not whole; PutCatalog mends either.
func (s *Store) Catalog(ctx context.Context, tenant, digest string) ([]byte, error) {
	data, _, err := s.readCatalog(ctx, tenant, digest)
	return data, err
}

// readCatalog also returns when the oldest piece was written.
func (s *Store) readCatalog(ctx context.Context, tenant, digest string) (data []byte, written time.Time, err error) {
	if err := wire.CheckName("tenant", tenant); err != nil {
		return nil, written, err
	}
	if !digestPattern.MatchString(digest) {
		return nil, written, fmt.Errorf("the catalog %.80q is %w: a digest is 64 hex digits in lower case", digest, ErrNotFound)
	}
	for hash := sha256.New(); ; {
		piece, err := s.catalogs.last(ctx, catalogSubject(tenant, digest, len(data)))
		if err != nil {
			return nil, written, fmt.Errorf("the catalog %s: %w", digest, err)
		}
		if written.IsZero() || piece.Time.Before(written) {
			written = piece.Time
		}
		data = append(data, piece.Data...)
		hash.Write(piece.Data)
		if hex.EncodeToString(hash.Sum(nil)) == digest {
			return data, written, nil
		}
		if len(piece.Data) == 0 {
			return nil, written, fmt.Errorf("the catalog %s: %w", digest, ErrNotFound)
		}
	}
}

// PurgeCatalogs erases all of a tenant's catalogs. Purge its runs first: none
// can be resumed or replayed without its catalog.
func (s *Store) PurgeCatalogs(ctx context.Context, tenant string) error {
	if err := wire.CheckName("tenant", tenant); err != nil {
		return err
	}
	return s.catalogs.eraseAll(ctx, catalogRoot+"."+tenant+".>", endOfStream)
}
