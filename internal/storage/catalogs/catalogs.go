// Package catalogs keeps parsed catalogs, so that a run's cost does not grow with
// its number of tools.
package catalogs

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/fabricfleet/fabric/internal/storage/journal"
	"github.com/fabricfleet/fabric/section"
)

const (
	maxCachedCatalogBytes = 64 << 20
	// catalogOverhead stands for what an entry costs beyond its JSON.
	catalogOverhead = 1 << 10
	// catalogRefresh is how often a catalog in use is stored again. Retention
	// removes only those that are hours older than the tenant's oldest run.
	catalogRefresh = 30 * time.Minute
)

// Cache is one node's catalogs.
type Cache struct {
	store *journal.Store
	work  singleflight.Group

	mu      sync.Mutex
	entries map[catalogKey]cachedCatalog
	bytes   int
}

type catalogKey struct{ tenant, digest string }

type cachedCatalog struct {
	catalog *section.Catalog
	// storedAt is zero unless this node has stored the catalog.
	storedAt time.Time
}

// New returns an empty cache over a store.
func New(store *journal.Store) *Cache {
	return &Cache{store: store, entries: map[catalogKey]cachedCatalog{}}
}

// Load returns a tenant's catalog, or journal.ErrNotFound.
func (c *Cache) Load(ctx context.Context, tenant, digest string) (*section.Catalog, error) {
	key := catalogKey{tenant, digest}
	if cached := c.lookUp(key); cached.catalog != nil {
		return cached.catalog, nil
	}
	loaded, err, _ := c.work.Do("load "+tenant+" "+digest, func() (any, error) {
		data, err := c.store.Catalog(ctx, tenant, digest)
		if err != nil {
			return nil, err
		}
		catalog, err := section.Parse(data)
		if err == nil {
			c.add(key, cachedCatalog{catalog: catalog})
		}
		return catalog, err
	})
	if err != nil {
		return nil, err
	}
	return loaded.(*section.Catalog), nil
}

// Keep makes sure that the store holds a catalog for as long as a run that
// starts now may need it.
func (c *Cache) Keep(ctx context.Context, tenant string, catalog *section.Catalog) error {
	key := catalogKey{tenant, catalog.Digest()}
	// The wall clock, since the monotonic one may stop while a machine sleeps.
	if age := time.Now().Round(0).Sub(c.lookUp(key).storedAt); age >= 0 && age < catalogRefresh {
		return nil
	}
	_, err, _ := c.work.Do("keep "+tenant+" "+key.digest, func() (any, error) {
		err := c.store.PutCatalog(ctx, tenant, catalog.Bytes())
		if err == nil {
			c.add(key, cachedCatalog{catalog, time.Now()})
		}
		return nil, err
	})
	return err
}

// Forget drops a tenant's catalogs, which the store may no longer hold.
func (c *Cache) Forget(tenant string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.entries {
		if key.tenant == tenant {
			c.remove(key)
		}
	}
}

func (c *Cache) lookUp(key catalogKey) cachedCatalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key]
}

func (c *Cache) add(key catalogKey, entry cachedCatalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
	size := len(entry.catalog.Bytes()) + catalogOverhead
	// Evicting at random is enough: a miss costs one read.
	for other := range c.entries {
		if c.bytes+size <= maxCachedCatalogBytes {
			break
		}
		c.remove(other)
	}
	c.entries[key] = entry
	c.bytes += size
}

func (c *Cache) remove(key catalogKey) {
	if entry, cached := c.entries[key]; cached {
		delete(c.entries, key)
		c.bytes -= len(entry.catalog.Bytes()) + catalogOverhead
	}
}
