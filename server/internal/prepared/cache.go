// Package prepared is the server's cache of prepared statements, which all connections share.
package prepared

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/ebbdb/ebb/engine"
	"github.com/ebbdb/ebb/internal/protocol"
	"github.com/ebbdb/ebb/server/internal/frame"
)

// The limits of a server's cache.
const (
	MaxCount = 10_000
	MaxBytes = 64 << 20
)

// Statement is a prepared statement, which every connection can execute by its ID.
type Statement struct {
	*engine.Prepared
	ID frame.ID
	// revision counts the schema changes that have changed the bind markers or result columns of ID.
	revision int
	// metadataSize is the size of the result metadata when the statement was prepared.
	metadataSize int
	metadata     atomic.Pointer[frame.Metadata]
}

// GetMetadata returns the encoded metadata of a result's columns. The engine returns
// the same slice until the next schema change, so the encoding is cached by slice identity.
func (s *Statement) GetMetadata(columns []engine.Column) *frame.Metadata {
	metadata := s.metadata.Load()
	if metadata == nil || !metadata.Describes(columns) {
		metadata = frame.NewMetadata(columns)
		s.metadata.Store(metadata)
	}
	return metadata
}

// Cache is an LRU cache of statements. A driver prepares an evicted statement again.
// It is safe for concurrent use.
type Cache struct {
	maxBytes int

	mu        sync.Mutex
	byID      *simplelru.LRU[frame.ID, *Statement]
	usedBytes int
}

// NewCache returns a cache of at most maxCount statements and about maxBytes bytes.
func NewCache(maxCount, maxBytes int) *Cache {
	c := &Cache{maxBytes: maxBytes}
	onEvict := func(_ frame.ID, statement *Statement) { c.usedBytes -= c.estimateSize(statement) }
	c.byID, _ = simplelru.NewLRU(maxCount, onEvict) // fails only if maxCount <= 0
	return c
}

// Len returns the number of cached statements.
func (c *Cache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byID.Len()
}

// estimateSize estimates the bytes of a statement's text, AST, plan and metadata. It is capped at
// half the cache, so that the largest statement can still be executed and evicts only some others.
func (c *Cache) estimateSize(statement *Statement) int {
	return min(2048+32*len(statement.Text)+128*len(statement.Columns)+statement.metadataSize, c.maxBytes/2)
}

// Add caches p, replacing any statement with the same ID.
func (c *Cache) Add(p *engine.Prepared) *Statement {
	// Drivers expect the same id from every connection, and after a restart.
	key := p.Text
	if !p.Qualified {
		key = p.Keyspace + "\x00" + key
	}
	statement := &Statement{Prepared: p, ID: frame.NewID([]byte(key))}
	statement.metadataSize = statement.GetMetadata(p.Columns).Size()
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byID.Peek(statement.ID); ok {
		statement.revision = old.revision
		if old.Stale() {
			statement.revision++
		}
		c.byID.Remove(statement.ID)
	}
	c.byID.Add(statement.ID, statement)
	c.usedBytes += c.estimateSize(statement)
	for c.usedBytes > c.maxBytes {
		c.byID.RemoveOldest()
	}
	return statement
}

// Find returns the statement with the given id, or an Unprepared error.
//
// Some drivers update their column metadata only when they prepare again. So Find also
// fails for a statement that a schema change has made stale, and for a revision that
// is not in revisions, because only other connections have prepared it.
func (c *Cache) Find(id []byte, revisions *Revisions) (*Statement, error) {
	var statement *Statement
	if len(id) == len(frame.ID{}) {
		c.mu.Lock()
		statement, _ = c.byID.Get(frame.ID(id))
		c.mu.Unlock()
	}
	if statement == nil || statement.Stale() || !revisions.contains(statement) {
		return nil, &frame.Error{
			Code:    protocol.Unprepared,
			Message: fmt.Sprintf("no statement is prepared with the id %.32x", id),
			ID:      bytes.Clone(id),
		}
	}
	return statement, nil
}
