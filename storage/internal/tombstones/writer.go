package tombstones

import (
	"slices"
	"time"

	"github.com/ebbdb/ebb/storage/internal/keys"
	"github.com/ebbdb/ebb/storage/internal/kv"
	"github.com/ebbdb/ebb/storage/internal/record"
	"github.com/ebbdb/ebb/storage/internal/syncutil"
	"github.com/ebbdb/ebb/storage/rowdata"
)

// Writer adds the tombstones of one commit to one table.
type Writer struct {
	store             *Store
	batch             *kv.Batch
	now, graceSeconds int64

	// window is nil until the first tombstone. The next two fields are what the commit adds to it.
	window                      *window
	maxTimestamp, lastDeletedAt int64
	key, value                  []byte
}

// Reset starts a commit at the second now.
func (w *Writer) Reset(store *Store, batch *kv.Batch, now, graceSeconds int64) {
	w.store, w.batch, w.now, w.graceSeconds, w.window = store, batch, now, graceSeconds, nil
}

// RecordDeletion makes the writes that cells could shadow count as out of order, until the grace period has passed.
func (w *Writer) RecordDeletion(cells []rowdata.Cell) {
	if w.window == nil {
		w.window = w.store.getCurrentWindow(w.now, w.graceSeconds)
		w.maxTimestamp, w.lastDeletedAt = rowdata.NoTimestamp, 0
	}
	for i := range cells {
		w.maxTimestamp = max(w.maxTimestamp, cells[i].Timestamp)
		w.lastDeletedAt = max(w.lastDeletedAt, min(cells[i].ExpiresAt, w.now))
	}
}

func (w *Writer) appendPrefix() []byte {
	return keys.AppendTombstonePrefix(w.key[:0], w.store.tableID, w.window.id)
}

// WriteCells stores the sorted tombstones and erased cells of one row.
func (w *Writer) WriteCells(row rowdata.Key, cells []rowdata.Cell) {
	w.RecordDeletion(cells)
	if slices.ContainsFunc(cells, func(cell rowdata.Cell) bool { return !cell.IsElement() }) {
		w.key, w.value = append(w.appendPrefix(), row...), record.AppendRow(w.value[:0], nil, cells)
		w.batch.Merge(w.key, w.value)
	}
	for i := range cells {
		if cell := &cells[i]; cell.IsElement() {
			w.key = keys.AppendElementTombstoneKey(w.appendPrefix(), row, cell.Column, cell.Path)
			w.value = record.AppendWithoutPath(w.value[:0], cell)
			w.batch.Merge(w.key, w.value)
		}
	}
}

// WriteRange stores the range tombstone of a range delete.
func (w *Writer) WriteRange(rangeDelete keys.RangeDelete) {
	w.RecordDeletion([]rowdata.Cell{{Timestamp: rangeDelete.Timestamp, ExpiresAt: w.now}})
	w.key = keys.AppendRangeTombstoneKey(w.appendPrefix(), keys.NewRangeTombstone(rangeDelete))
	w.batch.Set(w.key, nil)
}

// PersistWindow writes the window's state record, ahead of the commit that needs it.
func (w *Writer) PersistWindow() error {
	store, window := w.store, w.window
	if window == nil {
		return nil
	}
	store.mu.Lock()
	defer store.mu.Unlock()
	window.lastWriteTime = time.Now()
	if w.maxTimestamp <= window.maxTimestamp && w.lastDeletedAt <= window.lastDeletedAt {
		return nil
	}
	window.maxTimestamp, window.lastDeletedAt = max(window.maxTimestamp, w.maxTimestamp), max(window.lastDeletedAt, w.lastDeletedAt)
	syncutil.AtomicMax(&store.maxTimestamp, window.maxTimestamp)
	store.notify()
	return store.db.Set(store.getStateKey(window.id), window.encode())
}
