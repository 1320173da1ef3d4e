// Package reader reads rows: one at a time with a [PointReader], or from a snapshot with a [Cursor].
//
// A read takes no lock, and consults nothing outside the row. It compares expiration times
// with the store's time, so its result never depends on garbage collection.
package reader

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/VictoriaMetrics/fastcache"
)

const (
	// minCacheBytes is the size of the smallest cache that fastcache can make.
	minCacheBytes = 32 << 20
	// maxCachedBytes keeps large records, which gain little, from evicting many small ones.
	maxCachedBytes = 16 << 10
	// A full cache admits a record at one miss in admissionInterval. It evicts the oldest
	// entries, hot or not, so this keeps those that are read often for longer.
	admissionInterval = 8
)

// RowCache maps the Pebble keys of rows and elements to their merged records. An empty record
// says that there is none. An entry is added only under its stripe's lock, and is current
// whenever no commit to that stripe is in progress. Removing an entry is always safe.
type RowCache struct {
	// entries is nil if the cache is disabled.
	entries *fastcache.Cache
	// freeBytes is the capacity, minus the bytes that were admitted since the cache was empty.
	capacity  int64
	freeBytes atomic.Int64
}

// NewRowCache takes half of budget, if that is large enough, and returns the remainder.
func NewRowCache(budget int64) (cache *RowCache, remainder int64) {
	cache = new(RowCache)
	if share := budget / 2; share >= minCacheBytes {
		cache.entries, cache.capacity = fastcache.New(int(share)), share
		cache.freeBytes.Store(share)
	}
	return cache, budget - cache.capacity
}

// IsEnabled reports whether the cache can hold anything.
func (c *RowCache) IsEnabled() bool { return c.entries != nil }

// Get appends the record of key to dst, and reports whether it is cached.
func (c *RowCache) Get(dst, key []byte) ([]byte, bool) {
	if !c.IsEnabled() {
		return dst, false
	}
	return c.entries.HasGet(dst, key)
}

// shouldAdmit reports whether a record that was missed should be added.
func (c *RowCache) shouldAdmit(key, record []byte) bool {
	if c.freeBytes.Load() > 0 {
		c.freeBytes.Add(-int64(len(key) + len(record)))
		return true
	}
	return c.IsEnabled() && rand.IntN(admissionInterval) == 0
}

// Put adds or replaces the record of key.
func (c *RowCache) Put(key, record []byte) {
	if len(key)+len(record) > maxCachedBytes {
		c.Remove(key)
	} else if c.IsEnabled() {
		c.entries.Set(key, record)
	}
}

// Remove evicts key.
func (c *RowCache) Remove(key []byte) {
	if c.IsEnabled() {
		c.entries.Del(key)
	}
}

// Clear evicts everything.
func (c *RowCache) Clear() {
	if c.IsEnabled() {
		c.entries.Reset()
		c.freeBytes.Store(c.capacity)
	}
}
