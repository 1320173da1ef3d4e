// Package hotkeys remembers a little about recently written records, by the hash of their
// keys, so that a record that is written often costs less. Forgetting is always safe.
package hotkeys

import (
	"hash/maphash"
	"sync"
)

// MaxMergeChain is how many merge operands a hot record collects before it is rewritten whole.
const MaxMergeChain = 16

const (
	shardCount = 64
	slotCount  = 512
)

// Tracker is safe for concurrent use.
type Tracker struct {
	seed   maphash.Seed
	shards [shardCount]shard
}

type shard struct {
	mu sync.Mutex
	// slots is allocated on first use, so that a small store opens quickly.
	slots *[slotCount]slot
}

type slot struct {
	hash uint64
	// dueAt is the second of an entry that the row has in the expiry index, or zero.
	dueAt      int64
	mergeCount int
}

// NewTracker returns an empty tracker.
func NewTracker() *Tracker { return &Tracker{seed: maphash.MakeSeed()} }

// lockSlot returns the slot of key, evicting another key if necessary, and its locked shard.
func (t *Tracker) lockSlot(key []byte) (*slot, *shard) {
	hash := maphash.Bytes(t.seed, key)
	shard := &t.shards[hash%shardCount]
	shard.mu.Lock()
	if shard.slots == nil {
		shard.slots = new([slotCount]slot)
	}
	keySlot := &shard.slots[hash/shardCount%slotCount]
	if keySlot.hash != hash {
		*keySlot = slot{hash: hash}
	}
	return keySlot, shard
}

// CountMerge counts a write to a record, and reports whether it is the last of MaxMergeChain.
func (t *Tracker) CountMerge(key []byte) bool {
	slot, shard := t.lockSlot(key)
	defer shard.mu.Unlock()
	slot.mergeCount = (slot.mergeCount + 1) % MaxMergeChain
	return slot.mergeCount == 0
}

// RecordExpiryEntry records that a row gets an entry in the expiry index at dueAt. If isOptional
// is set, and the row is known to have one after now and not after dueAt, it reports that instead.
func (t *Tracker) RecordExpiryEntry(rowKey []byte, now, dueAt int64, isOptional bool) (hasEarlierEntry bool) {
	slot, shard := t.lockSlot(rowKey)
	defer shard.mu.Unlock()
	if isOptional && now < slot.dueAt && slot.dueAt <= dueAt {
		return true
	}
	slot.dueAt = dueAt
	return false
}

// Clear forgets everything.
func (t *Tracker) Clear() {
	for i := range t.shards {
		shard := &t.shards[i]
		shard.mu.Lock()
		shard.slots = nil
		shard.mu.Unlock()
	}
}
