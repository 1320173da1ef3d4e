// Package table holds what the store keeps in memory for one table: its schema, its locks,
// its counters, and its tombstones, expiry index and derived data. It runs no transaction itself.
package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ebbdb/ebb/storage/internal/clock"
	"github.com/ebbdb/ebb/storage/internal/erasure"
	"github.com/ebbdb/ebb/storage/internal/expiryindex"
	"github.com/ebbdb/ebb/storage/internal/expirylog"
	"github.com/ebbdb/ebb/storage/internal/hotkeys"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/internal/tombstones"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// MinGarbageBytes is the least garbage that is worth a compaction.
const MinGarbageBytes = 64 << 10

// Signals wake the store's background workers.
type Signals struct{ GC, ExpiryLog, Compaction, Erasure syncutil.Signal }

// NewSignals returns signals with no pending notification.
func NewSignals() Signals {
	return Signals{GC: syncutil.NewSignal(), ExpiryLog: syncutil.NewSignal(), Compaction: syncutil.NewSignal(), Erasure: syncutil.NewSignal()}
}

// NotifyCollectors wakes the two workers that collect rows.
func (s Signals) NotifyCollectors() {
	s.GC.Notify()
	s.ExpiryLog.Notify()
}

// Dependencies are the parts of a store that its tables share.
type Dependencies struct {
	DB      *kv.DB
	Clock   *clock.Clock
	HotKeys *hotkeys.Tracker
	Signals Signals
}

// Table is the state of one table. It stays the same object when the schema changes.
type Table struct {
	ID uint32
	// RowPrefix starts the Pebble key of each row.
	RowPrefix []byte
	Locks     locks.Table

	Tombstones     *tombstones.Store
	ExpiryIndex    *expiryindex.Index
	ExpiryLog      *expirylog.Log
	Erasure        *erasure.State
	FullScan       FullScan
	PendingDeletes PendingDeletes

	// CollectedCells counts the cells whose values were removed as expired or deleted.
	CollectedCells atomic.Int64
	// GarbageBytes estimates what the next compaction of the table would free.
	GarbageBytes atomic.Int64
	unflushed    unflushedBytes
	// notifiedGarbageBytes is GarbageBytes when compactionSignal was last notified.
	notifiedGarbageBytes atomic.Int64
	compactionSignal     syncutil.Signal
	// savedCounters is the counters' record as it is stored. The metadata lock guards it.
	savedCounters []byte

	// schema is nil once the table is dropped. It changes only under the whole table's lock.
	schema atomic.Pointer[Schema]
	// loadErr is the corruption that kept the state records from being read. Such a table can only be dropped.
	loadErr error
}

// Load reads what the store has recorded about a table, which may be nothing. The table has no schema yet.
func Load(id uint32, deps Dependencies) (*Table, error) {
	if id == keys.StoreTable {
		return nil, fmt.Errorf("table id %d is reserved", id)
	}
	t := &Table{
		ID: id, RowPrefix: slices.Clip(keys.AppendPrefix(nil, id, keys.RowSpace)), Locks: locks.Table{ID: id},
		Tombstones:  tombstones.NewStore(deps.DB, id, deps.Signals.GC.Notify),
		ExpiryIndex: expiryindex.New(deps.DB, deps.Clock, deps.HotKeys, id, deps.Signals.NotifyCollectors),
		ExpiryLog:   expirylog.New(deps.DB, id, deps.Signals.ExpiryLog.Notify),
		Erasure:     erasure.New(deps.DB, id, deps.Signals.Erasure.Notify), unflushed: unflushedBytes{db: deps.DB},
		savedCounters: keys.EncodeIntegers(0, 0), compactionSignal: deps.Signals.Compaction,
	}
	err := deps.DB.ForEach(keys.SpaceRange(id, keys.StateSpace), func(key, value []byte) (bool, error) {
		return true, t.loadState(key, value)
	})
	if errors.Is(err, rowdata.ErrCorruption) {
		t.loadErr = fmt.Errorf("%w; the table's state cannot be read, so restore a backup, or use DROP TABLE", err)
		return t, nil
	}
	if t.ExpiryIndex.IsDirty() {
		t.FullScan.load(keys.FullScanRecord{RebuildExpiryIndex: true})
	}
	return t, err
}

func (t *Table) loadState(key, value []byte) error {
	switch name := keys.DecodeStateName(key); name {
	case keys.CountersState:
		var collectedCells, garbageBytes int64
		err := keys.DecodeIntegers(value, &collectedCells, &garbageBytes)
		t.CollectedCells.Store(collectedCells)
		t.GarbageBytes.Store(garbageBytes)
		t.savedCounters = bytes.Clone(value)
		return err
	case keys.TombstoneWindowState:
		return t.Tombstones.LoadWindow(key, value)
	case keys.ExpiryLogState:
		return t.ExpiryLog.LoadState(value)
	case keys.ErasureState:
		return t.Erasure.LoadState(value)
	case keys.DirtyExpiryState:
		t.ExpiryIndex.MarkDirty()
		return nil
	case keys.FullScanState:
		record, err := keys.DecodeFullScanRecord(value)
		t.FullScan.load(record)
		return err
	case keys.RangeDeleteState:
		return t.PendingDeletes.load(key, value)
	default:
		return rowdata.CorruptionErrorf("table %d has a state record with the unknown name %q", t.ID, byte(name))
	}
}

// GetSchema returns the current schema, or the reason why the table cannot be used.
func (t *Table) GetSchema() (*Schema, error) {
	schema := t.schema.Load()
	if schema == nil {
		return nil, rowdata.ErrTableDropped
	}
	if t.loadErr != nil {
		return nil, t.loadErr
	}
	return schema, nil
}

// SwapSchema replaces the schema, and returns the previous one. A nil schema marks the table as dropped.
func (t *Table) SwapSchema(schema *Schema) *Schema {
	t.Erasure.SetDropped(schema == nil)
	return t.schema.Swap(schema)
}

// HasExpiryLog reports whether the table exists and keeps an expiry log.
func (t *Table) HasExpiryLog() bool {
	schema := t.schema.Load()
	return schema != nil && schema.HasExpiryLog()
}

// GetStripe returns the stripe of a row key.
func (t *Table) GetStripe(rowKey []byte) *locks.Stripe {
	return t.Locks.GetStripe(locks.GetStripeIndex(keys.StripPrefix(rowKey).Token()))
}

// SaveCounters adds the counters' record to batch, if it has changed. The caller holds the metadata lock.
func (t *Table) SaveCounters(batch *kv.Batch) {
	if record := keys.EncodeIntegers(t.CollectedCells.Load(), t.GarbageBytes.Load()); !bytes.Equal(record, t.savedCounters) {
		batch.Set(keys.StateKey(t.ID, keys.CountersState), record)
		t.savedCounters = record
	}
}

// DeleteRange adds to batch the deletion of a range that may be large, and counts it as
// garbage. What is still in the memtable never reaches an SSTable. The caller holds the metadata lock.
func (t *Table) DeleteRange(db *kv.DB, batch *kv.Batch, keyRange keys.Range) error {
	size, err := db.DiskUsage(keyRange)
	if err != nil {
		return err
	}
	t.GarbageBytes.Add(size)
	t.SaveCounters(batch)
	batch.DeleteLargeRange(keyRange)
	return nil
}

// NotifyCompactor wakes the compaction worker if the table may have enough garbage.
func (t *Table) NotifyCompactor() {
	if garbageBytes := t.GarbageBytes.Load(); garbageBytes >= MinGarbageBytes && t.notifiedGarbageBytes.Swap(garbageBytes) != garbageBytes {
		t.compactionSignal.Notify()
	}
}

// GetPurgedThrough returns a second, at most now, such that no file holds a value that became obsolete before it.
func (t *Table) GetPurgedThrough(now int64) (int64, error) {
	// A row is marked as pending before its entry is deleted, so the expiry index must be read first.
	nextDue := cmp.Or(t.ExpiryIndex.NextDue.Load(), now)
	count, _, firstSecond, err := t.ExpiryIndex.CountEntries(t.ExpiryIndex.GetDueRange(now), 1)
	if count > 0 {
		nextDue = min(nextDue, firstSecond)
	}
	return min(now, nextDue, t.Erasure.GetPendingSince()), err
}

// GetLag returns for how many seconds the oldest row that is due has been waiting, at the second now.
func (t *Table) GetLag(now int64) int64 {
	oldest := now
	for _, second := range []int64{t.ExpiryIndex.BehindSince.Load(), t.FullScan.BehindSince.Load(), t.ExpiryIndex.NextDue.Load()} {
		oldest = min(oldest, cmp.Or(second, now))
	}
	return now - oldest
}
