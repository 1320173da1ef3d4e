package storage

import (
	"context"

	"github.com/ebbdb/ebb/storage/internal/expiryindex"
)

// ExpiryIndex is a table's expiry index as of a cursor's snapshot. It is valid while that cursor is open.
type ExpiryIndex struct {
	cursor Cursor
	// snapshot is nil if the index may lack entries.
	snapshot *expiryindex.Snapshot
}

// NewCursorWithExpiryIndex is [Store.NewCursor] for one table, and also returns that table's expiry index.
func (s *Store) NewCursorWithExpiryIndex(ctx context.Context, now int64, t *Table) (Cursor, ExpiryIndex, error) {
	tables := []*Table{t}
	var snapshot *expiryindex.Snapshot
	cursor, err := s.openWhenReadable(ctx, now, tables, func() (cursor Cursor, err error) {
		var isIncomplete bool
		snapshot = t.state.ExpiryIndex.TakeSnapshot(func() {
			// A full scan is marked as pending before entries are deleted for it, and until it has replaced them.
			wasScanPending := t.state.FullScan.IsPending()
			cursor, err = s.openCursor(ctx, now, tables)
			isIncomplete = wasScanPending || t.state.FullScan.IsPending() || s.manager.IsGCDisabled.Load()
		})
		if isIncomplete {
			snapshot = nil
		}
		return cursor, err
	})
	return cursor, ExpiryIndex{cursor: cursor, snapshot: snapshot}, err
}

// ListRows returns keys that include those of all rows with a live cell that expires by the Unix second
// lastSecond. They are in no order, and may repeat or belong to no such row. isComplete is false if the
// index may lack entries or has too many to hold in memory. The caller must then scan the table.
func (x ExpiryIndex) ListRows(lastSecond int64) (rowKeys [][]byte, isComplete bool, err error) {
	if x.snapshot == nil {
		return nil, false, nil
	}
	if err := x.cursor.acquire(); err != nil {
		return nil, false, err
	}
	defer x.cursor.store.db.Release()
	return x.snapshot.ListRows(x.cursor.pooled.GetIterator(), lastSecond)
}
