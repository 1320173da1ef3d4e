package storage

import (
	"context"
	"errors"
	"sync"

	"github.com/ebbdb/ebb/storage/internal/commit"
	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/locks"
	"github.com/ebbdb/ebb/storage/internal/reader"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/table"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Table is the handle of a table. It stays the same when the table is redefined.
type Table struct {
	store *Store
	state *table.Table
}

var pointReaderPool = sync.Pool{New: func() any { return new(reader.PointReader) }}

// Get reads one row into row, as of the second now, and reports whether it is live.
// The row's buffers are reused from call to call.
func (t *Table) Get(ctx context.Context, key rowdata.Key, now int64, filter *rowdata.ColumnFilter, row *rowdata.Row) (bool, error) {
	s := t.store
	if err := s.db.Acquire(); err != nil {
		return false, err
	}
	defer s.db.Release()
	if err := s.manager.WaitUntilReadable(ctx, t.state, now); err != nil {
		return false, err
	}
	schema, err := t.state.GetSchema()
	if err != nil {
		return false, err
	}
	pointReader := pointReaderPool.Get().(*reader.PointReader)
	pointReader.Source = reader.Source{DB: s.db, Cache: s.cache}
	liveness := record.Liveness{Layout: &schema.Layout, Now: now}
	isLive, err := pointReader.Get(t.state, key, filter, &liveness, row)
	if pointReader.Capacity() <= record.MaxPooledBytes {
		pointReader.Source = reader.Source{}
		pointReaderPool.Put(pointReader)
	}
	if err != nil {
		return false, err
	}
	s.clock.SyncForRead(liveness.LatestExpiration)
	return isLive, nil
}

// BuildIndex adds the entries of the rows that were written before the index was
// defined. Writes may continue meanwhile, and it is safe to run again.
func (t *Table) BuildIndex(ctx context.Context, indexID uint32) error {
	if err := t.store.acquireForWrite(); err != nil {
		return err
	}
	defer t.store.db.Release()
	return t.store.collector.NewPass(ctx, t.state).BuildIndex(indexID)
}

// Truncate deletes all of the table's rows, tombstones and derived data, without reading them.
// The sequence numbers of its expiry log continue from where they were.
func (t *Table) Truncate(ctx context.Context) error {
	s := t.store
	if s.isReadOnly() {
		return rowdata.ErrReadOnly
	}
	tx, err := s.manager.NewTxn(commit.SchemaChange)
	if err != nil {
		return err
	}
	tx.AddLock(t.state, locks.WholeTable)
	if err := tx.Start(ctx); err != nil {
		return err
	}
	defer tx.End()
	if _, err := t.state.GetSchema(); err != nil {
		return err
	}
	dataRange := keys.DataRange(t.state.ID)
	hasSSTables, err := s.db.HasSSTables(dataRange)
	if err != nil {
		return err
	}
	if err := t.deleteData(ctx, tx); err != nil {
		return err
	}
	if !hasSSTables && !s.db.IsLowOnSpace() {
		return nil
	}
	// The table is still locked, so the range holds nothing new.
	defer s.manager.Signals.Compaction.Notify()
	if err := s.db.Excise(context.WithoutCancel(ctx), dataRange); errors.Is(err, rowdata.ErrCorruption) {
		return err
	} else if err == nil {
		t.state.GarbageBytes.Store(0)
	}
	return nil
}

func (t *Table) deleteData(ctx context.Context, tx *commit.Txn) error {
	s, state := t.store, t.state
	if err := state.Erasure.MarkPending(tx.Now()); err != nil {
		return err
	}
	if err := state.DeleteRange(s.db, &tx.Batch, keys.DataRange(state.ID)); err != nil {
		return err
	}
	tx.Batch.DeleteRange(keys.PrefixRange(keys.StateKey(state.ID, keys.TombstoneWindowState)))
	tx.GetWriter(state).DiscardPendingDeletes()
	tx.MarkTableChanged(state)
	if err := tx.CommitBatch(ctx, kv.WriteMetadata); err != nil {
		return err
	}
	state.Tombstones.RemoveWindows(state.Tombstones.ListWindows())
	s.manager.HotKeys.Clear()
	s.manager.Signals.NotifyCollectors()
	return state.Erasure.ForgetRowTombstones()
}

// Purge removes partitions whatever their timestamps, and leaves no tombstone. When it returns nil, no file holds a key or
// value that was written to them before the call. Each of partitions is a result of [rowdata.AppendPartition].
func (t *Table) Purge(ctx context.Context, partitions []rowdata.Key) error {
	s := t.store
	if err := s.acquireForWrite(); err != nil {
		return err
	}
	defer s.db.Release()
	if len(partitions) == 0 {
		return nil
	}
	if err := s.collector.NewPass(ctx, t.state).PurgePartitions(partitions); err != nil {
		return err
	}
	return s.db.EraseObsoleteFiles(ctx, s.cursors.WatchOpenCursors())
}

// Stats describes a table's use of the disk and the progress of garbage collection.
type Stats struct {
	// DiskBytes estimates the table's share of the SSTables and of the WAL.
	DiskBytes int64
	// CollectedCells counts the cells that were removed because they expired or were deleted.
	CollectedCells int64
	// LagSeconds is how long the oldest row that is due has been waiting.
	LagSeconds int64
	// PurgedThrough is a Unix second such that no file holds a value that expired, or was deleted or overwritten, before it.
	PurgedThrough int64
}

// Stats returns the table's current figures.
func (t *Table) Stats() (Stats, error) {
	s := t.store
	if err := s.db.Acquire(); err != nil {
		return Stats{}, err
	}
	defer s.db.Release()
	now := s.clock.Now()
	stats := Stats{CollectedCells: t.state.CollectedCells.Load(), LagSeconds: t.state.GetLag(now), PurgedThrough: now}
	var err error
	stats.DiskBytes, err = t.state.EstimateDiskBytes()
	if err == nil && !s.db.InMemory() {
		stats.PurgedThrough, err = t.state.GetPurgedThrough(now)
	}
	return stats, err
}
