package exec

import (
	"strings"
	"sync"
)

// A statementCache stays within both of these.
const (
	maxCacheEntries = 2048
	maxCacheBytes   = 8 << 20
)

// statementCache is a bounded map of statements. It evicts at random, so that a
// hit writes nothing and needs only a shared lock; a hot statement that is
// evicted costs one more parse. The zero value is ready to use.
type statementCache struct {
	mu        sync.RWMutex
	entries   map[cacheKey]*Statement
	byteCount int
}

type cacheKey struct{ keyspace, text string }

// findStatement returns a cached statement, or nil. It is generic so that a fingerprint's key is not copied.
func findStatement[Text string | []byte](c *statementCache, keyspace string, text Text) *Statement {
	c.mu.RLock()
	statement := c.entries[cacheKey{keyspace, string(text)}]
	c.mu.RUnlock()
	return statement
}

func (c *statementCache) add(text string, statement *Statement) {
	key, size := cacheKey{statement.Keyspace, text}, statement.estimateSize()
	if size > maxCacheBytes/2 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = make(map[cacheKey]*Statement)
	}
	if c.entries[key] != nil {
		return
	}
	for evictedKey, evicted := range c.entries {
		if len(c.entries) < maxCacheEntries && c.byteCount+size <= maxCacheBytes {
			break
		}
		delete(c.entries, evictedKey)
		c.byteCount -= evicted.estimateSize()
	}
	c.entries[key] = statement
	c.byteCount += size
}

// estimateSize returns about how many bytes the statement holds. Its tree and plan have
// about one node for each comma or operator.
func (s *Statement) estimateSize() int {
	nodeCount := strings.Count(s.Text, ",") + strings.Count(s.Text, "=")
	return 1024 + 4*len(s.Text) + 256*nodeCount
}
